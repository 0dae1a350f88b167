"""`make gpu KIT=...` from start to end, at a tiny size, on the CPU of a bare machine.

That machine has no hub, no corpus, no WordNet but the kit's, and only the packages in `INSTALLED`.
"""

import os
import re
import shutil
import subprocess
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from ccl_lib.course import recorded
from ccl_lib.studies import load_records
from ccl_lib.studies.definition import load_study
from ccl_lib.studies.grid import runs_of
from ccl_lib.studies.staleness import changed_settings, known_faults
from tests.conftest import save_tiny_encoder
from tests.tools.test_gpu_command import wordnet  # noqa: F401
from tools.gpu import ROOT, packing
from tools.gpu.__main__ import RESULTS, pack_results
from tools.gpu.kit import unpack

INSTALLED = ["torch", "transformers", "scikit-learn", "accelerate", "pandas", "pytest"]
ABSENT = ["datasets", "pooch", "seaborn", "nbval", "pytorch_metric_learning", "ccl_lib"]
TINY_BERT = {"hidden_size": 24, "num_hidden_layers": 2, "intermediate_size": 32}
# Every file of GPU tests is imported, but `test_simulated.py` is where they all run.
SOME_TESTS = "-k 'keeps_its_tensors_apart or fused_attention or training_code_runs'"


def bare_python(folder):
    """An environment that links to the `INSTALLED` packages, and to what they require."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    wanted, linked = [Requirement(name) for name in INSTALLED], set()
    for needed in wanted:  # It grows as it is read.
        package = distribution(needed.name)
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"} - linked:
            (packages / name).symlink_to(package.locate_file(name))
            linked.add(name)
        extras = [{"extra": extra} for extra in ("", *needed.extras)]
        for one in map(Requirement, package.requires or ()):
            if one not in wanted and (not one.marker or any(map(one.marker.evaluate, extras))):
                wanted.append(one)
    assert not linked & set(ABSENT)
    return folder / "bin/python"


def tiny_kit(folder):
    study = packing.published_study() | {"seeds": [0, 1], "train_sample": 320, "test_sample": 60}
    study["grid"] = [grid | {"epochs": 1} for grid in study["grid"]]
    encoder = save_tiny_encoder(folder / "tiny", num_hidden_layers=1)
    packing.pack(
        packing.fill(folder / "kit", encoder, study, TINY_BERT).folder, folder / "k.tar.xz"
    )
    for used in ("tiny", "kit", "wordnet"):
        shutil.rmtree(folder / used)
    return folder / "k.tar.xz"


@pytest.mark.slow
@pytest.mark.corpora("ihc", "sbic", "dynahate")
@pytest.mark.usefixtures("wordnet")
def test_a_bare_machine_does_every_part_and_another_goes_on(tmp_path):
    python, kit = bare_python(tmp_path / "python"), tiny_kit(tmp_path)

    def make_gpu(out, workers):
        bare = {"PATH": os.environ["PATH"], "HOME": str(out / "home"), "CCL_DEVICE": "cpu"}
        bare |= {"OMP_NUM_THREADS": "1", "PYTEST_ADDOPTS": SOME_TESTS}
        command = ["make", "gpu", f"PYTHON={python}", f"KIT={kit}", "MINUTES=60"]
        command += [f"ARGS=--out {out} --workers {workers}"]
        done = subprocess.run(command, cwd=ROOT, env=bare, capture_output=True, text=True)
        print(done.stdout, done.stderr)
        assert done.returncode == 0
        assert not list(out.glob("home/.cache/huggingface/hub/*"))
        unpack(out / RESULTS, out / "unpacked")
        return done.stdout, dict(re.findall(r"(?m)^([\w-]+): (.*)", done.stdout))

    first, second = tmp_path / "first", tmp_path / "second"
    printed, outcomes = make_gpu(first, workers=2)
    assert list(outcomes.items()) == [
        ("tests", "passed"),
        ("tests_of_chapters", "ran nothing, so it has not passed"),
        ("chapter_10-tiny_published", "passed"),
        ("benchmark-tiny_published", "passed"),
        ("benchmark-bert", "passed"),
        ("tiny_published-worker_1", "done"),
        ("tiny_published-worker_2", "done"),
    ]
    assert "lacks a corpus" in printed and printed.count("`Trainer` + our SupCon") == 2
    assert "10 of 10 runs are done" in printed

    # Fit to ship: the study's file gives just these records, where its encoder is absent.
    results = first / "unpacked"
    runs = sorted(runs_of(load_study(results / "tiny_published.toml")), key=lambda run: run.name)
    paths, records = sorted(results.glob("*/*.json")), load_records("tiny_published", results)
    assert [path.stem for path in paths] == [run.name for run in runs]
    for run, record in zip(runs, records, strict=True):
        assert not known_faults(record) + changed_settings(record, run.method, run.settings)
        assert "WordNet" not in str(record["fallbacks"])
        assert record["notes"]["weights"].endswith("rounded to bfloat16")
        assert not re.search(r"/tmp/|pytest-", str(record))
    assert set(recorded("tiny_published", yours=results)["encoder"]) == {
        "tiny (rounded to bfloat16)"
    }

    paths[0].unlink()  # as if the time had run out during that run
    pack_results(results, second / RESULTS)
    _, outcomes = make_gpu(second, workers=1)
    assert list(outcomes.values()).count("passed earlier") == 4
    again, *others = load_records("tiny_published", second / "unpacked")
    assert others == records[1:] and again["metrics"] == records[0]["metrics"]
