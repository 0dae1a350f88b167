"""`ccl study`, from the command line, on a tiny encoder and the practice corpus."""

import json
import os
import re
import subprocess
import sys
import time
from types import SimpleNamespace

import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from ccl_lib.analysis.evaluation import paired_differences, seed_table
from ccl_lib.analysis.metrics import macro_f1
from ccl_lib.baselines import BASELINES
from ccl_lib.cli import main
from ccl_lib.corpora import load_tables, provenance
from ccl_lib.engine.settings import MINILM
from ccl_lib.studies import best_on_dev, load_records, predictions_of, results_table, scores_of
from ccl_lib.studies.definition import load_study, study_names
from ccl_lib.studies.execute import StopwatchStore
from ccl_lib.studies.grid import runs_of
from ccl_lib.studies.records import SHIPPED, pack_scores
from ccl_lib.studies.summary import METRICS
from ccl_lib.support.storage import SealedFolder, cache_dir

HEAD = 'train = "practice"\ntest = "practice"\nseeds = [0, 1]\ntrain_sample = 64\n'


def write_study(folder, encoder, settings='method = ["ce", "ccl"]\nepochs = 2', head=HEAD):
    path = folder / "mine.toml"
    path.write_text(f"{head}[settings]\nencoder = {json.dumps(encoder)}\n{settings}\n")
    return str(path)


def outcomes(folder):
    """Records, less what may differ between two equal runs."""
    return [record | {"seconds": 0, "resumed": False} for record in load_records("mine", folder)]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def test_a_study_plans_then_writes_one_whole_record_a_run(tiny_bert, tmp_path, capsys):
    command = ["study", write_study(tmp_path, tiny_bert), "--out", str(tmp_path / "out")]
    assert main([*command, "--plan"]) == 0
    assert not (tmp_path / "out").exists()
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert printed.rindex("with empty caches: roughly") < printed.index("[1/4]")

    records, test = load_records("mine", tmp_path / "out"), load_tables("practice")["test"]
    table = results_table(records)
    assert set(zip(table["method"], table["seed"], strict=True)) == {
        ("ce", 0),
        ("ce", 1),
        ("ccl", 0),
        ("ccl", 1),
    }
    for record in records:
        assert (record["format_version"], len(record["log"]), record["posts"]["train"]) == (
            2,
            2,
            64,
        )
        assert record["data"] == {"practice": provenance("practice")}
        assert record["versions"]["torch"] and record["hardware"]["cpu"]
        again = macro_f1(test["label"], predictions_of(record, "practice"))
        assert again == record["metrics"]["practice"]["macro_f1"]
        logits = scores_of(record, "practice")
        assert (logits.argmax(axis=1) == predictions_of(record, "practice")).all()
        ranking = 100 * roc_auc_score(test["label"], logits[:, 1] - logits[:, 0])
        assert ranking == pytest.approx(record["metrics"]["practice"]["auroc"], abs=0.05)
        assert "Monday" not in json.dumps(record)


def test_a_resumed_run_counts_the_seconds_up_to_its_last_save(tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=iter([100, 107, 500, 503]).__next__)
    monkeypatch.setattr("ccl_lib.studies.execute.time", clock)
    StopwatchStore(SealedFolder(tmp_path)).write("checkpoint", b"")
    assert StopwatchStore(SealedFolder(tmp_path)).seconds() == 7 + 3


