"""From a column of typed cells to classes, or to the reason why it does not hold any."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from functools import cache
from typing import Any

from ccl_lib.own_data.table import in_rows, plain

Cells = dict[int, str]  # by the file's row
MAX_CLASSES = 1000
_WHOLE = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})(?:[.,]0{1,2})?")
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)? ?%?")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")  # after a word
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]+)?e[+-][0-9]{2}")
_CODE = re.compile(r"[1-9][0-9]*(\.[0-9]{1,2})?")
_SHEET_ERROR = re.compile(r"#(n/a|name\?|(div/0|value|ref|num|null|spill|calc)!)")
_BRACKETED = re.compile(r"\[(.{0,1000})\]|\{(.{0,1000})\}|c?\((.{0,1000})\)", re.DOTALL)
_NO_VALUE = {"", "na", "<na>", "n/a", "nan", "null", "(null)", "[null]", "\\n"}  # as programs write
NOT_AVAILABLE = _NO_VALUE | {"inf", "none", "?", "-", "."}


def label_key(cell: Any) -> str:
    """What two spellings of one label share: " Spam." and "spam", or "1.0" and "1"."""
    key = _FULL_STOP.sub("", plain(str(cell)))
    if _SCIENTIFIC.fullmatch(key):  # as NumPy saves any number
        key = str(float(key))
    return str(int(re.split("[.,]", key)[0])) if _WHOLE.fullmatch(key) else key


def single_labels(cells: Cells, where: str, named: Set[str]) -> Cells:
    """A list of one label is that label, and an empty one is none. Several labels are refused.

    A cell whose key the user has `named` is one label, whatever it looks like.
    """
    parts = {one: [one] if label_key(one) in named else _listed(one) for one in set(cells.values())}
    if at := [row for row, cell in cells.items() if dict in map(type, parts[cell])]:
        raise ValueError(f"{where} holds an object, and not a label, in {in_rows(at)}")
    alone = {label_key(one[0]) for one in parts.values() if len(one) == 1}
    several = {
        cell
        for cell, listed in parts.items()
        if len(listed) > 1 or (label_key(cell) not in named and _joins_labels(cell, alone))
    }
    if at := [row for row, cell in cells.items() if cell in several]:
        raise ValueError(
            f"{where} has several labels in {in_rows(at)}. Multi-label data is not supported: "
            "keep one label a text, or train a yes-or-no model for each label"
        )
    return {row: "".join(map(str, parts[cell])) for row, cell in cells.items()}


def _listed(cell: str) -> list[Any]:
    """The items of a list as JSON, Python, NumPy, R or SQL prints it. Any other cell is one."""
    if not (found := _BRACKETED.fullmatch(cell.strip())):
        return [cell]
    inside = found[found.lastindex or 0]
    # NumPy prints no commas, and Python would read ['a' 'b'] as ['ab'].
    with_commas = re.sub(r"(?<=['0-9.])\s+(?=['0-9])", ", ", found[0])
    for parse, text in ((json.loads, found[0]), (ast.literal_eval, with_commas.removeprefix("c"))):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(text)
            if isinstance(value, dict) and list(value) == ["choices"]:  # Label Studio's
                value = value["choices"]
            if isinstance(value, list | tuple | set):
                return [one for one in value if one is not None]
            if isinstance(value, dict):
                return [value] if value else []
    return inside.split(",") if "," in inside else [cell]


def _joins_labels(cell: str, alone: Set[str]) -> bool:
    """Whether it is made of labels that occur by themselves, as "joy#anger" or "joy, anger" is."""

    def are_labels(marks: str) -> list[bool]:
        pieces = [label_key(piece) for piece in re.split(marks, cell) if piece.strip()]
        return [piece in alone for piece in pieces] if len(pieces) > 1 else [False]

    if _WHOLE.fullmatch(plain(cell)):  # "1,0" is 1.
        return False
    # A name may hold a comma or a slash, as "Yes, often" does, so there every piece must be one.
    return any(are_labels("[#|;]")) or all(are_labels("[,/+\n]"))


def missing_labels(cells: Iterable[str], named: Set[str]) -> set[str]:
    """The cells that stand for no label, unless the user has `named` them as one."""
    keys = {cell: label_key(cell) for cell in set(cells)}
    gaps = {cell for cell, key in keys.items() if key in _NO_VALUE or _SHEET_ERROR.fullmatch(key)}
    # Among numbers, "none" is a gap too. Among words it is a common name for a class.
    rest = {key for cell, key in keys.items() if cell not in gaps} - NOT_AVAILABLE
    if rest and (rest <= {"true", "false"} or all(map(_NUMBER.fullmatch, rest))):
        gaps |= {cell for cell, key in keys.items() if key in NOT_AVAILABLE}
    return {cell for cell in gaps if not keys[cell] or keys[cell] not in named}


def cut(cells: Cells, cutoff: float, where: str) -> Cells:
    """A score that reaches the cut-off is the class 1, and any other is 0. 70% is 0.7."""
    keys = {row: label_key(cell).replace(",", ".") for row, cell in cells.items()}
    if at := [row for row, key in keys.items() if not _NUMBER.fullmatch(key)]:
        raise ValueError(f"{where} has no number to compare with the cut-off in {in_rows(at)}")
    lowest = cutoff - 1e-7 * abs(cutoff)  # Stored as a 32-bit float, 0.7 is 0.69999999.
    return {row: str(int(number(key) >= lowest)) for row, key in keys.items()}


def number(given: str) -> float:
    """0.05, or 5%."""
    return float(re.sub(" ?%", "e-2", given))


def as_flags_text(label_map: Mapping[Any, Any], cutoff: float | None) -> str:
    """Such as "--cutoff 4 --label-map 0=bad,1=good"."""
    pairs = ",".join(f"{old}={'' if new is None else new}" for old, new in label_map.items())
    flags = [] if cutoff is None else [f"--cutoff {cutoff:g}"]
    return " ".join([*flags, f"--label-map {pairs}"] if pairs else flags)


def remembered(model: Any, cells: Cells, where: str) -> tuple[dict[str, str], float | None]:
    """The label map and cut-off that `model` was trained with, as far as these labels need them."""
    label_map, cutoff = model.label_map_ or {}, model.cutoff_
    keys, classes = set(map(label_key, set(cells.values()))), set(map(label_key, model.classes_))
    trained, first = as_flags_text(label_map, cutoff), min(keys)
    if cutoff is None:
        label_map = {old: new for old, new in label_map.items() if label_key(old) in keys}
        # The file may hold the model's own classes, which the map would merge, or lack a label.
        if keys != classes or len(set(mapped(cells, label_map, where).values())) == len(keys):
            return label_map, None
    elif not all(map(_NUMBER.fullmatch, keys)):
        return ({}, None) if keys <= classes else (label_map, cutoff)
    elif len(set(cut(cells, cutoff, where).values())) == 2:
        return label_map, cutoff
    elif keys == classes:
        return {}, None
    raise ValueError(
        f"{where} would lose a class to {trained}, which the model was trained with. To apply that "
        f"anyway, pass it. To read the labels as they are, pass --label-map {first}={first}."
    )


def mapped(cells: Cells, label_map: Mapping[Any, Any], where: str) -> Cells:
    """Each label's new name, which is empty if its rows are to be left out."""
    new_of: dict[str, str] = {}
    for old, new in label_map.items():
        new = "" if new is None else str(new).strip()
        if new_of.setdefault(label_key(old), new) != new:
            raise ValueError(f"the label map gives {old!r} two new names")
    keys = {cell: label_key(cell) for cell in set(cells.values())}
    # A test file may lack a class. But if a label is also left over, the map is likely misspelt.
    absent = sorted(set(new_of) - set(keys.values()))
    unnamed = sorted(set(keys.values()) - set(new_of) - set(map(label_key, new_of.values())))
    if absent and unnamed:
        raise ValueError(
            f"{where} has no label {absent[0]!r} to map, and has {unnamed[:10]}, which the map "
            "does not name. Correct the spelling, or name every label."
        )
    return {row: new_of.get(keys[cell], cell) for row, cell in cells.items()}


