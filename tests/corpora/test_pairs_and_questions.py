"""The corpora of the chapters on search and on two towers."""

import tarfile

import pandas as pd
import pytest

from ccl_lib import load_corpus
from ccl_lib.corpora import NOTE_FILE, CorpusError, load_tables

CRANFIELD = {
    "cran.all.1400": ".I 1\n.T\nlift of\na wing .\n.A\nme\n.B\n1958\n.W\nlift of\na wing .\n"
    "  it rises\n.A\nwith speed\n.W\nand area .\n.I 2\n.T\n.A\n.B\n.W\n",
    "cran.qry": ".I 001\n.W\nwhat is\nlift .\n.I 004\n.W\nwhy .\n",
    "cranqrel": "1 1 1 \n1 2 -1\n2 1  4 \n2 2 -1\n",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path))

    def write(folder, files):
        (tmp_path / folder).mkdir(exist_ok=True)
        for name, text in (files | {NOTE_FILE: "Made up."}).items():
            (tmp_path / folder / name).write_text(text, encoding="utf-8")
        return tmp_path / folder

    return write


@pytest.mark.corpora("cranfield")
def test_cranfield_is_whole_and_every_question_has_an_answer():
    corpus = load_corpus("cranfield")
    assert corpus.num_rows == {"documents": 1400, "questions": 225, "judgements": 1612}
    judgements = corpus["judgements"].to_pandas()
    assert set(judgements["question"]) == set(range(225))
    assert judgements["gain"].value_counts().to_dict() == {4: 128, 3: 387, 2: 734, 1: 363}
    excluded = corpus["questions"].to_pandas()["excluded"]
    assert excluded.notna().all() and excluded.nunique() == 128


def test_cranfield_from_its_archive_counts_by_position_and_turns_grades_into_gains(write):
    loose = write("loose", CRANFIELD)
    with tarfile.open(write("cranfield", {}) / "cran.tar.gz", "w:gz") as archive:
        archive.add(loose, arcname=".")
    tables = load_tables("cranfield")
    assert {name: table.values.tolist() for name, table in tables.items()} == {
        "documents": [
            ["lift of a wing .", "lift of a wing . it rises with speed and area ."],
            ["", ""],
        ],
        "questions": [["what is lift .", 1], ["why .", 1]],
        "judgements": [[0, 0, 4], [1, 0, 1]],
    }


@pytest.mark.parametrize(
    ("row", "cause"), [("4 1 1", "a question"), ("1 0 1", "a document"), ("1 1 7", "a gain")]
)
def test_a_judgement_that_fits_nothing_is_refused(write, row, cause):
    write("cranfield", CRANFIELD | {"cranqrel": row})
    with pytest.raises(CorpusError, match=cause):
        load_tables("cranfield")


@pytest.mark.corpora("stsb_en_de")
def test_no_sentence_or_translation_occurs_twice():
    tables = load_tables("stsb_en_de")
    assert len(tables["train"]) > 9000 and len(tables["test"]) > 2000
    pairs = pd.concat(tables.values())
    assert pairs["text"].is_unique and pairs["text_pair"].is_unique


def test_translations_stay_with_their_sentences_and_out_of_training_if_tested(write):
    rows = {
        "en-train": "one,two,1", "en-dev": "three,four,2", "en-test": "five,one,3",
        "de-train": "eins,zwei,1", "de-dev": "drei,vier,2", "de-test": "fünf,eins,3",
    }  # fmt: skip
    write("stsb", {f"stsb-{name}.csv": row for name, row in rows.items()})
    tables = load_tables("stsb_en_de")
    assert tables["train"].values.tolist() == [["two", "zwei"]]
    assert tables["test"].values.tolist() == [["five", "fünf"], ["one", "eins"]]
    write("stsb", {"stsb-de-dev.csv": "drei,vier,5"})
    with pytest.raises(CorpusError, match="row for row"):
        load_tables("stsb_en_de")
