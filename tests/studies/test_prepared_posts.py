"""Which columns a study's posts have, and where they are kept."""

import pytest

from ccl_lib.corpora import load_tables
from ccl_lib.studies.data import load_data, prepared_data
from ccl_lib.studies.definition import Study

METHOD = """
from ccl_lib.methods.ce import CrossEntropy

class Mine(CrossEntropy):
    def columns(self):
        return ("targets",)
"""


@pytest.fixture
def study_of(tmp_path, tiny_bert):
    (tmp_path / "mine.py").write_text(METHOD)
    return lambda *methods: Study(
        "mine", "ihc", "ihc", 0, settings={"encoder": tiny_bert, "method": list(methods)},
        folder=tmp_path,
    )  # fmt: skip


@pytest.mark.corpora("ihc")
def test_a_method_of_ones_own_gets_ihcs_targets_and_catch_does_not(study_of, tmp_path):
    theirs, mine = (
        prepared_data(study_of(method), "ihc", tmp_path / "splits", ["targets"]).column("targets")
        for method in ("catch", "mine.py:Mine")
    )
    named = load_tables("ihc")["train"]["target"].dropna().tolist()
    assert theirs is None
    assert [one for one in mine if one is not None] == named != []
    with pytest.raises(ValueError, match="a study of its own"):
        load_data(study_of("catch", "mine.py:Mine"), "ihc", ["targets"])


def test_their_folder_may_start_with_a_tilde(tmp_path, monkeypatch):
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    prepared_data(Study("mine", "practice", "practice", 0), "practice", "~/splits")
    assert len(list(tmp_path.glob("splits/practice-*.json"))) == 1