def as_classes(cells: Cells, where: str, named: Iterable[Any]) -> tuple[list[Any], list[str]]:
    """A label for each cell, and notes. Whole numbers become ints, and true and false bools.

    A label that the user has `named` is a class, even if it looks like a score.
    """
    spellings: dict[str, list[str]] = {}
    counts = Counter(map(str.strip, cells.values()))
    for cell in sorted(counts, key=lambda one: (-counts[one], one.swapcase())):  # lower case first
        spellings.setdefault(label_key(cell), []).append(cell)
    keys = list(map(cache(label_key), cells.values()))
    notes = [f"Read {names} as one label." for names in spellings.values() if len(names) > 1]

    scores = {key for key in spellings if _NUMBER.fullmatch(key) and not key.lstrip("-").isdigit()}
    scores -= set(map(label_key, named))
    # Codes count their parts from 1. Shares lie below 1, and means end in .5, .25 or .33.
    counted = any(re.search(r"\.0?[12]$", key) for key in scores)
    if counted and all(map(_CODE.fullmatch, spellings)) and len(spellings) <= len(cells) / 2:
        notes.append(f"Read labels such as {min(scores)} as classes. For scores, pass --cutoff.")
    elif scores:
        at = [row for row, key in zip(cells, keys, strict=True) if key in scores]
        raise ValueError(
            f"{where} holds scores, such as {min(scores)!r}, in {in_rows(at)}. Make two classes "
            "of them with --cutoff, or name their classes with --label-map (in Python, cutoff= "
            "or label_map=)."
        )
    if len(spellings) > MAX_CLASSES or (len(spellings) > max(len(cells) / 2, 10)):
        raise ValueError(
            f"{where} has {len(spellings):,} different values in {len(cells):,} rows, so it holds "
            f"IDs, scores or texts, and not classes (of which there may be {MAX_CLASSES:,})"
        )

    label_of: dict[str, Any] = {key: names[0] for key, names in spellings.items()}
    if all(map(_WHOLE.fullmatch, spellings)):
        label_of = {key: int(key) for key in spellings}
        if len(spellings) > 20:
            notes.append(f"The labels are {len(spellings)} numbers, read as unordered classes.")
    elif set(spellings) <= {"true", "false"}:
        label_of = {key: key == "true" for key in spellings}
    return [label_of[key] for key in keys], notes


def require_learnable(labels: list[Any], rows: list[int], where: str, least: int = 2) -> None:
    counts = Counter(labels)
    if len(counts) < 2:
        raise ValueError(
            f"{where} is {labels[0]!r} in all {len(labels):,} rows: two classes are needed"
        )
    if rare := [label for label, count in counts.items() if count < least]:
        at = [row for row, label in zip(rows, labels, strict=True) if counts[label] < least]
        raise ValueError(
            f"{where} has fewer than {least} examples of {', '.join(map(repr, rare[:5]))}, in "
            f"{in_rows(at)}: correct the spelling, add examples, or remove the rows"
        )
