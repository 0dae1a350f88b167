"""Progress bars are for people who are watching."""

import io
import sys

import pytest

from ccl_lib.support.progress import progress_bar


@pytest.mark.parametrize("where", ["terminal", "notebook", "file"])
def test_a_redirected_standard_error_gets_no_bar(monkeypatch, where):
    class Stream(io.StringIO):
        def isatty(self):
            return where == "terminal"

    monkeypatch.setattr(sys, "stderr", Stream())
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if where == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr("ccl_lib.support.progress.tqdm", dict)
    assert progress_bar(True).get("disable", False) == (where == "file")
    assert progress_bar(False)["disable"]
