"""Ties the findings of this push to what was said, fixed and accepted before."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from bot.github.markers import Acceptance, Marker, Topic
from bot.github.reading.pull import PullRequest, Review, Thread
from bot.review.result import IDENTITY_DIGITS, Comment, Report, Reported
from rules.lib.severity import SEVERITIES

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
        # For each finding that is not marked as fixed: in which state it was told, and when.
        self._told: dict[str, list[tuple[str, str]]] = {}
        for post in posts:
            for topic in (topic for topic in post.marked.marker.topics if not topic.fixed):
                for id, state in _states(topic):
                    self._told.setdefault(id, []).append((state, post.created_at))
        markers = [review.marked.marker for review in pull.reviews]
        self.acceptances = [acceptance for marker in markers for acceptance in marker.accepted]
        self._accepted: dict[str, dict[str, Acceptance]] = {}
        for acceptance in self.acceptances:
            for id, state in _states(acceptance):
                self._accepted.setdefault(id, {})[state] = acceptance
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
        findings = (*comment.findings, *comment.copies)[:_MOST_IDS_IN_A_TOPIC]
        ids, states = tuple(map(self.id_of, findings)), tuple(map(state_of, findings))
        return Topic(ids, comment.lead.rule, comment.lead.location.path, states=states)

    def comments_on(self, topic: Topic) -> list[Comment]:
        """Those of this push that tell one of its findings."""
        ids = set(topic.ids)
        return [comment for comment in self._report.comments if not ids.isdisjoint(map(self.id_of, comment.findings))]

    def acceptance_of(self, finding: Reported) -> Acceptance | None:
        on_record = self._accepted.get(self.id_of(finding), {})
        return next((acceptance for state, acceptance in on_record.items() if _covers(state, finding)), None)

    def lapsed_acceptance_of(self, finding: Reported) -> Acceptance | None:
        """One that was given for other values, where none holds for these."""
        on_record = self._accepted.get(self.id_of(finding), {})
        return None if self.acceptance_of(finding) else next(reversed(on_record.values()), None)

    def was_told_by(self, finding: Reported, moment: str) -> bool:
        return any(at <= moment for at in self._times_told(finding))

    def was_held(self, comment: Comment) -> bool:
        """Whether an earlier review counted it and had no room for it."""
        return self._latest.held_more or self.id_of(comment.lead) in self._held

    def untold(self) -> Iterator[Comment]:
        """The comments, less what has been said or accepted. A thread that a person resolved counts as said."""
        for comment in self._report.comments:
            new = [it for it in comment.findings if self._is_untold(it)]
            if all(finding.severity == "notice" for finding in new):
                continue
            if len(new) == len(comment.findings) <= _MOST_FINDINGS_IN_A_COMMENT:
                yield comment
                continue
            for start in range(0, len(new), _MOST_FINDINGS_IN_A_COMMENT):
                part = tuple(new[start : start + _MOST_FINDINGS_IN_A_COMMENT])
                patches = {finding.fix for finding in part if finding.fix}
                fix = comment.fix if len(patches) > 1 else next(iter(patches), ())
                yield Comment(part, fix=fix, roundup=comment.roundup if len(part) > 1 else "")

    def is_fixed(self, topic: Topic) -> bool:
        return topic.fixed or (self._present.isdisjoint(topic.ids) and not self._may_be_hidden(topic))

    def fixed(self) -> list[Topic]:
        """What was told and is gone, each once however often it came back."""
        gone = (topic for topic in self._topics if self.is_fixed(topic) and self._present.isdisjoint(topic.ids))
        return list({topic.ids: topic for topic in gone}.values())

    def open_threads(self) -> int:
        threads = (thread for thread in self._pull.threads if not thread.is_resolved)
        return sum(not all(map(self.is_fixed, thread.marked.marker.topics)) for thread in threads)

    def _is_untold(self, finding: Reported) -> bool:
        if self.lapsed_acceptance_of(finding):
            return not self._times_told(finding)
        return self.id_of(finding) not in self._told and not self.acceptance_of(finding)

    def _times_told(self, finding: Reported) -> list[str]:
        """As it is now."""
        return [at for state, at in self._told.get(self.id_of(finding), ()) if _covers(state, finding)]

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


def state_of(finding: Reported) -> str:
    return f"{SEVERITIES.index(finding.severity)}{finding.substance}"


def _states(record: Topic | Acceptance) -> Iterator[tuple[str, str]]:
    return zip_longest(record.ids, record.states, fillvalue="")


def _covers(state: str, finding: Reported) -> bool:
    """Whether it has the same values, and is no graver. A record without a state covers any."""
    now = state_of(finding)
    return not state or (state[1:] == now[1:] and state[0] <= now[0])


def _reach(path: str) -> str:
    """With a slash at each end: the chart or kustomization that an unread file belongs to, or else that file."""
    chart, in_templates, _ = f"/{path}".rpartition("/templates/")
    if in_templates:
        return f"{chart}/"
    folder, name = posixpath.split(f"/{path}")
    return f"{folder.rstrip('/')}/" if name.lower().startswith(("chart.", "values", "kustomization")) else f"/{path}/"
