"""Faults that the old tree did not show, and that may have been there all the same."""

import posixpath

from bot.review.borrowed import stood_in_a_borrowed_template
from bot.review.occurrence import Occurrence
from bot.review.old_lines import stood_in
from bot.review.renamed_values import stood_under_an_old_name
from bot.review.snapshots import Snapshots
from rules.engine.unit import Unit
from rules.lib.helm.chart import members_of
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig

_MOST_TWINS = 5
_METADATA = ("Chart.", "requirements.")  # With their locks.
_MET_BY_NO_DEFAULT = ("security/privilege-escalation", "security/capabilities", "security/run-as-non-root")


def why_it_may_be_old(occurrence: Occurrence, snapshots: Snapshots) -> str:
    """Empty where it is known to be new."""
    if _catches_up_with_a_twin(occurrence, snapshots):
        return "its template only catches up with an untouched copy"
    if stood_in_a_borrowed_template(occurrence):
        return "its line is not new, and its chart only takes the template over"
    if not (resource := occurrence.resource):
        return ""
    if _was_never_validated(occurrence, resource, snapshots):
        return "its value stood in another version of the object"
    if _is_only_reached_anew(occurrence, resource, snapshots):
        return "its lines are not new, and only invented values show them"
    if stood_under_an_old_name(occurrence):
        return "its line only follows a value that is renamed"
    if _was_granted_with_other_values(occurrence, resource, snapshots):
        return "its line is not new, and only the condition of its object changes"
    if _is_shown_by_a_mended_file(occurrence, snapshots):
        return "its file is untouched, and the change mends another that could not be read"
    if _is_shown_by_a_mended_build(occurrence, snapshots) or _stood_unseen(occurrence, resource, snapshots):
        return "its line is not new, and the old side of its unit could not be seen"
    return ""


def _catches_up_with_a_twin(occurrence: Occurrence, snapshots: Snapshots) -> bool:
    """A released chart takes over the templates of the one that is worked on. What breaks users is told again."""
    new, path = snapshots.new, occurrence.path
    is_advice = occurrence.severity != "error" and occurrence.rule.id.startswith("chart/")
    if not (is_advice and occurrence.finding.side == "head" and "/templates/" in path and path in new.touched):
        return False
    folder, _, name = path.rpartition("/templates/")
    ending = f"/{posixpath.basename(folder)}/templates/{name}"
    twins = [it for it in new.repository.paths if f"/{it}".endswith(ending) and it not in new.touched]
    own, others = [it.text for it in new.repository.files([path])], new.repository.files(sorted(twins)[-_MOST_TWINS:])
    return any(it.text in own and it.path != path and new.settings(it.path).standing == "installed" for it in others)


def _stood_unseen(occurrence: Occurrence, resource: Resource, snapshots: Snapshots) -> bool:
    """Where the old side could not be seen, only a fault on a line that the change wrote is known to be new."""
    if not snapshots.new.change.is_unknown_before(resource):
        return False
    if _is_only_repackaged(occurrence.unit, snapshots):
        return True  # Asking for its line would cost a render.
    path = occurrence.location.path
    before, after = (side.repository.files([path]) for side in (snapshots.old, snapshots.new))
    if not before and occurrence.unit and occurrence.unit.kind == "chart":
        return _was_remote(path, occurrence.unit, snapshots)
    if occurrence.rule.id in _MET_BY_NO_DEFAULT and occurrence.severity != "error":
        return occurrence.path in snapshots.old.repository.paths  # The line may only spell the default out.
    return bool(before and after) and stood_in(occurrence, before[0], after[0])


def _is_only_repackaged(unit: Unit | None, snapshots: Snapshots) -> bool:
    """Whether the change leaves all that a chart is rendered from alone, but for its metadata."""
    if not (unit and unit.chart):
        return False
    charts = (member.chart for member in members_of(unit.chart) if member.chart)
    files = (*(file for chart in charts for file in chart.files.values()), *(given.file for given in unit.given))
    paths = (it.path for it in files if not posixpath.basename(it.path).startswith(_METADATA))
    return all(it not in snapshots.new.touched and it in snapshots.old.repository.paths for it in paths)


