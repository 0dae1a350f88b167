"""The pieces of `make gpu` and `make gpu-kit`. `test_gpu_rehearsal.py` runs them all."""

import json
import subprocess
import sys
import time
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel

from ccl_lib.cli import main as ccl
from ccl_lib.engine.encoder.declared import PROMPTS
from ccl_lib.methods.parts.augment import synonym_views
from ccl_lib.studies import load_records
from ccl_lib.studies.definition import load_study
from ccl_lib.studies.grid import runs_of
from tests.conftest import save_tiny_encoder
from tests.studies.test_runner import HEAD, write_study
from tools.gpu import __main__ as command
from tools.gpu import packing, parts, table
from tools.gpu.jobs import Job, run_together
from tools.gpu.kit import WORDNET, Kit, unpack

CPU = torch.device("cpu")
ON_REVIEWS = {"train": "practice", "test": "practice", "train_sample": 64, "test_sample": 20}


@pytest.fixture
def wordnet(tmp_path, monkeypatch):
    (tmp_path / "wordnet").mkdir()
    for part in ("noun", "verb", "adj", "adv"):
        entries = ["1 03 n 02 soup 0 broth 0 000 | a", "2 03 n 02 people 0 folk 0 000 | b"]
        (tmp_path / f"wordnet/data.{part}").write_text("\n".join(entries))
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / "wordnet"))


@pytest.fixture
def kit(tmp_path, wordnet):
    """Packed and unpacked again, with an encoder that declares its pooling and a prefix."""
    encoder = Path(save_tiny_encoder(tmp_path / "Tiny-v2"))
    (encoder / "1_Pooling").mkdir()
    (encoder / "1_Pooling/config.json").write_text('{"pooling_mode": "mean"}')
    (encoder / PROMPTS).write_text('{"prompts": {"a": "so: "}, "default_prompt_name": "a"}')
    packing.fill(tmp_path / "full", str(encoder), packing.published_study() | ON_REVIEWS)
    packing.pack(tmp_path / "full", tmp_path / "kit.tar.xz")
    unpack(tmp_path / "kit.tar.xz", tmp_path / "kit")
    return Kit.in_folder(tmp_path / "kit")


def test_a_kit_has_the_published_recipes_but_reads_as_its_encoder_declares(kit):
    assert kit.study == "tiny_v2_published"
    ours = {"encoder": "Tiny-v2 (rounded to bfloat16)", "pooling": "mean", "prefix": "so: "}
    published = [
        (asdict(run.method), asdict(run.settings) | ours)
        for run in runs_of(load_study("bert_published"))
        if run.settings.random_state == 0
    ]
    runs = [run for run in table.runs_in_order(kit) if run.settings.random_state == 0]
    assert len(runs) == len(published)
    assert all((asdict(run.method), asdict(run.settings)) in published for run in runs)


def test_five_seeds_of_ce_and_augmented_ccl_come_first(kit):
    first = table.runs_in_order(kit)[:10]
    assert [(run.method.full_title(), run.settings.random_state) for run in first] == [
        (title, seed) for seed in range(5) for title in ("CCL, augmented", "CE")
    ]
    assert {run.settings.batch_size for run in first} == {32}


def test_its_weights_are_rounded_and_load_as_float32(kit, tmp_path):
    stored = load_file(kit.folder / kit.encoder / "model.safetensors")
    assert {weight.dtype for weight in stored.values()} == {torch.bfloat16}
    found, exact = (
        AutoModel.from_pretrained(one) for one in (kit.folder / kit.encoder, tmp_path / "Tiny-v2")
    )
    rounded = {name: weight.bfloat16().float() for name, weight in exact.state_dict().items()}
    torch.testing.assert_close(found.state_dict(), rounded, atol=0, rtol=0)


def test_its_synonyms_give_wordnets_views_and_only_its_owner_can_read_it(
    kit, tmp_path, monkeypatch
):
    texts = kit.posts().train["text"]
    expected = synonym_views(texts)
    monkeypatch.setenv("WNSEARCHDIR", str(kit.folder / WORDNET))
    assert synonym_views(texts) == expected != texts
    assert not (tmp_path / "kit.tar.xz").stat().st_mode & 0o077


