"""Every row of a file is read, or named in a note or an error."""

import csv
import datetime
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccl_lib import read_labelled
from ccl_lib.own_data.formats import open_table
from tests.own_data.test_files_as_saved import (
    LABELS,
    ROWS,
    TEXTS,
    result,
    write_csv,
    write_workbook,
)

RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def texts_and_notes(path, content=None):
    """As `ccl predict` reads a file."""
    if content is not None:
        path.write_text(content, encoding="utf-8")
    table = open_table(path, ["text"])
    return [cells[table.position("text")] for _, cells in table.rows("text")], table.notes


@pytest.mark.parametrize("first", ["id", ""])
@pytest.mark.parametrize("images", [0, 1, 5])
def test_a_value_is_not_taken_for_the_header(tmp_path, first, images):
    kinds = ["image"] * images + ["text"] * 5
    rows = [[first, "type", "message"], *([str(n), kind, "Hi"] for n, kind in enumerate(kinds))]
    files = write_csv(tmp_path / "a.csv", rows), write_workbook(tmp_path / "a.xlsx", chat=rows)
    for path in files:
        with pytest.raises(ValueError, match=r"no column 'text'.* 'type', 'message'$"):
            texts_and_notes(path)


@pytest.mark.parametrize("line", ["Text", "Well, text, then"])
@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("at", [1, 3, 4])
def test_a_list_of_texts_has_no_header_in_its_middle(tmp_path, line, between, at):
    lines = ["Soup", "Tea", "Cake", "Bread"]
    content = between.join([*lines[:at], line, *lines[at:]])
    assert texts_and_notes(tmp_path / "a.txt", content)[0] == content.split("\n")


@pytest.mark.parametrize(
    "content",
    [
        "type,message\n1,text,Hi\n2,text,Bye\n",
        "id;message\n1;Hi\n2;Call, text, or write\n3;Bye\n",
        "message\nHi\nText\nBye\n",
    ],
)
def test_nor_is_a_value_under_narrow_rows(tmp_path, content):
    with pytest.raises(ValueError, match=r"no column 'text'.*'message'$"):
        texts_and_notes(tmp_path / "a.csv", content)


def test_rows_of_data_above_a_header_are_no_title(tmp_path):
    with pytest.raises(ValueError, match="If row 3 is the header, remove the rows above it"):
        result(write_csv(tmp_path / "a.csv", [*ROWS[1:3], *ROWS]))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("My reviews\ntext\nSoup\nTea\n", "Skipped above the header: row 1."),
        (
            "My reviews,,\nBy, me\nid,text,day\n1,Soup,\n2,Tea,\n",
            "above the header: 2 rows (1, 2).",
        ),
        ("Made on,Friday\n\nid,text\n1,Soup\n2,Tea\n", "above the header: 2 rows (1, 2)."),
        ("id,text\n1,Soup\n\n,\n2,Tea\n", "Skipped as blank: 2 rows (3, 4)."),
    ],
)
def test_a_title_and_blank_rows_are_named(tmp_path, content, note):
    texts, [said] = texts_and_notes(tmp_path / "a.csv", content)
    assert texts == ["Soup", "Tea"] and said.endswith(note)


def test_two_names_make_a_header_even_under_a_title_as_wide(tmp_path):
    path = write_csv(tmp_path / "a.csv", before="Made on,Friday,by me\n")
    assert result(path) == (TEXTS, LABELS)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["tea", '"tea', 'tea"', '"tea"', 'a "b" c', None]), max_size=6),
    st.sampled_from(",\t"),
    st.sampled_from(["text-label", "label-text", "id-text-label"]),
)
def test_stray_quotes_never_lose_a_row_in_silence(tmp_path_factory, texts, separator, form):
    lines = [form.replace("text", text) if text else "" for text in ["tea", *texts]]
    path = tmp_path_factory.getbasetemp() / "quotes.csv"
    path.write_text("\n".join([form, *lines]).replace("-", separator))
    try:
        data = read_labelled(path)
    except ValueError as error:
        assert "has a quote" in str(error) or "cells under" in str(error)
    else:
        assert len(data.texts) == sum(map(bool, lines))


@pytest.mark.parametrize("row", [2, 4, 6])
@pytest.mark.parametrize("line", ["a", "a,b,x", "a," * 20 + "x", "," * 20 + "x", '"a"b,x'])
def test_a_bad_row_is_named_wherever_it_is(tmp_path, row, line):
    lines = ["text,label", *["a,x"] * 5]
    lines[row - 1] = line
    (tmp_path / "a.csv").write_text("\n".join(lines))
    with pytest.raises(ValueError, match=f"row {row} has"):
        result(tmp_path / "a.csv")


