"""All that breaks between two definitions of one CRD."""

from collections.abc import Callable, Collection, Iterator

from rules.crd.compare import versions
from rules.crd.compare.breaks import Break, api_name
from rules.crd.compare.consequence import weighed
from rules.crd.compare.limits import roundup_of
from rules.engine.finding import Finding
from rules.lib.apiserver.definition import Definition, Version
from rules.lib.crd_diff import schemas
from rules.lib.crd_diff.difference import Difference, Pair, shown
from rules.lib.crd_diff.upstream import is_upstream
from rules.lib.crd_diff.witness.verdict import Judge, Verdict, first_difference
from rules.lib.memo import Memo
from rules.lib.quoting import code
from rules.lib.solver.assignment import SELF
from rules.lib.solver.shape import Shape
from rules.lib.yaml.fields import FieldPath

_UNDECIDED = "Whether this refuses a resource that is valid today could be neither proved nor refuted."


def breaks_between(
    old: Definition,
    new: Definition,
    converts: Callable[[Definition], bool] | None,
    memo: Memo | None = None,
    only: Collection[tuple[str, str, str]] | None = None,
) -> Iterator[Break]:
    """Witnesses are sought only given `converts`, which looks for a conversion webhook.

    Given the keys that matter as `only`, a change that is costly to judge is passed over unless it is among them.
    """
    yield from versions.breaks(old, new)
    judge = Judge(old, new, converts, memo)
    for before in old.versions:
        after = new.version(before.name)
        # A v1 version without a schema is refused, and prunes nothing.
        if after and (after.schema or new.legacy):
            yield from _schema_breaks(judge, old, new, before, after, only)


def _schema_breaks(
    judge: Judge, old: Definition, new: Definition, before: Version, after: Version, only: Collection[object] | None
) -> Iterator[Break]:
    is_served = before.served and after.served
    if not (is_served or before.storage):
        return
    root = Shape.of(old, before)
    # A new kind or group is a break of its own.
    pair = Pair(root, Shape.of(new._replace(kind=old.kind, group=old.group), after), (SELF,))
    told: set[object] = set()
    retyped: set[FieldPath] = set()
    for change in schemas.changes(pair, old.resource.data):
        is_below_retyped = any(change.at[: end + 1] in retyped for end in range(len(change.at)))
        if is_below_retyped or not (is_served or change.rule == "crd/field-removed"):
            continue
        if not (only is None or change.is_plain or (before.name, change.label, change.aspect) in only):
            continue
        group = change.group or (change.rule, change.label, change.aspect)
        if group not in told and (verdict := judge.verdict(change, before, after, root)):
            told.add(group)
            yield weighed(_break(change, verdict, old, new, before.name), change, old, before)
        if group in told and change.rule == "crd/type-changed":
            retyped.add(change.at)


def _refused_update(field: str, was: object, now: object) -> str:
    step = "be added" if was is None else "be removed" if now is None else f"go from {shown(was)} to {shown(now)}"
    return f" For example, {code(field)} can no longer {step}." if field else ""


def _break(change: Difference, verdict: Verdict, old: Definition, new: Definition, version: str) -> Break:
    api = api_name(old, version)
    opening = f"{code(change.label)} of {api} {change.what}" if change.label else f"{api} {change.what}"
    message = f"{opening}, so {change.consequence}." if verdict.is_certain else f"{opening}. {_UNDECIDED}"
    if verdict.update:
        message += _refused_update(*first_difference(*verdict.update))
    finding = Finding(
        (old if change.side == "base" else new).resource,
        change.field,
        message,
        error=verdict.error,
        advice=change.advice if verdict.is_certain else "Check it against the resources that users have.",
        severity=change.severity if verdict.is_certain else "warning",
        side=change.side,
        witness=verdict.witness,
        source_line=change.source_line,
    )
    found = Break(change.rule, version, change.label, change.aspect, finding, change.edits, change.marker, change.what)
    return found._replace(
        is_upstream=is_upstream(change.pair), roundup=roundup_of(change), stands_alone=change.stands_alone
    )
