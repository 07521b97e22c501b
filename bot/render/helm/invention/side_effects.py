"""Values under which a change alters what it leaves as written.

A condition that changes prints the same lines for other values, a `quote` that goes lets a number through, and a
Service that changes leaves behind an Ingress that is off by default.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.render.helm.invention.model import Goal, Goals, Model, canonical
from bot.render.helm.invention.places import Place, changed_lines, kept_lines
from rules.engine.invented import Setting
from rules.lib.gotemplate.nodes import Block, Node, Text, Tree
from rules.lib.gotemplate.records import Read, Way
from rules.lib.gotemplate.terms import Call, Term
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern

# By the key that it is printed under: a text that users do give there, and that YAML reads as something else.
_NEEDING_QUOTES = (
    (r"host", "*.example.com"),
    (r"schedule", "*/5 * * * *"),
    (r"value|[A-Z_\d]+|\S+/\S+|\{\{.*\}\}", "1234"),
)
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


class Side(NamedTuple):
    model: Model
    file: SourceFile
    tree: Tree

    def way_to(self, offset: int) -> Way | None:
        return next(self.model.flow.ways_to(self.tree, offset), None)


class SideEffect(NamedTuple):
    place: Place
    entry: str  # The template that shows it.
    goals: Goals
    setting: Setting | None = None


def side_effects(new: Side, old: Side) -> Iterator[SideEffect]:
    yield from _other_conditions(new, old)
    yield from _lost_quotes(new, old)
    yield from _left_behind(new, old)


def _other_conditions(new: Side, old: Side) -> Iterator[SideEffect]:
    """Where one side prints a line and the other does not."""
    ours, theirs = (dict(_guarded_lines(it.file, _bodies(it.tree), ())) for it in (new, old))
    seen = set()
    for line, old_line in kept_lines(new.file, old.file).items():
        if line not in ours or old_line not in theirs:
            continue
        (offset, guards), (old_offset, old_guards) = ours[line], theirs[old_line]
        if guards == old_guards or (guards, old_guards) in seen:
            continue
        seen.add((guards, old_guards))
        if (way := new.way_to(offset)) and (old_way := old.way_to(old_offset)):
            now, before = _conjuncts(new.model.goals(way)), _conjuncts(old.model.goals(old_way))
            for goals in (*_without(now, before), *_without(before, now)):
                yield SideEffect(_place(new, line), way.entry.tree.name, goals)


def _without(holding: Goals, failing: Goals) -> Iterator[Goals]:
    """Each way in which the first hold and the second do not."""
    choices = [Goal(each) for goal in holding if goal not in failing for each in _arguments(goal, "or")]
    for term, holds in (goal for goal in failing if goal not in holding):
        goals = (*holding, Goal(term, not holds))
        yield from [(choice, *goals) for choice in choices] or [goals]


def _conjuncts(goals: Goals) -> Goals:
    split = (_conjuncts(tuple(map(Goal, _arguments(goal, "and")))) or (goal,) for goal in goals)
    return tuple(part for parts in split for part in parts)


def _arguments(goal: Goal, function: str) -> tuple[Term, ...]:
    return goal.term.arguments if goal.holds and isinstance(goal.term, Call) and goal.term.function == function else ()


def _bodies(tree: Tree) -> list[Node]:
    return [*tree.body, *(node for helper in tree.definitions.values() for node in helper.body)]


def _guarded_lines(
    file: SourceFile, body: Sequence[Node], guards: tuple[str, ...]
) -> Iterator[tuple[int, tuple[int, tuple[str, ...]]]]:
    """Each line that prints something, with an offset in it and the conditions around it as they are written."""
    for node in body:
        if isinstance(node, Block):
            heads = guards
            for branch in node.branches:
                heads += (file.text[branch.head.start : branch.head.end].strip("{}- "),)
                yield from _guarded_lines(file, branch.body, heads)
        elif isinstance(node, Text):
            starts = (node.start + it.start() for it in re.finditer(r"\S.*", file.text[node.start : node.end]))
            yield from ((file.line_of(start), (start, guards)) for start in starts)
        elif node.pipeline and not node.pipeline.variables:
            yield file.line_of(node.start), (node.start, guards)


def _lost_quotes(new: Side, old: Side) -> Iterator[SideEffect]:
    quoted = {read.path for read in _changed_reads(old, new) if _is_quoted(read, old.file)}
    for read in _changed_reads(new, old) if quoted else ():
        if read.path not in quoted or _is_quoted(read, new.file) or not (way := new.way_to(read.start)):
            continue
        line = new.file.line_of(read.start)
        for key, text in _NEEDING_QUOTES:
            if re.match(rf"[ -]*({key}): +\{{\{{", new.file.lines(line)):
                setting = Setting("fill", canonical(read.path), text, is_vouched=True)
                yield SideEffect(_place(new, line), way.entry.tree.name, new.model.goals(way), setting)


def _changed_reads(side: Side, other: Side) -> list[Read]:
    lines = changed_lines(side.file, other.file)
    reads = (it for it in side.model.flow.reads if it.run.tree is side.tree and it.use == "whole" and it.path)
    return [it for it in reads if side.file.line_of(it.start) in lines]


def _is_quoted(read: Read, file: SourceFile) -> bool:
    return bool(re.search(r"""\bs?quote\b|: +["']\{\{""", file.lines(file.line_of(read.start))))


def _left_behind(new: Side, old: Side) -> Iterator[SideEffect]:
    """The objects that refer to one whose name or port changes."""
    followers: set[str] = set()
    for kind in set(_KIND.findall(old.file.text)) & _RELIED_ON.keys():
        pattern, kinds = _RELIED_ON[kind]
        if any(re.match(pattern, old.file.lines(line)) for line in changed_lines(old.file, new.file)):
            followers.update(kinds)
    for tree, home in new.model.usage.homes.items() if followers else ():
        found = next((it for it in _KIND.finditer(tree.text) if it[1] in followers), None)
        side = Side(new.model, home.file, tree)
        if found and home.field is None and (way := side.way_to(found.start())):
            yield SideEffect(_place(side, home.file.line_of(found.start())), tree.name, new.model.goals(way))


def _place(side: Side, line: int) -> Place:
    return Place(side.file, side.tree, None, is_helper=False, lines={line})