def test_rows_keep_their_numbers_and_characters(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n\n\n\na\0b,x,,\n\n\nc,y\n")
    data = read_labelled(tmp_path / "a.csv")
    assert (data.texts, data.rows) == (["a\0b", "c"], [5, 8])


def test_a_workbook_is_read_as_it_looks(tmp_path):
    day, noon = datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 1, 12)
    rows = [["Reviews"], ["text", "label"], ["a", day], ["b"], ["c", "#N/A"], ["d", noon], ["e"]]
    path = write_workbook(tmp_path / "a.xlsx", first=rows, more=[["f", "x"], ["g", "y"]])
    book = openpyxl.load_workbook(path)
    for cells in ("A1:B1", "B3:B4"):
        book["first"].merge_cells(cells)
    book.save(path)
    data = read_labelled(path, drop_empty=True)
    assert data.texts == ["a", "b", "d"]
    assert data.labels == ["2024-01-01", "2024-01-01", "2024-01-01 12:00:00"]
    assert data.notes == [
        "Read the sheet 'first', and not 'more' (2 rows).",
        "Skipped above the header: row 1.",
        "Read an error, such as #N/A, as an empty cell in row 5.",
        "Left out for having no label in 2 rows (5, 7).",
    ]


def test_a_stray_value_far_from_the_table_is_refused_before_memory_runs_out(tmp_path):
    book = openpyxl.load_workbook(write_workbook(tmp_path / "a.xlsx", data=ROWS))
    book["data"]["XFD5000"] = "oops"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="'data' reaches row 5,000 and column XFD"):
        result(tmp_path / "a.xlsx")


def test_a_workbook_keeps_numbers_and_truth_values_apart(tmp_path):
    rows = [["text", "label"], [1, "x"], [True, "x"], [False, "y"], [0, "y"]]
    assert result(write_workbook(tmp_path / "a.xlsx", data=rows))[0] == ["1", "True", "False", "0"]


def test_a_spreadsheets_error_is_no_class_in_a_csv_either(tmp_path):
    path = write_csv(tmp_path / "a.csv", [*ROWS, ["6", "a", "#N/A"], ["7", "b", "#NAME?"]])
    assert result(path, drop_empty=True) == (TEXTS, LABELS)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("beside", [{}, {"version": 2, "about": {"by": "me"}, "tags": ["a"]}])
def test_an_array_inside_an_object(tmp_path, beside, indent):
    (tmp_path / "a.json").write_text(json.dumps(beside | {"data": RECORDS}, indent=indent))
    assert result(tmp_path / "a.json") == (TEXTS, LABELS)
    with pytest.raises(ValueError, match=r"no column 'a'\. Its columns"):
        result(tmp_path / "a.json", text="a", label="b")


def test_of_two_arrays_neither_is_chosen(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"train": RECORDS, "test": RECORDS}))
    with pytest.raises(ValueError, match=r"several tables, \['train', 'test'\]"):
        result(tmp_path / "a.json")


def test_json_keeps_its_order_and_its_long_numbers(tmp_path):
    table = pd.DataFrame({"text": list("abcdefghijkl"), "label": "x"})
    table["id"] = pd.array([2**60 + 1] * 11 + [None], dtype="Int64")
    table.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.json").write_text(json.dumps(table.to_dict()))
    for path in tmp_path.glob("a.*"):
        data = read_labelled(path, columns=["id"])
        assert data.texts == list("abcdefghijkl")
        assert data.columns["id"] == [str(2**60 + 1)] * 11 + [None]


def test_parquet_keeps_the_names_of_a_class_label(tmp_path):
    from datasets import ClassLabel, Dataset

    numbered = Dataset.from_dict({"text": list("abc"), "label": [1, -1, 0]})
    named = numbered.cast_column("label", ClassLabel(names=["bad", "good"]))
    named.to_parquet(tmp_path / "a.parquet")
    assert result(tmp_path / "a.parquet", drop_empty=True) == (["a", "c"], ["good", "bad"])


def test_a_spare_separator_after_a_text_of_two_lines_is_no_sign_of_a_stray_quote(tmp_path):
    assert texts_and_notes(tmp_path / "a.csv", 'id,text\n1,"Tea\ncake",\n') == (["Tea\ncake"], [])


def test_a_clean_file_has_no_notes(tmp_path):
    rows = [["text", "label"], ["Tea, then\ncake", "x"], ["Soup", "y"]]
    assert read_labelled(write_csv(tmp_path / "a.csv", rows, quoting=csv.QUOTE_ALL)).notes == []
