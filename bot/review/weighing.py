"""What a finding is worth, given who installs its subject and who can mend it."""

import re
from typing import NamedTuple

from bot.review.occurrence import Occurrence
from rules.engine.assets import is_asset
from rules.engine.renders import names_templates
from rules.engine.settings import Standing
from rules.engine.snapshot import Snapshot
from rules.engine.standing import standing_of, standing_of_file
from rules.engine.unit import Unit
from rules.engine.upstream import is_of_another_operator
from rules.lib.apiserver.definition import is_crd
from rules.lib.kube.fragments import is_fragment
from rules.lib.kube.resource import Resource
from rules.lib.severity import Severity
from rules.lib.yaml.fields import dig, mapping_at, string_at

# These judge a choice, or an object among others that an example leaves to its reader.
_NO_REFUSALS = ("security/", "reference/", "upgrade/")
_PRIVILEGES = ("security/", "rbac/wildcard", "rbac/cluster-admin", "rbac/escalation", "rbac/privileged-scc")
_REFUSED_CRDS = ("crd/invalid", "crd/resource-invalid", "crd/too-large")
_NAMED_AS_REFUSED = r"(?i)(?<![a-z])(invalid|bad|broken|negative|wrong|disallowed|rejected|denied)(?![a-z])"
_SAID_TO_BE_REFUSED = r"(?im)^#.*\b(should|must|will|expected to|meant to) (fail|be (refused|rejected|denied))"
_ELLIPSIS = r"(?m)(^[ \t]+(- |# ?)?|: )[\[<({]?(\.\.\.|…)[\]>)}]?[ \t\r]*$"
_BLANKS: tuple[object, ...] = ("", 0, None, "string", "integer", "boolean", [], {})
_FEWEST_BLANKS = 3


class Weight(NamedTuple):
    severity: Severity | None  # None drops the finding.
    reason: str = ""


def standing_of_finding(occurrence: Occurrence) -> Standing:
    snapshot, resource, unit = occurrence.snapshot, occurrence.resource, occurrence.unit
    if resource is None:
        return standing_of_file(snapshot, occurrence.path)
    standing = standing_of(snapshot, resource)
    if standing not in ("installed", "upstream") or not unit or unit.kind != "kustomization":
        return standing
    # The value may come from a patch, which has a standing of its own.
    may_differ = standing == "upstream" or any(snapshot.settings(path).standing == "test" for path in unit.inputs)
    if not may_differ or occurrence.location.path == occurrence.path:
        return standing
    return standing_of_file(snapshot, occurrence.location.path)


def weighed(occurrence: Occurrence, severity: Severity, new: Snapshot) -> Weight:
    match occurrence.standing:
        case "vendored":
            return Weight(None, "`vendorPaths` makes it another project's, and nothing here installs it")
        case "test":
            return Weight("notice", "`testPaths` makes it a test fixture")
        case "example":
            return _in_example(occurrence, severity)
        case "upstream" if not (_is_refusal(occurrence, severity) or _deletes_own_resources(occurrence, new)):
            is_advice = severity == "notice" or (severity == "warning" and occurrence.rule.id.startswith("security/"))
            return Weight("notice" if is_advice else "warning", "its file is another project's")
    if occurrence.rule.id.startswith("rbac/") and _is_base_of_a_csv(occurrence):
        return Weight("notice", "`make bundle` replaces the permissions of a CSV's base with those of the roles")
    if _is_completed_by_a_program(occurrence):
        return Weight("notice", "it is a Go program's asset, and the program may fill in what it lacks")
    if occurrence.unit and occurrence.unit.only_tests and _is_privilege(occurrence.rule.id):
        return Weight("notice", "only the chart's own tests install it with these values")
    if occurrence.rule.id.startswith("upgrade/") and _is_between_test_values(occurrence.unit, new):
        return Weight("notice", "nobody upgrades from one version of a chart's test values to the next")
    return Weight(severity)


