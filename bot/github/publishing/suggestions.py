"""Takes back a posted suggestion that this review would not make, so that nobody can click it."""

import re

from msgspec import structs

from bot.github.markers import LONGEST_BODY, Marked, Topic
from bot.github.publishing.bodies import comment_text
from bot.github.publishing.history import History
from bot.github.publishing.placement import Placed
from bot.review.result import Comment

_SUGGESTION = re.compile(r"(?ms)^(`{3,})suggestion\n(.*?)^\1$")


def without_unsafe_suggestion(marked: Marked, history: History) -> Marked:
    """An inline comment as it should stand now: as it is, or with its patches as diffs."""
    suggestion = _SUGGESTION.search(marked.text)
    if suggestion is None or len(marked.marker.topics) != 1:
        return marked
    (topic,) = marked.marker.topics
    comments = history.comments_on(topic)
    if _still_stands(suggestion[2], topic, comments, history):
        return marked
    marker = structs.replace(marked.marker, topics=(structs.replace(topic, clickable=()),))
    retold = Marked(marker, "\n\n".join(comment_text(Placed(comment)) for comment in comments))
    if comments and len(retold.body) <= LONGEST_BODY:
        return retold
    return Marked(marker, _SUGGESTION.sub("", marked.text).strip())


def _still_stands(suggested: str, topic: Topic, comments: list[Comment], history: History) -> bool:
    findings = [finding for comment in comments for finding in comment.findings]
    if topic.clickable:
        return all(finding.fix for finding in findings if history.id_of(finding) in topic.clickable)
    # Nothing says what it mends, so it must be the very patch that is safe today.
    texts = [[edit.text.replace("\r\n", "\n").strip("\ufeff\n") for edit in comment.fix] for comment in comments]
    return texts == [[suggested.strip("\n")]] and not any(finding.unsafe_fix for finding in findings)
