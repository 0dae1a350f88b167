"""Reading labels alike in every command, adapting from the shell, and what the commands say."""

import shlex

import numpy as np
import pandas as pd
import pytest

from ccl_lib import CCLClassifier
from ccl_lib.cli import main
from tests.cli.test_train_and_predict import MODEL

TO_MOODS = "--label-map 0=bad,1=bad --label-map 2=good"


def ccl(command):
    return main([MODEL if word == "MODEL" else word for word in shlex.split(command)])


@pytest.fixture(autouse=True)
def table(reviews, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, good = reviews[0], np.array(reviews[1])
    table = pd.DataFrame({"text": texts, "label": np.array(["bad", "good"])[good]})
    table = table.assign(stars=np.where(good, 2, np.arange(120) % 2), score=0.2 + 0.6 * good)
    table.to_csv("a.csv", index=False)
    return table


@pytest.mark.parametrize(
    "flags", [f"--label stars {TO_MOODS}", "--label score --cutoff 50% --label-map 0=bad,1=good"]
)
def test_evaluate_maps_labels(capsys, flags):
    assert ccl("evaluate MODEL a.csv") == 0
    clean = capsys.readouterr().out
    assert ccl(f"evaluate MODEL a.csv {flags}") == 0
    assert capsys.readouterr().out == clean


def test_train_takes_the_map_and_how_to_read_texts(tiny_bert, capsys):
    flags = f"--label stars {TO_MOODS} --pooling cls --prefix 'the ' --max-length 9 --uncased"
    assert ccl(f"train a.csv --out model --encoder '{tiny_bert}' {flags}") == 0
    assert "probabilities assume equal classes" in capsys.readouterr().err
    model = CCLClassifier.load("model")
    used = model.settings_
    assert model.classes_.tolist() == ["bad", "good"]
    assert (used.pooling, used.prefix, used.max_length, used.uncased) == ("cls", "the ", 9, True)
    assert ccl("predict model a.csv --out b.csv") == 0
    assert "probabilities assume equal classes" in capsys.readouterr().err
    assert ccl("predict MODEL a.csv --out c.csv") == 0
    assert "equal classes" not in capsys.readouterr().err


def test_the_audits_command_reads_the_file_as_the_audit_did(table, tmp_path, monkeypatch):
    class Reached(Exception):
        pass

    def stop(*arguments, **_):
        raise Reached(*arguments)

    odd = table.assign(stars=table["stars"].map({0: "-1", 1: "low, very", 2: ">=2"}))
    odd.rename(columns={"text": "-text"}).to_csv("-odd.csv", encoding="cp1252")
    table.assign(stars=table["label"].str[0]).to_csv("other.csv")
    monkeypatch.setattr("ccl_lib.auditing.audit", stop)
    with pytest.raises(Reached) as audited:
        ccl(
            "audit ./-odd.csv --text=-text --label stars --encoding cp1252 --out a.html "
            "--label-map=-1=bad,>=2=good --label-map 'low, very=bad' "
            "--other other.csv --other-text text --other-class b=bad,g=good"
        )
    data, other = audited.value.args
    assert data.labels == other.labels == table["label"].tolist()

    monkeypatch.setattr("ccl_lib.cli.own_data.require_learnable", stop)
    with pytest.raises(Reached) as trained:
        main(["train", *data.as_read, "--out", "model"])
    assert trained.value.args[0] == data.labels


@pytest.mark.parametrize(
    ("flags", "labelled", "options"),
    [
        (f"--label stars {TO_MOODS}", True, {}),
        ("--shares BAD=10%,good=0.9", False, {"shares": {"bad": 0.1, "good": 0.9}}),
        ("--label label --min-recall 1 --positive Bad", True, {"min_recall": 1, "positive": "bad"}),
        (
            "--label label --min-precision 0.6 --positive good",
            True,
            {"min_precision": 0.6, "positive": "good"},
        ),
    ],
)
def test_the_shell_adapts_as_python_does(table, capsys, flags, labelled, options):
    assert ccl(f"adapt MODEL a.csv --out new {flags}") == 0
    texts, labels = table["text"], table["label"] if labelled else None
    python = CCLClassifier.load(MODEL).adapt(texts, labels, **options)
    assert python.adapted_[-1] in capsys.readouterr().out
    assert ccl("predict new a.csv --out b.csv") == 0
    assert pd.read_csv("b.csv")["prediction"].tolist() == python.predict(texts).tolist()
    assert "not calibrated" in capsys.readouterr().err


def test_shares_can_name_classes_that_are_numbers(tiny_bert, reviews):
    CCLClassifier(encoder=tiny_bert).fit(*reviews).save("model")
    assert ccl("adapt model a.csv --shares 1=0.25 --out new") == 0
    assert CCLClassifier.load("new").predict(reviews[0]).mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "with --label COLUMN, or their shares, as in --shares"),
        ("--label label --shares bad=0.5", "give either"),
        ("--min-recall 0.9", "--min-recall needs labels"),
        ("--shares bad=0.5 --cutoff 0", "--cutoff needs labels"),
        ("--shares rude=0.5", "no class 'rude'; it has ['bad', 'good']"),
        ("--shares bad=few", "takes numbers"),
        ("--shares bad=0.1,Bad=0.2", "gives 'bad' two values"),
        ("--label label --min-recall 0.9", "positive"),
    ],
)
def test_an_unclear_goal_is_refused(tmp_path, capsys, flags, cause):
    assert ccl(f"adapt MODEL a.csv --out new {flags}") == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "command",
    [
        "predict MODEL b.csv --out c.csv",
        "evaluate MODEL b.csv --drop-empty",
        "adapt MODEL b.csv --shares bad=0.5 --out new",
    ],
)
def test_rows_that_the_encoder_cannot_read_are_named_once(table, capsys, monkeypatch, command):
    monkeypatch.setattr("ccl_lib.own_data.predictions.ROWS_AT_ONCE", 4)
    table.loc[[1, 2, 9], "text"] = ["", "อาหารอร่อยมาก", "😍😍"]
    table.to_csv("b.csv")
    assert ccl(command) == 0
    [said] = [line for line in capsys.readouterr().err.splitlines() if "unknown" in line]
    assert "2 rows (4, 11)" in said


