"""What `+kubebuilder:webhook` markers say of a webhook, and what its configuration says of the same things."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rules.lib.go.layout import WEBHOOK_MARKER
from rules.lib.go.markers import Marker, string, strings
from rules.lib.go.syntax import markers_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, dig, mappings_at, string_at
from rules.lib.yaml.text import TextFile

KINDS = ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
Settings = dict[str, frozenset[str]]  # By argument. Empty where it is left out.

_LISTS: dict[str, FieldPath] = {
    "groups": ("rules", 0, "apiGroups"),
    "versions": ("rules", 0, "apiVersions"),
    "resources": ("rules", 0, "resources"),
    "verbs": ("rules", 0, "operations"),
    "admissionReviewVersions": ("admissionReviewVersions",),
}
_IN_ANY_CASE = ("failurePolicy", "matchPolicy", "sideEffects", "reinvocationPolicy")
_FIELDS: dict[str, FieldPath] = {
    "path": ("clientConfig", "service", "path"),
    "url": ("clientConfig", "url"),
    "serviceName": ("clientConfig", "service", "name"),
    "serviceNamespace": ("clientConfig", "service", "namespace"),
    "servicePort": ("clientConfig", "service", "port"),
    **{name: (name,) for name in (*_IN_ANY_CASE, "timeoutSeconds")},
    **_LISTS,
}
_DEFAULT_SERVICE = {"serviceName": "webhook-service", "serviceNamespace": "system"}
# controller-gen drops any other value.
_CHOICES = {"sideEffects": {"none", "noneondryrun", "some"}, "reinvocationPolicy": {"never", "ifneeded"}}


class Key(NamedTuple):
    kind: str  # Of its configuration.
    name: str


class Hook(NamedTuple):
    marker: Marker
    key: Key
    settings: Settings  # None at all where a `patch` may overrule them.
    is_read: bool  # False in a doc comment, where controller-gen passes it over.


def hooks_in(files: Iterable[TextFile]) -> Iterator[Hook]:
    return filter(None, (_hook_of(marker, is_read) for marker, is_read in markers_in(files, WEBHOOK_MARKER)))


def configured(resource: Resource) -> dict[Key, Settings]:
    hooks = mappings_at(resource.data, "webhooks") if resource.kind in KINDS else ()
    return {
        Key(resource.kind, string_at(hook, "name")): {name: _set(name, dig(hook, *at)) for name, at in _FIELDS.items()}
        for _, hook in hooks
    }


def _hook_of(marker: Marker, is_read: bool) -> Hook | None:
    arguments = marker.arguments(WEBHOOK_MARKER.strip("+:"))
    if not arguments or "name" not in arguments:
        return None
    is_mutating = arguments.get("mutating") == "true"
    written: dict[str, object] = {**_DEFAULT_SERVICE}
    written |= {name: strings(text) if name in _LISTS else string(text) for name, text in arguments.items()}
    written["groups"] = ["" if it == "core" else it for it in strings(arguments.get("groups", ""))] or [""]
    settings = {name: _set(name, written.get(name)) for name in _FIELDS}
    settings |= {name: settings[name] & choices for name, choices in _CHOICES.items()}
    unused = [name for name in _FIELDS if name.startswith("service") and "url" in arguments]
    settings |= dict.fromkeys(unused if is_mutating else [*unused, "reinvocationPolicy"], frozenset())
    key = Key(KINDS[is_mutating], string(arguments["name"]))
    return Hook(marker, key, {} if "patch" in arguments else settings, is_read)


def _set(name: str, value: object) -> frozenset[str]:
    values = map(str, value if isinstance(value, list) else [] if value is None else [value])
    return frozenset(map(str.lower, values) if name in (*_IN_ANY_CASE, "verbs") else values)
