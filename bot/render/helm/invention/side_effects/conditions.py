"""Unchanged lines that are now printed for other values, or beside a new twin."""

import re
from collections.abc import Iterator, Sequence

from bot.render.helm.invention.model import Goal, Goals
from bot.render.helm.invention.places import kept_lines
from bot.render.helm.invention.side_effects.sides import Side, SideEffect
from rules.lib.gotemplate.nodes import Block, Node, Text, Tree
from rules.lib.gotemplate.terms import Call, Term
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern

_KEY = lazy_pattern(r"( *)([A-Za-z]\w*):")


def other_conditions(new: Side, old: Side) -> Iterator[SideEffect]:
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
        for effect, earlier in zip(new.reaching(offset), old.reaching(old_offset), strict=False):
            now, before = _conjuncts(effect.goals), _conjuncts(earlier.goals)
            yield from (effect._replace(goals=it) for it in (*_without(now, before), *_without(before, now)))


def second_keys(new: Side, old: Side) -> Iterator[SideEffect]:
    """Where a mapping already has a key that the change writes, under a condition."""
    changed, around = new.changed(old), [(-1, dict[str, int]())]
    for line in range(1, new.file.line_count + 1) if changed else ():
        text = new.file.lines(line)
        if not (found := _KEY.match(text.replace("- ", "  ", 1) if text.lstrip().startswith("- ") else text)):
            around = around[:1] if text.startswith("---") else around
            continue
        column, is_item = len(found[1]), text.lstrip().startswith("- ")
        around = [it for it in around if it[0] < column or (it[0] == column and not is_item)]
        if around[-1][0] < column:
            around.append((column, {}))
        twin = around[-1][1].setdefault(found[2], line)
        if (twin in changed) != (line in changed):
            yield from new.reaching(new.file.offset_of(line if twin in changed else twin) + column)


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
