from collections.abc import Iterator

from rules.drift.common.examples import MODULE, ROLE
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.go.layout import (
    feeding_crds,
    feeding_markers,
    has_package_markers,
    may_declare_constants,
    may_declare_types,
)
from rules.lib.quoting import code

_CONTROLLER = "package controller\n\n// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch\n"
_ADVICE = "Run `make manifests`, or whatever runs controller-gen here, and commit what it writes."


@rule(
    "drift/source",
    "warning",
    reads=["files:*.go", "files:*config/rbac/role.yaml"],
    summary="Go types or markers changed, and what is generated from them did not.",
    what="""\
Works out what a change to Go fields, JSON tags and `+kubebuilder` markers does to the CRD, role or webhooks that
controller-gen writes, and reports each part that the file does not show. Descriptions do not count, and neither does
what was out of step before. It also reports a grant that is written into the generated role by hand. The Go is parsed,
never compiled or run. [Operators](operators.md) lists the markers that are read.""",
    why="""\
The cluster gets the generated file. The API server silently drops a field that the CRD lacks, and refuses the
controller what its role lacks.""",
    example=Example(
        _CONTROLLER.replace("watch", "watch;delete"),
        _CONTROLLER,
        path="internal/controller/backup_controller.go",
        old=_CONTROLLER,
        beside={**MODULE, "config/rbac/role.yaml": ROLE},
    ),
    sources=["https://book.kubebuilder.io/reference/markers"],
)
def source(snapshot: Snapshot) -> Iterator[Finding]:
    if not (before := snapshot.before) or not before.repository.paths:
        return
    sides, paths = (snapshot.repository, before.repository), snapshot.repository.paths
    in_apis, anywhere = feeding_crds(snapshot.touched, paths), feeding_markers(snapshot.touched, paths)
    findings: list[Finding] = []
    if any(has_package_markers(file.text) for side in sides for file in side.files(anywhere)):
        readable = _without_broken(snapshot, anywhere)
        findings += (*_of_grants(before, snapshot, readable), *_of_webhooks(before, snapshot, readable))
    texts = (file.text for side in sides for file in side.files(in_apis))
    if any(may_declare_types(text) or may_declare_constants(text) for text in texts):
        findings += _of_types(before, snapshot, in_apis)
    for finding in findings:
        # One command mends them all.
        yield finding.but(grouping=Grouping(comment_key="regenerate"))
    for path in sorted(it for it in snapshot.touched if it.endswith("config/rbac/role.yaml")):
        yield from _of_role(before, snapshot, path)


def _of_role(before: Snapshot, after: Snapshot, path: str) -> Iterator[Finding]:
    from rules.drift.common.by_hand import unmarked_grants
    from rules.lib.go.rbac import marker_for
    from rules.lib.kube.permissions import as_rules, in_words

    for role, permissions in unmarked_grants(before, after, path):
        first = min(permissions)
        granting = role.allowing(first.verb, first.group, first.resource, first.name)
        yield Finding(
            role.resource,
            granting.field if granting else role.field,
            f"No marker grants {in_words(permissions)}, so the next `make manifests` takes that out of this role.",
            source_line="\n".join(marker_for(rule, role.resource.namespace) for rule in as_rules(permissions)),
            key="by hand",
        )


def _of_types(before: Snapshot, after: Snapshot, touched: list[str]) -> Iterator[Finding]:
    from rules.drift.common.types import crds_behind

    told = set()
    for kind, version, path, lag in crds_behind(before, after, touched):
        if (lag.location, lag.side, lag.what) in told:  # Its type is used in several places.
            continue
        told.add((lag.location, lag.side, lag.what))
        api = f"{kind} {code(version)}"
        yield Finding(
            lag.location,
            (),
            f"{f'{code(lag.label)} of {api}' if lag.label else api} {lag.what}.",
            advice=f"{code(path)} is out of date. {_ADVICE}" if path else _ADVICE,
            side=lag.side,
            key=repr((kind, version, lag.label, *(lag.aspect or ()))),
        )


def _without_broken(snapshot: Snapshot, paths: list[str]) -> list[str]:
    from rules.lib.go.syntax import parse

    marked = (file for file in snapshot.repository.files(paths) if has_package_markers(file.text))
    broken = {file.path for file in marked if parse(file).is_broken}
    for path in broken:
        snapshot.skip(path, "it does not parse as Go, so its markers are not compared with the role or the webhooks")
    return [path for path in paths if path not in broken]


def _of_webhooks(before: Snapshot, after: Snapshot, touched: list[str]) -> Iterator[Finding]:
    from rules.drift.common.webhooks import webhooks_behind

    for hook, what, side in webhooks_behind(before, after, touched):
        message = f"The webhook {code(hook.key.name)} {what}."
        yield Finding(hook.marker.location, (), message, advice=_advice(hook.is_read), side=side, key=repr(hook.key[:]))


def _advice(is_read: bool) -> str:
    return (
        _ADVICE if is_read else f"controller-gen passes over this in a doc comment: put an empty line below. {_ADVICE}"
    )


def _of_grants(before: Snapshot, after: Snapshot, touched: list[str]) -> Iterator[Finding]:
    from rules.drift.common.markers import roles_behind
    from rules.lib.kube.permissions import in_words

    for grant, permissions, path, is_removed in roles_behind(before, after, touched):
        if is_removed:
            message = f"No marker grants {in_words(permissions)} any more, and {code(path)} still does."
        else:
            message = f"This marker grants {in_words(permissions)} and {code(path)} does not, so that is forbidden."
        yield Finding(
            grant.marker.location,
            (),
            message,
            advice=_advice(grant.is_read),
            side="base" if is_removed else "head",
            key=repr((is_removed, sorted({permission[:2] for permission in permissions}))),
        )
