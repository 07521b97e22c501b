"""Which Go files may feed a CRD, a role or a webhook, from names and text alone. It imports no parser."""

import posixpath
import re
from collections.abc import Collection, Iterable

RBAC_MARKER = "+kubebuilder:rbac:"
WEBHOOK_MARKER = "+kubebuilder:webhook:"
ENUM_MARKER = "+k8s:enum"
MOST_LIKELY_FILES = 300  # That are read for their markers.
MOST_GO_FILES = 3000  # That are read to be sure that no marker grants something.

_NEVER_GENERATED_FROM = r"(^|/)(vendor|testdata|third[-_]party|node_modules|[._][^/]*)/|_test\.go$|(^|/)zz_generated"
_YAML = (".yaml", ".yml")
_ROLE_FILES = ("role.yaml", "role.yml")
_CRD_FILE = r"(?i)crd|customresource|\.[a-z]++_[a-z0-9]++\.ya?ml$"
_ONLY_IN_AN_API = r"/(groupversion_info|zz_generated[._]deepcopy\w*)\.go$"
_USUAL_IN_AN_API = r"/(v\d+((alpha|beta)\d+)?|apis?(/[^/]+){0,3})/([^/]*types[^/]*|doc|register)\.go$"


def is_go_source(path: str) -> bool:
    """The project's own code, but for tests and what controller-gen wrote itself."""
    return path.endswith(".go") and not re.search(_NEVER_GENERATED_FROM, path)


def api_folders(paths: Iterable[str]) -> set[str]:
    """The packages that look as if they declared the types of an API."""
    is_sign = re.compile(f"{_ONLY_IN_AN_API}|{_USUAL_IN_AN_API}").search
    folders = {posixpath.dirname(path) for path in paths if path.endswith(".go") and is_sign(f"/{path}")}
    return {folder for folder in folders if is_go_source(posixpath.join(folder, "types.go"))}


def feeding_crds(touched: Iterable[str], paths: Collection[str]) -> list[str]:
    """Those of the touched files that lie in an API's package, in a tree that seems to have CRDs."""
    sources = sorted(filter(is_go_source, touched))
    if not sources or not any(re.search(_CRD_FILE, path) for path in paths if path.endswith(_YAML)):
        return []
    folders = api_folders([*paths, *sources])
    return [path for path in sources if posixpath.dirname(path) in folders]


def is_webhook_file(path: str) -> bool:
    """Whether it has the name that controller-gen writes, in a folder for webhooks."""
    return bool(re.search(r"webhook.*/manifests(\.v1)?\.yaml$", path))


def feeding_markers(touched: Iterable[str], paths: Collection[str]) -> list[str]:
    """Any Go file may hold a marker, in a tree with a role or webhooks under a name that controller-gen writes."""
    sources = sorted(filter(is_go_source, touched))
    yamls = (path for path in paths if path.endswith(_YAML))
    return sources if sources and any(it.endswith(_ROLE_FILES) or is_webhook_file(it) for it in yamls) else []


def has_package_markers(text: str) -> bool:
    """Those for roles and webhooks, which may stand in any package."""
    return RBAC_MARKER in text or WEBHOOK_MARKER in text


def may_declare_constants(text: str) -> bool:
    """Strings of a named type, which are its values if it is marked as an enum."""
    return bool(re.search(r'(?m)^[ \t]*+(?:const[ \t]++)?+\w++[ \t]++(?!string\b)\w++[ \t]*+=[ \t]*+["`]', text))


def may_declare_types(text: str) -> bool:
    """Whether Go source, or some lines of it, may hold a part of a schema."""
    return bool(re.search(r'json:"|//[ \t]*\+\w|(?m:^[ \t]*type[ \t])', text))


def likeliest_with_markers(paths: Iterable[str]) -> list[str]:
    """The Go files in which `+kubebuilder:rbac` markers usually stand."""
    return [path for path in paths if is_go_source(path) and re.search(r"controller|reconcil|rbac|main\.go$", path)]


def likeliest_with_webhooks(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if is_go_source(path) and re.search(r"hook|admission|validat|mutat|default", path)]
