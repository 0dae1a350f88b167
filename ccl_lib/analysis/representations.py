"""Looking inside a representation: a map for the eye, and a probe for a number."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ccl_lib.support.folds import FOLDS, first_copies, stratified_splits


def probe_accuracy(
    z: ArrayLike, classes: ArrayLike, seed: int = 0, texts: Sequence[str] | None = None
) -> float:
    """How well a linear model reads `classes` from z: 5-fold balanced accuracy, in percent.

    For two classes, 50 means that it finds nothing.

    Args:
        z: [N, D] vectors.
        classes: [N] what the probe is to read.
        seed: fixes the folds.
        texts: those of z. Copies then stay in one fold.

    Example:
        >>> probe_accuracy(np.repeat([[0.0], [1.0]], 10, axis=0), [0] * 10 + [1] * 10)
        100.0
    """
    # Standardised, or a representation could hide what it knows by being small.
    probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    firsts = np.arange(len(np.asarray(classes))) if texts is None else first_copies(texts)
    folds = stratified_splits(firsts, classes, FOLDS, seed)
    scores = cross_val_score(probe, z, classes, cv=folds, scoring="balanced_accuracy")
    return 100 * float(scores.mean())


def probes(
    classifier: Any, home: Mapping[str, Any], away: Mapping[str, Any], posts: int = 1000
) -> dict[str, float]:
    """The numbers behind the paper's Figures 4 and 5, from a fixed sample of each corpus.

    `corpus_probe` is how well z tells the two corpora apart: 50 is full overlap. `label_probe` is
    how well it separates the labels of the corpus that the model was not trained on.

    Args:
        classifier: a fitted one, with `transform`.
        home, away: tables with `text` and `label`, from its own corpus and from another.
        posts: the most that are taken from each.

    Example:
        >>> from ccl_lib import CCLClassifier
        >>> from ccl_lib.corpora import load_tables
        >>> train, dev, test = load_tables("practice", size=100).values()
        >>> clf = CCLClassifier("ccl", epochs=5).fit(train["text"], train["label"])
        >>> sorted(probes(clf, dev, test))
        ['corpus_probe', 'label_probe']
    """
    samples, labels = [], np.asarray(away["label"])
    for corpus in (home, away):
        texts = list(corpus["text"])
        rows = np.sort(np.random.default_rng(0).permutation(len(texts))[:posts])
        samples.append([texts[row] for row in rows])
    z, both = [classifier.transform(sample) for sample in samples], samples[0] + samples[1]
    is_away = np.repeat([0, 1], [len(part) for part in z])
    return {
        "corpus_probe": probe_accuracy(np.concatenate(z), is_away, texts=both),
        "label_probe": probe_accuracy(z[1], labels[rows], texts=samples[1]),
    }


def corpus_map(
    classifier: Any, corpora: Mapping[str, Mapping[str, Any]], posts_per_label: int = 75
) -> dict[str, Any]:
    """A t-SNE map of z with its two probes, in order of corpus and then of label.

    Every corpus gives as many posts of each label. Otherwise a corpus that is mostly hateful
    could be told from the others by the label alone.

    Args:
        classifier: a fitted one, with `transform`.
        corpora: for each name, a table with `text` and `label`.
        posts_per_label: the most that a corpus gives of each label.

    Example:
        >>> from ccl_lib import CCLClassifier
        >>> from ccl_lib.corpora import load_tables
        >>> train, dev, test = load_tables("practice", size=100).values()
        >>> clf = CCLClassifier("ccl", epochs=5).fit(train["text"], train["label"])
        >>> corpus_map(clf, {"dev": dev, "test": test})["points"].shape
        (40, 2)
    """
    labels = sorted({int(label) for corpus in corpora.values() for label in corpus["label"]})
    cells = [
        [text for text, its in zip(corpus["text"], corpus["label"], strict=True) if its == label]
        for corpus in corpora.values()
        for label in labels
    ]
    size, random = min(posts_per_label, *map(len, cells)), np.random.default_rng(0)
    if size < 10:
        raise ValueError("a map needs 10 posts of each label from each corpus")
    texts = [cell[row] for cell in cells for row in random.permutation(len(cell))[:size]]
    z = classifier.transform(texts)
    corpus, label = np.divmod(np.arange(len(z)) // size, len(labels))
    return {
        "corpora": list(corpora),
        "labels": labels,
        "posts_per_label": size,
        "corpus_probe": probe_accuracy(z, corpus, texts=texts),
        "label_probe": probe_accuracy(z, label, texts=texts),
        "points": tsne_map(z),
    }


def tsne_map(z: ArrayLike, seed: int = 0) -> NDArray[np.float32]:
    """[N, 2] positions. Only who is near whom means anything; sizes and distances do not.

    Args:
        z: [N, D] vectors, with N above 30.
        seed: fixes the layout.

    Example:
        >>> tsne_map(np.random.default_rng(0).normal(size=(40, 8))).shape
        (40, 2)
    """
    return TSNE(perplexity=30, init="pca", random_state=seed).fit_transform(np.asarray(z))
