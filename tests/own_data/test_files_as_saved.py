"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccl_lib import read_labelled

TEXTS = ["NA", "null", "007", 'Tea, "cake"; and\na café', " =1+1 "]
LABELS = ["good", "bad", "good", "bad", "good"]
ROWS = [["id", "text", "label"], *map(list, zip("12345", TEXTS, LABELS, strict=True))]


def write_csv(path, rows=ROWS, before="", encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(before)
        csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return path


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


def result(source, **options):
    data = read_labelled(source, **options)
    return data.texts, data.labels


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "saved",
    [
        {"encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"quoting": csv.QUOTE_ALL, "lineterminator": "\r"},
        {"before": 'My "best" reviews, text only\n\n'},
        {"rows": [ROWS[0], [], ["", " ", ""], *ROWS[1:], []]},
        {"rows": [["ID", " Text", "LABEL "], *ROWS[1:5], ["5", TEXTS[4], " Good "]]},
        {"rows": [[*row, ""] for row in ROWS]},
    ],
)
def test_a_delimited_file_reads_the_same_however_it_was_saved(tmp_path, delimiter, saved):
    assert result(write_csv(tmp_path / "a.CSV", delimiter=delimiter, **saved)) == (TEXTS, LABELS)


def test_every_format_gives_the_same(tmp_path):
    table = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    table.to_parquet(tmp_path / "a.parquet")
    lines = [json.dumps(row) for row in table.to_dict("records")]
    (tmp_path / "a.jsonl").write_text("\ufeff" + "\r\n\r\n".join(lines), encoding="utf-8")
    write_workbook(tmp_path / "a.xlsx", notes=[["hello"]], data=[["Reviews"], [], *ROWS, [None]])
    for source in (table, *tmp_path.glob("a.*")):
        assert result(source) == (TEXTS, LABELS)
    assert read_labelled(tmp_path / "a.xlsx").rows == [4, 5, 6, 7, 8]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text('ab ,;\t|"\n\ré').filter(str.strip), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives(tmp_path_factory, texts, delimiter):
    rows = [["text", "label"], *([text, "x"] for text in texts)]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    assert result(write_csv(path, rows, delimiter=delimiter, lineterminator="\r\n"))[0] == texts


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\tlabel\n"Nice" tea\tx\n"Odd\ty\n', ['"Nice" tea', '"Odd']),
        ('label, text\nx, "tea, cake"\ny, soup\n', ["tea, cake", "soup"]),
    ],
)
def test_a_file_typed_by_hand(tmp_path, content, texts):
    (tmp_path / "a.txt").write_text(content)
    assert result(tmp_path / "a.txt") == (texts, ["x", "y"])


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "1.0", " 0", "-1,0", "2.000e+00", "\uff11"], [1, 1, 0, -1, 2, 1]),
        (["TRUE", "false", "True"], [True, False, True]),
        (["007", "7", "None", "spam"], ["007", "7", "None", "spam"]),
        (["Spam", "spam.", "Spam", "not  spam", "not spam"], ["Spam"] * 3 + ["not  spam"] * 2),
    ],
)
def test_spellings_of_a_label(cells, labels):
    found = result(pd.DataFrame({"text": "soup", "label": cells}))[1]
    assert list(map(repr, found)) == list(map(repr, labels))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(tmp_path, encoding):
    path = write_csv(tmp_path / "a.txt", before="\ufeff", encoding=encoding, delimiter="\t")
    assert result(path) == result(path, encoding="utf-16") == (TEXTS, LABELS)


def test_another_encoding_must_be_named(tmp_path):
    path = write_csv(tmp_path / "a.csv", encoding="cp1252")
    with pytest.raises(ValueError, match="--encoding"):
        result(path)
    assert result(path, encoding="cp1252") == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "no row with both"),
        ("a.csv", "Title\nreview;label\na,b,c;x\n", "no column 'text'.*: 'review', 'label'$"),
        ("a.csv", "Text,TEXT,label\na,b,c\n", "2 columns named 'text'"),
        ("a.csv", "text,label\na,x\ntea, cake,y\n", "row 3 has 3 cells under 2"),
        ("a.csv", 'text,label\n"a\nb",x\n"open,y\nc,x\n', "row 3 has a quote"),
        ("a.csv", "text,label\n ,x\na,\nb,\n", r"no text in row 2 and no label in 2 rows \(3, 4\)"),
        ("a.csv", "text,label\na,1\nb,NA\nc,0\n", "no label in row 3"),
        ("a.csv", "text,label\na,1\nb,#DIV/0!\n", "no label in row 3"),
        ("a.csv", "text;label\na;1\nb;0,75\n", "scores, such as '0,75', in row 3"),
        ("a.csv", "text,label\n" + "".join(f"a,{n}\n" for n in range(30)), "30 different.*IDs"),
        ("a.jsonl", '{"text": "a", "label": 1}\n[1]\n', "line 2 is not a JSON object"),
        ("a.jsonl", '{"text": "a\\ud83d", "label": 1}\n', "line 1 holds half of a character"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": null}\n', "no text in row 2"),
        ("a.xlsx", "text,label", "is not a .xlsx file"),
        ("a.parquet", "text,label", "is not a .parquet file"),
        ("a.xlsx", "", "is empty"),
        ("a.xls", "x", "save it as one"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=cause):
        result(tmp_path / name)


def test_empty_rows_are_dropped_only_when_asked_and_are_counted(tmp_path):
    data = read_labelled(write_csv(tmp_path / "a.csv", [*ROWS, ["6", "", "bad"]]), drop_empty=True)
    assert (data.texts, data.notes) == (TEXTS, ["Left out for having no text in row 7."])


def test_two_fitting_sheets_need_a_choice(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", old=ROWS[:2], new=ROWS)
    with pytest.raises(ValueError, match=r"\['old', 'new'\].*--sheet"):
        result(path)
    assert result(path, sheet="new") == (TEXTS, LABELS)


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(ValueError, match="over 1 GB"):
        result(tmp_path / "huge.csv")
    with pytest.raises(ValueError, match=r"row 2 has .* over a million characters"):
        result(write_csv(tmp_path / "a.csv", [ROWS[0], ["1", "a" * 1_000_001, "x"]]))
    monkeypatch.setattr("ccl_lib.own_data.labelled.MAX_ROWS", 4)
    with pytest.raises(ValueError, match="over 4 rows"):
        result(write_csv(tmp_path / "a.csv"))
