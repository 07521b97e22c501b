"""Manifests that a Go program carries, and makes its objects from."""

import posixpath
import re

from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above

_AMONG_THE_SOURCE = r"(^|/)(assets|bindata|embed|embedded|pkg|internal|controllers?)/"


def is_asset(repository: Repository, path: str) -> bool:
    modules = [it for it in folders_above(path) if posixpath.join(it, "go.mod") in repository.paths]
    return bool(modules and re.search(_AMONG_THE_SOURCE, path.removeprefix(modules[0])))
