"""Finds files by what they hold, where reading costs no API calls."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bot.trees.workspace import Workspace

MOST_BYTES_SEARCHED = 128 * 1024 * 1024
_FILES_AT_A_TIME = 1000


class Sifted(NamedTuple):
    holding: list[str]
    unsearched: int


def sift(workspace: Workspace, paths: Sequence[str], words: Collection[str], most: int) -> Sifted:
    """The first `most` of the paths that hold one of the words."""
    needles = [word.encode(errors="replace") for word in words]
    holding: list[str] = []
    searched = size = 0
    for start in range(0, len(paths), _FILES_AT_A_TIME):
        for path, content in workspace.read(paths[start : start + _FILES_AT_A_TIME]).items():
            if isinstance(content, bytes):
                size += len(content)
                is_match = any(needle in content for needle in needles)
                if size > MOST_BYTES_SEARCHED or (is_match and len(holding) >= most):
                    return Sifted(holding, len(paths) - searched)
                holding += [path] * is_match
            # A link that leads nowhere hides nothing.
            searched += isinstance(content, bytes) or workspace.entries[path].is_link
    return Sifted(holding, len(paths) - searched)
