"""What the files say of a pod's privileges: whether they are meant, and whether a level is out of reach anyway."""

import posixpath
import re
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import islice

from rules.engine.snapshot import Snapshot
from rules.engine.standing import is_installed, standing_of
from rules.engine.unit import Unit
from rules.engine.upstream import runs_on_own_clusters
from rules.lib.kube.placeholders import literal
from rules.lib.kube.pods import Pod, pods_in
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.paths import folders_above
from rules.lib.severity import Severity
from rules.lib.yaml.fields import dig, integer, list_at, mapping_at, mappings_at, string_at

DEFAULT_CAPABILITIES = frozenset(
    {"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"}
    | {"SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"}
)
_MOST_SIBLINGS = 100
_FEWEST_PROGRAMS = 3
_YAML = (".yaml", ".yml")
_ENFORCE = "pod-security.kubernetes.io/enforce"
_HOST_NAMESPACES = ("hostNetwork", "hostPID", "hostIPC")
_WORDS = (*_HOST_NAMESPACES, "privileged", "hostPath", "hostPort", "hostProcess", "Unconfined", "add:")
_GIVE_VALUES = ("HelmRelease", "Application")  # To a chart that makes the pods.
_HOST_ACCESS = rf"(?m)^[ -]*({'|'.join(_HOST_NAMESPACES)}|privileged): true"
_COME_WITH_HOST_NETWORK = ("hostPort", "probe or lifecycle host")
# Other scanners are told so that a privilege is needed.
_WAIVER = r"(?i)(ignore-check\.kube-linter\.io/|polaris\.fairwinds\.com/).*(privileged-?cont|runasprivileged|host)"


def is_privileged(pod: Pod) -> bool:
    return any(
        scope.context.get("privileged") is True or dig(scope.context, "windowsOptions", "hostProcess") is True
        for scope in pod.scopes
    )


def fails_baseline(pod: Pod) -> bool:
    """By host access, capabilities or seccomp, which no release of Kubernetes has allowed."""
    added = {literal(name) for it in pod.containers for name in list_at(it.context, "capabilities", "add")}
    return (
        is_privileged(pod)
        or any(pod.data.get(key) is True for key in _HOST_NAMESPACES)
        or any(isinstance(volume.get("hostPath"), dict) for _, volume in mappings_at(pod.data, "volumes"))
        or any(integer(port.get("hostPort")) for it in pod.containers for _, port in mappings_at(it.data, "ports"))
        or any(dig(scope.context, "seccompProfile", "type") == "Unconfined" for scope in pod.scopes)
        or not added - {""} <= DEFAULT_CAPABILITIES
    )


def baseline_severity(snapshot: Snapshot, pod: Pod, refusal: str) -> Severity:
    """For a pod that no Namespace's label holds to the level. `refusal` is the API server's reason."""
    old = pod.before
    if old and is_privileged(old):
        return "notice"  # There is nothing left to gain.
    if old and old.data.get("hostNetwork") is True and refusal.startswith(_COME_WITH_HOST_NETWORK):
        return "notice"
    if refusal.startswith("hostPath") and _kept_data_on_nodes(snapshot, pod):
        return "warning"
    is_meant = (old and fails_baseline(old)) or _is_declared_as_system(snapshot, pod) or _was_exempt(snapshot, pod)
    return "warning" if is_meant or _is_new_program(snapshot, pod) or _is_admitted_at_home(snapshot, pod) else "error"


def is_beyond_restricted(snapshot: Snapshot, pod: Pod) -> bool:
    """Whether its namespace cannot be restricted anyway, or could not before: giving up a privilege is no news."""
    if fails_baseline(pod) or (pod.before and fails_baseline(pod.before)):
        return True
    return snapshot.shared(_Neighbours).any_fails_baseline(pod, snapshot) or _was_exempt(snapshot, pod)


def _was_exempt(snapshot: Snapshot, pod: Pod) -> bool:
    """Whether a pod that it runs beside failed baseline before the change."""
    return bool(snapshot.before and snapshot.before.shared(_Neighbours).any_fails_baseline(pod, snapshot))


def _kept_data_on_nodes(snapshot: Snapshot, pod: Pod) -> bool:
    """Whether it only mounts paths on which its chart or build had a PersistentVolume before the change."""
    unit, before = snapshot.unit_of(pod.resource), snapshot.before
    known = tuple(before.shared(_node_volumes).get(unit.key, ())) if unit and before else ()
    mounted = (string_at(it, "hostPath", "path") for _, it in mappings_at(pod.data, "volumes") if "hostPath" in it)
    return bool(known) and all(f"{it}/".startswith(known) for it in mounted)


def _node_volumes(snapshot: Snapshot) -> dict[Hashable, list[str]]:
    def paths(unit: Unit) -> list[str]:
        found = (
            string_at(it.data, "spec", "hostPath", "path") for it in unit.resources if it.kind == "PersistentVolume"
        )
        return [f"{it.rstrip('/')}/" for it in found if it]

    return {unit.key: paths(unit) for unit in snapshot.units}


