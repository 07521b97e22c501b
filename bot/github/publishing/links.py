"""Where a finding in a check run leads: to its line, and to its rule's explanation further down."""

import re
from typing import NamedTuple
from urllib.parse import quote

from bot.report.markdown import code_span
from bot.report.reference import sources_of
from bot.report.wording import place
from bot.review.result import Reported
from rules.engine.registry import rule_named

_LONGEST_PATH = 300
_LINK_INTO_THE_MANUAL = r"\[([^\]]+)\]\((?!https://)[^)]*\)"  # From a check run it would lead nowhere.


class Links(NamedTuple):
    repository: str  # Its address on the web.
    head: str
    merge_base: str

    def to_line(self, finding: Reported) -> str:
        path, line, _ = finding.location
        if len(path) > _LONGEST_PATH:
            return code_span("…" + place(finding)[-_LONGEST_PATH:])
        commit = self.merge_base if finding.side == "base" else self.head
        target = f"{self.repository}/blob/{commit}/{quote(path, errors='surrogateescape')}#L{line}"
        return f"[{code_span(place(finding))}]({target})"


def to_rule(id: str) -> str:
    """GitHub puts `user-content-` before the names of anchors."""
    return f"[{code_span(id)}](#user-content-{_anchor(id)})"


def rule_explained(id: str) -> str:
    """In the check run itself, so that it is of the version that ran, and readers need no access to the server."""
    rule = rule_named(id)
    text = f"{rule.what}\n\n{rule.why}\n\nSources: {sources_of(rule)}\n\n`manifest-review rules {id}` has an example."
    text = re.sub(_LINK_INTO_THE_MANUAL, r"\1", text)
    heading = f'<a name="{_anchor(id)}"></a>{code_span(id)}: {rule.summary}'
    return f"{heading}\n\n<details><summary>What and why</summary>\n\n{text}\n\n</details>"


def _anchor(id: str) -> str:
    return id.replace("/", "-")
