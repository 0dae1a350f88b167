"""A reader can follow the cells in view alone, and run any of them again."""

import re

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

from tools import run_chapters
from tools.cell_names import from_out_of_view, names_of, used_for_two_things
from tools.chapters import BOOK, CHAPTERS, is_folded

every_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)


def code_of(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


@every_chapter
def test_a_cell_in_view_uses_only_names_from_cells_in_view(path):
    assert from_out_of_view(code_of(path)) == []


@every_chapter
def test_no_name_is_used_for_two_things(path):
    assert used_for_two_things([cell.source for cell in code_of(path)]) == []


@every_chapter
def test_each_library_name_in_view_is_on_the_api_page(path):
    page = (BOOK / "api.md").read_text(encoding="utf-8")
    listed = " ".join(re.findall(r"api:: \S+\n\n((?: +\w.*\n)+)", page)).split()
    shown = {
        target
        for cell in code_of(path)
        for target in names_of(cell.source).imports.values()
        if target.startswith("ccl_lib") and not is_folded(cell)
    }
    assert sorted(one for one in shown if one.rpartition(".")[2] not in listed) == []


def test_a_name_that_only_a_folded_cell_sets_is_found():
    folded = new_code_cell("import math\nsize = 3", metadata={"tags": ["hide-input"]})
    shown = new_code_cell("rate = 1\ndef area():\n    return math.pi * size * rate")
    assert from_out_of_view([folded, shown]) == ["math", "size"]


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["x = 1", "print(x)", "x = 2"], ["x"]),
        (["x = 1", "x += 1"], ["x"]),
        (["x = 1\ndef f():\n    return x", "for x in [2]:\n    f()"], ["x"]),
        (["for x in [1]:\n    print(x)", "for x in [2]:\n    print(x)"], []),
        (["import numpy as np", "np.ones(1)", "import numpy as np"], []),
        (["import numpy as np", "np.ones(1)", "import torch as np"], ["np"]),
    ],
)
def test_a_name_counts_as_reused_only_if_it_outlives_its_cell(sources, expected):
    assert used_for_two_things(sources) == expected


@pytest.mark.slow
def test_the_second_pass_names_each_cell_that_cannot_be_run_again(tmp_path):
    sources = [
        "import torch\nimport matplotlib.pyplot as plt",
        "torch.manual_seed(0)\nfine = torch.nn.Linear(2, 2)\nprint(fine.bias)",
        "scores = []",
        "scores.append(fine.bias.sum().item())",
        "model = torch.nn.Linear(2, 2)\ntorch.nn.init.ones_(model.weight);",
        "model.weight.data *= 2",
        "print(torch.rand(1))",
        "plt.plot(torch.rand(3))\nplt.show()",
        "torch.rand(2)",
    ]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    with pytest.raises(CellExecutionError) as raised:
        run_chapters.run(notebook, tmp_path, twice=True)
    assert [
        line.partition(", in the cell")[0] for line in raised.value.evalue.splitlines()[1:]
    ] == [
        *["the output differed the second time"] * 3,
        "`model` was changed by a later cell",
        "`model` came out otherwise the second time",
        "`scores` was changed by a later cell",
    ]
