"""Names and ports that two templates must agree on, where the change touches only one."""

import re
from collections.abc import Iterator

from bot.render.helm.invention.model import Model, canonical
from bot.render.helm.invention.samples import sample_for
from bot.render.helm.invention.side_effects.sides import Side, SideEffect
from rules.engine.invented import Setting
from rules.lib.gotemplate.terms import Path, Term, Value, parts
from rules.lib.patterns import lazy_pattern

_KIND = lazy_pattern(r"(?m)^kind: *(\w+)")
_FOLLOWERS_OF_PODS = ("HorizontalPodAutoscaler", "VerticalPodAutoscaler", "ScaledObject", "PodMonitor")
_NAME_OR_KIND = r"kind:|  name:"
# For each kind, the lines that others rely on, and those others.
_RELIED_ON = {
    "Service": (r"[ -]*(name|port):", ("Ingress", "HTTPRoute", "GRPCRoute", "Route", "ServiceMonitor")),
    "Deployment": (_NAME_OR_KIND, _FOLLOWERS_OF_PODS),
    "StatefulSet": (_NAME_OR_KIND, _FOLLOWERS_OF_PODS),
    "ServiceAccount": (_NAME_OR_KIND, ("RoleBinding", "ClusterRoleBinding", "Job", "CronJob")),
}
_LINK = lazy_pattern(r"[ -]*(name|serviceAccountName|serviceName|claimName|number|port): ")
_DEEPEST_HELPER = 3


def left_behind(new: Side, old: Side) -> Iterator[SideEffect]:
    """The objects that refer to one whose name or port changes."""
    followers: set[str] = set()
    for kind in set(_KIND.findall(old.file.text)) & _RELIED_ON.keys():
        pattern, kinds = _RELIED_ON[kind]
        if any(re.match(pattern, line) for line in old.changed(new).values()):
            followers.update(kinds)
    for tree, home in new.model.usage.homes.items() if followers else ():
        found = next((it for it in _KIND.finditer(tree.text) if it[1] in followers), None)
        if found and home.field is None:
            yield from Side(new.model, home.file, tree).reaching(found.start())


def ignored_values(new: Side, old: Side) -> Iterator[SideEffect]:
    """A value that a name or port no longer follows, while the rest of the chart does."""
    olds = _links(old, new)
    for key, (offset, paths) in _links(new, old).items() if olds else ():
        lost = [path for path in olds.get(key, (0, []))[1] if path not in paths]
        for path in [it for it in lost if any(read.path == it for read in new.model.reads_near(it))][:1]:
            sample = sample_for("port", int) if key in ("number", "port") else sample_for(str(path[-1]), str)
            yield from new.reaching(offset, Setting("fill", path, sample))


def _links(side: Side, other: Side) -> dict[str, tuple[int, list[Path]]]:
    """By the key of each such changed line: where the first is, and the values that they print."""
    found: dict[str, tuple[int, list[Path]]] = {}
    keys = {number: match for number, line in side.changed(other).items() if (match := _LINK.match(line))}
    for number, match in keys.items():
        found.setdefault(match[1], (side.file.offset_of(number) + match.start(1), []))
    for run in (it for it in side.model.flow.runs if it.tree is side.tree) if keys else ():
        for printed in run.prints:
            if key := keys.get(side.file.line_of(printed.start)):
                found[key[1]][1].extend(_values_in(printed.term, side.model, 0))
    return found


def _values_in(term: Term, model: Model, depth: int) -> Iterator[Path]:
    for part in parts(term):
        if isinstance(part, Value) and part.path:
            yield canonical(part.path)
        elif depth < _DEEPEST_HELPER and (helper := model.flow.run_of(part)):
            yield from (path for it in helper.prints for path in _values_in(it.term, model, depth + 1))
