"""A repost is a copy, and a text in other words is not."""

import numpy as np
import pytest

from ccl_lib.text.leaks import comparable, occurs_in

REPOSTS = [
    "RT @ann_92: {}",
    "rt @Ann: RT @bo : {}",
    "RT@ann {}",
    "RT {}",
    "rt : {}",
    "{} RT",
    "MT @ann: {}",
    ".@ann {}",
    "@ann, @bo, {}",
    "\uff20\uff41nn {}",
    "@josé @小明 {}",
    "@ann@toot.example @bo.sky.example {}",
    "/u/ann u/bo-2 {}",
    "<@!1234> {}",
    'RT "@ann: {}"',
    "“@ann: {}”",
    "{} (via @ann)",
    "{} via @ann cc @bo",
    "{} https://t.example/aB3?x=1&amp;y=2#top",
    "{} HTTP://T.EXAMPLE/AB3",
    "{}https://t.example/a",
    "{} - www.shop.example",
    "{}: bit.ly/3xYz pic.twitter.com/a1",
    "{} (https://t.example/a) <https://t.example/b>",
    "{} https://t.example/a…",
    "{}\n\nhttps://t.example/a\u200b",
    "<user> {} <url>",
    "@USER {} HTTPURL",
]
DIFFERENT = [
    ("@ann the soup was good", "@ann the soup was not good"),
    ("good soup #win", "good soup #fail"),
    ("@ann soup :)", "@ann soup :("),
    ("@ann 😍", "@ann 😡"),
    ("https://t.example/a", "https://t.example/b"),
    ("RT @ann: https://t.example/a", "RT @ann: https://t.example/b"),
    ("@ann", "@bo"),
    ("@ann @bo!", "@cy @di!"),
    ("<user>", "<url>"),
    ("RT", "..."),
    ("write to ann@shop.example", "write to bo@shop.example"),
    ("shop.com is slow", "store.com is slow"),
    ("RT-PCR was negative", "PCR was negative"),
    ("sent via post", "sent post"),
    ("art is fine", "a is fine"),
    ("good/bad soup", "hot/cold soup"),
    ("see you @ 5", "see you @ 6"),
    ("-5 stars", "5 stars"),
    ("看 https://t.example/a很好", "看 https://t.example/a很差"),
    ("听 @ann很好", "听 @ann很差"),
]


@pytest.mark.parametrize("form", REPOSTS)
@pytest.mark.parametrize("text", ["Great soup!", "so-so (at best)", '"Soup": yes', "汤很好", "😍"])
def test_a_repost_is_a_copy(form, text):
    assert comparable(form.format(text)) == comparable(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Thanks @ann!", "thanks!"),
        ("I told @ann that it was cold", "I told @bo that it was  cold"),
        ("See https://t.example/a.", "See."),
        ("fish &amp; chips", "Fish & chips"),
        ("RT @ann: https://t.example/a", "https://t.example/a"),
        ("@Ann", " @ann"),
    ],
)
def test_these_are_copies(one, other):
    assert comparable(one) == comparable(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_texts_that_say_different_things_are_not_copies(one, other):
    assert comparable(one) != comparable(other)


def test_texts_that_differ_in_case_and_spacing_alone_are_always_copies():
    pieces = ["RT", "@a", "http://", "t.co/", "X", "&AMP;", ":", "via", "(", ")", " ", " ", "\0"]
    random = np.random.default_rng(0)
    for _ in range(500):
        text = "".join(pieces[at] for at in random.integers(len(pieces), size=8))
        assert comparable(text) == comparable(f" {text.swapcase().replace(' ', '  ')}\n")


def test_a_leak_is_a_repost_unless_only_verbatim_copies_are_asked_for():
    texts, others = ["RT @ann: good soup", "GOOD  soup", "bad soup"], ["good soup"]
    assert occurs_in(texts, others, reposts=True).tolist() == [True, True, False]
    assert occurs_in(texts, others, reposts=False).tolist() == [False, True, False]
