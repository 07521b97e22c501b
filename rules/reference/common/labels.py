"""What a selector can select."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rules.lib.kube.placeholders import holds_stand_in
from rules.lib.kube.pods import Pod, pods_in
from rules.lib.kube.resource import Resource
from rules.lib.kube.selectors import labels_at
from rules.lib.yaml.fields import FieldPath


class Labelled(NamedTuple):
    """A pod template or, for a ServiceMonitor, a Service."""

    resource: Resource
    field: FieldPath
    labels: dict[str, str]
    pod: Pod | None


def labelled_in(resource: Resource, services: bool) -> Iterator[Labelled]:
    if services and resource.kind == "Service" and not resource.group:
        yield Labelled(resource, ("metadata", "labels"), labels_at(resource.data, "metadata", "labels"), None)
    for pod in () if services else pods_in(resource):
        field = *pod.field[:-1], "metadata", "labels"
        yield Labelled(resource, field, labels_at(resource.data, *field), pod)


class LabelIndex:
    """Spares each selector a look at every pod."""

    def __init__(self, resources: Iterable[Resource], services: bool) -> None:
        self.all = [it for resource in resources for it in labelled_in(resource, services)]
        self._open = [it for it in self.all if holds_stand_in(it.labels)]
        self._by_label: defaultdict[tuple[str, str], list[Labelled]] = defaultdict(list)
        for it in self.all:
            for label in it.labels.items():
                self._by_label[label].append(it)

    def that_may_have(self, labels: Iterable[tuple[str, str]]) -> list[Labelled]:
        fewest = min((self._by_label.get(label, []) for label in labels), key=len, default=None)
        return self.all if fewest is None else [*fewest, *self._open]
