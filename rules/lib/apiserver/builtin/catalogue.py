"""The kinds and resources that Kubernetes serves itself. `tools/schemas.py` writes the data."""

import json
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from rules.lib.kube.versions import KubeVersion


class Kind(NamedTuple):
    plural: str
    is_namespaced: bool
    since: int  # The minor release that brought it to this version. 0: 1.16 or before.
    struct: str  # Its type in `schema`. Empty for an alpha or beta version.


class ApiResource(NamedTuple):
    is_namespaced: bool
    verbs: list[str]  # Empty if the server that was run does not have it: it is gone, or newer.


@cache
def load(name: str) -> Any:
    return json.loads(pkgutil.get_data(__package__, f"data/{name}.json") or b"")


def newest_run() -> KubeVersion:
    """The release whose server gave the data."""
    return 1, load("_releases")["run"]


def newest_read() -> KubeVersion:
    """The last release of which the data has every kind and field."""
    return 1, load("_releases")["read"]


def kind_of(api_version: str, kind: str) -> Kind | None:
    """In any release since 1.16, whether or not the target still serves it, or does by default."""
    row = load("_kinds").get(api_version, {}).get(kind)
    return Kind(*row) if row else None


@cache
def all_kinds() -> Mapping[tuple[str, str], Kind]:
    """By `apiVersion` and `kind`."""
    return {(version, kind): Kind(*row) for version, rows in load("_kinds").items() for kind, row in rows.items()}


@cache
def resources() -> Mapping[str, Mapping[str, ApiResource]]:
    """By group, and then as a role names them: `pods`, `pods/log`. Of every version, alpha and removed ones too.

    Subresources are those that discovery lists. Names that only an authorizer knows, such as `nodes/metrics`,
    `users` or `signers`, are not here.
    """
    return {
        group: {name: ApiResource(*row) for name, row in rows.items()} for group, rows in load("_resources").items()
    }
