"""A record says what made it, and is never passed off as today's."""

import json
import re
import shutil
from pathlib import Path

import pytest

from ccl_lib.cli import main
from ccl_lib.corpora import provenance
from ccl_lib.course import compare_with_record, note_stale, recorded
from ccl_lib.engine.defaults import QUICK_DEFAULTS
from ccl_lib.engine.training import BEHAVIOUR_VERSION
from ccl_lib.studies import load_records, results_table
from ccl_lib.studies.definition import load_study
from ccl_lib.studies.grid import runs_of
from ccl_lib.studies.records import SHIPPED, read_record, write_record
from ccl_lib.studies.staleness import FIXES, changed_settings, known_faults, same_tables
from tests.studies.test_runner import HEAD, write_study
from tools.chapters import CHAPTERS

ARCHIVE = Path(__file__).parents[3] / "shared/data/ihc_archive/implicit-hate-corpus.zip"


def one_run(tmp_path, encoder, settings, seed=1):
    study = write_study(tmp_path, encoder, settings, HEAD.replace("[0, 1]", str(seed)))
    command = ["study", study, "--out", str(tmp_path)]
    assert main(command) == 0
    return command, next((tmp_path / "mine").glob("*.json"))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda one: one["options"].update(k=7), "its k was 7, and is now 5"),
        (lambda one: one["settings"].update(max_length=9), "max_length was 9, and is now 140"),
        (lambda one: one["settings"].update(pooling="cls"), "was 'cls', and is now 'mean'"),
        (lambda one: one.update(encoder_revision="0"), "have changed"),
        (lambda one: one.pop("behaviour_version"), "epoch was chosen at the usual threshold"),
    ],
)
def test_a_stale_record_is_reported_and_kept(tiny_bert, tmp_path, capsys, spoil, reason):
    command, path = one_run(tmp_path, tiny_bert, 'epochs = 2\nthreshold = "balanced"')
    assert main(command) == 0
    spoil(record := read_record(path))
    path.write_text(json.dumps(record))
    assert main(command) == 1
    assert reason in capsys.readouterr().err and read_record(path) == record


def test_a_record_under_an_earlier_default_is_not_counted(tiny_bert, tmp_path, capsys, monkeypatch):
    command, path = one_run(tmp_path, tiny_bert, "epochs = 1")
    monkeypatch.setitem(QUICK_DEFAULTS, "learning_rate", 0.01)
    assert main([*command, "--plan"]) == 0
    printed = capsys.readouterr().out.rpartition("Study mine")[2]
    assert "1 to do" in printed and "earlier default" in printed and path.stem in printed


def test_a_record_names_its_commit_and_scores_both_thresholds(tiny_bert, tmp_path):
    settings = 'method = "ce"\nepochs = 1\nthreshold = ["usual", "balanced"]'
    head = HEAD.replace("[0, 1]", "0").replace("64", "13")  # an odd number, so classes are uneven
    assert (
        main(["study", write_study(tmp_path, tiny_bert, settings, head), "--out", str(tmp_path)])
        == 0
    )
    records = {one["settings"]["threshold"]: one for one in load_records("mine", tmp_path)}
    for record in records.values():
        scores = record["metrics"]["practice"]
        assert scores["flagged_usual"] != scores["flagged_balanced"]
        for threshold, its_own in records.items():
            for name in ("macro_f1", "flagged"):
                assert scores[f"{name}_{threshold}"] == its_own["metrics"]["practice"][name]
        if (Path(__file__).parents[2] / ".git").exists():
            assert len(record["commit"].removesuffix("-dirty")) == 40


@pytest.mark.parametrize("name", sorted(path.name for path in SHIPPED.iterdir()))
def test_no_shipped_record_is_stale(name):
    runs = {run.name: run for run in runs_of(load_study(name))}
    for path in (SHIPPED / name).glob("*.json"):
        record, run = read_record(path), runs[path.stem]
        assert not known_faults(record) + changed_settings(record, run.method, run.settings)


@pytest.mark.parametrize("name", sorted(path.name for path in SHIPPED.iterdir()))
def test_a_chapter_reads_every_shipped_study(name):
    cells = [cell for path in CHAPTERS for cell in json.loads(path.read_bytes())["cells"]]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    reads_records = re.compile(r"(recorded|chosen_runs|at_published_recipes|load_records)\(")
    assert any(f'"{name}"' in one for one in code if reads_records.search(one))


def test_the_newest_fix_has_todays_version():
    assert max(fix.behaviour_version for fix in FIXES) == BEHAVIOUR_VERSION


@pytest.mark.parametrize(
    ("dev", "second", "stale"), [(199, 70, True), (199, 60, False), (200, 70, False)]
)
def test_an_earlier_record_is_stale_if_its_epochs_tied_on_a_small_dev_set(dev, second, stale):
    log = [{"dev_macro_f1": 70}, {"dev_macro_f1": second}]
    record = load_records("fine_tuning")[0] | {"posts": {"dev": dev}, "log": log, "best_epoch": 1}
    assert bool(known_faults(record)) == stale


@pytest.mark.parametrize(
    ("decoder", "stale"), [("bag_of_words", False), ("google-t5/t5-small", True)]
)
def test_an_earlier_record_of_catch_is_stale_if_its_decoder_was_pretrained(decoder, stale):
    record = next(one for one in load_records("platforms_minilm") if one["method"] == "catch")
    record |= {"behaviour_version": 2, "notes": {"decoder": decoder}}
    assert bool(known_faults(record)) == stale


def test_scores_of_an_earlier_adapt_reach_no_table_and_the_others_do():
    record = next(one for one in load_records("transfer") if one["method"] == "statements_ce")
    old, new = record | {"behaviour_version": 2}, record | {"behaviour_version": 3}
    assert known_faults(old) and not known_faults(new)
    kept, whole = results_table([old]), results_table([new])
    assert kept.equals(whole.drop(columns=["macro_f1_unlabelled", "macro_f1_labelled"]))


def test_a_run_that_was_made_again_replaces_the_stale_one(tmp_path, capsys):
    record = next(
        one for one in load_records("table2_quick") if (one["method"], one["seed"]) == ("impcon", 1)
    )
    for study, version in (("old", 1), ("again", BEHAVIOUR_VERSION)):
        (tmp_path / study).mkdir()
        write_record(tmp_path / study / "run.json", record | {"behaviour_version": version})
    before, after = recorded("old", yours=tmp_path), recorded("old", "again", yours=tmp_path)
    note_stale(before)
    assert "1 runs (ImpCon)" in capsys.readouterr().out
    assert len(after) == len(before) and set(after["stale"]) == {""}


@pytest.mark.skipif(not ARCHIVE.exists(), reason="needs the publisher's archive of IHC")
def test_the_publishers_archive_has_other_files_and_the_same_tables(tmp_path, monkeypatch):
    (tmp_path / "ihc").mkdir()
    shutil.copyfile(ARCHIVE, tmp_path / "ihc" / ARCHIVE.name)
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path))
    current = provenance("ihc")
    for study, version in (("fine_tuning", 1), ("stall", 2)):
        record = load_records(study)[0]
        assert record["format_version"] == version
        assert record["data"]["ihc"]["checksums"] != current["checksums"]
        assert same_tables(record["data"]["ihc"], current)
        assert not same_tables(record["data"]["sbic"], current)
        with pytest.raises(AssertionError, match="can be made again"):
            compare_with_record(record, macro_f1=0)
