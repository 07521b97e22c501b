"""kubectl and kustomize cut a file at `---` before they parse it, so they refuse some YAML. Helm's templates do not."""

import re

from rules.lib.yaml.document import Problem

_CONTENT = r"---[^\S\n]*+([^\s#][^\r\n]*)"


def separator_problem(text: str, *, spares_first_line: bool = False) -> Problem | None:
    """In kubectl's words. kustomize leaves the first line to its parser."""
    first = None if spares_first_line else re.match(_CONTENT, text)
    # `in` is several times as fast as the pattern, and a large CRD is one document.
    if found := first or ("\n---" in text and re.search(f"\n{_CONTENT}", text)):
        return Problem(found.start(1), f"invalid Yaml document separator: {found[1].rstrip()}")
    if directive := re.match(r"(?:[ \t]*+(?:#[^\n]*+)?\r?\n)*+(%YAML|%TAG)", text):
        return Problem(directive.start(1), "did not find expected <document start>")  # It is cut off from its `---`.
    return None
