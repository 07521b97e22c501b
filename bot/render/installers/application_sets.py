"""The Applications that an ApplicationSet makes, as far as the files decide. Other parameters stay placeholders."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from bot.render.helm.folders import matching
from bot.render.installers.orders import Declared
from bot.render.installers.views import at, with_strings
from bot.trees.workspace import Workspace
from rules.lib.helm.values import leaves
from rules.lib.paths import folders_above
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import dig, list_at, mapping_at, string_at

MOST_APPLICATIONS = 500
_PARAMETER = lazy_pattern(r"\{\{-?\s*(?:\.?([\w.\[\]-]+?)|index\s+\.path\.segments\s+(\d+))\s*-?\}\}")
_FILE = "the file"  # No template can name it.

Parameters = dict[str, str]


def applications_of(declared: Declared, workspace: Workspace) -> Iterator[Declared]:
    template, generators = (
        at(declared.located, "spec", "template"),
        list_at(declared.located.value, "spec", "generators"),
    )
    if dig(declared.located.value, "spec", "templatePatch"):
        return  # It may change any setting.
    for parameters in islice((it for each in generators for it in _generated(each, workspace)), MOST_APPLICATIONS):
        data = {**mapping_at(with_strings(_filled(template.value, parameters), _as_variables)), "kind": "Application"}
        inputs = (*declared.inputs, *filter(None, [parameters.get(_FILE)]))
        yield Declared(template._replace(value=data), declared.home, inputs)


def _filled(data: Any, parameters: Parameters) -> Any:
    return with_strings(data, partial(_PARAMETER.sub, lambda it: parameters.get(it[1] or f"path[{it[2]}]", it[0])))


def _as_variables(text: str) -> str:
    """A chart that prints `{{ name }}` without quotes would not give YAML."""
    return _PARAMETER.sub(lambda it: f"${{{it[1] or it[2]}}}", text)


def _generated(generator: Any, workspace: Workspace) -> Iterator[Parameters]:
    if dig(generator, "selector") or any(dig(each, "template", "spec") for each in mapping_at(generator).values()):
        return
    if elements := list_at(generator, "list", "elements"):
        yield from map(_flat, elements)
    elif git := mapping_at(generator, "git"):
        values = _flat({"values": mapping_at(git, "values")})
        yield from (found | _filled(values, found) for found in _from_git(git, workspace))
    elif len(pair := list_at(generator, "matrix", "generators")) == 2:
        for first in islice(_generated(pair[0], workspace), MOST_APPLICATIONS):
            yield from (second | first for second in _generated(_filled(pair[1], first), workspace))
    else:
        yield {}


def _from_git(git: dict[str, Any], workspace: Workspace) -> Iterator[Parameters]:
    def chosen(key: str, paths: set[str]) -> list[str]:
        found: dict[bool, set[str]] = {False: set(), True: set()}
        for entry in list_at(git, key):
            found[dig(entry, "exclude") is True].update(matching(string_at(entry, "path"), paths))
        return sorted(found[False] - found[True])

    prefix = f"{name}." if (name := string_at(git, "pathParamPrefix")) else ""
    folders = {
        folder for path in workspace.paths for folder in folders_above(path) if folder and "/." not in f"/{folder}"
    }
    yield from (_of_folder(folder, prefix) for folder in chosen("directories", folders))
    for file in workspace.files(chosen("files", set(workspace.paths))[:MOST_APPLICATIONS]):
        own = {_FILE: file.path, f"{prefix}path.filename": posixpath.basename(file.path)}
        for document in file.documents[:1]:
            for entry in document.data if isinstance(document.data, list) else [document.data]:
                yield _flat(entry) | _of_folder(posixpath.dirname(file.path), prefix) | own


def _of_folder(folder: str, prefix: str) -> Parameters:
    name = posixpath.basename(folder)
    found = {"path": folder, "path.path": folder, "path.basename": name}
    found["path.basenameNormalized"] = re.sub(r"[^a-z0-9.-]", "-", name.lower())
    found |= {f"path[{index}]": step for index, step in enumerate(folder.split("/"))}
    return {prefix + key: value for key, value in found.items()}


def _flat(data: Any) -> Parameters:
    scalars = ((keys, value) for keys, value in leaves(data) if isinstance(value, str | int | float))
    return {".".join(keys): str(it).lower() if isinstance(it, bool) else str(it) for keys, it in scalars}
