from collections.abc import Iterator

from rules.drift.common.by_hand import marked_in
from rules.drift.common.copies import LEFT_BEHIND, Copies
from rules.drift.common.examples import MODULE, ROLE
from rules.drift.common.homes import builds_an_operator
from rules.drift.common.roles import Roles, Versions
from rules.engine.finding import Finding
from rules.engine.fix import unsafe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.go.layout import RBAC_MARKER, is_go_source
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES
from rules.lib.kube.permissions import Permission, as_rules, beyond, in_words
from rules.lib.quoting import code
from rules.lib.yaml.edits import Add
from rules.lib.yaml.fields import dig

_SOURCES = ("resources", "bases", "components")


@rule(
    "drift/role",
    "warning",
    reads=["changed:Role", "changed:ClusterRole", "changed:ClusterServiceVersion"],
    summary="Copies of a role agreed before the change, and no longer do.",
    what="""\
Compares a changed role with its copies in `config/`, a CSV's permissions, charts and installers, by what each allows.
Order, grouping and names do not count. Neither does a copy that lacked something before, or a bundle that
[stays as it was released](operators.md#copies).""",
    why="For users who install the copy, the controller is refused what it now needs, or keeps what it gave up.",
    example=Example(
        ROLE.replace("watch", "watch, create"),
        ROLE.replace("get, list", "list, get"),
        path="config/rbac/role.yaml",
        old=ROLE,
        beside={**MODULE, "deploy/rbac.yaml": ROLE},
        patch="unsafe",
    ),
    patch="Adds the missing rules to the copy. That is unsafe: the copy may be meant to allow less.",
    sources=["https://kubernetes.io/docs/reference/access-authn-authz/rbac/"],
)
def role(snapshot: Snapshot) -> Iterator[Finding]:
    if not snapshot.before or not snapshot.before.repository.paths:
        return
    copies, told = snapshot.shared(Copies), set[object]()
    roles = Roles(copies)
    for changed in roles.changed():
        if copies.home(changed.path).kind == "plain" and not builds_an_operator(snapshot, changed.path):
            continue
        others = list(roles.copies_of(changed))
        original = next((it for it in others if copies.home(it.path).kind == "config"), None)
        for other in others:
            if {changed.role, other.role} & told:
                continue
            if copies.home(other.path).kind == "config":
                finding = _ahead(copies, roles, changed, other)
            else:
                finding = _behind(copies, roles, changed, other, original)
            if finding:
                told.add(other.role if finding.subject is other.role.resource else changed.role)
                yield finding


def _unmatched(roles: Roles, changed: Versions, other: Versions) -> tuple[set[Permission], set[Permission]]:
    """What `other` did not gain, and did not lose. A rule may have moved to another role, on either side."""
    # A CSV merges the roles of an account, so what it gains may have stood in a neighbour of `other` all along.
    arrived = {permission for it in roles.beside(other) for permission in (it.new if changed.is_in_csv else it.gained)}
    moved_here = {permission for it in roles.beside(changed) for permission in it.lost}
    lacking = beyond(beyond(changed.gained, other.new), arrived | moved_here)
    kept = {permission for it in roles.beside(changed) for permission in (it.new if other.is_in_csv else it.gained)}
    return lacking, beyond(changed.lost & other.new, kept)