def test_a_record_has_the_stopwatchs_seconds(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr(StopwatchStore, "seconds", lambda self: 12.34)
    study = write_study(tmp_path, tiny_bert, "epochs = 1", HEAD.replace("[0, 1]", "0"))
    assert main(["study", study, "--out", str(tmp_path)]) == 0
    assert results_table(load_records("mine", tmp_path))["seconds"].tolist() == [12.3]


def test_finished_runs_are_skipped_and_doubtful_ones_never_overwritten(tiny_bert, tmp_path, capsys):
    command = ["study", write_study(tmp_path, tiny_bert), "--out", str(tmp_path)]
    main(command)
    kept, lost, damaged, foreign = sorted((tmp_path / "mine").glob("*.json"))
    lost.unlink()
    damaged.write_text("{")
    foreign.write_text(foreign.read_text().replace('"tables": "', '"tables": "0'))
    before = [path.stat().st_mtime_ns for path in (kept, damaged, foreign)]

    assert main(command) == 1
    printed = capsys.readouterr()
    assert "1 to do" in printed.out and lost.exists()
    assert "is damaged" in printed.err and "other practice files" in printed.err
    assert [path.stat().st_mtime_ns for path in (kept, damaged, foreign)] == before


def test_a_failed_run_is_reported_and_the_rest_go_on(tiny_bert, tmp_path, capsys):
    study = write_study(tmp_path, tiny_bert, "trainable_layers = [9, 1]\nepochs = 1")
    assert main(["study", study, "--out", str(tmp_path)]) == 1
    assert capsys.readouterr().err.count("the encoder has 3 layers") == 2
    assert len(load_records("mine", tmp_path)) == 2


@pytest.mark.slow
def test_a_killed_process_resumes_to_the_same_record(tiny_bert, tmp_path):
    settings = 'trainable_layers = "all"\nepochs = 12\nbatch_size = 8\naugmentation = "dropout"'
    study = write_study(tmp_path, tiny_bert, settings, HEAD.replace("[0, 1]", "0"))
    command = [sys.executable, "-m", "ccl_lib.cli", "study", study, "--out", tmp_path / "killed"]
    with subprocess.Popen(command, env=os.environ | {"CCL_CHECKPOINT_SECONDS": "0.1"}) as process:
        wait_for(lambda: list(tmp_path.glob("killed/mine/.work/*/seconds")))
        process.kill()
    assert not list(tmp_path.glob("killed/mine/*.json"))

    for folder in ("killed", "whole"):
        assert main(["study", study, "--out", str(tmp_path / folder)]) == 0
    assert load_records("mine", tmp_path / "killed")[0]["resumed"]
    assert outcomes(tmp_path / "killed") == outcomes(tmp_path / "whole")
    assert not list(tmp_path.glob("killed/mine/.work/*"))


def test_an_axis_that_a_method_ignores_adds_no_runs(tmp_path):
    study = write_study(tmp_path, MINILM, 'method = ["ce", "ccl"]\nk = [1, 5, "none"]')
    runs = [run for run in runs_of(load_study(study)) if run.settings.random_state == 0]
    assert [getattr(run.method, "k", "-") for run in runs] == ["-", 1, 5, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("train = practice", "line 1"),
        ('train = "practice"', "test, seeds must be given"),
        (HEAD + "epochs = 3", "go under [settings]"),
        (HEAD.replace('"practice"', '"soup"'), "each corpus in train"),
        (HEAD.replace("[0, 1]", "[]"), "nothing to run"),
        (HEAD + "[[grid]]\nseeds = 7", "a grid's seeds"),
        (HEAD + 'control = "ce"', "control must be one of 'ccl'"),
        (HEAD + "[settings]\nmethod_options = { gama = 1 }", "has the option 'gama'"),
        (HEAD + "maps = [7]", "each seed in maps"),
        (HEAD + "[settings]\nepoch = 3", "'epoch' is not a setting"),
        (HEAD + '[settings]\nmethod = "magic"', "unknown method"),
        (HEAD + "[settings]\ntemperature = 0", "temperature must be"),
        (
            HEAD + f"[settings]\nk = {list(range(1, 400))}\nepochs = {list(range(1, 400))}",
            "the limit is",
        ),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_study_file_gets_its_cause_and_writes_nothing(tmp_path, capsys, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    assert main(["study", str(tmp_path / "bad.toml"), "--out", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_settings_are_chosen_by_their_mean_on_dev_and_never_by_a_test_score():
    rows = [  # For ccl, k = 1 has the best test scores and the best single run on dev.
        ("ccl", 1, 0, 80, 99),
        ("ccl", 1, 1, 50, 99),
        ("ccl", 5, 0, 70, 10),
        ("ccl", 5, 1, 70, 20),
        ("ce", None, 0, 60, 30),
    ]
    table = pd.DataFrame(rows, columns=["method", "k", "seed", "dev_macro_f1", "macro_f1"])
    assert best_on_dev(table.assign(train="ihc"), ["k"])["macro_f1"].tolist() == [10, 20, 30]


@pytest.mark.corpora("sentences")
def test_probes_are_recorded_for_every_corpus_but_the_training_one(tiny_bert, tmp_path):
    head = 'train = "practice"\ntest = ["practice", "sentences"]\nseeds = 0\nprobes = true\n'
    study = write_study(tmp_path, tiny_bert, "epochs = 1", head + "test_sample = 100\n")
    assert main(["study", study, "--out", str(tmp_path)]) == 0
    [record] = load_records("mine", tmp_path)
    assert "corpus_probe" not in record["metrics"]["practice"]
    # The tiny encoder knows few of the second corpus's words: it can place a text, not judge it.
    assert record["metrics"]["sentences"]["corpus_probe"] > 85
    assert 30 < record["metrics"]["sentences"]["label_probe"] < 70


def test_a_record_from_a_later_version_asks_for_an_upgrade(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/run.json").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="upgrade ccl_lib"):
        load_records("mine", tmp_path)


@pytest.mark.parametrize("name", study_names())
def test_every_named_study_is_listed_and_valid(name, capsys):
    assert main(["study", "--list"]) == 0
    assert f"\n{name} " in "\n" + capsys.readouterr().out
    assert runs_of(load_study(name))


@pytest.mark.parametrize("name", sorted(path.name for path in SHIPPED.iterdir()))
def test_shipped_records_are_those_that_their_study_names(name):
    expected = {run.name for run in runs_of(load_study(name))}
    found = {path.stem for path in (SHIPPED / name).glob("*.json")}
    assert found == expected
    assert results_table(load_records(name))["macro_f1"].between(0, 100).all()


@pytest.mark.parametrize("name", study_names())
def test_a_named_study_leaves_nothing_to_what_its_encoder_declares(name):
    study = load_study(name)
    for grid in study.grid:
        given = study.settings | grid
        if given.get("method") not in list(BASELINES):
            assert given.keys() >= {"max_length", "prefix", "uncased", "unit_length", "tidy"}


def test_a_grid_may_have_fewer_seeds_and_its_runs_keep_their_names(tmp_path):
    grids = '[[grid]]\nmethod = "ce"\n[[grid]]\nmethod = "ccl"\n'
    every, fewer = (
        [run.name for run in runs_of(load_study(write_study(tmp_path, MINILM, text)))]
        for text in (grids, grids + "seeds = 1")
    )
    assert fewer == [name for name in every if "ccl-seed0" not in name] != every


@pytest.mark.filterwarnings("error:Logistic does not use")
def test_maps_for_some_seeds_name_each_run_as_if_all_or_none_had_them(tmp_path):
    head = HEAD.replace('test = "practice"', 'test = ["practice", "sentences"]')
    none, every, first = (
        [run.name for run in runs_of(load_study(write_study(tmp_path, MINILM, "", head + maps)))]
        for maps in ("", "maps = true\n", "maps = [0]\n")
    )
    assert first == [every[0], none[1]] and not set(every) & set(none)


def test_auto_is_the_method_that_fit_would_choose(tiny_bert, tmp_path, capsys):
    grid, head = '[[grid]]\nmethod = ["auto", "logistic"]\n', HEAD.replace("[0, 1]", "0")
    assert main(["study", write_study(tmp_path, tiny_bert, grid + "epochs = 1", head)]) == 1
    assert "name a method" in capsys.readouterr().err
    study = write_study(tmp_path, tiny_bert, grid, head)
    assert main(["study", study, "--out", str(tmp_path)]) == 0
    [regression] = load_records("mine", tmp_path)
    assert regression["method"] == "logistic" and "c" in regression["notes"]
    assert list((cache_dir() / "features").iterdir())  # A corpus is public.
    assert main(["study", study, "--out", str(tmp_path)]) == 0


def test_a_study_ends_with_the_tables_that_its_records_give(tiny_bert, tmp_path, capsys):
    settings = 'method = ["ce", "ccl"]\nepochs = 1\nk = [1, 5]'
    study = write_study(tmp_path, tiny_bert, settings, HEAD + 'control = "ce"\n')
    for _ in range(2):  # The second time there is nothing to run.
        assert main(["study", study, "--out", str(tmp_path)]) == 0
        printed = re.sub(" +", " ", capsys.readouterr().out)
        table, recipes = results_table(load_records("mine", tmp_path)), ["ccl k=1", "ccl k=5"]
        for metric, title in METRICS.items():
            cells = seed_table(table, metric)["practice"]
            rows = [f"practice {recipe} 2 {cells[recipe]}" for recipe in ["ce", *recipes]]
            assert "\n".join([title, "train method seeds practice", *rows]) in printed
        for metric in ("macro_f1", "auroc"):
            cells = seed_table(paired_differences(table, "ce", metric), metric)["practice"]
            assert "\n".join(f"practice {one} ce 2 {cells[one]}" for one in recipes) in printed


def test_each_row_is_set_against_the_control_that_is_most_like_it(tiny_bert, tmp_path, capsys):
    settings = 'method = ["ce", "scl"]\nepochs = 1\nbatch_size = [8, 16]'
    head = HEAD.replace("[0, 1]", "0") + 'control = "ce"\n'
    study = write_study(tmp_path, tiny_bert, settings, head)
    assert main(["study", study, "--out", str(tmp_path)]) == 0
    printed = re.sub(" +", " ", capsys.readouterr().out)
    assert all(f"scl batch_size={size} ce batch_size={size} 1" in printed for size in (8, 16))


def test_a_methods_own_option_is_an_axis_like_any_other(tmp_path):
    settings = 'method = ["ce", "ccl_hard_negatives"]\n'
    settings += 'method_options = { beta = [1.5, 3.0], k = [2, "none"] }'
    runs = runs_of(load_study(write_study(tmp_path, MINILM, settings, HEAD.replace("[0, 1]", "0"))))
    assert [run.method_name for run in runs] == ["ce", *4 * ["ccl_hard_negatives"]]
    found = [(run.method.beta, run.method.k) for run in runs[1:]]
    assert found == [(1.5, 2), (1.5, None), (3.0, 2), (3.0, None)]


def test_an_option_is_checked_in_a_file_with_postponed_annotations(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from __future__ import annotations\n"
        "from dataclasses import dataclass\n"
        "from ccl_lib.methods.ce import CrossEntropy\n"
        "from ccl_lib.support.arguments import Share\n"
        "@dataclass\n"
        "class Mine(CrossEntropy):\n"
        "    gamma: Share = 0.5\n"
        "    other: OnlyForTypeCheckers = 1\n"
    )
    settings = 'method = "mine.py:Mine"\nmethod_options = { gamma = [0.5, 2.0] }'
    with pytest.raises(ValueError, match="gamma must be a number from 0 to 1"):
        runs_of(load_study(write_study(tmp_path, MINILM, settings)))


def test_scores_keep_a_tiny_lead_and_a_huge_one():
    probabilities = softmax([[0, 1e-9, -1], [2.5, 0, -3], [0, -800, -40]], axis=1)
    record = {"scores": {"a": pack_scores(probabilities)}, "posts": {"test": {"a": 3}}}
    assert scores_of(record, "a").argmax(axis=1).tolist() == [1, 0, 0]
    assert softmax(scores_of(record, "a"), axis=1) == pytest.approx(probabilities, abs=1e-3)
    with pytest.raises(ValueError, match="not its scores"):
        scores_of(load_records("fine_tuning")[0], "ihc")
