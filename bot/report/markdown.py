"""Review comments in GitHub's Markdown. Whatever comes from the reviewed files stays text."""

import re

from bot.report.wording import (
    SHOWN_BY,
    distinct,
    other_places,
    patch_as_diff,
    place,
    roundup_lines,
    totals,
    witness_as_yaml,
)
from bot.review.result import Comment, Report
from rules.lib.yaml.text import LineEdit, Patch

LABELS = {"error": "🔴 **Error**", "warning": "🟡 **Warning**", "notice": "🔵 **Notice**"}
MOST_LISTED = 10
_LONGEST_COMMENT = 55_000  # GitHub takes 65,536 characters, and the publisher adds some.
_LONGEST_PROSE = 1_500
_LONGEST_BLOCK = 12_000


def escape(text: str) -> str:
    """Plain text on one line that can hold no markup, link, mention or reference."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)
    # A backslash stops markup, but GitHub finds mentions and links afterwards. It leaves code alone.
    return re.sub(
        r"(?<![^\s`])(?P<live>[^\s`]*(?:@\w|#\d|://|www\.|\bGH-\d)[^\s`]*)|[\\`*_\[\]<>&|~$]|^[#+=-]|(?<=^\d)[.)]",
        lambda match: code_span(match[0]) if match["live"] else f"\\{match[0]}",
        text,
    )


def code_span(text: str) -> str:
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text).replace("<!--", "<!\u200b--")
    fence = "`" * (_longest_backtick_run(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def prose(message: str) -> str:
    """A rule's message, in which backticks mark code and nothing else is markup."""
    message = re.sub(r"\A[\s\x00-\x1f]+", "", message)  # Indented, it would be a code block.
    if len(message) > _LONGEST_PROSE:
        message = message[:_LONGEST_PROSE] + "…"
    pieces = re.split(r"`([^`]+)`", message)
    # A space keeps a span that `escape` makes from running into one of the message's own.
    parts = [code_span(piece) if index % 2 else escape(piece) for index, piece in enumerate(pieces)]
    parts = [part for part in parts if part]
    return "".join(
        f" {part}" if index and parts[index - 1].endswith("`") and part.startswith("`") else part
        for index, part in enumerate(parts)
    )


def fenced(text: str, info: str = "") -> str:
    """A code block that its content cannot close. GitHub supplies the line ends of a suggestion."""
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    body = text.replace("\r\n", "\n").removeprefix("\ufeff")
    if body and not body.endswith("\n"):
        body += "\n"
    return f"{fence}{info}\n{body}{fence}"


def comment_body(comment: Comment, suggestion: LineEdit | None = None) -> str:
    """Without a `suggestion` that GitHub can apply to the comment's lines, the safe patch is a diff too."""
    shown = comment.findings[: 1 if comment.roundup else MOST_LISTED]
    parts = []
    for finding in shown:
        parts.append(f"{LABELS[finding.severity]} {code_span(finding.rule)}: {prose(finding.message)}")
        if len(shown) == 1 and finding.error:
            parts.append(_clipped(finding.error, "text", _LONGEST_PROSE))
    if len(comment.findings) > len(shown) and not comment.roundup:
        parts.append(f"…and {len(comment.findings) - len(shown)} more like these.")
    if len(shown) > 1 and (errors := distinct(finding.error for finding in shown)):
        parts.append(_clipped("\n".join(errors), "text", 3 * _LONGEST_PROSE))
    if commands := "\n".join(distinct(finding.command for finding in shown)):
        parts.append(f"{SHOWN_BY}:\n\n{_clipped(commands, 'sh', 2 * _LONGEST_PROSE)}")
    parts += map(prose, distinct(finding.advice for finding in shown))
    if source_lines := distinct(finding.source_line for finding in shown):
        parts.append(_clipped("\n".join(source_lines), "go", _LONGEST_PROSE))
    if suggestion:
        parts.append(fenced(suggestion.text, "suggestion"))
    elif comment.fix:
        parts.append(_patch(comment.fix, "--fix"))
    for unsafe in comment.unsafe_fixes[:MOST_LISTED]:
        label = "Another patch, to apply by hand." if suggestion or comment.fix else "A patch to apply by hand."
        parts.append(f"**{label}** {prose(unsafe.condition)}\n\n{_patch(unsafe.edits, '--fix --unsafe-fixes')}")
    if witness := next((finding.witness for finding in shown if finding.witness), None):
        proof = f"{_clipped(witness_as_yaml(witness), 'yaml')}\n\n{_clipped(witness.command, 'sh', _LONGEST_PROSE)}"
        parts.append(_folded("A resource that shows it", proof))
    if comment.roundup:
        parts.append(
            "\n".join([f"{prose(comment.roundup)}:", *(f"- {prose(line)}" for line in roundup_lines(comment))])
        )
    if elsewhere := _other_places(comment):
        parts.append(elsewhere)
    while sum(map(len, parts)) > _LONGEST_COMMENT:
        parts.remove(max(parts[1:], key=len))
    return "\n\n".join(parts)


def as_markdown(report: Report) -> str:
    """The whole review on one page, each comment under the place where it would stand."""
    parts = [f"## manifest-review: {totals(report)}"]
    if report.config_problem:
        parts.append(f"The configuration is invalid: {prose(report.config_problem)}")
    for comment in report.comments:
        edit = comment.fix[0] if len(comment.fix) == 1 else None
        if edit and comment.lead.side == "head" and edit.path == comment.lead.location.path:
            parts += [f"### {code_span(place(comment.lead, edit))}", comment_body(comment, edit)]
        else:
            parts += [f"### {code_span(place(comment.lead))}", comment_body(comment)]
    if report.skipped:
        listed = "\n".join(f"- {code_span(entry.path)}: {prose(entry.reason)}" for entry in report.skipped)
        parts += ["### Not reviewed", listed]
    parts += map(prose, report.notes)
    return "\n\n".join(parts) + "\n"


def _patch(patch: Patch, options: str) -> str:
    diff = patch_as_diff(patch)
    if len(diff) > _LONGEST_BLOCK:
        return f"The patch is too long to show. `manifest-review check --base BRANCH {options}` applies it."
    return _folded("Patch", fenced(diff, "diff")) if diff.count("\n") > 30 else fenced(diff, "diff")


def _other_places(comment: Comment) -> str:
    places = [code_span(name[-300:]) for name in other_places(comment)]
    more = f" and {len(places) - MOST_LISTED} more" if len(places) > MOST_LISTED else ""
    return f"Also in {', '.join(places[:MOST_LISTED])}{more}." if places else ""


def _clipped(text: str, info: str, limit: int = _LONGEST_BLOCK) -> str:
    return fenced(text if len(text) <= limit else text[:limit] + "\n… (cut)", info)


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
