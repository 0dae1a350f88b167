"""`ccl train` and `ccl predict`, as a user types them."""

import codecs
import csv
import re
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from ccl_lib import CCLClassifier, read_labelled
from ccl_lib.cli import main
from ccl_lib.own_data import predict_file
from ccl_lib.support.storage import cache_dir
from tests.own_data.test_files_as_saved import write_csv
from tests.saving.test_save_and_load import FIXTURES

MODEL = str(FIXTURES / "model_format_1")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_train_then_predict(tiny_bert, reviews, tmp_path, capsys):
    rows = [[text, ("bad", "good")[label]] for text, label in zip(*reviews, strict=True)]
    write_csv(
        tmp_path / "a.csv", [["Review", "Mood"], *rows, ["soup " * 200, "Good"]], delimiter=";"
    )
    train = "train a.csv --text review --label mood --out model --method ce --seed 3 --encoder"
    assert main([*train.split(), tiny_bert]) == 0
    said = capsys.readouterr().err
    assert "tokens" not in said and "['good', 'Good'] as one" in said
    assert main(["predict", "model", "a.csv", "--text", "review", "--out", "out/b.csv"]) == 0

    header, *written = read(tmp_path / "out/b.csv")
    assert header == ["Review", "Mood", "prediction", "probability_bad", "probability_good"]
    assert [row[:2] for row in written[:-1]] == rows
    assert np.mean([row[1] == row[2] for row in written]) > 0.7
    loaded = CCLClassifier.load("model")
    assert (loaded.method, loaded.settings_.random_state) == ("ce", 3)
    expected = loaded.predict_proba([row[0] for row in written])
    np.testing.assert_allclose(np.array([row[3:] for row in written], float), expected, atol=1e-6)


