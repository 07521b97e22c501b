"""The files that kustomize is given.

Kustomizations and plugin configurations are written anew from the data that was checked, so that no
difference between two YAML parsers can hide a path from the check.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.render.kustomize.graph import Top
from bot.render.kustomize.kustomization import Kustomization
from bot.render.kustomize.references import Reference
from bot.render.kustomize.schemas import SCHEMA_KEY, without_schemas
from rules.lib.kube.kustomization import PLUGIN_ROLES, joined
from rules.lib.kube.located import Located
from rules.lib.yaml.edits import Edit, Remove, Set, apply_edits

_NO_KINDS = ".openapi.json"


class Job(NamedTuple):
    """One run of kustomize. Equal jobs have equal results."""

    arguments: tuple[str, ...]
    files: tuple[tuple[str, bytes], ...]


class Options(NamedTuple):
    """What makes kustomize several times slower, and is seldom needed."""

    names_sources: bool = False  # It says which file each object comes from.
    knows_kinds: bool = True  # It loads the schemas of Kubernetes' own kinds.


def stage(top: Top, options: Options, *, drop_missing: bool = False) -> Job:
    """Without what is refused, and with `drop_missing` also without the entries of files that do not exist."""
    checked = {
        path: content
        for member in top.members.values()
        for path, content in _checked_files(member, options if member is top.kustomization else None, drop_missing)
    }
    contents = top.workspace.read(sorted(top.files("resource", "component", "patch", "data") - checked.keys()))
    files = {path: content for path, content in contents.items() if isinstance(content, bytes)}
    word, resources = SCHEMA_KEY.encode(), top.files("resource") - top.files("patch", "data")
    reaching = b" ".join(it for path, it in (files | checked).items() if path not in resources and word in it)
    if b"fieldPath" not in reaching:  # A replacement may carry a part of a schema anywhere.
        named = set(re.findall(r"[^\W_]+", reaching.decode(errors="replace")))
        for file in top.workspace.files(path for path in resources if word in files.get(path, b"")):
            files[file.path] = without_schemas(file, named)
    arguments: tuple[str, ...] = ("build", f"./{top.folder}")
    if any(_reads_above_itself(member) for member in top.members.values()):
        # Flux builds this way, and many Makefiles do. The copy holds nothing but checked files.
        arguments += ("--load-restrictor", "LoadRestrictionsNone")
    return Job(arguments, tuple((files | checked).items()))


def _checked_files(member: Kustomization, options: Options | None, drop_missing: bool) -> Iterator[tuple[str, bytes]]:
    """Only the top has `options`."""
    data = _mended(member.root, member, drop_missing)
    if isinstance(data, dict):
        lists = {f"{role}s" for role in PLUGIN_ROLES}
        data = {key: value for key, value in data.items() if key.casefold() not in lists or not isinstance(value, list)}
        for number, (role, located) in enumerate(member.builtins):
            if configuration := _mended(located, member, drop_missing):
                name = f".{role}-{number}.json"
                data[f"{role}s"] = [*_listed(data, f"{role}s"), name]
                yield posixpath.join(member.folder, name), _as_json(configuration)
        for reference in member.references:
            if reference.role in PLUGIN_ROLES and reference.problem == "missing" and not drop_missing:
                data[f"{reference.role}s"] = [*_listed(data, f"{reference.role}s"), reference.text]
        if member.references:
            # What is left of it may be empty, which kustomize would refuse.
            data.setdefault("resources", [])
        if options and member.root.value.keys() - {"apiVersion", "kind"}:
            data["buildMetadata"] = ["originAnnotations"] * options.names_sources
        if options and not options.knows_kinds:
            data["openapi"] = {"path": _NO_KINDS}
            yield posixpath.join(member.folder, _NO_KINDS), _as_json({"definitions": {}})
    for path in member.paths:
        yield path, _as_json(data)


def _mended(root: Located, member: Kustomization, drop_missing: bool) -> Any:
    edits: list[Edit] = []
    for reference in member.references:
        field = reference.located.field
        if reference.located.origin is not root.origin:
            continue
        if reference.is_refused or (reference.problem and drop_missing):
            # An entry means nothing without its path.
            edits.append(Remove(field[:-1] if field and str(field[-1]).casefold() == "path" else field))
        elif not reference.problem and reference.target != joined(member.folder, reference.text):
            edits.append(Set(field, _past_links(reference, member.folder)))
    return apply_edits(root.value, edits)


def _past_links(reference: Reference, folder: str) -> str:
    """The copy holds no links, so an entry that leads through one names its target."""
    key: str = reference.located.value.removesuffix(reference.text)
    return f"{key}./{posixpath.relpath(f'/{reference.target}', f'/{folder}')}"


def _reads_above_itself(member: Kustomization) -> bool:
    inside = posixpath.join(member.folder, "")
    return any(reference.is_file and not reference.target.startswith(inside) for reference in member.references)


def _listed(data: dict[str, Any], key: str) -> list[Any]:
    return data[key] if isinstance(data.get(key), list) else []


def _as_json(data: Any) -> bytes:
    return json.dumps(data, ensure_ascii=False).encode(errors="replace")