@pytest.mark.parametrize(
    "command",
    [
        "train b.csv --max-length 40 --out new --encoder",
        "predict MODEL b.csv --out c.csv",
        "evaluate MODEL b.csv",
        "adapt MODEL b.csv --label label --out new",
    ],
)
def test_rows_that_are_read_in_part_are_named_once(table, tiny_bert, capsys, command):
    table.loc[[2, 9], "text"] = "soup " * 300
    table.to_csv("b.csv")
    assert ccl(command.replace("--encoder", f"--encoder '{tiny_bert}'")) == 0
    [said] = [line for line in capsys.readouterr().err.splitlines() if "tokens" in line]
    assert said.endswith("tokens of the text are read in 2 rows (4, 11).")


def test_a_model_remembers_how_its_labels_were_read(table, tiny_bert, capsys):
    flags = "--cutoff 0.5 --label-map 0=1,1=0"
    assert ccl(f"train a.csv --label score {flags} --out model --encoder '{tiny_bert}'") == 0
    capsys.readouterr()
    assert ccl(f"evaluate model a.csv --label score {flags}") == 0
    with_flags = capsys.readouterr().out
    assert ccl("evaluate model a.csv --label score") == 0
    said = capsys.readouterr()
    assert said.out == with_flags and f"as the model was trained, with {flags}." in said.err

    assert ccl("adapt model a.csv --label score --out kept") == 0
    assert ccl("adapt model a.csv --label label --label-map bad=1,good=0 --out replaced") == 0
    kept, replaced = CCLClassifier.load("kept"), CCLClassifier.load("replaced")
    assert (kept.label_map_, kept.cutoff_) == ({"0": "1", "1": "0"}, 0.5)
    assert (replaced.label_map_, replaced.cutoff_) == ({"bad": "1", "good": "0"}, None)
    assert kept.predict(table["text"]).tolist() == replaced.predict(table["text"]).tolist()


def test_reversed_labels_are_called_that_and_nothing_is_adapted_to_them(tmp_path, capsys):
    assert ccl("evaluate MODEL a.csv") == 0
    assert "reversed" not in capsys.readouterr().err
    swap = "--label label --label-map bad=good,good=bad"
    assert ccl(f"evaluate MODEL a.csv {swap}") == 0
    assert "The labels look reversed" in capsys.readouterr().err
    assert ccl(f"adapt MODEL a.csv {swap} --out new") == 1
    assert "The labels look reversed" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