def test_every_row_is_kept_in_order_and_none_can_run_as_a_formula(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("ccl_lib.own_data.predictions.ROWS_AT_ONCE", 2)
    cells = ["=1+1", "@soup", " +A1", "-1.5", "", "", "007", "a\r\nb"]
    write_csv(
        tmp_path / "a.csv",
        [["=id", "text", "prediction"], *([n, cell, "-x"] for n, cell in enumerate(cells))],
    )
    assert main(["predict", MODEL, "a.csv", "--out", "b.csv"]) == 0
    header, *written = read(tmp_path / "b.csv")
    assert header[:4] == ["'=id", "text", "prediction", "prediction_2"]
    inert = ["'=1+1", "'@soup", "' +A1", *cells[3:]]
    assert [row[:3] for row in written] == [[str(n), cell, "'-x"] for n, cell in enumerate(inert)]
    assert [bool(row[3]) for row in written] == [bool(cell) for cell in cells]
    assert "no prediction, in 2 rows (6, 7)" in capsys.readouterr().err
    assert not cache_dir().exists()


def test_a_file_of_one_column_may_hold_commas_and_empty_texts(tmp_path):
    (tmp_path / "a.csv").write_text('text\ntea, cake; soup\n""\n\n"a\nb"\n')
    assert main(["predict", MODEL, "a.csv", "--out", "b.csv"]) == 0
    assert [row[0] for row in read(tmp_path / "b.csv")] == ["text", "tea, cake; soup", "", "a\nb"]


def test_prediction_streams_and_an_interruption_keeps_the_earlier_file(tmp_path):
    write_csv(tmp_path / "a.csv", [["text"], *[["soup"]] * 5000])
    (tmp_path / "b.csv").write_text("mine")
    classifier, sizes = CCLClassifier.load(MODEL), []

    def stop_in_the_second_chunk(texts):
        sizes.append((len(texts), next(tmp_path.glob(".*.partial")).stat().st_size > 0))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return np.ones((len(texts), 2)) / 2

    classifier.predict_proba = stop_in_the_second_chunk
    with pytest.raises(KeyboardInterrupt):
        predict_file(classifier, "a.csv", "b.csv", overwrite=True)
    assert sizes == [(2048, False), (2048, True)]
    assert (tmp_path / "b.csv").read_text() == "mine" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train absent.csv --out model", "absent.csv is not there"),
        ("train a.csv --label mood --out model", "no column 'mood'.* 'text', 'label', 'one'"),
        ("train a.csv --label one --out model", "is 'x' in all 4 rows"),
        ("train a.csv --label rare --out model", "fewer than 2 examples of 'z', in row 5"),
        ("train a.csv --label text --out model", "both the text and the label"),
        ("train a.csv --out . --overwrite", "not a saved model"),
        ("train a.csv --out a.csv/model", "not a writable folder"),
        ("train a.csv --out model --seed -1", "at least 0"),
        ("train a.csv --out model --layers top --method ce", "trainable_layers"),
        ("train a.csv --out model --layers 2", "--layers is for a network.*--method"),
        ("train a.csv --out model --epochs 2", "--epochs is for a network.*--method"),
        ("train a.csv --out model --method peace", "needs trainable_layers"),
        ("train a.csv --out model --encoder ./absent", "neither a folder nor"),
        ("train a.csv --out model --encoder .", "encoder '.'"),
        ("train a.csv --out model --encoding hex", "--encoding 'hex' is unknown"),
        ("train a.csv --out MODEL", "already holds a model"),
        ("predict MODEL a.csv --out kept.csv", "kept.csv exists.*--overwrite"),
        ("predict MODEL a.csv --out ./a.csv --overwrite", "is the input"),
        ("predict MODEL a.csv --out b.tsv", "ends in .csv or .xlsx"),
        ("predict . a.csv --out b.csv", "not a saved model"),
        ("train a.csv --out model --remove [long]", "cannot be removed"),
        ("evaluate MODEL a.csv", "labels that the training file lacks, such as 'x'"),
        ("adapt MODEL a.csv --out MODEL", "already holds a model"),
        ("adapt MODEL a.csv --label label --out model", "labels that the training file lacks"),
        ("export MODEL --out kept.csv", "kept.csv exists"),
        ("audit a.csv --out report.html", "fewer than 10 examples"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(tmp_path, capsys, command, cause):
    columns = {"text": "abcd", "label": "xxyy", "one": "xxxx", "rare": "xxxz"}
    write_csv(tmp_path / "a.csv", [list(columns), *zip(*columns.values(), strict=True)])
    (tmp_path / "kept.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([MODEL if word == "MODEL" else word for word in command.split()]) == 1
    assert re.match(f"ccl: .*{cause}", capsys.readouterr().err.splitlines()[-1])
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before


@pytest.mark.parametrize("command", ["train", "predict", "evaluate", "adapt", "export", "audit"])
def test_help_needs_none_of_the_heavy_packages(command):
    script = "import sys; sys.modules.update(torch=None, pandas=None, numpy=None, sklearn=None)\n"
    script += f"from ccl_lib.cli import main; main([{command!r}, '--help'])"
    assert f"example: ccl {command}" in subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )


def test_a_csv_output_tells_a_spreadsheet_that_it_is_utf_8(tmp_path):
    write_csv(tmp_path / "a.csv", [["text"], ["café"]])
    assert main(["predict", MODEL, "a.csv", "--out", "b.csv"]) == 0
    assert (tmp_path / "b.csv").read_bytes().startswith(codecs.BOM_UTF8 + b'"text"')


def test_a_workbook_output_keeps_every_cell_as_the_text_that_it_was(tmp_path):
    texts = ["@ann the café", "=1+1", "#N/A", "a\r\nb\x07", "photo_x1080_final", " 007 "]
    rows = [["id", "text"], *(["1234567890123456789", text] for text in texts)]
    write_csv(tmp_path / "a.csv", rows)
    assert main(["predict", MODEL, "a.csv", "--out", "b.xlsx"]) == 0
    model, data = CCLClassifier.load(MODEL), read_labelled("b.xlsx", label="prediction", group="id")
    assert (data.texts, set(data.groups)) == (texts, {"1234567890123456789"})
    with model.in_bulk():
        assert data.labels == model.predict(texts).tolist()
    cells = openpyxl.load_workbook("b.xlsx").active.iter_rows(min_row=2)
    assert {"".join(cell.data_type for cell in row) for row in cells} == {"sssnn"}

    write_csv(tmp_path / "a.csv", [["text"], ["soup"], ["a" * 32_768]])
    with pytest.raises(ValueError, match="row 3 does not fit a workbook"):
        predict_file(model, "a.csv", "c.xlsx")


def test_every_path_may_start_with_a_tilde(tmp_path, monkeypatch, tiny_bert, reviews):
    home = tmp_path / "home"
    shutil.copytree(tiny_bert, home / "encoder")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    write_csv(home / "a.csv", [["text", "label"], *zip(*reviews, strict=True)])
    for command in (
        "train ~/a.csv --encoder=~/encoder --out=~/model",
        "adapt ~/model ~/a.csv --label label --out=~/adapted",
        "predict ~/adapted ~/a.csv --out=~/b.csv",
    ):
        assert main(command.split()) == 0
    assert (home / "b.csv").exists() and not (tmp_path / "~").exists()
