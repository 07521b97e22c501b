"""Goes through one file or helper, with terms in the place of values."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.lib.gotemplate import functions
from rules.lib.gotemplate.nodes import Block, Chain, Function, Literal, Node, Operand, Pipeline, Tag, Text
from rules.lib.gotemplate.records import Called, Condition, Conditions, Printed, Read, Run, Use
from rules.lib.gotemplate.terms import (
    ANY,
    NIL,
    UNKNOWN,
    Call,
    Constant,
    Context,
    Term,
    Value,
    alternatives,
    below,
    call,
    contents,
    either,
    is_too_large,
    keys_of,
)


class Include(NamedTuple):
    """Whether the helper exists, and what it does, is up to the flow."""

    name: str
    dot: Term
    called: Called
    tag: Tag


class Trace(NamedTuple):
    """What one run does by itself. No other file bears on it."""

    run: Run
    events: list[Read | Called | Include]
    steps: int  # Commands, branches and reads.
    is_complete: bool


class _TooLong(Exception):
    pass


def trace_of(run: Run, most_steps: int) -> Trace:
    runner = _Runner(run, most_steps)
    try:
        runner.go(run.tree.definitions[run.helper].body if run.helper else run.tree.body)
    except (_TooLong, RecursionError):
        return Trace(run, runner.events, runner.steps, is_complete=False)
    return Trace(run, runner.events, runner.steps, is_complete=True)


class _Runner:
    def __init__(self, run: Run, most_steps: int) -> None:
        self._run, self._most_steps = run, most_steps
        self.events: list[Read | Called | Include] = []
        self.steps = 0
        self._dot = run.dot
        self._conditions: Conditions = ()
        # For each open block, its variables; each with the number of conditions around its declaration.
        self._scopes: list[dict[str, tuple[Term, int]]] = [{"$": (run.dot, 0)}]

    def go(self, body: Sequence[Node]) -> None:
        for node in body:
            if isinstance(node, Text):
                if node.printed.strip():
                    self._run.prints.append(Printed(Constant(node.printed), node.start, node.end, self._conditions))
            elif isinstance(node, Block):
                self._block(node)
            elif node.pipeline:
                self._tag = node
                term = self._pipeline(node.pipeline)
                if not node.pipeline.variables:
                    self._use(term, "whole", "", node)
                    self._run.prints.append(Printed(term, node.start, node.end, self._conditions))

    def _block(self, block: Block) -> None:
        dot, conditions = self._dot, self._conditions
        self._scopes.append({})
        for branch in block.branches:
            self._step(1 + len(self._conditions) // 20)
            self._dot, around, self._tag = dot, self._conditions, branch.head
            condition = self._enter(branch.head, branch.head.pipeline) if branch.head.pipeline else None
            self._conditions = (*around, condition) if condition else around
            self._run.branches.append((branch, self._conditions))
            self._scopes.append({})
            self.go(branch.body)
            self._scopes.pop()
            self._conditions = (*around, condition._replace(holds=False)) if condition else around
        self._scopes.pop()
        self._dot, self._conditions = dot, conditions

    def _enter(self, tag: Tag, pipeline: Pipeline) -> Condition:
        keyword = tag.keyword.removeprefix("else ")
        term = self._pipeline(Pipeline(pipeline.commands) if keyword == "range" else pipeline)
        self._use(term, "range" if keyword == "range" else "test", "", tag)
        if keyword == "with":
            self._dot = term
        elif keyword == "range":
            self._dot = below(term, ANY)
            for name, item in zip(reversed(pipeline.variables), (self._dot, call("key", term)), strict=False):
                self._scopes[-1][name] = item, len(self._conditions)
        return Condition(term, True, keyword, self._run.tree, tag)

    def _pipeline(self, pipeline: Pipeline) -> Term:
        piped: list[Term] = []
        for command in pipeline.commands:
            piped = [self._command(command, piped)]
        for name in pipeline.variables:
            if pipeline.declares:
                self._scopes[-1][name] = piped[0], len(self._conditions)
            else:
                self._assign(name, piped[0])
        return piped[0]

    def _assign(self, name: str, term: Term) -> None:
        scope = next((scope for scope in reversed(self._scopes) if name in scope), self._scopes[-1])
        old, depth = scope.get(name, (NIL, 0))
        if tests := [each.term if each.holds else call("not", each.term) for each in self._conditions[depth:]]:
            term = call("ternary", term, old, call("and", *tests) if len(tests) > 1 else tests[0])
        scope[name] = self._bounded(term), depth

    def _command(self, command: Sequence[Operand], piped: list[Term]) -> Term:
        head = command[0]
        arguments = [*map(self._operand, command[1:]), *piped]
        self._step(1 + sum(each.size for each in arguments if isinstance(each, Call)) // 10)
        if not isinstance(head, Function):
            if not arguments:
                return self._operand(head)
            function, arguments = "method", [self._operand(head), *arguments]
        else:
            function = functions.plain_name(head.name)
        called = Called(function, tuple(arguments), self._run, head.start, command[-1].end, self._conditions)
        self.events.append(called)
        if function == "include" and arguments:
            return self._include(called)
        if function == "tpl" and len(arguments) == 2:
            self._use(arguments[0], "whole", function, called)
            self._lose(arguments[1], called)
            return self._bounded(call(function, *arguments))
        for argument, use in functions.uses(function, arguments):
            self._use(argument, use, function, called)
        if entry := functions.looked_up(function, arguments):
            self._use(entry, "named", function, called)
        term = self._bounded(functions.result(function, arguments))
        if function in ("set", "merge") and len(command) > 1:
            self._changed_in_place(command[1], term, called)
        return term

    def _operand(self, operand: Operand) -> Term:
        if isinstance(operand, Literal):
            return Constant(operand.value)
        if isinstance(operand, Function):
            return call(operand.name)
        if isinstance(head := operand.head, Pipeline):
            term = self._pipeline(head)
        elif head == ".":
            term = self._dot
        else:
            term = next((scope[head][0] for scope in reversed(self._scopes) if head in scope), UNKNOWN)
        for name in operand.fields:
            term = below(term, name)
        if operand.fields:
            self._use(term, "named", "", operand)
        return term

    def _changed_in_place(self, target: Operand, term: Term, called: Called) -> None:
        """Other names for the same mapping are not known, so what goes into it counts as read."""
        if not isinstance(target, Chain) or isinstance(target.head, Pipeline):
            return
        for source in called.arguments[1:]:
            self._lose(source, called)
        if called.function == "merge":
            self._use(called.arguments[0], "set", "merge", called)
        if not target.fields and target.head != ".":
            self._assign(target.head, term)

    def _include(self, called: Called) -> Term:
        name, dot, *_ = *called.arguments, NIL
        self._use(name, "whole", "include", called)
        self.events += (Include(str(each), dot, called, self._tag) for each in keys_of(name))
        return self._bounded(call("include", name, dot))

    def _step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > self._most_steps:
            raise _TooLong

    def _bounded(self, term: Term) -> Term:
        """A term may double with each line. One that grows too large keeps only what it may be."""
        if is_too_large(term):
            term = either(each if any(contents(each)) else UNKNOWN for each in alternatives(term))
        if is_too_large(term):
            self._lose(term, self._tag)
            return UNKNOWN
        return term

    def _lose(self, term: Term, at: Tag | Called) -> None:
        """Values that go where they are not followed count as read. Helm's dot is known again by its `.Values`."""
        for each in contents(term):
            if isinstance(each, Value):
                self._use(each, "whole", at.function if isinstance(at, Called) else "", at)

    def _use(self, term: Term, use: Use, function: str, at: Tag | Called | Chain) -> None:
        if isinstance(term, Constant):
            return
        for each in (term,) if isinstance(term, Value) else contents(term) if use == "whole" else alternatives(term):
            if use == "whole" and isinstance(each, Context) and not each.fields:
                each = Value(each.scope)
            if isinstance(each, Value):
                self._step()
                self.events.append(Read(each.path, use, function, self._run, at.start, at.end, self._conditions))
