"""The sweeps, on a GPU, with a tiny encoder and few steps."""

import pytest

from ccl_lib.course.sweeps import dropout_views, few_labels

pytestmark = pytest.mark.gpu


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
