"""Drops what a committed render brings only by catching up with its source, where it was told when it was merged."""

from collections.abc import Hashable, Sequence
from functools import cache

from bot.config import Config
from bot.review.journal import Journal
from bot.review.occurrence import Occurrence
from bot.review.running import run_rule
from bot.review.snapshots import Snapshots
from rules.engine.registry import Rule
from rules.engine.renders import crd_sources, is_render, source_files
from rules.lib.kube.resource import Resource
from rules.lib.severity import SEVERITIES
from rules.lib.yaml.fields import FieldPath, dig, mappings_at

_REASON = "its file only catches up with its source"
# These judge the copy as such, or what its own installer does with it.
_OF_THE_COPY = ("bundle/", "olm/", "drift/", "upgrade/", "reference/")
_NO_COMPARISONS = ("crd/invalid", "crd/resource-invalid", "crd/too-large", "crd/versions-incompatible")


def ahead_of_sources(
    rule: Rule, findings: list[Occurrence], snapshots: Snapshots, config: Config, journal: Journal
) -> list[Occurrence]:
    if rule.id.startswith(_OF_THE_COPY) or rule.id in _NO_COMPARISONS:
        return findings
    candidates = [it for it in findings if it.resource and it.unit and it.standing in ("installed", "example")]
    if rule.id.startswith("crd/"):
        old = _crds_catching_up(candidates, snapshots, config)
    else:
        old = _told_at_source(rule, candidates, snapshots, config)
    journal.note("finding dropped", old, _REASON)
    return [occurrence for occurrence in findings if occurrence not in old]


def _crds_catching_up(findings: Sequence[Occurrence], snapshots: Snapshots, config: Config) -> dict[Occurrence, None]:
    """A break is a difference, so the source shows none. That it agrees with the copy tells that it had this one."""
    new = snapshots.new
    successors = {old: crd for crd in new.resources for old in (it.resource for it in new.change.ancestors(crd))}
    in_this_change = {(occurrence.path, occurrence.key) for occurrence in findings}

    @cache
    def agreeing(crd: Resource) -> list[str]:
        sources = (it for it in crd_sources(new, crd) if _schemas(it) == _schemas(crd))
        return [it.path for it in sources if it.path in snapshots.old.repository.paths and not config.ignores(it.path)]

    @cache
    def as_they_were(crd: Resource) -> list[Resource]:
        files = snapshots.old.repository.files(it.path for it in crd_sources(new, crd) if not config.ignores(it.path))
        return [it for file in files for it in file.resources if it.identity == crd.identity]

    def is_old(occurrence: Occurrence) -> bool:
        subject = occurrence.resource
        crd = successors.get(subject) if subject and occurrence.finding.side == "base" else subject
        if subject is None or crd is None or crd.kind != "CustomResourceDefinition":
            return False
        if any((path, occurrence.key) not in in_this_change for path in agreeing(crd)):
            return True
        return any(_agree_at(occurrence.finding.field, subject, crd, source) for source in as_they_were(crd))

    return dict.fromkeys(filter(is_old, findings))


def _agree_at(field: FieldPath, subject: Resource, copy: Resource, source: Resource) -> bool:
    """For a copy that is patched or trimmed elsewhere. `field` is in `subject`, which is the copy on either side."""
    if field[:2] != ("spec", "versions") or field[3:5] != ("schema", "openAPIV3Schema") or not field[5:]:
        return False
    name = dig(subject.data, *field[:3], "name")
    *steps, key = field[3:-1] if isinstance(field[-1], int) else field[3:]
    one, other = (
        next((dig(it, *steps) for _, it in mappings_at(crd.data, *field[:2]) if it.get("name") == name), None)
        for crd in (copy, source)
    )
    return isinstance(one, dict) and isinstance(other, dict) and one.get(str(key)) == other.get(str(key))


def _schemas(crd: Resource) -> tuple[object, ...]:
    return tuple(dig(crd.data, "spec", key) for key in ("versions", "scope", "names"))


def _told_at_source(
    rule: Rule, findings: Sequence[Occurrence], snapshots: Snapshots, config: Config
) -> dict[Occurrence, None]:
    @cache
    def sources(resource: Resource) -> list[str]:
        found = source_files(snapshots.new, resource, snapshots.old.repository)
        return [path for path in found if not config.ignores(path)]

    in_renders = {
        it: sources(it.resource)
        for it in findings
        if it.resource and it.finding.side == "head" and is_render(snapshots.new, it.resource)
        if it.location.path == it.path
    }
    paths = frozenset(path for found in in_renders.values() for path in found)
    if not paths:
        return {}
    had: dict[Hashable, list[Occurrence]] = {}
    for old in run_rule(rule, snapshots.as_they_were(paths), config):
        if old.unit and old.unit.kind != "plain":
            had.setdefault(old.fault, []).append(old)
    return dict.fromkeys(
        it for it, found in in_renders.items() if any(_repeats(it, old, found) for old in had.get(it.fault, ()))
    )


def _repeats(new: Occurrence, old: Occurrence, sources: list[str]) -> bool:
    is_graver = SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity)
    is_in_csv = new.object[0] == "ClusterServiceVersion"
    return old.path in sources and not is_graver and (is_in_csv or new.may_be_named_after(old))