def _behind(
    copies: Copies, roles: Roles, changed: Versions, copy: Versions, original: Versions | None
) -> Finding | None:
    lacking, surplus = _unmatched(roles, changed, copy)
    if copy.role.resource.kind == "Role" and changed.role.resource.kind != "Role":
        lacking = set(filter(_fits_a_role, lacking))
    if original:  # What one copy does on its own, the others need not follow.
        wanted = {it for role in roles.beside(original) for it in role.new}
        lacking, surplus = lacking - beyond(lacking, wanted), beyond(surplus, wanted)
    if originals := {permission for it in roles.originals(changed) for permission in it.old}:
        # Where one copy only catches up with them, the other has lagged for longer than this change.
        lacking, surplus = beyond(lacking, originals), surplus & originals
    # Between two copies, only those that were equal are known to be meant to be.
    is_from_original = copies.home(changed.path).kind == "config" or changed.old == copy.old
    if not (lacking or surplus) or not is_from_original or copies.waits_for_a_release(copy.path):
        return None
    message = f"This role agreed with {code(changed.path)} until this change."
    if lacking:
        message += f" It lacks {in_words(lacking)}, so that is forbidden for users who install it."
    if surplus:
        message += f" It still grants {in_words(surplus)}."
    rules = as_rules(lacking) if not surplus else []
    return Finding(
        copy.role.resource,
        _field(copy, surplus),
        message,
        advice=copies.advice(copy.path),
        key=_key(copy),
        fix=unsafe(
            [Add(copy.role.field, it) for it in rules], condition="Only if this copy is meant to allow as much."
        ),
        grouping=LEFT_BEHIND,
    )


def _fits_a_role(permission: Permission) -> bool:
    from rules.lib.apiserver.builtin.catalogue import resources

    known = resources().get(permission.group, {}).get(permission.resource.partition("/")[0])
    return known is None or known.is_namespaced


def _ahead(copies: Copies, roles: Roles, copy: Versions, original: Versions) -> Finding | None:
    """A copy that changed by itself."""
    snapshot, folder = copies.after, copies.home(original.path).folder
    extra, dropped = _unmatched(roles, copy, original)
    is_equal = copy.old == original.old
    if not is_equal or copy.is_in_csv:
        extra = beyond(extra, {it for role in roles.beside(original) for it in role.new}) if copy.is_in_csv else set()
    if any(path.startswith(f"{folder}/") for path in snapshot.touched) and (copy.is_in_csv or not is_equal):
        dropped = set()  # A patch or a binding there may be the cause.
        extra = set() if _takes_in_more(copies, original) else extra
    if extra and (patches := roles.patches_beside(original)):
        extra = {it for it in extra if not any(it.resource in text for text in patches)}
    marked = [
        file.path
        for file in snapshot.repository.files(filter(is_go_source, snapshot.touched))
        if RBAC_MARKER in file.text
    ]
    if marked:  # `drift/source` tells what the original lacks.
        extra, dropped = beyond(extra, marked_in(snapshot.repository, marked)), set()
    if not (extra or dropped):
        return None
    what = (f"{verb} {in_words(own)}" for verb, own in (("also grants", extra), ("lacks", dropped)) if own)
    return Finding(
        copy.role.resource,
        _field(copy, extra),
        f"This role agreed with {code(original.path)} until this change. Now it {', and '.join(what)}.",
        advice="Make the change in the original too, so that every way of installing gets it.",
        key=_key(copy),
        grouping=LEFT_BEHIND,
    )


def _takes_in_more(copies: Copies, original: Versions) -> bool:
    """Whether a kustomization in `config/` changes what it reads, which may be roles from anywhere."""
    home = copies.home(original.path)
    paths = [it for it in copies.after.touched if copies.home(it) == home and it.endswith(tuple(KUSTOMIZATION_NAMES))]
    old, new = (
        [dig(it.data, key) for file in side.repository.files(paths) for it in file.documents for key in _SOURCES]
        for side in (copies.before, copies.after)
    )
    return old != new


def _field(copy: Versions, present: set[Permission]) -> tuple[str | int, ...]:
    """The rule that grants one of the permissions, or else the last, after which more would go."""
    rules = copy.role.rules
    granting = (copy.role.allowing(it.verb, it.group, it.resource, it.name) for it in sorted(present))
    return (next(filter(None, granting), None) or rules[-1]).field if rules else copy.role.field


def _key(copy: Versions) -> str:
    return ".".join(map(str, copy.role.field))
