"""What is not meant to reach a cluster as it stands: values to fill in, and parts of objects."""

import re
from typing import Any

from rules.lib.kube.placeholders import holds_stand_in, is_placeholder
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig

_WORDS = "NAME|NAMESPACE|VERSION|IMAGE|TAG|PORT|REPLICAS|DOMAIN|HOST|HOSTNAME|PROJECT|CLUSTER|ID|IP|REPLACE|FIXME|X{3,}"
# What `sed`, a script or the reader of a sample replaces.
_TO_REPLACE = rf"[A-Z]{{2}}_[A-Z0-9]|(?<![A-Za-z])({_WORDS})(?![A-Za-z])|\$\w|\{{[\w.-]+\}}|\(\(|#\{{|\.\.\.|^x{{3,}}$"
_NAMED_AS_PATCH = r"(?i)(^|[/_.-])(patch(es)?|overlays?|fragments?|snippets?|partials?)([_.-][^/]*|/[^/]*)$"
_DIRECTIVE = r"\$(patch|retainKeys|setElementOrder|deleteFromPrimitiveList)"


def is_filled_in(value: Any) -> bool:
    """In a file that is written by hand."""
    if isinstance(value, str):
        return holds_stand_in(value) or re.search(_TO_REPLACE, value) is not None
    # An unquoted `{name}` or `{{ name }}`.
    return isinstance(value, dict) and getattr(value, "flow", False) and [*value.values()] == [None]


def is_filled_in_after_helm(value: Any) -> bool:
    """What a template prints is final, also `<nil>`, unless it is there for another tool or asks to be replaced."""
    return isinstance(value, str) and (is_placeholder(value) or ("<n" not in value and holds_stand_in(value)))


def is_patch(resource: Resource, text: str) -> bool:
    """A plain file's object that is merged into another, or that ytt completes."""
    # One character is found far more quickly than a word, and a CRD is megabytes long.
    has_marks = ("$" in text and re.search(_DIRECTIVE, text)) or ("@" in text and "#@" in text)
    return bool(has_marks or re.search(_NAMED_AS_PATCH, resource.path))


def is_outline(resource: Resource) -> bool:
    """A workload that lacks more than one slip could lose: it shows or sets a few fields of one that exists."""
    if resource.kind not in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"):
        return False
    containers = [container for pod in pods_in(resource) for container in pod.containers]
    essentials = (
        dig(resource.data, "spec", "selector"),
        dig(resource.data, "spec", "template", "metadata", "labels"),
        containers and all(container.image for container in containers),
    )
    return sum(not essential for essential in essentials) > 1
