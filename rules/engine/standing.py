"""Who installs an object, and who can mend it. Decided here once; the review weighs every rule's findings by it."""

from collections.abc import Callable
from functools import cache

from rules.engine.settings import Standing
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.engine.upstream import is_upstream_crd, is_upstream_file
from rules.lib.kube.resource import Resource


def standing_of(snapshot: Snapshot, resource: Resource) -> Standing:
    standing = _standing(snapshot, resource.path, snapshot.unit_of(resource))
    return "upstream" if standing == "installed" and snapshot.shared(_upstream_crds)(resource) else standing


def standing_of_file(snapshot: Snapshot, path: str) -> Standing:
    """For what is no object. A file that an installed unit reads, or fails on, is installed with it."""
    own = snapshot.settings(path).standing
    for unit in snapshot.units if own != "installed" else ():
        fails_here = unit.failure is not None and unit.failure.location.path == path
        if (fails_here or (path in unit.inputs and own != "test")) and standing_of_unit(snapshot, unit) == "installed":
            return "upstream" if own == "vendored" else "installed"
    return own


def standing_of_unit(snapshot: Snapshot, unit: Unit) -> Standing:
    """By its place. A folder's plain files may each have another."""
    return snapshot.settings(unit.entry or f"{unit.path}/".lstrip("/")).standing


def is_installed(snapshot: Snapshot, resource: Resource) -> bool:
    """Whether it reaches users' clusters through this project, whoever wrote it."""
    return standing_of(snapshot, resource) in ("installed", "upstream")


def _standing(snapshot: Snapshot, path: str, unit: Unit | None) -> Standing:
    own = snapshot.settings(path).standing
    if unit and unit.entry:
        builder = standing_of_unit(snapshot, unit)
    else:
        builder = "installed" if unit and unit.installer in ("argocd", "flux") else own
    if "test" in (own, builder):
        return "test"
    if builder != "installed":
        return builder
    return "upstream" if own == "vendored" or snapshot.shared(_upstream_files)(path) else "installed"


def _upstream_files(snapshot: Snapshot) -> Callable[[str], bool]:
    return cache(lambda path: is_upstream_file(snapshot.repository, path))


def _upstream_crds(snapshot: Snapshot) -> Callable[[Resource], bool]:
    return cache(lambda resource: is_upstream_crd(snapshot.repository, resource))
