"""The pods of a snapshot, each with what it was before the change."""

from itertools import groupby

from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Pod, pods_in
from rules.lib.kube.resource import Resource


def all_pods(snapshot: Snapshot) -> list[Pod]:
    """Ask for it through `snapshot.shared`."""
    pods = [pod for resource in snapshot.resources for pod in pods_in(resource)]
    for resource, own in groupby(pods, lambda pod: pod.resource) if snapshot.before else ():
        if ancestor := snapshot.change.ancestor(resource):
            _pair(list(pods_in(ancestor)), list(own))
    return pods


def renamed_pods(snapshot: Snapshot) -> dict[Resource, tuple[Pod, Pod]]:
    """Old and new, such as a deployment in a CSV. A resource has one at most. Ask through `snapshot.shared`."""
    return {it.resource: (it.before, it) for it in snapshot.shared(all_pods) if it.before and it.before.name != it.name}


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
    """A container that goes and one that comes with the same image are one container."""
    old_names, new_names = ({container.name for container in pod.containers} for pod in (old, new))
    gone = {container.image: container.name for container in old.containers if container.name not in new_names}
    for container in new.containers:
        if container.name not in old_names:
            container.old_name = gone.pop(container.image, container.name)
