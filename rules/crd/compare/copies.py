"""Which copies of a CRD can be trusted to say what the project ships today."""

import re

# A CRD in such a folder may be a stub or a stale copy.
_SET_APART = r"(.*?(^|/)(tests?|testdata|testing|e2e|fixtures?|hack|vendor|third[-_]party))/"


def is_set_apart(path: str, near: str) -> bool:
    """Such a copy speaks only for what lies beside it."""
    apart = re.match(_SET_APART, path)
    return apart is not None and not near.startswith(f"{apart[1]}/")


def release_in(path: str) -> str:
    """The version that a folder or file is named after, if any."""
    version = re.search(r"(?<![^/_.-])v?(\d{1,9}(\.\d{1,9})+(-(rc|alpha|beta)\.?\d+)?)", path)
    return version[1] if version else ""


def is_current(path: str, near: str) -> bool:
    """Whether a copy stands in for the one at `near`. A past release does so only for another release."""
    return not is_set_apart(path, near) and (not release_in(path) or bool(release_in(near)))
