"""Paths in a repository."""

from collections.abc import Iterator


def folders_above(path: str) -> Iterator[str]:
    """Innermost first, ending with "" for the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path
