"""Changes to what the App has written. Each can be made twice, and many go in one call."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bot.github.api.remote import Remote, batches
from bot.github.markers import Marked
from bot.github.publishing.bodies import with_fixed
from bot.github.publishing.history import History
from bot.github.publishing.suggestions import without_unsafe_suggestion
from bot.github.reading.pull import PullRequest, Review, Thread

_MUTATIONS_PER_CALL = 15


class Mutation(NamedTuple):
    name: str
    input: dict[str, Any]


def edit_review(review: Review, marked: Marked) -> Mutation:
    return Mutation("updatePullRequestReview", {"pullRequestReviewId": review.node_id, "body": marked.body})


def delete_review(review: Review) -> Mutation:
    return Mutation("deletePullRequestReview", {"pullRequestReviewId": review.node_id})


def _edit_comment(thread: Thread, marked: Marked) -> Mutation:
    edit = {"pullRequestReviewCommentId": thread.comment_node_id, "body": marked.body}
    return Mutation("updatePullRequestReviewComment", edit)


def closing_fixed(pull: PullRequest, history: History) -> Iterator[Mutation]:
    """Edits, resolves and hides the comments whose findings are gone. A reply would notify everyone.

    The others lose a suggestion that is no longer safe.
    """
    for review in pull.reviews:
        if (marked := with_fixed(review.marked, history.is_fixed, pull.head)) != review.marked:
            yield edit_review(review, marked)
    for thread in pull.threads:
        if not all(map(history.is_fixed, thread.marked.marker.topics)):
            if (marked := without_unsafe_suggestion(thread.marked, history)) != thread.marked:
                yield _edit_comment(thread, marked)
            continue
        if (marked := with_fixed(thread.marked, history.is_fixed, pull.head)) != thread.marked:
            yield _edit_comment(thread, marked)
        if not thread.is_minimized:  # Hiding comes last, so it shows that the rest was tried.
            if not thread.is_resolved:
                yield Mutation("resolveReviewThread", {"threadId": thread.node_id})
            yield Mutation("minimizeComment", {"subjectId": thread.comment_node_id, "classifier": "RESOLVED"})


async def mutate(remote: Remote, mutations: Sequence[Mutation], *, must_hold: bool = False) -> None:
    """Refusals are expected: a comment may be gone, and resolving a thread needs `contents: write`."""
    for batch in batches(mutations, _MUTATIONS_PER_CALL):
        named = {f"m{index}": mutation for index, mutation in enumerate(batch)}
        parameters = ", ".join(f"${key}: {name[0].upper()}{name[1:]}Input!" for key, (name, _) in named.items())
        fields = " ".join(f"{key}: {name}(input: ${key}) {{ clientMutationId }}" for key, (name, _) in named.items())
        variables = {key: mutation.input for key, mutation in named.items()}
        await remote.api.graphql(f"mutation({parameters}) {{ {fields} }}", variables, tolerate=lambda *_: not must_hold)
