"""What a newer Kubernetes, or other module, does to the types that a CRD embeds: one warning, led by what can bite."""

import posixpath
import re

from rules.crd.compare.breaks import Break
from rules.crd.compare.consequence import confined
from rules.engine.finding import Roundup
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition
from rules.lib.go.layout import api_folders, feeding_crds, is_go_source
from rules.lib.yaml.fields import string_at

TITLE = "Other changes that come with embedded types"
MOST_GO_FILES = 200

_GENERATOR = ("metadata", "annotations", "controller-gen.kubebuilder.io/version")
_MODULES = (
    r"(?m)^.*\b(?:k8s\.io/(?:api|apimachinery)|controller-tools|gateway-api|openshift/api|apis/monitoring) .*v\d.*$"
)
_FIELD = r'json:"(\w+)'
_MARKED_AS_REQUIRED = r"\+(?:kubebuilder:validation:Required|required)\b.*\n(?:[ \t]*//.*\n)*+.*?"
_HAS_LIST_TYPE = r"\+listType=.*\n(?:[ \t]*//.*\n)*+.*?"
_FROM_MARKERS = ("crd/list-type-changed", "crd/default-changed")
# What Kubernetes has taken out of its types, and what it has marked as required.
_KNOWN = {
    "crd/field-removed": ("claims", "clusterName", "resizeStatus", "selfLink", "source", "workloadRef"),
    "crd/required-added": ("ip", "port"),
}
# Pods may repeat a key in these lists. In the others, such as containers and volumes, they never could.
_REPEATED_IN_PRACTICE = ("env", "ports", "imagePullSecrets", "hostAliases")
_BITING = 1  # The rank of those lists, and of `env` before them.
_ADVICE = "This comes with a type from another module. Where users may rely on it, say so in the release notes."
_ENV_ADVICE = (
    "This comes with Kubernetes' own types. A pod may repeat a name in `env`, and users do so to override a value. "
    "Take the list type out again when the CRD is generated, or say so in the release notes."
)


def with_bump_gathered(breaks: list[Break], after: Snapshot, old: Definition, new: Definition) -> list[Break]:
    generators = {string_at(side.resource.data, *_GENERATOR) for side in (old, new)}
    own = after.shared(_fields_beside_a_bump) if breaks and "" not in generators else None
    if own is None and not any(found.is_upstream for found in breaks):
        return breaks
    is_bumped = len(generators - {""}) > 1 or after.shared(_bumps_a_module)

    def comes_from_upstream(found: Break) -> bool:
        if own and "." in found.label and _name(found) not in own:
            return True
        if not found.is_upstream:
            return False
        is_known = _name(found) in _KNOWN.get(found.rule, ())
        is_keyed = found.rule == "crd/list-type-changed" and _name(found) not in after.shared(_newly_typed_lists)
        if (is_known or is_keyed or found.rule == "crd/default-changed") and generators != {""}:
            return True  # The CRD may be generated anew long after the bump.
        if is_known and not after.shared(_has_go_module):
            return True  # Generators for other languages leave no mark.
        is_typical = found.rule in _FROM_MARKERS or is_known
        if is_bumped:
            return is_typical or _name(found) not in after.shared(_own_fields)
        # A CRD that is copied from another repository shows nothing of the bump there.
        return is_typical and not after.shared(_has_go_module) and generators != {""}

    ranks = {index: _rank(found) for index, found in enumerate(breaks) if comes_from_upstream(found)}
    can_bite = any(rank <= _BITING and breaks[index].finding.severity != "notice" for index, rank in ranks.items())
    return [_gathered(found, can_bite) if index in ranks else found for index, found in enumerate(breaks)]


