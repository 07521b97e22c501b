"""Writes rules/lib/apiserver/builtin/data: `python -m tools.schemas CLONE`, where CLONE is one of k8s.io/api.

The kube-apiserver on PATH gives the schemas and the resources. The clone's tags give the release in which each kind
and field came or went, and those that are newer than that server. Its HEAD counts as the release after the last tag.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from tests.apiserver import ApiServer, running_apiserver
from tools.go_api import Api, read_api

DATA = Path(__file__).parent.parent / "rules/lib/apiserver/builtin/data"
OLDEST = 16
_SPECIAL = {"Quantity": "quantity", "IntOrString": "int-or-string", "Time": "time", "MicroTime": "microtime"}
_FORMATS = {"byte": "bytes", "int32": "int32", "int64": "int64", "double": "number"}
_EVERYTHING = ("--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true")

Json = dict[str, Any]


def is_stable(api_version: str) -> bool:
    return re.fullmatch(r"(.*/)?v\d+", api_version) is not None


def discovered(server: ApiServer) -> dict[str, list[Json]]:
    groups = server.request("GET", "/apis").body["groups"]
    versions = ["v1", *(each["groupVersion"] for group in groups for each in group["versions"])]
    return {version: server.request("GET", _root(version)).body["resources"] for version in versions}


def published(server: ApiServer, versions: list[str]) -> Json:
    schemas: Json = {}
    for version in versions:
        body = server.request("GET", f"/openapi/v3{_root(version)}").body
        schemas |= (json.loads(body["message"]) if "message" in body else body)["components"]["schemas"]
    return schemas


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _short(name: str) -> str:
    *_, package, version, struct = name.split(".")
    return f"{package}/{version}.{struct}"


def _type_of(schema: Json, schemas: Json) -> str:
    if reference := schema.get("allOf", [schema])[0].get("$ref"):
        name = reference.rpartition("/")[2]
        return _SPECIAL.get(name.rpartition(".")[2]) or (_short(name) if "properties" in schemas[name] else "any")
    if schema["type"] == "array":
        return "[]" + _type_of(schema["items"], schemas)
    if schema["type"] == "object":
        return "{}" + _type_of(schema["additionalProperties"], schemas)
    return _FORMATS.get(schema.get("format", ""), "bool" if schema["type"] == "boolean" else "string")


def _struct(schema: Json, schemas: Json) -> Json:
    properties = schema["properties"]
    enums = {key: it.get("items", it).get("enum") for key, it in properties.items()}
    return {
        "fields": {key: _type_of(it, schemas) for key, it in properties.items()},
        "required": schema.get("required", []),
        "enums": {key: values for key, values in enums.items() if values},
        "keys": {key: keys for key, it in properties.items() if (keys := it.get("x-kubernetes-list-map-keys"))},
        "inline": [key for key, it in properties.items() if it.get("default") == {} and "allOf" in it],
        "since": {},
        "until": {},
        "later_values": {},
    }


def _add_history(structs: Json, name: str, history: dict[int, Api], run: int) -> None:
    struct = structs.setdefault(name, defaultdict(dict))
    releases = [minor for minor, api in history.items() if name in api.fields]
    for key in sorted({key for minor in releases for key in history[minor].fields[name]}):
        having = [minor for minor in releases if key in history[minor].fields[name]]
        struct["fields"].setdefault(key, history[having[-1]].fields[name][key])
        if having[0] > releases[0]:
            struct["since"][key] = having[0]
        if having[-1] < releases[-1]:
            struct["until"][key] = having[-1]
    for key, values in struct["enums"].items():
        later = {value for minor in releases if minor > run for value in history[minor].values.get((name, key), ())}
        if later := later - {*values, *history[run].values.get((name, key), ())}:
            struct["later_values"][key] = sorted(later)


def _structs(roots: list[str], schemas: Json, history: dict[int, Api], run: int) -> Json:
    """All that the kinds refer to."""
    by_name = {_short(name): schema for name, schema in schemas.items() if "properties" in schema}
    structs: Json = {}
    waiting = list(roots)
    while waiting:
        name = waiting.pop().lstrip("[]{}")
        if "/" in name and name not in structs:
            if name in by_name:
                structs[name] = _struct(by_name[name], schemas)
            _add_history(structs, name, history, run)
            waiting += structs[name]["fields"].values()
    return structs


def _plural(kind: str) -> str:
    """For a kind that the server that was run does not have."""
    return re.sub(r"(?<![aeiou])ys$", "ies", kind.lower() + ("es" if kind.endswith("s") else "s"))


def _kinds(served: dict[str, list[Json]], schemas: Json, history: dict[int, Api]) -> Json:
    types = {
        (f"{gvk['group']}/{gvk['version']}".lstrip("/"), gvk["kind"]): _short(name)
        for name, schema in schemas.items()
        for gvk in schema.get("x-kubernetes-group-version-kind", ())
    }
    rows = {
        (version, it["kind"]): [it["name"], it["namespaced"], 0, types.get((version, it["kind"]), "")]
        for version, resources in served.items()
        for it in resources
        if "/" not in it["name"]
    }
    for minor, api in reversed(history.items()):
        for (version, kind), (name, is_namespaced) in api.kinds.items():
            if kind not in ("Eviction", "ImageReview"):  # They have clients, and no collection.
                row = rows.setdefault((version, kind), [_plural(kind), is_namespaced, 0, name])
                row[2] = minor if minor > OLDEST else 0
    kinds: Json = defaultdict(dict)
    for (version, kind), row in rows.items():
        kinds[version][kind] = [*row[:3], row[3] if is_stable(version) else ""]
    return kinds


def _resources(served: dict[str, list[Json]], kinds: Json) -> Json:
    groups: Json = defaultdict(dict)
    for version, rows in kinds.items():
        groups[version.rpartition("/")[0]] |= {row[0]: [row[1], []] for row in rows.values()}
    for version, resources in served.items():
        for it in resources:
            groups[version.rpartition("/")[0]][it["name"]] = [it["namespaced"], sorted(it["verbs"])]
    return groups


def _write(name: str, sections: Json) -> None:
    """A line for each entry, so that a new release is a readable diff."""

    def section(entries: Json) -> str:
        rows = (
            f"{json.dumps(key)}:{json.dumps(entries[key], separators=(',', ':'), sort_keys=True)}"
            for key in sorted(entries)
        )
        return "{\n" + ",\n".join(rows) + "\n}"

    (DATA / f"{name}.json").write_text(section(sections) + "\n")


def main(clone: str) -> None:
    tags = subprocess.run(["git", "-C", clone, "tag"], capture_output=True, text=True, check=True).stdout
    read = max(map(int, re.findall(r"(?m)^kubernetes-1\.(\d+)\.0$", tags)))
    history = {minor: read_api(clone, f"kubernetes-1.{minor}.0") for minor in range(OLDEST, read + 1)}
    history[read + 1] = read_api(clone, "HEAD")
    with running_apiserver(*_EVERYTHING) as server:
        run = int(server.request("GET", "/version").body["minor"])
        served = discovered(server)
        schemas = published(server, list(filter(is_stable, served)))
    kinds = _kinds(served, schemas, history)
    roots = [row[3] for rows in kinds.values() for kind, row in rows.items() if kind != "CustomResourceDefinition"]
    packages: Json = defaultdict(dict)
    for name, struct in _structs(roots, schemas, history, run).items():
        packages[name.partition("/")[0]][name] = {key: value for key, value in struct.items() if value}
    for stale in DATA.glob("*.json"):
        stale.unlink()
    for package, structs in packages.items():
        _write(package, structs)
    _write("_kinds", kinds)
    _write("_resources", _resources(served, kinds))
    _write("_releases", {"run": run, "read": read})


if __name__ == "__main__":
    main(*sys.argv[1:])
