"""Puts the reviewed files' text into messages."""

LONGEST_QUOTE = 200
_PLAIN = {**dict.fromkeys((*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029), " "), ord("`"): "'"}


def code(value: object) -> str:
    """Quotes a value from the reviewed files for a message. Whatever it holds, it stays one code span."""
    text = str(value).translate(_PLAIN)
    if len(text) > LONGEST_QUOTE:
        text = text[:LONGEST_QUOTE] + "…"
    return f"`{text}`" if text.strip() else '`""`'