def _is_new_program(snapshot: Snapshot, pod: Pod) -> bool:
    """It joins a collection in a folder of its own, with the privileges that it was designed for."""
    unit, before = snapshot.unit_of(pod.resource), snapshot.before
    if not (unit and before) or pod.before:
        return False
    # One build may gather all the programs of a cluster.
    home = posixpath.dirname(pod.resource.path) if unit.ordered_in else unit.path
    if not home or before.repository.below(home):
        return False
    parent = next(folder for folder in folders_above(home) if not folder or before.repository.below(folder))
    arrive_together = before.repository.paths and _programs_in(snapshot, posixpath.dirname(home)) > _FEWEST_PROGRAMS
    return bool(arrive_together) or _programs_in(before, parent) >= _FEWEST_PROGRAMS


def _programs_in(side: Snapshot, folder: str) -> int:
    inside = (path.removeprefix(folder).lstrip("/") for path in side.repository.below(folder) if path.endswith(_YAML))
    return len({path.partition("/")[0] for path in inside if "/" in path and path[0] != "."})


def _is_admitted_at_home(snapshot: Snapshot, pod: Pod) -> bool:
    """Whether the repository runs others' programs on clusters of its own, which admit such pods unasked."""
    unit, repository = snapshot.unit_of(pod.resource), snapshot.repository
    if not (unit and runs_on_own_clusters(snapshot, unit)):
        return False
    labelled = repository.search([_ENFORCE], near=pod.resource.path, hints=["namespace", "ns."]).widened("hinted")
    if any(re.search(rf"{_ENFORCE}\W+privileged", file.text) for file in labelled):
        return False  # The others needed an exemption.
    files = repository.search(_WORDS, near=pod.resource.path, hints=["daemon", "deploy", "release"]).widened("hinted")
    others = (file for file in files if file.path not in snapshot.touched and file.may_hold_manifests)
    resources = ((file, it) for file in others for it in file.resources if it.namespace != "kube-system")
    return any(
        (_fails_baseline(it) or (it.kind in _GIVE_VALUES and re.search(_HOST_ACCESS, file.text)))
        and is_installed(snapshot, it)
        for file, it in resources
    )


def _is_declared_as_system(snapshot: Snapshot, pod: Pod) -> bool:
    unit = snapshot.unit_of(pod.resource)
    annotations = {**mapping_at(pod.resource.data, "metadata", "annotations"), **pod.annotations}
    is_new = pod.before is None and bool(snapshot.before and snapshot.before.repository.paths)  # Made to serve nodes.
    has_driver = bool(unit and any(it.kind == "CSIDriver" for it in unit.resources))
    return (
        pod.resource.namespace == "kube-system"
        or pod.data.get("priorityClassName") == "system-node-critical"
        or any(re.search(_WAIVER, key) for key in annotations)
        or (pod.resource.kind == "DaemonSet" and (is_new or has_driver))
    )


class _Neighbours:
    """The pods of one side that fail baseline. Ask for it through `snapshot.shared`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._in_units = {
            place
            for unit in snapshot.units
            for resource in unit.resources
            if _fails_baseline(resource)
            for place in _places(snapshot, resource)
        }
        self._in_folder = cache(self._read_folder)

    def any_fails_baseline(self, pod: Pod, side: Snapshot) -> bool:
        """`side` is the snapshot that the pod is from."""
        resource, unit = pod.resource, side.unit_of(pod.resource)
        places = set(_places(side, resource))
        if not places.isdisjoint(self._in_units):
            return True
        is_plain = unit is not None and unit.kind == "plain"
        return is_plain and resource.namespace in self._in_folder(posixpath.dirname(resource.path))

    def _read_folder(self, folder: str) -> set[str]:
        """The namespaces of such pods in its untouched files."""
        repository, touched = self._snapshot.repository, self._snapshot.touched
        siblings = (
            path
            for path in repository.below(folder)
            if posixpath.dirname(path) == folder and path.endswith(_YAML) and path not in touched
        )
        files = filter(_may_fail_baseline, repository.files(islice(siblings, _MOST_SIBLINGS)))
        return {resource.namespace for file in files for resource in file.resources if _fails_baseline(resource)}


def _may_fail_baseline(file: SourceFile) -> bool:
    return any(word in file.text for word in _WORDS) and file.may_hold_manifests


def _fails_baseline(resource: Resource) -> bool:
    return any(map(fails_baseline, pods_in(resource)))


def _places(snapshot: Snapshot, resource: Resource) -> Iterator[Hashable]:
    """What two objects have in common if they run in one namespace."""
    unit = snapshot.unit_of(resource)
    if unit is None:
        return
    yield unit.key, resource.namespace
    # Each release of a chart, and each overlay, may go to another cluster.
    if unit.kind == "plain" and resource.namespace not in ("", "default"):
        yield resource.namespace, snapshot.repository.project(resource.path), standing_of(snapshot, resource)
