"""The texts of a review and its comments, new and fixed, each with its marker and within GitHub's limit."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import structs

from bot.config import CONFIG_PATH
from bot.github.markers import LONGEST_BODY, Marked, Marker, Topic
from bot.github.publishing.history import History
from bot.github.publishing.placement import Anchor, Placed
from bot.report.markdown import code_span, comment_body
from bot.report.wording import counted, distinct, place, totals
from bot.review.result import Comment, Report, Reported, Skipped

MOST_INLINE = 30
_MOST_IN_BODY = 30
_MOST_HELD_NAMED = 800
_LONGEST_NEW_REVIEW = 40_000  # Leaves room for what was held, and for later edits.
_LONGEST_COMMENT = 30_000


class NewReview(NamedTuple):
    request: dict[str, Any] | None  # The body of the call that creates it. None if there is nothing to say.
    told: list[Comment]
    held: list[Comment]


def new_review(
    placed: Sequence[Placed], held: list[Comment], history: History, head: str, *, is_app: bool
) -> NewReview:
    """As many as there is room for, in their order. Only an App has a check run for the others, and takes commands."""
    more_at = "the check run" if is_app else "`manifest-review review URL`"
    inline: list[dict[str, Any]] = []
    body = Marked(Marker(head=head, divider=f"<!-- {secrets.token_hex(8)} -->"), "")
    told, left_over, body_is_full = [], [], False
    for item in placed:
        topic = history.topic_of(item.comment)
        if item.anchor and len(inline) < MOST_INLINE:
            mended = {history.id_of(finding) for finding in item.comment.findings if finding.fix and item.suggestion}
            topic = structs.replace(topic, clickable=tuple(id for id in topic.ids if id in mended))
            inline.append(
                position_of(item.anchor) | {"body": Marked(Marker((topic,)), comment_text(item, is_app=is_app)).body}
            )
        elif not item.anchor and not body_is_full and (longer := _with_section(body, topic, item, is_app)):
            body = longer
        else:
            body_is_full |= not item.anchor
            left_over.append(item.comment)
            continue
        told.append(item.comment)
    held = left_over + held
    if not told:
        return NewReview(None, told, held)
    ids = tuple(history.id_of(comment.lead) for comment in held)
    marker = structs.replace(body.marker, held=ids[:_MOST_HELD_NAMED], held_more=len(ids) > _MOST_HELD_NAMED)
    text = _opening(told, held, head, len(body.marker.topics), more_at) + body.text
    request = {"commit_id": head, "event": "COMMENT", "body": Marked(marker, text).body, "comments": inline}
    return NewReview(request, told, held)


def comment_text(item: Placed, *, is_app: bool = True, in_thread: bool = True) -> str:
    text = comment_body(item.comment, item.suggestion)
    if len(text) > _LONGEST_COMMENT:
        lead = item.comment.lead._replace(witness=None)
        others = (*item.comment.findings[1:], *item.comment.copies)
        text = comment_body(Comment((lead,), others), item.suggestion)
    return f"{text}\n\n<sub>{_how_to_dismiss(item.comment, is_app, in_thread)}</sub>"


def _how_to_dismiss(comment: Comment, is_app: bool, in_thread: bool) -> str:
    lead = comment.lead
    rules = ", ".join(distinct(finding.rule for finding in comment.findings))
    if lead.location.path.endswith(".go"):
        ignore = f"add `// +manifest-review:ignore[{rules}] REASON`"
    elif lead.location.path.lower().endswith((".json", ".tgz")):  # Neither can hold a comment.
        ignore = f"list the file under `ignore` in `{CONFIG_PATH}`"
    else:
        ignore = f"add `# manifest-review: ignore[{rules}] REASON`"
    accept = "Reply `/accept REASON`" if in_thread else f"Comment `/accept {lead.rule} REASON`"
    return f"Intended? {accept}, or {ignore}." if is_app else f"Intended? Then {ignore}."


def section_text(comment: Comment, *, is_app: bool = True) -> str:
    """A comment that does not stand at its line, and so has to name it."""
    text = comment_text(Placed(comment), is_app=is_app, in_thread=False)
    return f"### {code_span(place(comment.lead)[-300:])}\n\n{text}"


def with_fixed(marked: Marked, is_fixed: Callable[[Topic], bool], head: str) -> Marked:
    """A comment, or a review's body, with each newly fixed topic cut down to a note."""
    topics, divider = list(marked.marker.topics), marked.marker.divider
    opening, *sections = marked.text.split(divider) if divider else ("", marked.text)
    for index, topic in enumerate(topics):
        if topic.fixed or not is_fixed(topic):
            continue
        topics[index] = structs.replace(topic, fixed=True)
        if len(sections) == len(topics):  # Unless a person has edited it.
            *heading, message = sections[index].strip().split("\n\n")[: 2 if divider else 1]
            note = f"✅ **Fixed**: no longer found as of {head[:7]}."
            sections[index] = "\n\n".join(["", *heading, note, f"> {message}", ""])
    text = divider.join([opening, *sections]) if divider else sections[0].strip()
    edited = Marked(structs.replace(marked.marker, topics=tuple(topics)), text)
    return edited if len(edited.body) <= LONGEST_BODY else edited._replace(text=marked.text)


def _with_section(body: Marked, topic: Topic, item: Placed, is_app: bool) -> Marked | None:
    if len(body.marker.topics) == _MOST_IN_BODY:
        return None
    marker = structs.replace(body.marker, topics=(*body.marker.topics, topic))
    longer = Marked(marker, f"{body.text}\n\n{marker.divider}\n\n{section_text(item.comment, is_app=is_app)}")
    return longer if len(longer.body) <= _LONGEST_NEW_REVIEW else None


def _opening(told: list[Comment], held: list[Comment], head: str, in_body: int, more_at: str) -> str:
    sentences = [f"**manifest-review** found {comment_totals([it.lead for it in (*told, *held)])} in {head[:7]}."]
    if held:
        sentences.append(f"There is no room here for {counted(len(held), 'more comment')}: see {more_at}.")
    if in_body:
        sentences.append("What follows cannot be shown in the diff.")
    return " ".join(sentences)


def comment_totals(leads: Sequence[Reported], skipped: tuple[Skipped, ...] = ()) -> str:
    """A comment counts once, by its gravest finding, so that the count matches what people see."""
    return totals(Report((Comment(tuple(leads)),), skipped))


def position_of(anchor: Anchor) -> dict[str, Any]:
    start = {"start_line": anchor.line, "start_side": anchor.side} if anchor.line < anchor.end_line else {}
    return {"path": anchor.path, "side": anchor.side, "line": anchor.end_line, **start}
