"""Manifests that a Go program carries, and makes its objects from."""

import posixpath
import re
from itertools import takewhile

from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above

_AMONG_THE_SOURCE = r"(^|/)(assets|bindata|embed|embedded|pkg|internal|controllers?)/"


def is_asset(repository: Repository, path: str) -> bool:
    """`go:embed` reaches only downwards, so a package below the module's root lies above it."""
    above = list(folders_above(path))
    inside = list(takewhile(lambda it: posixpath.join(it, "go.mod") not in repository.paths, above))
    if len(inside) == len(above) or not re.search(_AMONG_THE_SOURCE, path.removeprefix(above[len(inside)])):
        return False
    return any(it.endswith(".go") and posixpath.dirname(it) == each for each in inside for it in repository.below(each))
