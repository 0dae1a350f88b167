"""Exporting a model to sentence-transformers."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax

from ccl_lib import CCLClassifier
from ccl_lib.cli import main
from tests.saving.test_save_and_load import TEXTS


@pytest.mark.slow
def test_exports_predict_the_same_without_this_library(tiny_bert, reviews, tmp_path):
    pytest.importorskip("sentence_transformers")
    texts, labels = [*TEXTS, "great soup " * 200], np.minimum(np.arange(120) % 5, 2)
    cases = [
        {"method": "auto"},
        {"epochs": 2, "threshold": "balanced", "prefix": "the ", "max_length": 9},
        {"epochs": 1, "trainable_layers": 1},
        {"epochs": 1, "trainable_layers": "all", "head": "normalised", "pooling": "mean"},
    ]
    expected = []
    for number, arguments in enumerate(cases):
        # An export cuts the long text, so the model must too.
        shared = {"method": "ccl", "precision": "float32", "read_whole": False}
        clf = CCLClassifier(encoder=tiny_bert, **shared | arguments)
        clf.fit(reviews[0], labels).adapt(reviews[0][:9], labels[:9]).save(
            tmp_path / "m", overwrite=True
        )
        assert main(["export", str(tmp_path / "m"), "--out", str(tmp_path / str(number))]) == 0
        expected.append(clf.predict_proba(texts))
    script = f"""
import sys; sys.modules["ccl_lib"] = None
from sentence_transformers import SentenceTransformer
print([SentenceTransformer(name).encode({texts!r}).tolist() for name in "0123"])
"""
    logits = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    np.testing.assert_allclose(softmax(logits, axis=2), expected, atol=1e-4)
    assert json.loads((tmp_path / "0/labels.json").read_bytes()) == [0, 1, 2]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"method": "catch", "epochs": 1}, "more than a chain of layers"),
        ({"uncased": True}, "rewrites each text"),
        ({"remove": ["friday"]}, "removes cues"),
    ],
)
def test_what_cannot_be_exported_is_refused(tiny_bert, reviews, tmp_path, arguments, reason):
    with pytest.raises(ValueError, match=reason):
        CCLClassifier(encoder=tiny_bert, **arguments).fit(*reviews).export(tmp_path / "out")
    assert not (tmp_path / "out").exists()
