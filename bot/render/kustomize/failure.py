"""Finds the line that an error of kustomize is about. Its messages name files and objects, but hardly ever lines."""

import re
from collections.abc import Collection, Iterator
from itertools import product

from bot.render.kustomize.graph import Top
from bot.render.kustomize.patches import patches_of
from rules.engine.unit import Failure
from rules.lib.kube.kustomization import PLUGIN_ROLES
from rules.lib.kube.located import EACH, Located
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import string_at
from rules.lib.yaml.separators import separator_problem
from rules.lib.yaml.text import Location

# What an error says, and the fields of a kustomization in which to look for the words that it quotes.
_NAMED_ENTRIES: dict[str, list[tuple[str, ...]]] = {
    r"resource with name (\S+) does not match": [("replicas", EACH, "name")],
    r"var '\{?(\w+)": [("vars", EACH, "name")],
    r"(?:nothing selected by|multiple matches for selector) \S*/(\S+)\.": [("replacements", EACH, "source", "name")],
    r'field "([^"]+)" in replacement target': [("replacements", EACH, "targets", EACH, "fieldPaths", EACH)],
    r"fieldPath `([^`]+)` is missing": [("replacements", EACH, "source", "fieldPath")],
    r'Name:"([^"]+)"': [("configMapGenerator", EACH, "name"), ("secretGenerator", EACH, "name")],
}


def yaml_inputs(top: Top) -> set[str]:
    """The inputs that must be YAML. A generator's files may hold anything."""
    return top.files("resource", "patch", *PLUGIN_ROLES) | {member.file.path for member in top.members.values()}


def malformed(files: list[SourceFile]) -> Failure | None:
    for file in files:
        if problem := file.parsed.problem:
            return Failure(file.location(problem.offset, problem.offset), problem.message, unparsable=True)
    return None


def failure_of(top: Top, error: str, touched: Collection[str]) -> Failure:
    files = top.workspace.files(sorted(yaml_inputs(top)))
    if found := malformed(files):
        return found._replace(error=error)
    for file in files if re.search("document separator|<document start>", error) else ():
        if problem := separator_problem(file.text, spares_first_line=True):
            return Failure(file.location(problem.offset, problem.offset), error, unparsable=True)
    if re.search("already defined|duplicate merge key", error):
        for file in sorted(files, key=lambda file: file.path not in touched):
            for duplicate in (duplicate for document in file.documents for duplicate in document.duplicates):
                return Failure(file.location(duplicate.last[0], duplicate.last[0]), error)
    for suspects in (_missing, _patches, _entries, _generators, _fields, _includes):
        if locations := list(suspects(top, error)):
            break
    else:
        locations = [Location(member.file.path, 1, 1) for member in top.members.values()]
    return Failure(min(locations, key=lambda location: location.path not in touched), error)


def _missing(top: Top, error: str) -> Iterator[Location]:
    for reference in top.references:
        if reference.problem == "missing" and reference.text.strip("./").rpartition("/")[2] in error:
            yield reference.located.location


def _patches(top: Top, error: str) -> Iterator[Location]:
    unmatched = re.search(r"unique target for patch (\w+)\.\S*?/(\S+)", error)
    words = set(re.findall(r"""/[^\s"']*[^\s"':]""", error))
    for member in top.members.values():
        early, late = patches_of(member)
        for body, target in (*early, *late):
            name = body.child("metadata").child("name")
            is_named = unmatched and unmatched[1] == body.string("kind") and unmatched[2].startswith(f"{name.value}.")
            if is_named and not target:
                yield name.location
            for operation in body.select(EACH):
                if words.intersection(string_at(operation.value, key) for key in ("path", "from")):
                    yield operation.location


def _entries(top: Top, error: str) -> Iterator[Location]:
    for pattern, fields in _NAMED_ENTRIES.items():
        if named := re.search(pattern, error):
            places = (
                located for member in top.members.values() for steps in fields for located in member.root.select(*steps)
            )
            yield from (located.location for located in places if located.value == named[1])


def _generators(top: Top, error: str) -> Iterator[Location]:
    repeated = re.search(r"(\S+) illegally repeats the key", error)
    unreadable = re.search(r"env source files: \[(.*?)\]", error)
    for member, kind in product(top.members.values(), ("configMapGenerator", "secretGenerator")):
        for generator in member.root.select(kind, EACH):
            if repeated and generator.string("name") == repeated[1]:
                yield generator.child("name").location
            if unreadable:
                yield from (it.location for it in generator.select("envs", EACH) if it.value in unreadable[1].split())
            if "invalid literal source" in error:
                yield from (it.location for it in generator.select("literals", EACH) if str(it.value).find("=") < 1)


def _fields(top: Top, error: str) -> Iterator[Location]:
    if named := re.search(r'unknown field "([^"]+)"|Go struct field \w*\.(\w+)', error):
        # A value of the wrong type is named by the way to it, which starts with a field of the kustomization.
        for located in _keys_named(named[1] or named[2], _innermost(top, error)):
            yield located.location


def _keys_named(key: str, root: Located) -> Iterator[Located]:
    waiting = [root]
    for located in waiting:
        if isinstance(located.value, dict):
            yield from located.select(key)
            waiting += map(located.child, located.value)
        else:
            waiting += located.select(EACH)


def _includes(top: Top, error: str) -> Iterator[Location]:
    """The entry that the error names last, which is the innermost."""
    for quoted in reversed(re.findall(r"""(?:from|path:?) ['"]([^'"]+)['"]""", error)):
        if found := [entry for entry in top.references if quoted in (entry.text, entry.target)]:
            # Of two entries that bring the same object, the second is refused.
            yield from (entry.located.location for entry in reversed(found))
            return


def _innermost(top: Top, error: str) -> Located:
    named = [folder for folder in re.findall(r"path '([^']*)'", error) if folder in top.members]
    return top.members[named[-1] if named else top.folder].root
