"""The findings of all the rules that compare CRDs, computed once for a change."""

from collections import defaultdict
from collections.abc import Iterator

from rules.crd.compare.breaks import LOSING_DATA, Break
from rules.crd.compare.departures import departures
from rules.crd.compare.dozens import rules_with_dozens, with_dozens_gathered
from rules.crd.compare.pairing import successions
from rules.engine.finding import Finding, Grouping
from rules.engine.fix import unsafe
from rules.engine.generated import GO_TYPES, generator_of
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition, is_crd
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit

MOST_PATCHES = 6  # For one CRD. Each costs a review of the patched file.
MOST_VERSIONS_WITH_A_PATCH = 10  # It still mends the others, which would each repeat it.
TEXT_FOR_PATCHES = 4_000_000  # How much of the change's CRD files may be reviewed again for patches after the first.
_CONDITION = "Only if the change was not meant, and the controller and its types still handle what this brings back."
_TOLD_TOGETHER = ("crd/validation-tightened", "crd/cel-rule-added")  # Where they concern one field.


def findings_by_rule(before: Snapshot, after: Snapshot) -> dict[str, list[Finding]]:
    found = defaultdict(list)
    pairs: list[tuple[Definition | None, Definition | None, list[Break]]]
    pairs = [(old, new, list(_breaks(before, after, old, new))) for old, new in successions(before, after)]
    pairs += [(old, None, [departure]) for old, departure in departures(after)]
    told = {(new.resource.path, new.name, each.key) for _, new, breaks in pairs if new for each in breaks}
    dozens = rules_with_dozens((new.name, breaks) for _, new, breaks in pairs if new)
    for old, new, breaks in pairs:
        if breaks and old and after.settings((new or old).resource.path).crd_baseline == "release":
            breaks = _since_release(before, after, breaks, old, new)
        if breaks and old and new:
            from rules.crd.compare.echoes import without_echoes

            breaks = without_echoes(breaks, after, new, told)
        for rule, finding in _finished(after, _by_consequence(after, breaks, old, new, dozens), old, new):
            found[rule].append(finding)
    return found


def _breaks(before: Snapshot, after: Snapshot, old: Definition | None, new: Definition) -> Iterator[Break]:
    if old is None and len(new.versions) < 2:
        return
    from rules.crd.compare.comparison import breaks_between
    from rules.crd.compare.conversion import incompatibilities
    from rules.crd.compare.webhooks import has_conversion_code, has_webhook

    known: dict[bool, bool] = {}

    def converts(definition: Definition) -> bool:
        if (is_old := definition is old) not in known:
            known[is_old] = has_webhook((before if is_old else after).repository, definition)
        return known[is_old]

    breaks = list(breaks_between(old, new, converts, after.memo)) if old else []
    if old and breaks:
        from rules.crd.compare.legality import shared_faults
        from rules.crd.compare.refused import if_never_installed, without_refused

        effective = without_refused(breaks, shared_faults(after, new, old))
        yield from if_never_installed(effective, shared_faults(after, old, new))
    told = {(found.version, found.label) for found in breaks if found.rule in LOSING_DATA}
    yield from incompatibilities(old, new, converts, told, lambda: has_conversion_code(after.repository, new))


def _since_release(
    before: Snapshot, after: Snapshot, breaks: list[Break], old: Definition, new: Definition | None
) -> list[Break]:
    if not (releases := after.releases(old.resource.path)):
        return breaks
    from rules.crd.compare.release import against_releases

    return against_releases(breaks, old, new, releases, before.repository, after)


def _by_consequence(
    after: Snapshot, breaks: list[Break], old: Definition | None, new: Definition | None, dozens: set[str]
) -> list[Break]:
    if not breaks:
        return breaks
    from rules.crd.compare.announced import as_announced
    from rules.crd.compare.bump import with_bump_gathered, with_markers_heeded
    from rules.crd.compare.consequence import in_its_channel, with_status_gathered

    if old and new:
        breaks = with_markers_heeded(breaks, after, old, new)
        breaks = with_dozens_gathered(with_bump_gathered(breaks, after, old, new), dozens)
        breaks = as_announced(breaks, after, new)
    return in_its_channel(with_status_gathered(breaks), old, new)


def _most_patches(snapshot: Snapshot) -> int:
    """Measured on the old side, which stays the same while patches are tried."""
    before = snapshot.before or snapshot
    files = before.repository.files({resource.path for resource in before.resources if is_crd(resource)})
    return min(MOST_PATCHES, 1 + TEXT_FOR_PATCHES // max(1, sum(len(file.text) for file in files)))


def _finished(
    snapshot: Snapshot, breaks: list[Break], old: Definition | None, new: Definition | None
) -> Iterator[tuple[str, Finding]]:
    """The same break in several versions gets one topic, and one patch for all of them."""
    definition = new or old
    if not (breaks and definition):
        return
    edits: dict[tuple[str, ...], dict[str, Edit]] = {}
    for found in breaks:
        if found.edits and (found.topic in edits or len(edits) < snapshot.shared(_most_patches)):
            edits.setdefault(found.topic, {}).update((repr(edit), edit) for edit in found.edits)
    fixes = {
        topic: unsafe({new.resource: [*own.values()]}, condition=_CONDITION) for topic, own in edits.items() if new
    }
    with_patch = [*dict.fromkeys(found.version for found in breaks if found.edits)][:MOST_VERSIONS_WITH_A_PATCH]
    is_generated = new is not None and generator_of(snapshot, new.resource) == GO_TYPES
    for found in breaks:
        marker = f" The marker concerned is {code(found.marker)}." if found.marker and is_generated else ""
        is_with_its_field = found.rule in _TOLD_TOGETHER and not found.stands_alone
        field_key = repr((found.version, found.label)) if is_with_its_field else None
        if found.rule == "crd/default-changed" and found.finding.side == "head":
            field_key = repr(found.finding.field)  # With what `crd/quoted-default` says of it.
        yield (
            found.rule,
            found.finding.but(
                advice=found.finding.advice + marker,
                source_line=found.finding.source_line if marker else "",
                key=repr(found.key),
                grouping=Grouping(
                    comment_key=field_key or found.finding.grouping.comment_key,
                    fault_key=repr((definition.group if found.may_be_shared else definition.name, *found.topic)),
                    is_copy=True,
                    roundup=found.roundup,
                ),
                fix=fixes.get(found.topic) if found.version in with_patch else None,
            ),
        )