def _is_only_reached_anew(occurrence: Occurrence, resource: Resource, snapshots: Snapshots) -> bool:
    """A subchart gets one more alias, or an old template another switch."""
    new = snapshots.new
    if not (occurrence.unit and occurrence.unit.invented) or occurrence.finding.side == "base":
        return False
    is_unchanged = occurrence.path not in new.touched and new.change.ancestor(resource) is None
    if not (is_unchanged or occurrence.unit.invented.is_new) or occurrence.location.path in new.touched:
        return False
    # The old side ignores values under a new name, so it never showed the default that they switch on.
    return is_unchanged or (_is_a_text(occurrence, resource) and occurrence.location.path.endswith("/values.yaml"))


def _was_granted_with_other_values(occurrence: Occurrence, resource: Resource, snapshots: Snapshots) -> bool:
    """These invented values did not install the object before, and others did."""
    is_granted = occurrence.rule.id.startswith(("security/", "rbac/")) and occurrence.finding.side == "head"
    if not (is_granted and occurrence.unit and occurrence.unit.invented) or snapshots.new.change.previous(resource):
        return False
    from bot.render.helm.invention.places import changed_lines

    before, after = (side.repository.files([occurrence.path]) for side in (snapshots.old, snapshots.new))
    if not (before and after) or occurrence.location.path != occurrence.path:
        return False
    return occurrence.location.line not in changed_lines(after[0], before[0])


def _is_a_text(occurrence: Occurrence, resource: Resource) -> bool:
    return isinstance(dig(resource.data, *occurrence.finding.field), str)


def _is_shown_by_a_mended_file(occurrence: Occurrence, snapshots: Snapshots) -> bool:
    """A CRD or a CSV that did not parse showed no fault in what it judges."""
    new, unit = snapshots.new, occurrence.unit
    is_sample, kind = occurrence.rule.id == "crd/resource-invalid", unit and unit.kind
    if not (is_sample or kind == "bundle") or occurrence.path in new.touched or kind in ("chart", "kustomization"):
        return False
    judge = "CustomResourceDefinition" if is_sample else "ClusterServiceVersion"
    broken = {file.path for file in snapshots.old.files if file.parsed.problem}
    mended = (it.path for it in new.files if it.path in broken and any(each.kind == judge for each in it.resources))
    return new.repository.project(occurrence.path) in map(new.repository.project, mended)


def _is_shown_by_a_mended_build(occurrence: Occurrence, snapshots: Snapshots) -> bool:
    """What could be made out of a unit that failed may lack its untouched patches, and shows no links."""
    new, unit = snapshots.new, occurrence.unit
    if not (unit and unit.kind in ("kustomization", "chart") and occurrence.resource):
        return False
    same = new.change.previous_unit(unit)
    olds = [same] if same else [it.unit for it in new.change.ancestors(occurrence.resource)]
    # A broken link is moved to whichever changed line may be its cause.
    path = occurrence.path if occurrence.rule.id.startswith("reference/") else occurrence.location.path
    return bool(olds) and all(old.failure or _has_unreadable_values(old) for old in olds) and path not in new.touched


def _has_unreadable_values(unit: Unit) -> bool:
    values = unit.chart.files.get("values.yaml") if unit.chart else None
    return values is not None and values.parsed.problem is not None


def _was_never_validated(occurrence: Occurrence, new: Resource, snapshots: Snapshots) -> bool:
    """Versions of a kind differ in their choices, not in their limits."""
    field, error = occurrence.finding.field, occurrence.finding.error
    is_about_value = occurrence.rule.id == "object/invalid" and "Invalid value" in error
    old = snapshots.new.change.ancestor(new) if is_about_value else None
    if not old or old.api_version == new.api_version:
        return False
    value = dig(new.data, *field)
    return isinstance(value, int | float) and value == dig(old.data, *field)


def _was_remote(path: str, chart: Unit, snapshots: Snapshots) -> bool:
    """Whether the file is of a dependency that the chart used to fetch, and now holds."""
    old = snapshots.new.change.previous_unit(chart)
    name = path.removeprefix(posixpath.join(chart.path, "charts/")).partition("/")[0]
    missing = (it for it in members_of(old.chart) if it.chart is None) if old and old.chart else ()
    return any(it.entry.get("name") == name for it in missing)
