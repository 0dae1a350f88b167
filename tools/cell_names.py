"""Which global names a chapter's cells set and read, found without running them."""

import ast
import builtins
import dis
from collections import defaultdict
from collections.abc import Sequence
from types import CodeType
from typing import Any, NamedTuple

from IPython.core.inputtransformer2 import TransformerManager

from tools.chapters import is_folded

ALWAYS_THERE = {*dir(builtins), "display", "get_ipython", "__annotations__"}


class Names(NamedTuple):
    sets: set[str]
    needs: set[str]  # from earlier cells
    imports: dict[str, str]  # what each imported name stands for
    read_by_function: dict[str, set[str]]  # whenever that is called, perhaps from a later cell


def names_of(source: str) -> Names:
    tree = ast.parse(TransformerManager().transform_cell(source))
    code = compile(tree, "cell", "exec", dont_inherit=True)
    sets, needs = _sets_and_needs(code)
    inner = [one for one in code.co_consts if isinstance(one, CodeType) and one.co_name in sets]
    functions = {one.co_name: _sets_and_needs(one)[1] for one in inner}
    return Names(sets, needs - ALWAYS_THERE, _imports(tree), functions)


def _sets_and_needs(code: CodeType) -> tuple[set[str], set[str]]:
    sets: set[str] = set()
    needs, when_called = set(), set()
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            sets.add(step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            needs |= {step.argval} - sets
        elif isinstance(step.argval, CodeType):
            when_called |= _sets_and_needs(step.argval)[1]
    return sets, needs | (when_called - sets)


def _imports(tree: ast.Module) -> dict[str, str]:
    found: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            found |= {one.asname or one.name: f"{node.module}.{one.name}" for one in node.names}
        elif isinstance(node, ast.Import):
            for one in node.names:
                package = one.name.partition(".")[0]
                found[one.asname or package] = one.name if one.asname else package
    return found


def shared_names(sources: Sequence[str]) -> set[str]:
    """The names that outlive their cell. Any other, such as a loop's variable, is free to reuse."""
    cells = [names_of(source) for source in sources]
    shared = {name for cell in cells for name in cell.needs}
    while more := {
        name
        for cell in cells
        for function in shared & cell.read_by_function.keys()
        for name in cell.read_by_function[function] - shared - ALWAYS_THERE
    }:
        shared |= more
    return shared


def used_for_two_things(sources: Sequence[str]) -> list[str]:
    """The shared names that several cells set, other than by the same import."""
    meanings: dict[str, set[str | int]] = defaultdict(set)
    for number, source in enumerate(sources):
        cell = names_of(source)
        for name in cell.sets:
            meanings[name].add(cell.imports.get(name, number))
    return sorted(name for name in shared_names(sources) if len(meanings[name]) > 1)


def from_out_of_view(cells: Sequence[Any]) -> list[str]:
    """The names that a code cell in view uses, and that no earlier cell in view has set."""
    seen: set[str] = set()
    unseen: set[str] = set()
    for cell in cells:
        if not is_folded(cell):
            names = names_of(cell.source)
            unseen |= names.needs - seen
            seen |= names.sets
    return sorted(unseen)
