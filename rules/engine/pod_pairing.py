"""The pods of a snapshot, each with what it was before the change."""

from collections.abc import Callable, Hashable
from itertools import groupby

from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container, Pod, Scope, pods_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import stable_name, strings_at

_MOST_COMPARED = 50


def all_pods(snapshot: Snapshot) -> list[Pod]:
    """Ask for it through `snapshot.shared`."""
    pods = [pod for resource in snapshot.resources for pod in pods_in(resource)]
    for resource, own in groupby(pods, lambda pod: pod.resource) if snapshot.before else ():
        if ancestor := snapshot.change.ancestor(resource):
            _pair(list(pods_in(ancestor)), list(own))
    return pods


def renamed_parts(snapshot: Snapshot) -> dict[Resource, dict[str, str]]:
    """The old `stable_name` for each new one of a container, and then of a pod in a CSV. Ask through `shared`."""
    renamed: dict[Resource, dict[str, str]] = {}
    for pod in snapshot.shared(all_pods):
        olds = {container.name: container for container in pod.before.containers} if pod.before else {}
        pairs: list[tuple[Scope, Scope | None]] = [(it, olds.get(it.old_name)) for it in pod.containers]
        for new, old in *pairs, (pod, pod.before):
            if old and old.name != new.name:
                renamed.setdefault(pod.resource, {})[_list_item(new)] = _list_item(old)
    return renamed


def _list_item(scope: Scope) -> str:
    return stable_name(scope.pod.resource.data, scope.field).rpartition("]")[0] + "]"


def _pair(olds: list[Pod], news: list[Pod]) -> None:
    """By name. Where one pod of a resource goes and one comes, it was renamed."""
    by_name = {old.name: old for old in olds}
    gone = by_name.keys() - {new.name for new in news}
    is_renamed = len(gone) == 1 and len(olds) == len(news)
    for new in news:
        new.before = by_name.get(new.name) or (by_name[min(gone)] if is_renamed else None)
        if new.before:
            _follow_renames(new.before, new)


def _follow_renames(old: Pod, new: Pod) -> None:
    """A container that goes and one that comes are one, if they share an image, a command or their ports."""
    old_names, new_names = ({container.name for container in pod.containers} for pod in (old, new))
    gone = [container for container in old.containers if container.name not in new_names]
    come = [container for container in new.containers if container.name not in old_names]
    for likeness in _LIKENESSES if gone else ():
        for container in (container for container in come if container.old_name == container.name):
            if before := next((it for it in gone[:_MOST_COMPARED] if likeness(it) == likeness(container)), None):
                container.old_name = before.name
                gone.remove(before)
    # Where a pod's only container is replaced and neither sets anything, the pod lacks what it lacked.
    if len(old.containers) == len(new.containers) == len(gone) == 1 and not (gone[0].context or come[0].context):
        come[0].old_name = gone[0].name


_LIKENESSES: tuple[Callable[[Container], Hashable], ...] = (
    lambda it: it.image,
    lambda it: it.program,
    lambda it: (*strings_at(it.data, "command"), *strings_at(it.data, "args")) or it,
    lambda it: repr(it.data["ports"]) if it.data.get("ports") else it,
)
