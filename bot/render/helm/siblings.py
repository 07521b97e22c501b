"""A dependency from a registry that is also a chart in the folder beside its user."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from bot.render.helm.chart import Dependency, data_of
from bot.render.rendering import Request
from bot.trees.workspace import Workspace
from rules.lib.gotemplate.syntax import parse
from rules.lib.kube.constraints import satisfies
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import dig, string_at

MOST_SIBLINGS = 1000
MOST_USERS = 8
_USERS_TEMPLATES = 150  # Of all the users that are rendered for one sibling's sake. The first may have more.
_SEARCHED_TEMPLATES = 5000
_NO_HELPERS = lazy_pattern(r"values\.yaml|values\.schema\.json|(charts|crds|files)/.*|templates/(.*/)?[^_/][^/]*")


def is_dependency(metadata: SourceFile, dependency: Dependency) -> bool:
    data = data_of(metadata) if dependency.name in metadata.text else None
    if string_at(data, "name") != dependency.name or dependency.repository.startswith("file://"):
        return False
    return satisfies(str(dig(data, "version")), dependency.version or "*")


def sibling_folder(workspace: Workspace, folder: str, dependency: Dependency) -> str | None:
    """The folder of the dependency's name is tried first."""
    if not folder:
        return None
    parent = posixpath.dirname(folder)
    likeliest = posixpath.join(parent, dependency.name, "Chart.yaml")
    for paths in [likeliest], _siblings(workspace, parent):
        for file in workspace.files(paths):
            found = posixpath.dirname(file.path)
            if found != folder and posixpath.dirname(found) == parent and is_dependency(file, dependency):
                return found
    return None


def _siblings(workspace: Workspace, parent: str) -> Iterator[str]:
    depth = parent.count("/") + bool(parent) + 1
    paths = [path for path in workspace.below(parent) if path.endswith("/Chart.yaml") and path.count("/") == depth]
    yield from paths[:MOST_SIBLINGS]


def users_to_render(request: Request, sibling: str, users: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of the charts that use a changed sibling: those that are rendered for its sake, and those that are cut off."""
    templates = {user: request.new.below(f"{user}/templates") for user in users}
    ranked = sorted(users, key=lambda user: (len(templates[user]), user))
    if len(users) > 1 and (helpers := _changed_helpers(request, sibling)) is not None:
        searched, left = [], _SEARCHED_TEMPLATES
        for user in ranked:
            if (left := left - len(templates[user])) >= 0:
                searched.append(user)
        request.new.read(path for user in searched for path in templates[user])
        naming = [
            user
            for user in searched
            if any(_names(file.text, helpers) for file in request.new.files([*templates[user], f"{user}/values.yaml"]))
        ]
        # One at least, which shows that the sibling still parses.
        ranked = [*naming, *ranked[len(searched) :]] or ranked[:1]
    count, left = 1, _USERS_TEMPLATES - len(templates[ranked[0]])
    while count < min(MOST_USERS, len(ranked)) and (left := left - len(templates[ranked[count]])) >= 0:
        count += 1
    return ranked[:count], ranked[count:]


def _changed_helpers(request: Request, folder: str) -> set[str] | None:
    """With the helpers that include them. None if the change is not to helpers alone."""
    inside = (path[len(folder) + 1 :] for path in request.touched if path.startswith(f"{folder}/"))
    if any(map(_NO_HELPERS.fullmatch, inside)):
        return None
    old, new = (_helpers(side, folder) for side in (request.old, request.new))
    changed = {name for name, _ in old.items() ^ new.items()}
    more = changed
    while more := {name for name, text in new.items() if name not in changed and _names(text, more)}:
        changed |= more
    own = (file for file in request.new.files(request.new.below(f"{folder}/templates")) if "/_" not in file.path)
    return None if any(_names(file.text, changed) for file in own) else changed


def _helpers(workspace: Workspace, folder: str) -> dict[str, str]:
    trees = (parse(file.text) for file in workspace.files(workspace.below(f"{folder}/templates")))
    return {name: tree.text[it.head.start : it.end] for tree in trees for name, it in tree.definitions.items()}


def _names(text: str, helpers: Collection[str]) -> bool:
    return any(name in helpers for name in re.findall(r'(?:include|template)\s+["`]([^"`\n]+)', text))
