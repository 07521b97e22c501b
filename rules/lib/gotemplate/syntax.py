"""Parses a template into its tree."""

import re

from rules.lib.gotemplate.nodes import Block, Branch, Chain, Function, Literal, Node, Pipeline, Problem, Tag, Text, Tree
from rules.lib.gotemplate.pipelines import DEEPEST, BadSyntax, parse_pipeline
from rules.lib.patterns import lazy_pattern

# It always matches from a `{{` on, if need be to the end of the text, so that it never goes back.
ACTION = lazy_pattern(
    r"""\{\{ (?: -?\s*+/\* .*? (?:\*/|\Z) )?+
        (?: [^"`'}]++ | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | `[^`]*+`? | \}(?!\}) )*+ (?:\}\}|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORD = lazy_pattern(
    r"\s*+(?:(else\s++(?:if|with)|if|with|range|define|block|template|else|end|break|continue)\b|(/\*))"
)
_SPACE = " \t\r\n"


def parse(text: str, name: str = "") -> Tree:
    tree = Tree(name, text)
    opened: list[Block] = []
    position, trims = 0, False
    try:
        for match in ACTION.finditer(text):
            tag = _tag(match)
            _body(tree, opened).extend(_text(text, position, tag.start, trims, tag.trims_before))
            _add(tree, opened, tag)
            position, trims = tag.end, tag.trims_after
        _body(tree, opened).extend(_text(text, position, len(text), trims, False))
        if opened:
            raise BadSyntax("unexpected EOF")
    except BadSyntax as error:
        tree.problem = Problem(max(position, text.find("{{", position)), str(error))
    return tree


def _body(tree: Tree, opened: list[Block]) -> list[Node]:
    return opened[-1].branches[-1].body if opened else tree.body


def _text(text: str, start: int, end: int, trims_start: bool, trims_end: bool) -> list[Text]:
    printed = text[start:end].lstrip(_SPACE if trims_start else "").rstrip(_SPACE if trims_end else "")
    return [Text(start, end, printed)] if start < end else []


def inside(action: re.Match[str]) -> tuple[int, int, str]:
    """The offsets of what stands between an action's braces and trim markers, and its keyword. It need not parse."""
    text, (start, end) = action.string, action.span()
    first = start + 2 + (text[start + 2 : start + 3] == "-" and text[start + 3 : start + 4] in _SPACE)
    last = end - 2 - (text[end - 3] == "-" and text[end - 4] in _SPACE) if action[0][2:].endswith("}}") else end
    found = _KEYWORD.match(text, first, last)
    return first, last, " ".join((found[1] or "comment").split()) if found else ""


def pipeline_in(code: str) -> Pipeline | None:
    """Of one action, given without its braces. None if it has none, or does not parse."""
    try:
        return next((_tag(match).pipeline for match in ACTION.finditer(f"{{{{ {code} }}}}")), None)
    except BadSyntax:
        return None


def _tag(match: re.Match[str]) -> Tag:
    text, (start, end), (first, last, keyword) = match.string, match.span(), inside(match)
    if last == end:
        raise BadSyntax("unclosed action")
    before, after = first > start + 2, last < end - 2
    is_bare = keyword in ("comment", "else", "end", "break", "continue")
    found = _KEYWORD.match(text, first, last) if keyword and not is_bare else None
    pipeline = None if is_bare else parse_pipeline(text, found.end() if found else first, last)
    if pipeline and keyword in ("template", "block"):
        (name, *argument), *further = pipeline.commands
        commands = (tuple(argument), *further)
        dot = [Chain(argument[0].start, commands[-1][-1].end, Pipeline(commands), ())] if argument else []
        pipeline = Pipeline(((Function(name.start, name.start, "template"), name, *dot),))
    return Tag(start, end, keyword, pipeline, before, after)


def _add(tree: Tree, opened: list[Block], tag: Tag) -> None:
    body, branch = _body(tree, opened), Branch(tag, len(tree.text))
    if tag.keyword in ("if", "with", "range", "define", "block"):
        if len(opened) >= DEEPEST:
            raise BadSyntax(f"nested deeper than {DEEPEST} levels")
        opened.append(Block([branch]))
        if tag.keyword in ("define", "block"):
            _define(tree, body, branch)
        else:
            body.append(opened[-1])
    elif tag.keyword == "end" or tag.keyword.startswith("else"):
        if not opened:
            raise BadSyntax(f"unexpected {tag.keyword}")
        opened[-1].branches[-1].end = tag.start
        if tag.keyword == "end":
            opened.pop()
        else:
            opened[-1].branches.append(branch)
    else:
        body.append(tag)


def _define(tree: Tree, body: list[Node], branch: Branch) -> None:
    tag = branch.head
    commands = tag.pipeline.commands if tag.pipeline else ()
    name = commands[0][tag.keyword == "block"]
    if not isinstance(name, Literal) or not isinstance(name.value, str):
        raise BadSyntax(f"a {tag.keyword} without a name")
    tree.definitions[name.value] = branch
    if tag.keyword == "block":  # It defines a template and runs it.
        body.append(tag._replace(keyword="template"))
