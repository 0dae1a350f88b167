"""Rules for the unit tests and the chapters alike: no downloads of corpora, and strict claims."""

import json
import os
import shutil
from collections import defaultdict

import pytest

from ccl_lib.corpora import is_available

os.environ.update(CCL_OFFLINE="1", CCL_STRICT_CLAIMS="1", TQDM_DISABLE="1")
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--require-corpora", action="store_true", help="fail where a corpus is absent")
    parser.addoption("--require-site", action="store_true", help="fail where site tests would skip")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """After nbval has run a chapter, it runs each cell again, in the same kernel."""
    report = yield
    if collector.path.suffix == ".ipynb" and report.result:
        from tools import rerun

        def as_items(cells, name):
            kind, options = type(report.result[0]), defaultdict(bool)
            return [
                kind.from_parent(collector, name=f"{name} {n}", cell_num=n, cell=c, options=options)
                for n, c in enumerate(cells)
            ]

        before, after = rerun.around([item.cell for item in report.result])
        report.result = [*as_items(before, "Watch"), *report.result, *as_items(after, "Again")]
    return report


def corpora_needed(item):
    if item.path.suffix == ".ipynb":
        return json.loads(item.path.read_bytes())["metadata"]["ccl"]["corpora"]
    return [name for marker in item.iter_markers("corpora") for name in marker.args]


def pytest_collection_modifyitems(config, items):
    for item in items:
        if absent := [name for name in corpora_needed(item) if not is_available(name)]:
            reason = f"{item.path.name} lacks a corpus: run `ccl data {' '.join(absent)}`"
            if config.getoption("--require-corpora"):
                raise pytest.UsageError(reason)
            item.add_marker(pytest.mark.skip(reason=reason))


def pytest_runtest_setup(item):
    if item.get_closest_marker("site"):
        built = item.config.rootpath / "book/_build/html/index.html"
        if not (built.exists() and shutil.which("chromium")):
            stop = pytest.fail if item.config.getoption("--require-site") else pytest.skip
            stop("needs `make site`, and chromium on the PATH")
    if item.get_closest_marker("gpu"):
        import torch

        gpu = torch.accelerator.current_accelerator(check_available=True)
        kinds = item.get_closest_marker("gpu").args
        if gpu is None or (kinds and gpu.type not in kinds):
            pytest.skip(f"needs a GPU {' or '.join(kinds)}".strip())