def with_markers_heeded(breaks: list[Break], after: Snapshot, old: Definition, new: Definition) -> list[Break]:
    """A newer controller-gen heeds markers that have long been in the Go types, such as `Required` by `omitempty`."""
    if len({string_at(side.resource.data, *_GENERATOR) for side in (old, new)} - {""}) < 2 or not _has_go_module(after):
        return breaks

    def is_from_an_old_marker(found: Break) -> bool:
        if found.rule != "crd/required-added" or found.is_upstream:
            return False
        name = _name(found)
        return name in after.shared(_long_required) or name not in after.shared(_own_fields) | after.shared(
            _own_fields_now
        )

    reason = "It comes with a newer controller-gen, and not with an edit to the Go field."
    roundup = Roundup("Other fields that the newer controller-gen requires")
    return [
        confined(found, reason)._replace(edits=(), roundup=roundup) if is_from_an_old_marker(found) else found
        for found in breaks
    ]


def _name(found: Break) -> str:
    return found.label.rpartition(".")[2].removesuffix("[]")


def _gathered(found: Break, can_bite: bool) -> Break:
    """Beside a list in which pods do repeat a key, the rest is churn."""
    rank = _rank(found)
    finding = found.finding
    if finding.severity != "notice":
        severity = "notice" if can_bite and rank > _BITING else "warning"
        finding = finding.but(severity=severity, advice=_ADVICE if rank else _ENV_ADVICE)
    return found._replace(finding=finding, edits=(), marker="", roundup=Roundup(TITLE, rank))


def _rank(found: Break) -> int:
    if found.rule == "crd/list-type-changed":
        if found.finding.severity == "warning" and not found.finding.error:
            return 6
        return 0 if _name(found) == "env" else 1 if _name(found) in _REPEATED_IN_PRACTICE else 4
    return {"crd/field-removed": 3, "crd/default-changed": 5}.get(found.rule, 2)


def _is_own(path: str, name: str) -> bool:
    return posixpath.basename(path).endswith(name) and "/vendor/" not in f"/{path}"


def _has_go_module(snapshot: Snapshot) -> bool:
    return any(_is_own(path, "go.mod") for path in snapshot.repository.paths)


def _bumps_a_module(after: Snapshot) -> bool:
    paths = sorted(path for path in after.touched if _is_own(path, "go.mod"))[:MOST_GO_FILES]
    was, now = (
        {file.path: re.findall(_MODULES, file.text) for file in side.repository.files(paths)}
        for side in (after.before or after, after)
    )
    return any(was[path] != now[path] for path in was.keys() & now.keys())


def _fields_beside_a_bump(after: Snapshot) -> set[str] | None:
    """All of the project's own, if the change edits a `go.mod` and no API type. Any other field is another module's."""
    if not any(_is_own(path, "go.mod") for path in after.touched):
        return None
    edited = [it for it in after.touched if is_go_source(it) and _is_own(it, ".go")]
    # An API type may embed one from any package of its module.
    if len(edited) > MOST_GO_FILES or _fields_in(after.before or after, edited) - _fields_in(after, edited):
        return None
    folders = api_folders(after.repository.paths)
    paths = [it for it in after.repository.paths if is_go_source(it) and posixpath.dirname(it) in folders]
    if len(paths) > MOST_GO_FILES or feeding_crds(after.touched, after.repository.paths):
        return None
    return _fields_in(after, paths)


def _fields_in(side: Snapshot, paths: list[str], pattern: str = _FIELD) -> set[str]:
    return {name for file in side.repository.files(paths) for name in re.findall(pattern, file.text)}


def _own_fields(after: Snapshot) -> set[str]:
    """Those of the API types that the change edits. A project may put fields of its own beside the embedded ones."""
    return _in_edited_types(_FIELD, after, after.before or after)


def _own_fields_now(after: Snapshot) -> set[str]:
    return _in_edited_types(_FIELD, after, after)


def _newly_typed_lists(after: Snapshot) -> set[str]:
    was, now = (_in_edited_types(_HAS_LIST_TYPE + _FIELD, after, side) for side in (after.before or after, after))
    return now - was


def _long_required(after: Snapshot) -> set[str]:
    return _in_edited_types(_MARKED_AS_REQUIRED + _FIELD, after, after.before or after)


def _in_edited_types(pattern: str, after: Snapshot, side: Snapshot) -> set[str]:
    paths = sorted(path for path in after.touched if _is_own(path, ".go") and re.search(r"apis?/|types", path))
    return _fields_in(side, [path for path in paths if "zz_" not in path][:MOST_GO_FILES], pattern)
