"""Without a GPU, the tests that need one run on the simulated device, in a process of its own."""

import re
import subprocess
import sys

import pytest

from ccl_lib.engine.hardware import pick_device
from tools.gpu import ROOT, files_with_gpu_tests


@pytest.mark.slow
@pytest.mark.skipif(pick_device().type != "cpu", reason="the real GPU runs these tests")
def test_the_gpu_tests_pass_on_the_simulated_device(request, monkeypatch):
    monkeypatch.delenv("CCL_DEVICE", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # A GPU's machine often has no network.
    strict = ["--require-corpora"] if request.config.getoption("--require-corpora") else []
    tests = ["pytest", "-q", "--tb=short", "-m", "gpu", *strict, *files_with_gpu_tests()]
    command = [sys.executable, "-m", "tools.simulated_gpu", *tests]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 80