def test_no_kit_is_made_without_wordnet(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(SystemExit):
        packing.main(["--kit", str(tmp_path / "kit.tar.xz")])
    assert "WordNet was not found" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_study_is_written_as_it_was_read():
    study = packing.published_study()
    assert tomllib.loads(packing.as_toml(study)) == study


def test_a_failing_run_stops_no_other_and_none_is_taken_twice(kit, tmp_path, monkeypatch, capsys):
    tried = []

    def execute(run, *_):
        tried.append(run.name)
        if run.method_name == "lahn":
            raise FloatingPointError("the loss became nan")
        return {"notes": {}, "hardware": {}, "seconds": 1}

    monkeypatch.setattr(table, "execute", execute)
    assert [table.work(kit, tmp_path, 2) for _ in "12"] == [5, 0]
    assert tried == [run.name for run in table.runs_in_order(kit)]
    assert len(list(tmp_path.glob(f"{kit.study}/*.json"))) == 20
    assert capsys.readouterr().out.count("FAILED") == 5


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [("kit", "is cut short"), ("results", "is cut short"), ("record", "move it away")],
)
def test_a_damaged_archive_is_refused_and_left_alone(
    kit, tmp_path, monkeypatch, capsys, spoilt, message
):
    monkeypatch.setattr("os.environ", {"CCL_DEVICE": "cpu"})
    packed, results = tmp_path / "kit.tar.xz", tmp_path / "out" / command.RESULTS
    record = table.record_path(table.runs_in_order(kit)[0], tmp_path / "results")
    record.parent.mkdir(parents=True)
    record.write_text(json.dumps({"format_version": 1}))
    command.pack_results(tmp_path / "results", results)
    if cut := {"kit": packed, "results": results}.get(spoilt):
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    before = results.read_bytes()
    with pytest.raises(SystemExit):
        command.main(["--kit", str(packed), "--out", str(results.parent)])
    assert message in capsys.readouterr().err and results.read_bytes() == before


def test_the_tests_and_the_benchmark_come_before_the_grids(tmp_path):
    plan = parts.without_kit(tmp_path, list(command.STUDIES), CPU)
    assert [[job.name for job in part.jobs] for part in plan] == [
        ["tests", "tests_of_chapters"],
        ["benchmark"],
        ["bert"],
        ["minilm"],
    ]
    assert any(word.endswith("test_fast_path.py") for word in plan[0].jobs[0].arguments)


@pytest.mark.parametrize(("cores", "gigabytes", "expected"), [(16, 80, 5), (2, 15, 1), (16, 15, 2)])
def test_as_many_runs_share_a_card_as_fit(monkeypatch, cores, gigabytes, expected):
    monkeypatch.setattr("joblib.cpu_count", lambda: cores)
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda _: (gigabytes * 10**9, None))
    bert = Kit(Path(), "", "", "", weights=110_000_000, commit=None, library="")
    assert parts.workers_for(bert, torch.device("cuda")) == expected


def test_a_check_is_skipped_stopped_or_passed_once(tmp_path):
    def outcome(statement, seconds=60, packages=()):
        job = Job("job", ["timeit", "-n1", "-r1", statement], packages, proof="1 passed")
        return run_together([job], tmp_path, time.monotonic() + seconds)["job"]

    assert outcome("pass", packages=("torch", "soup")) == "skipped, as it needs soup"
    assert outcome("pass", seconds=0).startswith("not started")
    assert outcome("import time; time.sleep(60)", seconds=0.5).startswith("stopped")
    assert outcome("print('1 skipped')") == "ran nothing, so it has not passed"
    assert "ZeroDivisionError" in outcome("1 / 0").partition("FAILED")[2]
    assert outcome("print('1 passed')") == "passed"
    assert outcome("1 / 0") == "passed earlier"


def test_a_kit_turns_the_hub_off(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", environment := {"CCL_DEVICE": "cpu"})
    monkeypatch.setattr(command, "run_kit", lambda *_: 0)
    (tmp_path / "kit.tar.xz").touch()
    assert command.main(["--kit", str(tmp_path / "kit.tar.xz")]) == 0
    assert (environment["HF_HUB_OFFLINE"], environment["USE_HUB_KERNELS"]) == ("1", "NO")


def test_jobs_run_at_the_same_time(tmp_path):
    def job(name, other):
        mine, theirs = (f"pathlib.Path({str(tmp_path / one)!r})" for one in (name, other))
        meet = [f"import pathlib, time; {mine}.touch()", f"while not {theirs}.exists():"]
        return Job(name, ["timeit", "-n1", "-r1", *meet, "  time.sleep(0.01)"])

    outcomes = run_together([job("a", "b"), job("b", "a")], tmp_path, time.monotonic() + 60)
    assert outcomes == {"a": "done", "b": "done"}


def test_without_a_gpu_it_says_so_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("CCL_DEVICE", raising=False)
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda **_: None)
    with pytest.raises(SystemExit):
        command.main(["--out", str(tmp_path / "runs")])
    assert "no GPU was found" in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_prepared_splits_need_no_data_package(tiny_bert, tmp_path):
    settings = 'trainable_layers = "all"\nepochs = 1\naugmentation = "implication"'
    study = write_study(tmp_path, tiny_bert, settings, HEAD.replace("[0, 1]", "0"))
    [job] = parts.without_kit(tmp_path, [study], CPU)[-1].jobs
    assert ccl([*job.arguments[1:], "--plan"]) == 0
    script = f"""
from importlib.machinery import PathFinder
absent = "pandas datasets pooch pyarrow matplotlib seaborn openpyxl nbval ray".split()
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in absent else find(name, *rest)
from ccl_lib.cli import main
raise SystemExit(main({job.arguments[1:]}))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert load_records("mine", tmp_path)[0]["posts"]["train"] == 64