def _is_base_of_a_csv(occurrence: Occurrence) -> bool:
    return occurrence.object[0] == "ClusterServiceVersion" and "config/manifests/bases/" in occurrence.path


def _is_completed_by_a_program(occurrence: Occurrence) -> bool:
    unit, resource = occurrence.unit, occurrence.resource
    if not (unit and unit.kind == "plain" and not unit.ordered_in and resource) or is_crd(resource):
        return False
    if "Required value" not in occurrence.finding.error:
        return False
    old = occurrence.snapshot.change.ancestor(resource)
    was_written = old is not None and dig(old.data, *occurrence.finding.field) is not None
    return not was_written and is_asset(occurrence.snapshot.repository, resource.path)


def _is_between_test_values(unit: Unit | None, new: Snapshot) -> bool:
    return unit is not None and unit.only_tests and any(it.file.path in new.touched for it in unit.given)


def _is_privilege(rule: str) -> bool:
    return rule.startswith(_PRIVILEGES) and rule != "security/misplaced-field"


def _in_example(occurrence: Occurrence, severity: Severity) -> Weight:
    resource = occurrence.resource
    is_whole_crd = resource and is_crd(resource) and not is_fragment(resource)
    if resource and is_whole_crd and not is_of_another_operator(occurrence.snapshot.repository, resource.path):
        return Weight(severity)  # Whoever tries the example stores data under it.
    if not _is_refusal(occurrence, severity):
        return Weight("notice", "`examplePaths` makes it an example, and this is advice")
    files = occurrence.snapshot.repository.files([occurrence.path])
    if re.search(_NAMED_AS_REFUSED, occurrence.path) or any(re.search(_SAID_TO_BE_REFUSED, it.text) for it in files):
        return Weight("notice", "it is an example that is meant to be refused")
    is_partial = resource and (not resource.name or is_fragment(resource) or _is_field_reference(resource))
    if is_partial or any(re.search(_ELLIPSIS, file.text) for file in files):
        return Weight("notice", "it is an excerpt or a field reference, and is not applied as it stands")
    if any(map(names_templates, files)):
        return Weight("warning", "it is what helm prints for a sample of values, and is not applied as it stands")
    if occurrence.rule.id == "crd/resource-invalid" and occurrence.path in occurrence.snapshot.touched:
        # One that the change leaves alone stands for users' own resources.
        return Weight("warning", "it is a sample that the change writes, and fails only for those who try it")
    return Weight(severity)


def _is_refusal(occurrence: Occurrence, severity: Severity) -> bool:
    """Whether the subject cannot be installed as it is written."""
    rule, error = occurrence.rule.id, occurrence.finding.error
    if rule == "security/misplaced-field" or "cannot unmarshal" in error:
        return severity == "error"
    if rule.startswith("crd/"):
        return severity == "error" and rule in _REFUSED_CRDS
    is_installed_upgrade = occurrence.standing == "upstream" and rule.startswith("upgrade/")
    return severity == "error" and (is_installed_upgrade or not rule.startswith(_NO_REFUSALS))


def _deletes_own_resources(occurrence: Occurrence, new: Snapshot) -> bool:
    """Under a CRD that changes they get findings of their own. Under one that goes, nothing judges them."""
    if occurrence.rule.id != "crd/removed" or occurrence.resource is None:
        return False
    spec = mapping_at(occurrence.resource.data, "spec")
    found = new.repository.find([string_at(spec, "names", "kind")], near=occurrence.path).widened("hinted")
    return any(it.group == spec.get("group") and standing_of(new, it) == "installed" for it in found)


def _is_field_reference(resource: Resource) -> bool:
    """It shows each field with its zero value, or with the name of its type."""
    leaves, waiting = [], list(mapping_at(resource.data, "spec").values())
    while waiting:
        value = waiting.pop()
        if value and isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        else:
            leaves.append(value)
    blanks = sum(leaf in _BLANKS for leaf in leaves)
    return blanks >= _FEWEST_BLANKS and blanks * 3 >= len(leaves) * 2
