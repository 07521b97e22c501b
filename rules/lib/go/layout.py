"""Which Go files may feed a CRD or a role, from names and text alone. It imports no parser."""

import posixpath
import re
from collections.abc import Iterable

RBAC_MARKER = "+kubebuilder:rbac:"
MOST_LIKELY_FILES = 300  # That are read for their markers.

_NEVER_GENERATED_FROM = r"(^|/)(vendor|testdata|third[-_]party|node_modules|[._][^/]*)/|_test\.go$|(^|/)zz_generated"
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


def may_declare_types(text: str) -> bool:
    """Whether Go source, or some lines of it, may hold a part of a schema."""
    return bool(re.search(r'json:"|//[ \t]*\+\w|(?m:^[ \t]*type[ \t])', text))


def likeliest_with_markers(paths: Iterable[str]) -> list[str]:
    """The Go files in which `+kubebuilder:rbac` markers usually stand."""
    return [path for path in paths if is_go_source(path) and re.search(r"controller|reconcil|rbac|main\.go$", path)]
