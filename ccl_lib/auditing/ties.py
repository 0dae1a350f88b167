"""Which cues go with a label more often than chance would explain.

One message that is sent many times ties each of its words to a label, and to list them would
spell it out. So its copies and near-copies count once, and a shared passage is never named.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats
from sklearn.preprocessing import MultiLabelBinarizer

from ccl_lib.auditing.sample import LONG, SHORT, AuditSample
from ccl_lib.own_data.cues import KINDS, is_unspaced, is_word

MIN_ROWS = 10
MAX_CANDIDATES = 60  # for each label, to be given the exact test
CUES_A_LABEL = 10
MIN_OVERLAP = 0.8  # Two cues that share so much of their rows are examined as one.
PASSAGE_WORDS = 5  # So many words that always come together are a passage.
MIN_NEAR_COPIES, MIN_NEAR_SHARE = 4, 0.2  # of a cue's rows: fewer do not make its tie
MAX_COMPARED = 100  # rows of a cue, among which so large a share is sure to show


@dataclass
class Tie:
    """A cue and its label. `share`, `base`, `cover` and `stray` are percentages."""

    word: str
    number: int  # the label's place among the classes
    has: NDArray[np.bool_]  # for every row of the sample, copies too
    rows: int
    share: float  # of the cue's rows that have the label
    base: float  # of all rows that have the label
    cover: float  # of the label's rows that have the cue
    stray: float  # of the other rows that have the cue
    z: float
    along_with: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [self.word, *self.along_with]


def find(home: AuditSample) -> tuple[list[Tie], NDArray[np.bool_]]:
    """The ties, surest first, and the rows whose tie is withheld, as it would spell them out."""
    lengths = zip(home.cues, home.has(SHORT), home.has(LONG), strict=True)
    counter = MultiLabelBinarizer(sparse_output=True)
    has_cue = counter.fit_transform(
        [{*cues, *[SHORT] * int(short), *[LONG] * int(long)} for cues, short, long in lengths]
    )
    names, by_cue = counter.classes_, has_cue.tocsc()
    # Near-copies often differ in amounts, dates and references, so numbers are not compared.
    sizes = np.array([_size(name) * (not name.isdigit()) for name in names])
    once = home.first_copies
    rows = has_cue.T @ once.astype(int)
    usable = np.flatnonzero((rows >= MIN_ROWS) & (rows < once.sum()))
    # One false alarm in a hundred audits, however many cues and labels there are.
    sure = 0.01 / max(len(usable) * len(home.classes), 1)

    ties, withheld = [], np.zeros(len(once), bool)
    for number in range(len(home.classes)):
        is_label, of_label = home.numbers == number, []
        both = has_cue.T @ (once & is_label).astype(int)
        z, p = _tested(both[usable], rows[usable], (once & is_label).sum(), once.sum())
        best = np.argsort(-z, kind="stable")[:MAX_CANDIDATES]
        for at in usable[best[p[best] < sure]]:
            has = by_cue[:, at].toarray()[:, 0] > 0
            repeats, messages = _near_copies(has_cue, once & has, once & ~has, sizes, at)
            # Some short texts with a word are alike by chance, but only some.
            beyond_chance = min(MIN_OVERLAP * rows[at], (once & is_label).sum() / 3)
            counted = once & ~repeats
            with_cue, label = counted & has, counted & is_label
            hits = (with_cue & label).sum()
            z_once, p_once = _tested(hits, with_cue.sum(), label.sum(), counted.sum())
            if with_cue.sum() >= MIN_ROWS and p_once < sure:
                share, base = (100 * is_label[among].mean() for among in (with_cue, counted))
                cover, stray = (100 * has[among].mean() for among in (label, counted & ~label))
                of_label.append(
                    Tie(names[at], number, has, with_cue.sum(), share, base, cover, stray, z_once)
                )
            elif is_word(names[at]) and messages.sum() >= max(MIN_ROWS, beyond_chance):
                withheld |= messages
        for tie in _merged(of_label)[:CUES_A_LABEL]:
            if sum(map(_size, tie.names)) >= PASSAGE_WORDS:
                withheld |= tie.has
            else:
                ties.append(tie)
    return sorted(ties, key=lambda tie: -tie.z), withheld


def _tested(both: Any, with_cue: Any, with_label: int, total: int) -> tuple[Any, Any]:
    """A z-score to rank by, and Fisher's exact test, which holds for a cue of one class only."""
    base = with_label / total
    spread = np.sqrt(with_cue * base * (1 - base) * (1 - with_cue / total)).clip(min=1e-9)
    p = stats.hypergeom.sf(both - 1, total, with_label, with_cue)
    return (both - with_cue * base) / spread, p


def _size(cue: str) -> float:
    """In words. Where there are no spaces, a word of two characters makes about four cues."""
    return 0.25 if is_unspaced(cue) else float(is_word(cue))


def _near_copies(
    has_cue: Any, inside: NDArray[np.bool_], outside: NDArray[np.bool_], sizes: Any, cue: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The rows `inside` that repeat a message which fills much of them; and those with its first.

    Two rows are near-copies if they share over half of their words. The cue itself, and words
    that most rows `outside` have too, are no sign of that.
    """
    weights = np.where(has_cue.T @ outside.astype(int) > outside.sum() / 2, 0, sizes)
    weights[cue] = 0
    weighted, left = (
        sparse.diags(weights),
        np.random.default_rng(0).permutation(np.where(inside)[0]),
    )

    def near(some: NDArray[Any], others: NDArray[Any]) -> NDArray[np.bool_]:
        shared = (has_cue[some] @ weighted @ has_cue[others].T).toarray()
        words = np.add.outer(has_cue[some] @ weights, has_cue[others] @ weights)
        return (4 * shared > words) | (words == 0)

    repeats, messages = np.zeros((2, len(inside)), bool)
    while len(some := left[:MAX_COMPARED]):
        first = some[[near(some, some).sum(axis=1).argmax()]]
        copies = near(first, left)[0]
        if copies.sum() < max(MIN_NEAR_COPIES, MIN_NEAR_SHARE * len(left)):
            break
        repeats[left[copies]] = messages[left[copies]] = True
        repeats[first], left = False, left[~copies]
    return repeats, messages


def _merged(ties: list[Tie]) -> list[Tie]:
    """Cues of nearly the same rows become one, as the word and the colon of "Ticket:" do."""

    def rank(tie: Tie) -> tuple[bool, bool, int, float]:  # which of them gives the name
        name = tie.word
        return name not in (SHORT, LONG), name in KINDS or is_word(name), len(name) > 1, tie.z

    leaders: list[Tie] = []
    for tie in sorted(ties, key=rank, reverse=True):
        for leader in leaders:
            if (tie.has & leader.has).sum() >= MIN_OVERLAP * (tie.has | leader.has).sum():
                leader.along_with.append(tie.word)
                break
        else:
            leaders.append(tie)
    return sorted(leaders, key=lambda tie: -tie.z)
