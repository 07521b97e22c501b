"""A break that the project announced or confined is a warning."""

import re

from rules.crd.compare.breaks import LOSING_DATA, Break
from rules.crd.compare.limits import is_generous, refuses_only_nonsense
from rules.engine.finding import Roundup
from rules.lib.apiserver.definition import Definition, Version
from rules.lib.crd_diff.constraints import type_name
from rules.lib.crd_diff.descriptions import says_deprecated
from rules.lib.crd_diff.difference import Difference, Pair
from rules.lib.openapi.schema import node
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, mapping_at

MOST_OF_A_STATUS_APART = 3
_OPENSHIFT_PREVIEW = "NoUpgrade"  # Ends the name of each feature set whose clusters cannot be upgraded.


def is_deprecated(definition: Definition, version: Version) -> bool:
    return dig(definition.resource.data, *version.field, "deprecated") is True


def is_status(label: str) -> bool:
    return label == "status" or label.startswith("status.")


def weighed(found: Break, change: Difference, old: Definition, version: Version) -> Break:
    """For a change to the schema of `version`."""
    if holder := _holder_of_undeclared(change.pair):
        if holder.old.properties:
            advice = "Keys that the old schema did not declare were kept, but nothing invited them."
            return found._replace(finding=found.finding.but(severity="notice", advice=advice), edits=())
        found = confined(found, "Only values that the new schema does not foresee are affected.")
    if change.rule == "crd/type-changed" and _only_asks_for_an_object(change.pair):
        return confined(found, "It is still free-form, and values that are no objects will seldom have worked.")
    if deprecated := _deprecated_field(change):
        if found.rule == "crd/field-removed":
            advice = "Tell users in the release notes to move their values before they upgrade."
            found = found._replace(finding=found.finding.but(advice=advice))
        return confined(found, f"{'It' if deprecated == change.label else code(deprecated)} was deprecated.")
    if change.rule == "crd/list-type-changed" and is_status(change.label) and _is_keyed_by_condition(change.pair):
        advice = "Kubernetes' conventions ask for this, and its libraries keep one condition of each type."
        return found._replace(finding=found.finding.but(severity="notice", advice=advice), edits=())
    if is_status(change.label):
        return confined(found, "As a rule only the controller writes the status, but others may read it.")
    if is_deprecated(old, version) and not version.storage:
        return confined(found, "The version was deprecated.")
    if change.effect == "update refused":
        return confined(found, "Stored resources and new ones stay valid.")
    if refuses_only_nonsense(change):
        return confined(found, "Such values will seldom have worked.")
    return confined(found, "Few values are that large.") if is_generous(change) else found


def with_status_gathered(breaks: list[Break]) -> list[Break]:
    """A status that takes another type, as for its conditions, breaks in many ways for one cause."""
    if len({found.topic for found in breaks if is_status(found.label)}) <= MOST_OF_A_STATUS_APART:
        return breaks
    return [
        it._replace(edits=(), roundup=Roundup("Other changes to the status", it.rule not in LOSING_DATA))
        if is_status(it.label)
        else it
        for it in breaks
    ]


def in_its_channel(breaks: list[Break], old: Definition | None, new: Definition | None) -> list[Break]:
    if not all(_is_experimental(side) for side in (old, new) if side):
        return breaks
    return [confined(found, "This CRD is of the experimental channel.") for found in breaks]


def confined(found: Break, reason: str) -> Break:
    finding = found.finding
    if finding.severity == "notice":
        return found
    return found._replace(finding=finding.but(message=f"{finding.message} {reason}", severity="warning"))


def _is_keyed_by_condition(pair: Pair) -> bool:
    return pair.label.endswith(".conditions") and pair.new.schema.get("x-kubernetes-list-map-keys") == ["type"]


def _only_asks_for_an_object(pair: Pair) -> bool:
    was_anything = bool(pair.old.field) and pair.old.preserves and type_name(pair.old) == "anything"
    return was_anything and pair.new.preserves and type_name(pair.new) == "object"


def _holder_of_undeclared(pair: Pair) -> Pair | None:
    """For what lies in a field that was kept as unknown and is now declared, the object that has the field."""
    while pair.above and not pair.above.old.field:
        pair = pair.above
    holder = pair.above
    is_declared = holder and not pair.old.field and pair.at[-1] in holder.new.properties
    return holder if holder and is_declared and holder.old.preserves else None


def _deprecated_field(change: Difference) -> str:
    """The changed field or one that holds it, if users were told before the change."""
    pair: Pair | None = change.pair
    if change.label != change.pair.label and change.rule != "crd/required-added":
        name = change.label.removeprefix(f"{change.pair.label}.")
        if says_deprecated(node(change.pair.old.properties.get(name)), name):
            return change.label
    while pair and pair.above:
        if says_deprecated(pair.old.schema, pair.label.rpartition(".")[2]):
            return pair.label
        pair = pair.above
    return ""


def _is_experimental(definition: Definition) -> bool:
    metadata = mapping_at(definition.resource.data, "metadata")
    for key, value in (mapping_at(metadata, "labels") | mapping_at(metadata, "annotations")).items():
        if key == "release.openshift.io/feature-set":
            return all(name.endswith(_OPENSHIFT_PREVIEW) for name in str(value).split(","))
        if re.search(r"(^|[/.-])(channel|generator)$", key) and value in ("experimental", "standard", "stable"):
            return bool(value == "experimental")
    return bool(re.search(r"(^|/)experimental(/|(-install|-crds?)?\.ya?ml$)", definition.resource.path))
