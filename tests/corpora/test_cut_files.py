"""A corpus's file that was cut off is refused, and named."""

import shutil

import pytest

from ccl_lib.corpora import NOTE_FILE, CorpusError, load_tables
from ccl_lib.corpora.catalogue import SOURCES

PAIR = "Negative\tA dull film, number {0}.\t{0}\nPositive\tA fine film, number {0}.\t{0}\n"


@pytest.fixture
def train(tmp_path, monkeypatch):
    """The path of the training file, among made-up files of the true sizes."""
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path))
    source = SOURCES["imdb_pairs"]
    paths = source.find(source.folder)
    paths[0].parent.mkdir(parents=True)
    for path, rows in zip(paths, source.rows.values(), strict=True):
        pairs = map(PAIR.format, range(rows // 2))
        path.write_text("".join(["Sentiment\tText\tbatch_id\n", *pairs]), newline="")
    return paths[0]


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        ("film, number 50.", "ends in mid-row"),
        ("fine film, number 1706.", "ends in mid-row"),
        ("705\nPositive\tA fine film, number 1705.", "ends in mid-row"),
        ("Negative\tA dull film, number 1500.", "is too short: .* 3,000 rows .* 3,414"),
    ],
)
def test_a_cut_is_found_wherever_it_falls(train, before, cause):
    train.write_text(train.read_text().partition(before)[0])
    with pytest.raises(CorpusError, match=rf"^[^ ]*train_paired\.tsv .*{cause}"):
        load_tables("imdb_pairs")


def test_a_whole_file_needs_no_last_line_end(train):
    train.write_text(train.read_text().rstrip())
    assert len(load_tables("imdb_pairs")["train"]) == 3414


def test_a_declared_stand_in_may_be_short(train):
    train.write_text("".join(train.read_text().splitlines(keepends=True)[:11]))
    (SOURCES["imdb_pairs"].folder / NOTE_FILE).write_text("Five pairs.")
    assert len(load_tables("imdb_pairs")["train"]) == 10


@pytest.mark.corpora("sentences", "stsb", "cranfield", "banking77", "hatecheck")
@pytest.mark.parametrize("name", ["sentences", "stsb", "cranfield", "banking77", "hatecheck"])
def test_no_real_file_loads_with_a_tenth_missing(tmp_path, monkeypatch, name):
    source = SOURCES[name]
    shutil.copytree(source.folder, tmp_path / source.folder_name)
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path))
    for path in source.find(source.folder):
        whole = path.read_bytes()
        end = len(whole) * 9 // 10
        for cut in (end, whole.index(b"\n", end) + 1):
            path.write_bytes(whole[:cut])
            with pytest.raises(CorpusError):
                load_tables(name)
        path.write_bytes(whole)
