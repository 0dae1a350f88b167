"""The cues that a text holds, by name, and the text without some of them.

A cue is a word in lower case, a punctuation mark, an emoji, or one of the `KINDS`. In a script
that is written without spaces, each character and each pair of neighbours stands for a word.
"""

from collections.abc import Collection, Iterator

import regex

KINDS = ("[link]", "[markup]", "[mention]", "[emoji]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS = rf"(?:(?!{_UNSPACED})\w)+"
_CUE = regex.compile(
    r"(?P<link>(?:https?://|www\.)[!#-;=?-~]+)"
    r"|(?P<markup></?[a-z][^<>]{0,200}>|&#?\w{2,8};|\[/?(?:b|i|u|url|quote|img)\]|\*\*|```)"
    r"|(?P<mention>(?<![a-z0-9_])@[a-z0-9_]+)"
    r"|(?P<emoji>(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X)"
    rf"|(?P<unspaced>(?={_UNSPACED})(?=\w)\X)"
    rf"|{_LETTERS}(?:['\u2019]{_LETTERS})*"
    r"|\S",
    regex.IGNORECASE,
)


def cues_in(text: str) -> set[str]:
    return {name for name, _, _ in _spans(text)}


def is_cue(name: str) -> bool:
    return name in KINDS or name.lower() in cues_in(name)


def is_word(cue: str) -> bool:
    return cue[0].isalnum()


def is_unspaced(cue: str) -> bool:
    return bool(regex.match(_UNSPACED, cue))


def require_cues(cues: Collection[str]) -> None:
    if isinstance(cues, str):
        raise ValueError(f"remove must be a list of cues, such as [{cues!r}]")
    for cue in cues:
        if not (isinstance(cue, str) and is_cue(cue)):
            raise ValueError(
                f"{cue!r} cannot be removed: name one word, punctuation mark or emoji at a time, "
                f"or one of {', '.join(KINDS)}"
            )


def without(text: str, cues: Collection[str]) -> str:
    """A text that holds none of them comes back as it is. In any other, spaces are tidied."""
    cut = _places(text, cues)
    return _kept(text, set(range(len(text))) - cut) if cut else text


def split(text: str, cues: Collection[str]) -> tuple[str, str]:
    """These cues as they were typed, with any punctuation that touches them; and the rest."""
    cut = _places(text, cues)
    for marks in regex.finditer(r"\p{P}+", text):
        if marks.start() - 1 in cut or marks.end() in cut:
            cut.update(range(*marks.span()))
    return _kept(text, cut), _kept(text, set(range(len(text))) - cut)


def _kept(text: str, places: set[int]) -> str:
    return " ".join("".join(one if at in places else " " for at, one in enumerate(text)).split())


def _places(text: str, cues: Collection[str]) -> set[int]:
    if not (names := {cue.lower() for cue in cues}):
        return set()
    return {at for name, start, end in _spans(text) if name in names for at in range(start, end)}


def _spans(text: str) -> Iterator[tuple[str, int, int]]:
    last = None
    for found in _CUE.finditer(text):
        kind = f"[{found.lastgroup}]"
        if kind in KINDS:
            yield kind, found.start(), found.end()
        if kind not in KINDS or kind == "[emoji]":
            yield found[0].lower(), found.start(), found.end()
        if last and last.lastgroup == found.lastgroup == "unspaced" and last.end() == found.start():
            yield last[0] + found[0], last.start(), found.end()
        last = found
