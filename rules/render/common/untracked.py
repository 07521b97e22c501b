"""Files that a build reads and that are in no commit on purpose."""

import posixpath
import re

from rules.engine.unit import Failure, Unit
from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above


def why_untracked(repository: Repository, unit: Unit, failure: Failure) -> str:
    """Empty unless a kustomization fails for such a file. Argo CD and Flux never have one that git ignores."""
    missing = re.search(r"lstat (\S+): no such file", failure.error) if unit.kind == "kustomization" else None
    if not missing:
        return ""
    path = missing[1]
    modules = re.findall(r"(?m)^\s*path\s*=\s*(\S+)", "".join(it.text for it in repository.files([".gitmodules"])))
    # The error names the first folder that is absent, which may be one above the submodule.
    if any(f"{path}/".startswith(f"{module}/") or module.startswith(f"{path}/") for module in modules):
        return "lies in a submodule"
    return "git ignores" if not unit.ordered_in and _is_ignored(repository, path) else ""


def _is_ignored(repository: Repository, path: str) -> bool:
    from pathspec import GitIgnoreSpec

    for folder in folders_above(path):
        for file in repository.files([posixpath.join(folder, ".gitignore")]):
            try:
                spec = GitIgnoreSpec.from_lines(file.text.splitlines(), backend="simple")
            except ValueError:
                return False
            if (verdict := spec.check_file(path.removeprefix(folder).lstrip("/")).include) is not None:
                return verdict
    return False
