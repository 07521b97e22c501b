"""How much is tried for a chart. Costs are estimated from its size, so that every review of a change agrees."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.render.confine import Outcome
from bot.render.helm.invention.model import Model
from bot.render.helm.invention.places import Place
from bot.render.helm.program import LARGE_FILE
from bot.render.rendering import Request

# Seconds of CPU for further renders.
_FOR_TEMPLATES, _FOR_HELPERS, _WITHOUT_BASE = 3.0, 10.0, 1.0
_SECONDS_A_RENDER, _SECONDS_A_MEGABYTE = 0.25, 1.0  # With the old side's, and the rules that run on both.
_FOR_SEVERAL_CHARTS, _LESS_FOR_EACH = 8.0, 0.25  # Each is also rendered with its own values, and for its patches.
_SLOW, _FAR_OFF = 3.0, 4  # In seconds, and in times the estimate.
_FEWEST_RENDERS = 2
_MOST_PLACES, _FEWEST_PLACES, _MOST_PLACES_WITHOUT_BASE = 500, 60, 60


class Budget(NamedTuple):
    renders: int
    seconds_a_render: float
    places: Sequence[Place]  # Those that values are looked for.

    def among(self, charts: int) -> "Budget":
        """Looking for values costs time too, and a library's lines are looked at for each chart that uses it."""
        return self._replace(places=_largest(self.places, max(_FEWEST_PLACES, _MOST_PLACES // charts)))

    def renders_in(self, outcome: Outcome) -> int:
        """How many a run counts for. Some charts compute far more than their size tells, and only then time decides."""
        both_sides = 2 * outcome.cpu_seconds
        is_far_off = both_sides > max(_SLOW, _FAR_OFF * self.seconds_a_render)
        return int(both_sides / self.seconds_a_render) if is_far_off else 1


class Purse:
    """The charts of one change share their further renders. What each leaves goes to those after it."""

    def __init__(self, charts: int) -> None:
        self._charts = charts
        shared = _FOR_SEVERAL_CHARTS - _LESS_FOR_EACH * charts
        self._seconds = max(_FOR_TEMPLATES, shared if charts > 1 else _FOR_HELPERS)

    def grant(self, budget: Budget) -> int:
        """How many renders the next chart gets."""
        renders = max(_FEWEST_RENDERS, int(self._seconds / self._charts / budget.seconds_a_render))
        return min(budget.renders, renders) if self._seconds > 0 else 0

    def spend(self, budget: Budget, renders: int) -> None:
        self._charts -= 1
        self._seconds -= renders * budget.seconds_a_render


def budget_for(request: Request, model: Model, places: Sequence[Place]) -> Budget:
    is_wide = any(place.is_helper for place in places) or len({place.file for place in places}) > 2
    seconds = _WITHOUT_BASE if not request.old.paths else _FOR_HELPERS if is_wide else _FOR_TEMPLATES
    rendered = (it for it in model.usage.homes if len(it.text) <= LARGE_FILE or it.name in request.touched)
    a_render = _SECONDS_A_RENDER + _SECONDS_A_MEGABYTE * sum(len(tree.text) for tree in rendered) / 1e6
    renders = max(_FEWEST_RENDERS, int(seconds / a_render))
    most = _MOST_PLACES if request.old.paths else _MOST_PLACES_WITHOUT_BASE
    return Budget(renders, a_render, _largest(places, most))


def _largest(places: Sequence[Place], most: int) -> list[Place]:
    largest = set(sorted(places, key=lambda place: -len(place.writing))[:most])
    return [place for place in places if place in largest]
