"""That the benchmark runs and counts rightly. No test asserts a speed."""

from importlib.util import find_spec

import pytest
import torch

from benchmarks.turns import Timing

pytestmark = pytest.mark.skipif(not find_spec("accelerate"), reason="needs the `bench` extra")


@pytest.mark.slow
def test_every_contender_takes_its_turns(tiny_bert, capfd):
    from benchmarks.__main__ import main

    pace = ["--steps", "4", "--steps-a-turn", "2"]
    main(["--parts", "trainer", "--encoders", tiny_bert, "--corpus", "practice", *pace])
    rows = [line.split(" | ") for line in capfd.readouterr().out.splitlines() if line[:3] == "| `"]
    assert [row[0] for row in rows] == [
        "| `ccl_lib`, CCL",
        "| `ccl_lib`, CE",
        "| `ccl_lib`, CCL, `tuned=False`",
        "| `Trainer` + SupCon",
    ]
    assert all(float(row[1]) > 0 for row in rows)


def test_a_ratio_pairs_the_turns():
    from benchmarks.__main__ import ratio

    assert ratio(Timing([2, 20, 6]), Timing([1, 10, 3])) == "2.00 (2.00 to 2.00)"


def test_our_supcon_is_the_packages():
    from benchmarks.contenders import same_label_contrast, supcon

    pytest.importorskip("pytorch_metric_learning")
    h = torch.randn(12, 5, generator=torch.Generator().manual_seed(0))
    labels = torch.arange(12) % 3
    torch.testing.assert_close(same_label_contrast(h, labels, 0.3), supcon()[1](h, labels))


def test_a_part_that_lacks_its_package_is_skipped_and_none_left_is_a_failure(monkeypatch, capsys):
    from benchmarks import __main__ as benchmark

    monkeypatch.setitem(benchmark.PACKAGES, "features", ["soup"])
    assert benchmark.main(["--parts", "features", "--corpus", "practice"]) == 1
    assert "Skipped features, as it needs soup." in capsys.readouterr().out
