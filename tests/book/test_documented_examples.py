"""Every name in the API reference explains its arguments, and every example runs."""

import doctest
import inspect
import re
from importlib import import_module
from operator import attrgetter

import pytest

from ccl_lib.corpora import PLATFORMS
from tools.chapters import BOOK

LISTED = re.findall(
    r"api:: (\S+)\n\n((?: +\w.*\n)+)", (BOOK / "api.md").read_text(encoding="utf-8")
)
NAMES = [(module, name) for module, names in LISTED for name in names.split()]
MARKS = {"platform_table": pytest.mark.corpora(*PLATFORMS)}


def docstring(module, name):
    return inspect.getdoc(attrgetter(name)(import_module(module)))


def test_the_reference_is_read():
    assert len(NAMES) > 50 and ("ccl_lib.engine.method", "Losses") in NAMES


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_every_argument_is_explained(module, name):
    found = attrgetter(name)(import_module(module))
    entries = re.findall(r"(?m)^    ([\w, ]+): ", inspect.getdoc(found))
    explained = set(", ".join(entries).split(", "))
    assert set(inspect.signature(found).parameters) - {"self"} <= explained


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name"),
    [pytest.param(*one, marks=MARKS.get(one[1], ())) for one in NAMES if ">>>" in docstring(*one)],
)
def test_the_example_runs_as_shown(module, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = import_module(module)
    text = inspect.getdoc(attrgetter(name)(module))
    example = doctest.DocTestParser().get_doctest(text, dict(vars(module)), name, None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.slow
@pytest.mark.parametrize("number", range(3))
def test_the_worked_examples_of_the_manual_run(number, tmp_path, monkeypatch):
    pytest.importorskip("accelerate")
    monkeypatch.chdir(tmp_path)
    page = (BOOK.parent / "docs/extending.md").read_text(encoding="utf-8")
    examples = re.findall(r"(?s)```python\n(.*?)```", page)
    assert len(examples) == 3 and "assert " in examples[number]
    exec(examples[number], {"__name__": "__main__"})
