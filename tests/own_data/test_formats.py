"""Files without a header, JSON documents, gzip, lists of labels, and cells of other types."""

import csv
import gzip
import json

import pandas as pd
import pytest

from ccl_lib import read_labelled
from ccl_lib.cli import main
from tests.cli.test_train_and_predict import MODEL, read
from tests.own_data.test_files_as_saved import (
    LABELS,
    ROWS,
    TEXTS,
    result,
    write_csv,
    write_workbook,
)

TABLE = pd.DataFrame(ROWS[1:], columns=ROWS[0])
BY_NUMBER = {"text": "2", "label": "3", "header": False}


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_file_without_a_header_keeps_its_first_row(tmp_path, delimiter):
    path = write_csv(tmp_path / "a.csv", ROWS[1:], delimiter=delimiter)
    assert result(path, **BY_NUMBER) == (TEXTS, LABELS)
    with pytest.raises(ValueError, match="--no-header"):
        result(path)
    with pytest.raises(ValueError, match="by number"):
        result(path, header=False)


def test_a_sheet_without_a_header(tmp_path):
    assert result(write_workbook(tmp_path / "a.xlsx", data=ROWS[1:]), **BY_NUMBER) == (
        TEXTS,
        LABELS,
    )


def test_tabs_win_over_commas_and_stray_quotes_stay(tmp_path):
    (tmp_path / "a.txt").write_text('ham\t"Hi, you\nspam\tWin, now\n')
    found = result(tmp_path / "a.txt", text="2", label="1", header=False)
    assert found == (['"Hi, you', "Win, now"], ["ham", "spam"])


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", TABLE.to_json()),
        ("a.json", TABLE.to_json(orient="records", indent=2)),
        ("a.json", TABLE.to_json(orient="records", lines=True)),
        ("a.json", json.dumps(TABLE.to_dict("list"))),
        ("a.csv", TABLE.to_csv(lineterminator="\r\n")),
    ],
    ids=["pandas", "array", "lines", "columns", "csv"],
)
def test_json_documents_and_gzip(tmp_path, name, content, zipped):
    path = tmp_path / (name + ".gz" * zipped)
    path.write_bytes(gzip.compress(content.encode()) if zipped else content.encode())
    assert result(path) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", TABLE.to_json(orient="split"), "orient='records'"),
        ("a.json", TABLE.to_json(orient="index"), "orient='records'"),
        ("a.json", '[{"text": "a", "label": 1}, 2]', "item 2 is not a JSON object"),
        ("a.json", '[\n{"text": "a", "label": 1},\n]', "valid JSON at line .*remove the comma"),
        ("a.jsonl", '[\n{"text": "a", "label": 1,}]', "line 2.*remove the comma"),
        ("a.json", '[\n// mine\n{"text": "a"}]', "line 2, column 1: remove the comment"),
        ("a.json", '```json\n[{"text": "a"}]\n```', "line 1, column 1: remove the code fence"),
        ("a.json", '[{"text": "a"}', "ends before its brackets are closed"),
        ("a.json", "\n", "is empty"),
        ("a.csv.gz", "text,label", "not a gzip file"),
        ("a.jsonl", '{"text": ["a", "b"], "label": 1}', "holds a list in row 1"),
        ("a.jsonl", '{"text": "a", "label": ["x", "y"]}', "several labels in row 1. Multi-label"),
        ("a.csv", "text;label\na;['x']\nb;['x', 'y']\n", "several labels in row 3"),
        ("a.csv", "text;label\na;joy\nb;fear\nc;Joy, fear\n", "several labels in row 4"),
        ("a.csv", "text;label\na;3\nb;7\nc;3,7\n", "several labels in row 4"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(ValueError, match=cause):
        result(tmp_path / name)


def test_a_list_of_one_label_is_that_label_and_a_comma_alone_makes_no_list():
    table = pd.DataFrame({"text": list("abcd"), "label": [["good"], [], ["bad"], "odd, very"]})
    assert result(table, drop_empty=True) == (list("acd"), ["good", "bad", "odd, very"])


@pytest.mark.parametrize(
    ("content", "note", "rows"),
    [
        ("text\tlabel\na\tx\n\ufeffText\tlabel\nb\ty\n", "repeat of the header in row 3", 2),
        ('text\tlabel\n"a\tx\nb\ty\n14"\tx\nc\ty\n', "plain characters, as row 2 has a stray", 4),
    ],
)
def test_no_row_is_skipped_or_merged_in_silence(tmp_path, content, note, rows):
    (tmp_path / "a.tsv").write_text(content, encoding="utf-8")
    data = read_labelled(tmp_path / "a.tsv")
    assert note in data.notes[0] and len(data.texts) == rows


def test_a_workbooks_numbers_are_noted_and_its_escapes_undone(tmp_path):
    rows = [["text", "label"], [42, "x"], ["a_x000D_b", "y"]]
    data = read_labelled(write_workbook(tmp_path / "a.xlsx", data=rows))
    assert data.texts == ["42", "a\rb"] and "as text in row 2" in data.notes[0]


@pytest.mark.parametrize("flags", [[], ["--no-header"]])
def test_one_text_a_line_gets_one_prediction_a_line(tmp_path, flags):
    lines = ['"Soup, good', "", "Tea, cold"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    files = [str(tmp_path / "a.txt"), "--out", str(tmp_path / "b.csv")]
    assert main(["predict", MODEL, *files, *flags]) == 0
    written = read(tmp_path / "b.csv")[1:]
    assert [(row[0], bool(row[1])) for row in written] == [(line, bool(line)) for line in lines]


@pytest.mark.parametrize("delimiter", ";\t")
def test_no_formula_appears_when_the_output_is_split_otherwise(tmp_path, delimiter):
    cell = f"a{delimiter}=1+1{delimiter}b"
    write_csv(tmp_path / "a.csv", [["text", "note"], [cell, cell]])
    assert main(["predict", MODEL, str(tmp_path / "a.csv"), "--out", str(tmp_path / "b.csv")]) == 0
    with (tmp_path / "b.csv").open(newline="") as file:
        assert not any(
            one[0] == "=" for row in csv.reader(file, delimiter=delimiter) for one in row
        )
    assert read(tmp_path / "b.csv")[1][0] == cell


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.json", "a.jsonl"])
@pytest.mark.parametrize("content", ["", "\n \n"])
def test_an_empty_file_without_a_header_is_called_empty(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match="is empty"):
        result(tmp_path / name, **BY_NUMBER)


@pytest.mark.parametrize(
    ("content", "texts"),
    [('x, "Hi, you"\ny, Tea\n', ["Hi, you", "Tea"]), ("x, Hi\ny,Tea\n", [" Hi", "Tea"])],
)
def test_a_space_after_every_separator_is_layout(tmp_path, content, texts):
    (tmp_path / "a.csv").write_text(content)
    assert result(tmp_path / "a.csv", text="2", label="1", header=False) == (texts, ["x", "y"])
