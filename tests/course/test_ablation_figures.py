"""The figures of Table 4 in chapter 13."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from ccl_lib.course import published_ablation
from ccl_lib.course.ablation import as_table4, main_effects, plot_table4


def test_main_effects_find_the_one_factor_that_matters():
    runs = published_ablation()
    runs["macro_f1"] = np.where(runs["method"] == "CCL", 62.0, 60.0)
    effects = main_effects(as_table4(runs))
    assert effects.pop("method").to_dict() == {"SCL": -1, "CCL": 1}
    for effect in effects.values():
        assert effect.tolist() == pytest.approx([0] * len(effect))


def test_each_cell_of_a_whole_or_partial_table_is_a_dot_at_its_distance_from_the_mean(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: None)
    runs = published_ablation()
    tables = {
        "whole": as_table4(runs),
        "part": as_table4(runs.query("batch_size == 32 and k == 5")),
    }
    plot_table4(tables)
    dots = np.concatenate([one.get_offsets() for one in plt.gca().collections])
    plt.close()
    for row, table in enumerate(tables.values()):
        drawn, cells = dots[dots[:, 1].round() == row, 0], table.to_numpy().ravel()
        assert sorted(drawn) == pytest.approx(sorted(cells - cells.mean()))
