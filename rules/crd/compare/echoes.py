"""A break is told in a CRD's source. The next release's file, or a copy that catches up, only repeats it."""

import posixpath
import re
from collections.abc import Collection
from typing import Any

from rules.crd.compare.breaks import Break
from rules.crd.compare.copies import is_set_apart, release_in
from rules.crd.compare.lookup import copies_among
from rules.engine.renders import is_render, source_files
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition
from rules.lib.quoting import code

MOST_SOURCES_READ = 10

_FROM_CONTROLLER_GEN = r"(^|/)config/(.+/)?crd/bases/"

Told = tuple[str, str, tuple[str, str, str]]  # The file, the CRD and the key of a break.


def without_echoes(breaks: list[Break], after: Snapshot, new: Definition, told: Collection[Told]) -> list[Break]:
    """`told` holds all the breaks of this change. One that its source has too joins that comment instead."""
    source = _source(after, new)
    if source is None:
        return breaks
    project = after.repository.project
    is_beside = project(source) == project(new.resource.path)

    def is_own(found: Break) -> bool:
        # Equal versions may still differ in whether a webhook converts them.
        lacks_conversion = found.rule == "crd/versions-incompatible" and source in after.touched
        return is_beside and (lacks_conversion or (source, new.name, found.key) in told)

    return [found if is_own(found) else _echo(found, source) for found in breaks]


def _echo(found: Break, source: str) -> Break:
    if found.finding.severity == "notice":
        return found
    message = f"{found.finding.message} This only repeats {code(source)}, where the change is reviewed."
    return found._replace(finding=found.finding.but(message=message, severity="notice", advice=""), edits=(), marker="")


def _source(after: Snapshot, copy: Definition) -> str | None:
    """A file that was there before, and that now has the same versions."""
    own, before = copy.resource.path, after.before
    is_next_release = bool(release_in(own)) and after.change.follows_precedent(copy.resource)
    if not before or re.search(_FROM_CONTROLLER_GEN, own):
        return None

    templates = source_files(after, copy.resource, before.repository) if is_render(after, copy.resource) else []

    def may_be_source(path: str) -> bool:
        name = posixpath.basename(path)
        if name != posixpath.basename(own) and not (copy.plural in name and name.endswith((".yaml", ".yml"))):
            return False
        is_current = path != own and not (release_in(path) or is_set_apart(path, own))
        return is_current and (is_next_release or path in templates or bool(re.search(_FROM_CONTROLLER_GEN, path)))

    paths = sorted(filter(may_be_source, before.repository.paths), key=lambda path: ("config/" not in path, path))
    sources = copies_among(after.repository.files(paths[:MOST_SOURCES_READ]), copy)
    return next((it.resource.path for it in sources if _is_alike(_substance(it), _substance(copy))), None)


def _substance(definition: Definition) -> list[Any]:
    versions = [[it.name, it.served, it.storage, it.schema, it.subresources] for it in definition.versions]
    return [definition.kind, definition.scope, definition.prunes, versions]


def _is_alike(one: Any, other: Any) -> bool:
    """But for descriptions, which copies often leave out."""
    if one == other:
        return True
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_alike, one, other))
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return False
    is_text = all(isinstance(side.get("description", ""), str) for side in (one, other))
    keys = (one.keys() | other.keys()) - ({"description"} if is_text else set())
    return all(_is_alike(one.get(key), other.get(key)) for key in keys)
