"""Finding texts that occur twice. A test post that was trained on measures memory."""

import html
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# These patterns read text in lower case.
LINK = re.compile(
    r"""(?: https?:// | \bwww\.
          | (?<![\w.@-]) (?:[a-z0-9-]+\.)+ [a-z]{2,6}/ )  # bit.ly/x is a link, shop.com a name
        [a-z0-9_/?=&%#~+.,:;!@*$-]* (?<![.,:;!?])         # less a full stop that follows,
        (?:\.\.\.)?                                       # but with the dots of one cut short
      | [<\[{] (?:url|link) [>\]}] | \bhttpurl\b          # as in anonymised files
    """,
    re.VERBOSE,
)
MENTION = re.compile(
    r"""(?: (?<!\S)\.@ | (?<![a-z0-9])@ | (?<=\brt)@      # but not in an e-mail address
          | (?<![\w/]) /?u/ )                             # Reddit
        (?: [^\W\u3000-\u9fff]+ (?:[.@-][a-z0-9_]+)*      # Chinese may follow with no space,
          | \w+ )                                         # or be the name.
      | [<\[{] (?:user|@!?\w+) [>\]}]                     # anonymised, or from a chat
    """,
    re.VERBOSE,
)
CUT = "\0"  # stands where a link or a mention was
CREDIT = rf"(?:\b(?:via|cc|h/t|mt|qt|repost|retweet):? ?)?{CUT}"
REPOSTING = re.compile(rf" ?(?:[(<\[]{CREDIT}[)>\]]|{CREDIT}|(?<![\w-])rt\b(?!-\w))")
INVISIBLE = re.compile(f"[{CUT}\u00ad\u200b\u200e\u200f\u2060\ufe0f\ufeff]")
SEPARATORS = ' :,|\u2013—"“”'  # what a repost leaves at the ends of its text


def verbatim(text: str) -> str:
    """The text, but for letter case and spacing."""
    return " ".join(text.lower().split())


def comparable(text: str) -> str:
    """What a text shares with its copies, which may also differ in mentions, links and "RT".

    A text with no words of its own is known by its links, or else by its mentions.

    Example:
        >>> comparable("RT @ann: Great  soup! https://t.co/a1 (via @bo)")
        'great soup!'
    """
    plain = unicodedata.normalize("NFKC", html.unescape(verbatim(text)))
    plain = verbatim(INVISIBLE.sub("", plain))
    words = REPOSTING.sub("", MENTION.sub(CUT, LINK.sub(CUT, plain)))
    if all(unicodedata.category(character)[0] in "PZ" for character in words):
        return " ".join(LINK.findall(plain)) or plain
    words = words.strip(SEPARATORS).removeprefix("- ").removesuffix(" -")
    return words.strip(SEPARATORS) or plain


def occurs_in(
    texts: Iterable[str], others: Iterable[str], reposts: bool = True
) -> NDArray[np.bool_]:
    """For each of `texts`, whether a copy of it is among `others`. `reposts` count as copies."""
    key = comparable if reposts else verbatim
    known = set(map(key, others))
    return np.array([key(text) in known for text in texts], dtype=bool)
