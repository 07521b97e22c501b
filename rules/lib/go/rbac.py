"""What `+kubebuilder:rbac` markers grant."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rules.lib.go.layout import RBAC_MARKER
from rules.lib.go.markers import Marker, string, strings
from rules.lib.go.syntax import markers_in
from rules.lib.kube.permissions import Permission, permissions_in
from rules.lib.yaml.text import TextFile

_NAME = RBAC_MARKER.strip("+:")
# A rule's key for each argument.
ARGUMENTS = {
    "groups": "apiGroups",
    "resources": "resources",
    "resourceNames": "resourceNames",
    "urls": "nonResourceURLs",
    "verbs": "verbs",
}


class Grant(NamedTuple):
    marker: Marker
    permissions: frozenset[Permission]
    namespace: str  # Given one, it goes to a Role.
    is_read: bool  # False in a doc comment, where controller-gen passes it over.


def grants_in(files: Iterable[TextFile]) -> Iterator[Grant]:
    return filter(None, (grant_of(marker, is_read) for marker, is_read in markers_in(files, RBAC_MARKER)))


def grant_of(marker: Marker, is_read: bool = True) -> Grant | None:
    if not (arguments := marker.arguments(_NAME)):
        return None
    rule = {key: strings(arguments[name]) for name, key in ARGUMENTS.items() if name in arguments}
    if "apiGroups" in rule:
        rule["apiGroups"] = ["" if group == "core" else group for group in rule["apiGroups"]] or [""]
    return Grant(marker, permissions_in([rule]), string(arguments.get("namespace", "")), is_read)


def marker_for(rule: dict[str, Any], namespace: str = "") -> str:
    """The comment that generates a rule."""

    def listed(values: list[str]) -> str:
        return ";".join(value or '""' for value in values)

    arguments = [f"{name}={listed(rule[key])}" for name, key in ARGUMENTS.items() if rule.get(key)]
    return f"// {RBAC_MARKER}{','.join([*arguments, *([f'namespace={namespace}'] if namespace else [])])}"
