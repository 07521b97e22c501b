"""How much is tried for one chart. Costs are estimated from its size, so that every review of a change agrees."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.render.helm.invention.model import Model
from bot.render.helm.invention.places import Place
from bot.render.helm.program import LARGE_FILE
from bot.render.rendering import Request

# Seconds of CPU for further renders.
_FOR_TEMPLATES, _FOR_HELPERS, _WITHOUT_BASE = 3.0, 10.0, 1.0
_SECONDS_A_RENDER, _SECONDS_A_MEGABYTE = 0.25, 1.0  # With the old side's, and the rules that run on both.
_FEWEST_RENDERS = 2
_MOST_PLACES, _MOST_PLACES_WITHOUT_BASE = 500, 60


class Budget(NamedTuple):
    renders: int
    places: Sequence[Place]  # Those that values are looked for.


def budget_for(request: Request, model: Model, places: Sequence[Place]) -> Budget:
    is_wide = any(place.is_helper for place in places) or len({place.file for place in places}) > 2
    seconds = _WITHOUT_BASE if not request.old.paths else _FOR_HELPERS if is_wide else _FOR_TEMPLATES
    rendered = (it for it in model.usage.homes if len(it.text) <= LARGE_FILE or it.name in request.touched)
    megabytes = sum(len(tree.text) for tree in rendered) / 1e6
    renders = max(_FEWEST_RENDERS, int(seconds / (_SECONDS_A_RENDER + _SECONDS_A_MEGABYTE * megabytes)))
    most = _MOST_PLACES if request.old.paths else _MOST_PLACES_WITHOUT_BASE
    largest = set(sorted(places, key=lambda place: -len(place.writing))[:most])
    return Budget(renders, [place for place in places if place in largest])
