"""The audit finds the cues that were planted, and never spells out a message."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import planted_cues
from ccl_lib.auditing import costs, ties, words
from ccl_lib.auditing.sample import AuditSample
from ccl_lib.corpora import load_tables
from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.settings import Settings
from ccl_lib.own_data.cues import cues_in, without

NAMES = [
    first + last for first in ("al", "be", "ca", "do", "em") for last in ("x", "n", "ra", "ry")
]


def sample(texts, labels):
    return AuditSample(list(texts), np.asarray(labels), [0, 1], None)


@pytest.mark.corpora("sentences")
@pytest.mark.parametrize("planted", [True, False])
def test_with_one_file_a_planted_word_is_told_from_words_that_mean_the_label(planted):
    posts = load_tables("sentences")["train"][:600]
    marked = np.random.default_rng(0).random(600) < np.where(posts["label"], 0.4, 0.02) * planted
    texts = posts["text"].mask(marked, posts["text"] + " ref123")
    home = AuditSample(list(texts), posts["label"].to_numpy(), [0, 1], None)
    tied = words.examine(ties.find(home)[0], home, None, Encoder(Settings(), progress=False))
    assert {"great", "not"} <= set(tied["word"])
    assert tied.query("finding != ''")["word"].tolist() == ["ref123"] * planted


@pytest.mark.parametrize(
    ("text", "cue", "rest"),
    [
        ("See https://a.org/b?c=1 now", "[link]", "See now"),
        ("one<br />two &amp; three", "[markup]", "one two three"),
        ("@some_one write to me@home", "[mention]", "write to me@home"),
        ("fine👍🏽 day 🇫🇷", "[emoji]", "fine day"),
        ("fine 👍🏽 😀", "👍🏽", "fine 😀"),
        ("So good!!", "!", "So good"),
        ("TICKET tickets don't", "ticket", "tickets don't"),
        ("यह किताब अच्छी", "किताब", "यह अच्छी"),
        ("这是工单内容ok", "工单", "这是 内容ok"),
        ("อาหารดีมาก", "ดี", "อาหาร มาก"),
    ],
)
def test_a_cue_is_seen_and_removed(text, cue, rest):
    assert cue in cues_in(text) and without(text, [cue]) == rest and cue not in cues_in(rest)


@pytest.mark.parametrize("kind", planted_cues.PLANTED)
def test_each_kind_of_cue_is_found_in_one_class_alone(kind):
    posts = load_tables("practice", strength=0.5, size=2000)["train"]
    files = posts[:1000], posts[1000:]
    assert planted_cues.outcome(*files, kind, (0.3, 0), np.random.default_rng(0)) == (True, True)
    assert planted_cues.outcome(*files, kind, (0.3, 0.3), np.random.default_rng(0)) == (
        False,
        False,
    )


def test_a_mark_that_comes_with_a_word_is_removed_with_it(reviews):
    texts = [text.split(": ")[1] for text in reviews[0]]
    texts = np.where(reviews[1], np.char.add("Ticket: ", texts), texts).tolist()
    tied = planted_cues.tied_words(sample(texts, reviews[1]), None)
    assert words.removable(tied[:1]) == ["ticket", ":"]


def test_a_common_mark_that_touches_a_word_is_removed_with_it(reviews):
    texts = [f"{text.split(': ')[1].rstrip('.')}." for text in reviews[0]]
    texts = np.where(reviews[1], np.char.add("Verified. ", texts), texts).tolist()
    tied = planted_cues.tied_words(sample(texts, reviews[1]), None)
    assert words.removable(tied[tied["word"] == "verified"]) == ["verified", "."]


@pytest.mark.parametrize("strength", [0.8, 0.95, 1])
@pytest.mark.parametrize("days", [("monday", "friday"), ("monday tuesday", "thursday friday")])
def test_cues_that_take_each_others_place_are_accused_together(monkeypatch, strength, days):
    monkeypatch.setattr(words, "_finding", lambda row: "accused" * (row["word"] == "monday"))
    random, labels = np.random.default_rng(0), np.arange(1000) % 2
    sides = labels ^ (random.random(1000) > strength)
    texts = [
        f"{random.choice(days[side].split())}: a{row} b{row}{' great' * (label and row % 3 == 0)}"
        for row, (side, label) in enumerate(zip(sides, labels, strict=True))
    ]
    tied = planted_cues.tied_words(sample(texts, labels), None)
    accused = set(tied.query("finding != ''")["word"])
    assert accused == set(" ".join(days).split()) and "great" in set(tied["word"])


def test_a_cue_is_dealt_out_as_it_was_typed_and_then_says_nothing_of_the_label():
    labels = np.arange(1000) % 2
    home = sample([f"{'Verified. ' * label}A{n} b{n}." for n, label in enumerate(labels)], labels)
    cues = planted_cues.tied_words(home, None).query("word == 'verified'").assign(pull=1.0)
    [dealt] = costs.deal_strongest(cues, home, 0).values()
    assert all(text.removeprefix("Verified. ") == f"A{row} b{row}." for row, text in dealt.items())
    follows_the_cue = {row: int("Verified" in text) for row, text in dealt.items()}
    assert sum(follows_the_cue.values()) == 500
    [found] = costs.with_costs(cues, labels, labels, {"verified": follows_the_cue}).itertuples()
    assert found.cost_low < 50 < found.cost_high < found.cost_low + 8


def test_a_mark_that_nearly_every_row_has_is_not_accused_for_a_slight_tilt():
    labels, random = np.arange(6000) % 2, np.random.default_rng(0)
    home, away = (
        sample([f"a{n} b{n}{'.' * int(one)}" for n, one in enumerate(stops)], labels)
        for stops in (
            random.random(6000) < np.where(labels, *p) for p in [(0.92, 0.85), (0.9, 0.9)]
        )
    )
    assert planted_cues.tied_words(home, away).set_index("word").loc[".", "finding"] == ""


def test_a_mark_that_the_model_does_not_use_is_not_accused():
    mark = {"word": ".", "gone": True, "pull_unseen": 0, "gap": 11}
    assert [bool(words._finding(mark | {"pull": pull})) for pull in (0.5, 2)] == [False, True]


@pytest.mark.corpora("sentences")
@pytest.mark.parametrize("rows", [1000, 1500, 2000, 3000])
def test_separate_reviews_in_like_words_are_not_near_copies(rows):
    posts = pd.concat(load_tables("sentences").values())
    for some in (posts[:rows], posts[posts["site"] != "imdb"][:rows]):
        assert not ties.find(sample(some["text"], some["label"]))[1].any()


def test_a_cue_that_no_command_could_name_is_not_removed(monkeypatch):
    monkeypatch.setattr(words, "mask", lambda text: text.replace("turnip", "[masked]"))
    found = pd.DataFrame({"word": ["turnip", "[long]", "-"], "along_with": [["\0"], [], ["fwd"]]})
    assert words.removable(found.assign(marks="")) == ["-", "fwd"]


def test_a_word_that_keeps_its_pull_is_cleared_though_its_tie_fades():
    word = {"word": "not", "gone": True, "pull": 1.0, "gap": 15}
    assert words._finding(word | {"pull_unseen": 0.9}) == ""
    assert words._finding(word | {"pull_unseen": 0.1}) == words.GONE_ELSEWHERE


@pytest.mark.parametrize(
    ("message", "secret"),
    [
        ("account qx7 owes 950, ref 07700900123", "qx7"),
        ("account qx7 owes {n}, ref {n}{n} on day {n}", "qx7"),
        ("Dear {name}, ring me on 07700900123", "07700900123"),
        ("07700900123 {marks}", "07700900123"),
        ("the soup was awful, says zelda {name}", "zelda"),
        ("{review} > my password is hunter2, tell nobody at Acme", "hunter2"),
        ("{name}您的账户欠款请联系王小明", "王"),
    ],
)
@pytest.mark.parametrize("copies", [20, 200])
def test_copies_and_near_copies_of_a_message_tie_none_of_its_words(
    reviews, message, secret, copies
):
    sent = [
        message.format(n=n, name=NAMES[n % 20], marks="!" * n, review=reviews[0][n % 120])
        for n in range(copies)
    ]
    tied, withheld = ties.find(sample(reviews[0] + sent, reviews[1] + [1] * copies))
    named = [name for tie in tied for name in tie.names]
    assert "monday" in named and not any(secret in name for name in named)
    assert withheld[120:].sum() >= (10 if len(set(sent)) > 1 else 0)


def test_a_cue_in_many_messages_is_found_beside_a_repeated_one(reviews):
    texts = [f"{text} fwd" if label else text for text, label in zip(*reviews, strict=True)]
    sent = [f"fwd account qx7 owes {n}" for n in range(100)]
    tied, _ = ties.find(sample(texts + sent, reviews[1] + [1] * 100))
    rows = {name: tie.rows for tie in tied for name in tie.names}
    assert "qx7" not in rows and 55 < rows["fwd"] <= 61
