"""Drops the findings that ignored paths and ignore comments silence."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from bot.config import Config
from bot.review.found import Found
from bot.review.ignores import Ignore, ignores_in
from rules.core.fields import FieldPath, dig, list_at
from rules.core.resource import Resource
from rules.core.snapshot import Snapshot
from rules.core.text import Location


def not_silenced(findings: Iterable[Found], new: Snapshot, config: Config) -> Iterator[Found]:
    comments = _Comments(new)
    for found in findings:
        if config.ignores(found.path):
            continue
        path = found.location.path
        if (
            not config.ignores(path)
            and config.severity(found.rule.id, found.severity, path)
            and not comments.silence(found)
        ):
            yield found


class _Comments:
    """Only the new tree's comments count."""

    def __init__(self, new: Snapshot) -> None:
        self._new = new
        self._in_file = cache(self._read)

    def silence(self, found: Found) -> bool:
        return any(
            ignore.covers(found.rule.id, place.line)
            for place in self._places(found)
            for ignore in self._in_file(place.path)
        )

    def _read(self, path: str) -> list[Ignore]:
        return [ignore for file in self._new.repository.files([path]) for ignore in ignores_in(file)]

    def _places(self, found: Found) -> Iterator[Location]:
        field = found.finding.field
        if found.finding.side == "base":
            # What is gone can be excused only on the node that held it.
            successors = self._by_identity.get(found.object, [])
            yield from (it.origin.locate(_same_field(found, it)) for it in successors if self._in_file(it.path))
            return
        yield found.location
        if found.resource and found.location.path != found.path and self._in_file(found.path):
            # A value from values.yaml or a patch also lies under the nodes of its template or base.
            yield from (found.resource.origin.locate(field[:length]) for length in range(len(field)))

    @cached_property
    def _by_identity(self) -> dict[tuple[str, str], list[Resource]]:
        resources: dict[tuple[str, str], list[Resource]] = {}
        for resource in self._new.resources:
            resources.setdefault(resource.identity, []).append(resource)
        return resources


def _same_field(found: Found, successor: Resource) -> FieldPath:
    """As much of an old finding's path as the new object has, with list items matched by name."""
    old, new = found.resource and found.resource.data, successor.data
    steps: list[str | int] = []
    for step in found.finding.field:
        old = dig(old, step)
        if isinstance(step, int):
            names = [dig(item, "name") for item in list_at(new)]
            if dig(old, "name") not in names:
                break
            step = names.index(dig(old, "name"))
        steps.append(step)
        new = dig(new, step)
    return tuple(steps)
