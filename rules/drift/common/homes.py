"""The ways in which a project ships its manifests: `config/`, bundles, charts and plain files."""

import posixpath
import re
from typing import Literal, NamedTuple

from rules.engine.snapshot import Snapshot
from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above

_A_RELEASE = r"(?<![^/_.-])v?\d{1,9}\.\d{1,9}|(^|/)(archives?|releases?|site|website)/"
_ORDER = ("config", "plain", "chart", "bundle")


class Home(NamedTuple):
    kind: Literal["config", "plain", "chart", "bundle"]
    folder: str


def is_shipped(snapshot: Snapshot, path: str) -> bool:
    """A fixture, an example, another project's file and a past release are not meant to follow."""
    return not re.search(_A_RELEASE, path) and snapshot.settings(path).standing == "installed"


def may_be_generated_from(path: str) -> bool:
    """Markers in a test's or an example's Go are seldom given to controller-gen."""
    return not re.search(r"(^|/)(tests?|e2e|hack|examples?|docs?)/", path)


def home_of(repository: Repository, path: str) -> Home:
    if re.search(r"(^|/)config/(install|manifests|deploy)/[^/]+$", path):  # Built from the rest of `config/`.
        return Home("plain", posixpath.dirname(path))
    for folder in folders_above(path):
        if posixpath.join(folder, "Chart.yaml") in repository.paths:
            return Home("chart", folder)
        if posixpath.join(folder, "metadata/annotations.yaml") in repository.paths:
            return Home("bundle", folder)
        if posixpath.basename(folder) == "config":
            return Home("config", folder)
    return Home("bundle" if re.search("(^|/)bundle/", path) else "plain", posixpath.dirname(path))


def rank(repository: Repository, path: str) -> tuple[int, bool, int, str]:
    """Less for a copy that is nearer to the source."""
    return _ORDER.index(home_of(repository, path).kind), "/bases/" not in path, path.count("/"), path


def builds_an_operator(snapshot: Snapshot, path: str) -> bool:
    """Elsewhere, like files are those of several clusters, which take a change in turn."""
    project = snapshot.repository.project(path)
    return any(posixpath.join(project, name) in snapshot.repository.paths for name in ("go.mod", "PROJECT"))


def may_have_copies(snapshot: Snapshot, project: str) -> bool:
    """From names alone, so that a repository of charts or clusters is not searched."""
    is_sign = re.compile(r"(^|/)(config/.*(crd|rbac|role)|metadata/annotations\.yaml$|bundle/)").search
    return builds_an_operator(snapshot, f"{project}/PROJECT".lstrip("/")) or any(
        map(is_sign, snapshot.repository.below(project))
    )
