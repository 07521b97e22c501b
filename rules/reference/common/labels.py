"""What a selector can select."""

from collections.abc import Iterator
from typing import NamedTuple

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
