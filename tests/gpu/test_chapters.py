"""The chapters' own training code, on a GPU, with a tiny encoder and few steps."""

import dis
import json
import re
from types import CodeType

import pytest
from torch.optim.optimizer import register_optimizer_step_pre_hook

from ccl_lib.engine.encoder import Encoder
from tools.chapters import CHAPTERS

pytestmark = pytest.mark.gpu
# Code that trains, or that handles a model's tensors.
USES_A_MODEL = re.compile(
    r"CCLClassifier\(|classifier_of|from_preset|\(CCL\)|backward\(|new_body|model_\b|latents_of"
    r"|Model\w*\.from_pretrained|\bON_GPU|\.to\(|\.cpu\(\)"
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
    """The cells that use a model, the first call of all they define, and what they need."""
    if json.loads(path.read_bytes())["metadata"]["ccl"].get("cpu_only"):
        return []
    code = code_of(path)
    wanted = {one for one in code if USES_A_MODEL.search(one) and 'device="cpu"' not in one}
    for name in re.findall(r"(?m)^(?:def|class) (\w+)", "\n".join(wanted)):
        wanted |= set(
            [one for one in code if re.search(rf"(?<!def )(?<!class )(?<![.\w]){name}\(", one)][:1]
        )
    chosen, needed = [], set()
    for source in reversed(code):
        sets, needs = names_in(compile(source, path.name, "exec"))
        if source in wanted or sets & needed:
            chosen.insert(0, source)
            needed = needed - sets | needs
    return chosen


def chapter_case(path):
    corpora = json.loads(path.read_bytes())["metadata"]["ccl"]["corpora"]
    return pytest.param(path, id=path.stem, marks=pytest.mark.corpora(*corpora))


@pytest.mark.usefixtures("tiny")
@pytest.mark.filterwarnings("ignore::UserWarning")  # Such a model learns nothing, and says so.
@pytest.mark.parametrize("path", [chapter_case(one) for one in CHAPTERS if training_code(one)])
def test_a_chapters_training_code_runs(path, monkeypatch, request):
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
            try:
                # Without the asserts, which hold for the real model only.
                exec(compile(source, path.name, "exec", optimize=1), namespace)
            except ModuleNotFoundError as error:
                is_ours = error.name.startswith("ccl_lib")
                if is_ours or request.config.getoption("--require-corpora"):
                    raise
                pytest.skip(f"{path.name} needs {error.name}")
    assert devices - {"cpu"}
