"""Ties the findings of this push to what was said, fixed and accepted before."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from bot.github.markers import Acceptance, Marker, Topic
from bot.github.pull import PullRequest, Review, Thread
from bot.review.result import IDENTITY_DIGITS, Comment, Report, Reported

# With these, a marker stays a small part of a comment.
_MOST_FINDINGS_IN_A_COMMENT = 200
_MOST_IDS_IN_A_TOPIC = 500


class History:
    def __init__(self, pull: PullRequest, report: Report) -> None:
        self._pull = pull
        self._report = report
        self._findings = report.findings
        posts: list[Review | Thread] = [*pull.reviews, *pull.threads]
        self._topics = [topic for post in posts for topic in post.marked.marker.topics]
        # When each finding that is not marked as fixed was first told.
        self._told = {
            id: post.created_at
            for post in sorted(posts, key=lambda post: post.created_at, reverse=True)
            for topic in post.marked.marker.topics
            if not topic.fixed
            for id in topic.ids
        }
        markers = [review.marked.marker for review in pull.reviews]
        self.acceptances = [acceptance for marker in markers for acceptance in marker.accepted]
        self._accepted = {id: acceptance for acceptance in self.acceptances for id in acceptance.ids}
        self._latest = next((marker for marker in reversed(markers) if marker.head), Marker())
        self._held = set(self._latest.held)
        invalid = [finding.location.path for finding in self._findings if finding.rule == "yaml/invalid"]
        self._unread = tuple(map(_reach, {*invalid, *(entry.path for entry in report.skipped)}))
        self._render_fails = any(finding.rule == "render/failed" for finding in self._findings)
        self._moved = self._follow_moves()
        self._present = {self.id_of(finding) for finding in self._findings}

    def id_of(self, finding: Reported) -> str:
        """The fingerprint under which it is on record, which differs where its file was renamed since."""
        return self._moved.get(finding.fingerprint, finding.fingerprint)

    def topic_of(self, comment: Comment) -> Topic:
        ids = tuple(map(self.id_of, (*comment.findings, *comment.copies)[:_MOST_IDS_IN_A_TOPIC]))
        return Topic(ids, comment.lead.rule, comment.lead.location.path)

    def comments_on(self, topic: Topic) -> list[Comment]:
        """Those of this push that tell one of its findings."""
        ids = set(topic.ids)
        return [comment for comment in self._report.comments if not ids.isdisjoint(map(self.id_of, comment.findings))]

    def acceptance_of(self, finding: Reported) -> Acceptance | None:
        return self._accepted.get(self.id_of(finding))

    def was_told_by(self, finding: Reported, moment: str) -> bool:
        told_at = self._told.get(self.id_of(finding))
        return told_at is not None and told_at <= moment

    def was_held(self, comment: Comment) -> bool:
        """Whether an earlier review counted it and had no room for it."""
        return self._latest.held_more or self.id_of(comment.lead) in self._held

    def untold(self) -> Iterator[Comment]:
        """The comments, less what has been said or accepted. A thread that a person resolved counts as said."""
        for comment in (comment for comment in self._report.comments if not comment.is_quiet):
            new = [it for it in comment.findings if self.id_of(it) not in self._told and not self.acceptance_of(it)]
            if len(new) == len(comment.findings) <= _MOST_FINDINGS_IN_A_COMMENT:
                yield comment
                continue
            for start in range(0, len(new), _MOST_FINDINGS_IN_A_COMMENT):
                part = tuple(new[start : start + _MOST_FINDINGS_IN_A_COMMENT])
                patches = {finding.fix for finding in part if finding.fix}
                yield Comment(part, fix=comment.fix if len(patches) > 1 else next(iter(patches), ()))

    def is_fixed(self, topic: Topic) -> bool:
        return topic.fixed or (self._present.isdisjoint(topic.ids) and not self._may_be_hidden(topic))

    def fixed(self) -> list[Topic]:
        """What was told and is gone, each once however often it came back."""
        gone = (topic for topic in self._topics if self.is_fixed(topic) and self._present.isdisjoint(topic.ids))
        return list({topic.ids: topic for topic in gone}.values())

    def open_threads(self) -> int:
        threads = (thread for thread in self._pull.threads if not thread.is_resolved)
        return sum(not all(map(self.is_fixed, thread.marked.marker.topics)) for thread in threads)

    def _may_be_hidden(self, topic: Topic) -> bool:
        """A finding also vanishes when its file can no longer be read or rendered."""
        if self._render_fails and topic.rule != "render/failed":
            return True
        return f"/{topic.path}/".startswith(self._unread)

    def _follow_moves(self) -> dict[str, str]:
        closed = {id for topic in self._topics if topic.fixed for id in topic.ids}
        known = {*self._told, *self._held, *self._accepted}
        gone: defaultdict[str, list[str]] = defaultdict(list)
        for id in sorted(known - closed.difference(self._told) - {finding.fingerprint for finding in self._findings}):
            gone[id[:IDENTITY_DIGITS]].append(id)
        return {
            finding.fingerprint: candidates.pop()
            for finding in self._findings
            if finding.fingerprint not in known and (candidates := gone[finding.fingerprint[:IDENTITY_DIGITS]])
        }


def _reach(path: str) -> str:
    """With a slash at each end: the chart or kustomization that an unread file belongs to, or else that file."""
    chart, in_templates, _ = f"/{path}".rpartition("/templates/")
    if in_templates:
        return f"{chart}/"
    folder, name = posixpath.split(f"/{path}")
    return f"{folder.rstrip('/')}/" if name.lower().startswith(("chart.", "values", "kustomization")) else f"/{path}/"
