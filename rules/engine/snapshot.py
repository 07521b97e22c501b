"""What a rule is given: one side of a change."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from rules.engine.change import Change
from rules.engine.settings import Settings
from rules.engine.unit import DeadEnd, Failure, Unit
from rules.lib.kube.repository import Repository
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.memo import Memo

T = TypeVar("T")


class Release(NamedTuple):
    tag: str
    repository: Repository


class Snapshot:
    """Every rule runs on the new snapshot and then, if it found anything, on the old one.

    What an object's ancestor had too is not reported. The old snapshot has no `before` and an empty `change`,
    so a rule that compares the two yields nothing there.
    """

    def __init__(
        self,
        units: list[Unit],  # Those that the change touches. A plain unit holds only a folder's touched files.
        files: list[SourceFile],  # Touched files that hold, held or feed manifests, parsing or not. No templates.
        touched: Collection[str],  # Every path that differs between the trees. The same on both sides.
        repository: Repository,
        settings: Callable[[str], Settings],  # For a path.
        # The units, with each plain one widened to the files near it that hold the kinds asked for.
        # Both sides are widened alike, so a rule may report on an untouched neighbour.
        units_with: Callable[[Collection[str]], list[Unit]],
        memo: Memo,  # The same for all snapshots of a review.
    ) -> None:
        self.units, self.files, self.touched, self.memo = units, files, touched, memo
        self.repository, self.settings, self.units_with = repository, settings, units_with
        self.before: Snapshot | None = None
        self.is_past = False  # Its findings only excuse others, so their advice and patches are worth no effort.
        self.change = Change()  # What its objects were, and which are removed.
        # Those that may be the latest release of a file, likeliest first. Asking, and reading each, costs API calls.
        self.releases: Callable[[str], Sequence[Release]] = lambda path: ()
        # A rule adds untouched files that the change puts at stake. The review then starts over, with their units.
        self.also_affected: set[str] = set()
        self.dead_ends: Sequence[DeadEnd] = ()
        self._shared: dict[Callable[..., Any], Any] = {}

    @cached_property
    def resources(self) -> list[Resource]:
        """Those of all units. One that several overlays include is there once for each."""
        return [resource for unit in self.units for resource in unit.resources]

    def unit_of(self, resource: Resource) -> Unit | None:
        """None for a resource that was looked up for context."""
        return self._units_by_resource.get(resource)

    def new_failures(self) -> list[tuple[Unit, Failure]]:
        """The units that rendered before the change and do not now, and new charts that fail with invented values."""
        failed = ((unit, unit.failure, self.change.previous_unit(unit)) for unit in self.units if unit.failure)

        def is_new(unit: Unit, failure: Failure, old: Unit | None) -> bool:
            if old is None:
                return bool(unit.invented) and self.before is not None
            was_unseen = unit.kind == "chart" and not old.is_built
            return not old.failure and (not was_unseen or failure.location.path in self.touched)

        return [(unit, failure) for unit, failure, old in failed if is_new(unit, failure, old)]

    def skip(self, path: str, reason: str) -> None:
        """Lists a file as not fully reviewed, where a limit may have changed the verdict. The old side is not heard."""
        self.repository.skip(path, reason)

    def shared(self, compute: Callable[["Snapshot"], T]) -> T:
        """Computes something once for all the rules that need it."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return cast(T, self._shared[compute])

    @cached_property
    def _units_by_resource(self) -> dict[Resource, Unit]:
        return {resource: unit for unit in self.units for resource in (*unit.resources, *unit.dormant)}
