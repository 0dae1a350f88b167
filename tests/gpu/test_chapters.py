"""The chapters' own training code and the sweeps, on a GPU, with a tiny encoder and few steps."""

import dis
import json
import re
from functools import cache
from types import CodeType

import numpy as np
import pytest
from torch.optim.optimizer import register_optimizer_step_pre_hook

from ccl_lib.corpora import load_tables
from ccl_lib.course.sweeps import dropout_views, few_labels
from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.method import Method
from ccl_lib.engine.settings import Settings
from tests.conftest import save_tiny_encoder
from tools.chapters import CHAPTERS

pytestmark = pytest.mark.gpu
# Code that trains, or that handles a model's tensors.
USES_A_MODEL = re.compile(
    r"CCLClassifier\(|classifier_of|from_preset|\(CCL\)|backward\(|new_body|model_\b|latents_of"
)
LEFT_OUT = {"exercise", "solution", "quiz", "check"}


def code_of(path):
    cells = json.loads(path.read_bytes())["cells"]
    return [
        "".join(cell["source"])
        for cell in cells
        if cell["cell_type"] == "code" and not LEFT_OUT & set(cell["metadata"].get("tags", []))
    ]


def names_in(code):
    """The global names that compiled code sets, and those that it needs from before."""
    sets, needs = set(), set()
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            sets.add(step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            needs |= {step.argval} - sets
        elif isinstance(step.argval, CodeType):
            needs |= names_in(step.argval)[1] - sets
    return sets, needs


def training_code(path):
    """The cells that use a model, the first call of each function there, and what they need."""
    if json.loads(path.read_bytes())["metadata"]["ccl"].get("cpu_only"):
        return []
    code = code_of(path)
    wanted = {one for one in code if USES_A_MODEL.search(one) and 'device="cpu"' not in one}
    for name in re.findall(r"(?m)^def (\w+)", "\n".join(wanted)):
        wanted |= set([one for one in code if re.search(rf"(?<!def )(?<![.\w]){name}\(", one)][:1])
    chosen, needed = [], set()
    for source in reversed(code):
        sets, needs = names_in(compile(source, path.name, "exec"))
        if source in wanted or sets & needed:
            chosen.insert(0, source)
            needed = needed - sets | needs
    return chosen


@cache
def few_rows(name, **options):
    tables = load_tables(name, **options)
    if name in ("banking77", "stsb", "cranfield"):  # Their chapters choose rows themselves.
        return tables
    train, others = {"ihc": (2000, 500), "sentences": (240, 120)}.get(name, (300, 1000))
    return {
        split: rows.sample(frac=1, random_state=0)[: train if split == "train" else others]
        .sort_index()
        .reset_index(drop=True)
        for split, rows in tables.items()
    }


def instant_probe(vectors, *_, **__):
    return float(np.asarray(vectors).mean())


@pytest.fixture(scope="module")
def short_reader(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("short"), max_position_embeddings=16)


@pytest.fixture
def tiny(short_reader, monkeypatch, tmp_path):
    """Whatever encoder is named, the tiny one reads a few rows, for two batches an epoch."""
    validate, batches = Settings.__post_init__, Method.batches

    def with_tiny_encoder(settings):
        vars(settings).update(encoder=short_reader)
        validate(settings)

    monkeypatch.setattr(Settings, "__post_init__", with_tiny_encoder)
    monkeypatch.setattr(Method, "batches", lambda *arguments: batches(*arguments)[:2])
    monkeypatch.setattr("ccl_lib.corpora.load_tables", few_rows)
    monkeypatch.setattr("ccl_lib.studies.platforms.load_tables", few_rows)
    monkeypatch.setattr("ccl_lib.engine.encoder.POSTS_PER_PASS", 2048)
    monkeypatch.setattr("ccl_lib.engine.defaults.MIN_ROWS_SEEN", 1)
    monkeypatch.setattr("ccl_lib.support.caching.by_default", True)
    # A probe is slow, and sees numpy's arrays only.
    monkeypatch.setattr("ccl_lib.analysis.representations.probe_accuracy", instant_probe)
    monkeypatch.setenv("CCL_STRICT_CLAIMS", "0")
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.chdir(tmp_path)


def chapter_case(path):
    corpora = json.loads(path.read_bytes())["metadata"]["ccl"]["corpora"]
    return pytest.param(path, id=path.stem, marks=pytest.mark.corpora(*corpora))


@pytest.mark.usefixtures("tiny")
@pytest.mark.filterwarnings("ignore::UserWarning")  # Such a model learns nothing, and says so.
@pytest.mark.parametrize("path", [chapter_case(one) for one in CHAPTERS if training_code(one)])
def test_a_chapters_training_code_runs(path, monkeypatch):
    devices, make = set(), Encoder.__init__

    def noting_the_device(encoder, *arguments, **options):
        make(encoder, *arguments, **options)
        devices.add(encoder.device.type)

    def noting_what_trains(optimiser, *_):
        devices.add(optimiser.param_groups[0]["params"][0].device.type)

    monkeypatch.setattr(Encoder, "__init__", noting_the_device)
    namespace = {"__name__": "chapter", "display": lambda *shown: None}
    with register_optimizer_step_pre_hook(noting_what_trains):
        for source in training_code(path):
            # Without the asserts, which hold for the real model only.
            exec(compile(source, path.name, "exec", optimize=1), namespace)
    assert devices - {"cpu"}


@pytest.mark.corpora("stsb")
@pytest.mark.usefixtures("tiny")
@pytest.mark.parametrize("temperature", [0.05, None])
def test_the_sweep_of_dropout_views_runs(short_reader, temperature):
    assert len(dropout_views.train(short_reader, 2, 2, 1e-4, temperature, seed=0)["log"]) == 2


@pytest.mark.corpora("banking77")
@pytest.mark.usefixtures("tiny")
@pytest.mark.parametrize("method", ["cross-entropy", "contrastive"])
def test_the_sweep_of_few_labels_runs(short_reader, method):
    assert len(few_labels.train(short_reader, 1, method, 2, 0, 2, 1e-4)["log"]) == 2
