"""Puts the reviewed files' text into messages."""

import re

LONGEST_QUOTE = 200


def code(value: object) -> str:
    """Quotes a value from the reviewed files for a message. Whatever it holds, it stays one code span."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", str(value)).replace("`", "'")
    if len(text) > LONGEST_QUOTE:
        text = text[:LONGEST_QUOTE] + "…"
    return f"`{text}`" if text.strip() else '`""`'
