"""Says which changed lines no render reached, and why."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from bot.render.helm.invention.budget import Budget
from bot.render.helm.invention.places import Place
from bot.render.helm.invention.trials import Trials
from bot.render.helm.invention.wishes import Wish, Wishes
from rules.engine.unit import Gap
from rules.lib.gotemplate.terms import Call, Context, parts

_MOST_RANGES = 8
_LONGEST_ERROR = 200


def causes(places: Iterable[Place], wishes: Wishes, trials: Trials, budget: Budget) -> dict[Place, str]:
    """For those that are worth telling."""
    return {it: _why(it, wishes, trials, budget) for it in places if not _hangs_on_the_release_name(it, wishes)}


def unreached(places: Mapping[Place, str], cut_off: Sequence[Wish], *, is_brief: bool) -> Iterator[Gap]:
    """With `is_brief`, one entry speaks for the whole chart."""
    lines: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for place, why in places.items():
        lines[place.file.path, "" if is_brief else why] |= place.writing or place.lines
    if is_brief and lines:
        (path, _), count, others = min(lines), sum(map(len, lines.values())), len(lines) - 1
        elsewhere = f" and in {others} more of the chart's templates" if others else ""
        yield Gap(path, f"no render reached {count} line{'s' * (count > 1)} here{elsewhere}")
        return
    for (path, why), numbers in lines.items():
        yield Gap(path, f"no render reached {_listed(numbers)}: {why}")
    if cut_off and not is_brief:
        entries = sorted({path for wish in cut_off for path in wish.entries} - {path for path, _ in lines})
        more = f", and {len(entries) - 1} more of the chart's templates," if len(entries) > 1 else ""
        for path in entries[:1]:
            yield Gap(
                path,
                f"the limit on renders kept this{more} from being tried with all values that changed",
            )


def _hangs_on_the_release_name(place: Place, wishes: Wishes) -> bool:
    """Every chart from `helm create` has such a branch, and it only shortens the names."""
    terms = (part for _, goals in wishes.goals_for(place)[:1] for goal in goals for part in parts(goal.term))
    return any(isinstance(it, Call) and it.function == "contains" and _names_the_release(it) for it in terms)


def _names_the_release(call: Call) -> bool:
    return any(isinstance(it, Context) and it.fields == ("Release", "Name") for it in parts(call))


def _why(place: Place, wishes: Wishes, trials: Trials, budget: Budget) -> str:
    if error := next((error for wish, error in trials.refused.items() if place in wish.places), ""):
        return f"the chart does not render with the values that lead there: {error[:_LONGEST_ERROR]}"
    if place not in budget.places or any(place in wish.places for wish in trials.cut_off):
        return "the limit on renders was met"
    if not (ways := wishes.goals_for(place)):
        return "no template is known to include it"
    terms = [part for goal in ways[0][1] for part in parts(goal.term)]
    if any(isinstance(it, Call) and it.function == "lookup" for it in terms):
        return "it depends on what `lookup` finds in a cluster"
    if any(isinstance(it, Context) and it.fields[:1] == ("Capabilities",) for it in terms):
        return "no values or version of Kubernetes were found that lead there"
    return "no values were found that lead there"


def _listed(numbers: Iterable[int]) -> str:
    ordered = sorted(numbers)
    runs = [[number for _, number in run] for _, run in groupby(enumerate(ordered), lambda it: it[1] - it[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = " and more" * (len(ranges) > _MOST_RANGES)
    return f"line{'s' * (len(ordered) > 1)} {', '.join(ranges[:_MOST_RANGES])}{more}"
