"""Posts as people type them, made readable for a tokenizer that was built on clean prose."""

import html
import re

from tokenizers import Regex, normalizers

ESCAPE = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,8});")
# WordPiece gives up on a whole word if it lacks one character, such as an emoji typed against it.
SYMBOL = r"[[\p{S}\p{Co}\p{Cn}\p{Me}\x{FE0F}]&&[^\x00-\x7F]]"
LETTER = r"[\p{L}\p{N}\p{Mc}\p{Mn}&&[^\x{FE0F}]]"
BETWEEN = rf"(?<={LETTER})(?={SYMBOL})|(?<={SYMBOL})(?={LETTER})"
USUAL_ESCAPES = ("&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#39;", "&#x27;", "&nbsp;")
# These steps can be saved within a tokenizer, so an exported model takes them too.
PORTABLE = normalizers.Sequence(
    [
        *(normalizers.Replace(escape, html.unescape(escape)) for escape in USUAL_ESCAPES),
        normalizers.NFKC(),  # full-width, bold and circled letters become plain ones
        normalizers.Replace(Regex(BETWEEN), " "),
    ]
)


def tidy(text: str) -> str:
    """The text with no HTML escapes or decorative letters, and a space between word and emoji."""
    if text.isascii() and "&" not in text:
        return text
    return str(PORTABLE.normalize_str(ESCAPE.sub(lambda one: html.unescape(f"&{one[1]};"), text)))
