"""The image references that bundles and catalogs may hold."""

import re

from rules.lib.patterns import lazy_pattern

_LONGEST_IMAGE = 600
_HOST = r"[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?"
_PART = r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"
_IMAGE = lazy_pattern(
    rf"(({_HOST}(\.{_HOST})*|\[[0-9a-fA-F:]+\])(:[0-9]+)?/)?{_PART}(/{_PART})*"
    r"(:\w[\w.-]{0,127})?(@(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}))?",
    re.ASCII,
)


def is_image(text: str) -> bool:
    return len(text) <= _LONGEST_IMAGE and _IMAGE.fullmatch(text) is not None
