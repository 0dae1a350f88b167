"""Marking an assignment's notebook, whatever the student has copied, moved, added or deleted.

nbgrader finds cells by their metadata, which ordinary editing breaks, and runs the tests among the
student's own names. So `assignments/nbgrader_config.py` has it call `rebuild` first.
"""

import io
import re
import symtable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

Cell = Any
HIDDEN = re.compile("# BEGIN HIDDEN TESTS.*?# END HIDDEN TESTS", re.DOTALL)
SOLUTION = re.compile("# BEGIN SOLUTION.*?# END SOLUTION", re.DOTALL)
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
LOST = "The cell for the answer `{}` was deleted. Look for the answer below its question."


def rebuild(submitted: Any, resources: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """An nbgrader preprocessor."""
    about = resources["nbgrader"]
    path = Path("source", about["assignment"], f"{about['notebook']}.ipynb")
    submitted.cells = cells_to_mark(submitted.cells, nbformat.read(path, 4).cells)
    submitted.nbformat_minor = 5  # Colab saves an earlier format, in which cells have no ids.
    return submitted, resources


def cells_to_mark(cells: list[Cell], source: list[Cell]) -> list[Cell]:
    """The set-up, then the student's cells in their order, with our own tests among them."""
    answers = {name for cell in source if _is(cell, "solution") for name in _names(cell)[0]}
    ours = [cell for cell in source if _is(cell, "locked")]
    set_up = [cell for cell in ours if not _names(cell)[1] & answers]
    origins = [_origin(cell, source) for cell in cells]
    own = _own_cells(cells, origins, answers)
    lost = _attach_answers(own, origins, source)

    after: dict[int, list[Cell]] = {at: [] for at in range(len(cells) + 1)}
    for cell in (cell for cell in ours if cell not in set_up):
        # It stays where the student has it, unless something that it needs comes later.
        at = max((at for at, origin in enumerate(origins) if origin is cell), default=len(cells))
        if _is(cell, "grade"):
            needed = _names(cell)[1] & answers
            at = at if _are_defined_by(at, needed, own) else len(cells)
            cell = _with_magic(f"%%test {' '.join(sorted(needed))}", cell)
        after[at].append(cell)

    found = [new_code_cell(f"%load_ext {__name__}")]
    found += [_with_magic("%%given", cell) for cell in set_up]
    for at, following in after.items():
        found += [own[at], *following] if at in own else following
    return found + lost


def _origin(cell: Cell, source: list[Cell]) -> Cell | None:
    """The cell of the source that this began as, if its metadata or its text still tells."""
    names = cell.metadata.get("nbgrader", {}).get("grade_id"), cell.get("id")
    by_name = (one for one in source if one.id in names)
    return next(by_name, None) or next((one for one in source if _is_as_given(cell, one)), None)


def _own_cells(cells: list[Cell], origins: list[Cell | None], answers: set[str]) -> dict[int, Cell]:
    """By their places, and without metadata. A locked cell that was edited is the student's too."""
    own, unanswered = {}, set(answers)
    for at, (cell, origin) in enumerate(zip(cells, origins, strict=True)):
        if not (origin and origin.cell_type == "code" and _is_as_given(cell, origin)):
            own[at] = nbformat.from_dict({**cell, "id": f"student-{at}", "metadata": {}})
            unanswered -= _names(cell)[0] if cell.cell_type == "code" else set()
    for at, cell in own.items():
        if _names(cell)[0] & unanswered:  # One key turns a cell of code into text.
            own[at] = new_code_cell(cell.source)
    return own


def _attach_answers(
    own: dict[int, Cell], origins: list[Cell | None], source: list[Cell]
) -> list[Cell]:
    """Give each answer's metadata to one cell. Returns new cells for written ones that are gone."""
    lost = []
    for answer in (cell for cell in source if _is(cell, "solution")):
        copies = [at for at in own if origins[at] is answer]
        if answer.cell_type == "markdown":
            for at in copies:
                own[at] = _as_markdown(own[at])
            if not copies:
                lost.append(nbformat.from_dict({**answer, "source": LOST.format(answer.id)}))
        if copies := [at for at in copies if own[at].cell_type == answer.cell_type]:
            own[max(copies, key=lambda at: len(own[at].source))].metadata = answer.metadata
    return lost


def _are_defined_by(place: int, needed: set[str], own: dict[int, Cell]) -> bool:
    """Whether these names, and those that they use in turn, first appear no later than `place`."""
    code = {at: _names(cell) for at, cell in own.items() if cell.cell_type == "code"}
    left, seen = set(needed), set()
    while left:
        seen.add(name := left.pop())
        places = [at for at, (defined, _) in code.items() if name in defined]
        if places and min(places) > place:
            return False
        left |= {used for at in places if at <= place for used in code[at][1]} - seen
    return True


def _names(cell: Cell) -> tuple[set[str], set[str]]:
    """The global names that a cell's code defines, and those that it uses."""
    try:
        tables = [symtable.symtable(re.sub(r"(?m)^[%!].*", "", cell.source), "cell", "exec")]
    except (SyntaxError, ValueError):
        return set(), set()
    symbols = tables[0].get_symbols()
    defined = {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
    for table in tables:
        tables += table.get_children()
    symbols = [one for table in tables for one in table.get_symbols()]
    return defined, {one.get_name() for one in symbols if one.is_global() and one.is_referenced()}


def _is(cell: Cell, role: str) -> bool:
    return bool(cell.metadata.get("nbgrader", {}).get(role))


def _is_as_given(cell: Cell, original: Cell) -> bool:
    released = SOLUTION.sub(STUB, HIDDEN.sub("", original.source))
    return bool(cell.source.split() == released.split())


def _as_markdown(cell: Cell) -> Cell:
    return cell if cell.cell_type == "markdown" else new_markdown_cell(cell.source)


def _with_magic(line: str, cell: Cell) -> Cell:
    return nbformat.from_dict({**cell, "source": f"{line}\n{cell.source}"})


def load_ipython_extension(shell: Any) -> None:
    """In the kernel that marks: the tests have a set-up of their own, and see only the answers."""
    names: dict[str, Any] = {"__name__": "tests"}

    def given(_: str, code: str) -> None:
        shell.ex(code)
        with redirect_stdout(io.StringIO()):
            exec(code, names)

    def test(answers: str, code: str) -> None:
        if missing := [name for name in answers.split() if name not in shell.user_ns]:
            raise NotImplementedError(f"The notebook does not define {', '.join(missing)}.")
        theirs = {name: shell.user_ns[name] for name in answers.split()}
        exec(compile(code, shell.compile.cache(code), "exec"), names | theirs)

    shell.register_magic_function(given, "cell")
    shell.register_magic_function(test, "cell")
