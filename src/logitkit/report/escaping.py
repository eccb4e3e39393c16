"""Spell out the characters of users' text that would steer a terminal or spoil a page.

`logitkit --help` imports this, so it uses the standard library alone.
"""

import re

# Control characters move the cursor or start escape sequences; the others reorder a line.
CONTROLS = "\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
# UTF-8 cannot hold half of a surrogate pair, nor XML the last two.
_UNPRINTABLE = re.compile(f"[{CONTROLS}\ud800-\udfff\ufffe\uffff]")


def printable(text: str, keep: str = "") -> str:
    """Text with its control characters spelled out, but for those in `keep`."""
    return _UNPRINTABLE.sub(
        lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text
    )


def legible(text: str) -> str:
    """For a page or a picture, where tabs and line breaks do no harm."""
    return printable(text, keep="\t\n\r")
