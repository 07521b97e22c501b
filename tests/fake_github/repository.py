"""Repositories and pull requests, with what people do to them. Each action queues its webhook."""

import re

from markdown_it import MarkdownIt

from tests.fake_github import shapes
from tests.fake_github.git import Git
from tests.fake_github.records import Review, ReviewComment, Written, check_body, invalid, new_id


class Repository:
    def __init__(self, github, name, installation):
        self.github, self.name, self.installation = github, name, installation
        self.id = new_id()
        self.git = Git(github.folder / f"{self.id}.git")
        self.collaborators = {}  # A login and its role. Everybody else may read.
        self.pulls = {}
        self.check_runs = []
        self.tags = []  # Oldest first.

    def tip(self, branch="main"):
        return self.git.sha(f"refs/heads/{branch}")

    def commit(self, files, branch="main"):
        """A new branch starts from main."""
        sha = self.git.commit(self.tip(branch) or self.tip(), files, f"Change {new_id()}")
        self.git.set_ref(f"refs/heads/{branch}", sha)
        return sha

    def tag(self, name, branch="main", annotated=False):
        self.git.tag(name, self.tip(branch), annotated)
        self.tags.append(name)

    def open_pull(self, files, *, draft=False, fork=False, author="alice", base="main", head=None):
        """With `head`, of that commit in place of a new one."""
        pull = Pull(self, len(self.pulls) + 1, author, base, draft, fork)
        self.pulls[pull.number] = pull
        pull.move_head(head or self.git.commit(self.tip(base), files, f"Change {new_id()}"))
        pull.announce("opened")
        return pull

    def emit(self, name, action, sender, **payload):
        common = {"repository": shapes.repository(self), "installation": {"id": self.installation.id}}
        self.github.queue(name, {"action": action, "sender": shapes.user(sender), **common, **payload})


class Pull:
    def __init__(self, repository, number, author, base, draft, fork):
        self.repository, self.git, self.github = repository, repository.git, repository.github
        self.number, self.author, self.base, self.draft, self.fork = number, author, base, draft, fork
        self.base_sha = repository.tip(base)  # Like GitHub's, it goes stale when the base moves on.
        self.branch = f"change-{number}"
        self.state = "open"
        self.head = None
        self.updated_at = self.github.now()
        self.reviews = []
        self.conversation = []

    @property
    def comments(self):
        return [comment for review in self.reviews for comment in review.comments]

    @property
    def check_runs(self):
        return [run for run in self.repository.check_runs if run.head_sha == self.head]

    def read(self, path):
        return self.git.read(self.head, path).decode()

    def changed_files(self, head=None):
        head = head or self.head
        return self.git.diff(self.git.merge_base(self.repository.tip(self.base), head), head)

    def move_head(self, sha):
        self.head = sha
        self.git.set_ref(f"refs/pull/{self.number}/head", sha)
        if not self.fork:
            self.git.set_ref(f"refs/heads/{self.branch}", sha)

    def announce(self, action, **payload):
        self.updated_at = self.github.now()
        pull = shapes.pull_request(self)
        self.repository.emit("pull_request", action, self.author, number=self.number, pull_request=pull, **payload)

    def push(self, files, force=False):
        """With `force`, the new commit replaces all the earlier ones."""
        before = self.head
        parents = [self.git.merge_base(self.repository.tip(self.base), before)] if force else None
        self.move_head(self.git.commit(before, files, f"Change {new_id()}", parents))
        self.announce("synchronize", before=before, after=self.head)
        return self.head

    def apply_suggestion(self, comment):
        """As the Commit suggestion button does, which also resolves the thread."""
        (block,) = [token for token in MarkdownIt().parse(comment.body) if token.info == "suggestion"]
        assert comment.side == "RIGHT", "Applying suggestions on deleted lines is not supported"
        assert not comment.spans_deletion, "Applying suggestions across deleted lines is not supported"
        content = self.read(comment.path)
        assert content.encode() == self.git.read(comment.review.commit_id, comment.path), "The suggestion is outdated"
        lines = re.findall(r"[^\n]*\n|[^\n]+", content)
        text = block.content.replace("\n", "\r\n") if "\r\n" in content else block.content
        lines[(comment.start_line or comment.line) - 1 : comment.line] = [text]
        comment.resolved = True
        return self.push({comment.path: "".join(lines)})

    def comment(self, body, user="alice"):
        comment = Written(user=user, body=body, created_at=self.github.now())
        self.conversation.append(comment)
        issue = {"number": self.number, "state": self.state, "user": shapes.user(self.author), "pull_request": {}}
        self.repository.emit("issue_comment", "created", user, issue=issue, comment=shapes.comment(comment))
        return comment

    def reply(self, thread, body, user="alice"):
        comment = Written(user=user, body=body, created_at=self.github.now())
        thread.replies.append(comment)
        shape = shapes.comment(comment) | {"in_reply_to_id": thread.id}
        pull = shapes.pull_request(self)
        self.repository.emit("pull_request_review_comment", "created", user, pull_request=pull, comment=shape)
        return comment

    def resolve(self, thread):
        thread.resolved = True

    def mark_ready(self):
        self.draft = False
        self.announce("ready_for_review")

    def change_base(self, branch):
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
        self.base, self.base_sha = branch, self.repository.tip(branch)
        self.announce("edited", changes=changes)

    def close(self):
        self.state = "closed"
        self.announce("closed")

    def enqueue(self):
        """Puts it in the merge queue, and returns the merge group's commit."""
        base = self.repository.tip(self.base)
        head = self.git.merge(base, self.head, f"Merge pull request #{self.number}")
        ref = f"refs/heads/gh-readonly-queue/{self.base}/pr-{self.number}-{base}"
        self.git.set_ref(ref, head)
        group = {"head_sha": head, "head_ref": ref, "base_sha": base, "base_ref": f"refs/heads/{self.base}"}
        self.repository.emit("merge_group", "checks_requested", self.author, merge_group=group)
        return head

    def rerun_check(self, run=None):
        shape = shapes.check_run(self.repository, run or self.check_runs[-1])
        self.repository.emit("check_run", "rerequested", self.author, check_run=shape)

    def rerun_suite(self):
        suite = {"head_sha": self.head, "pull_requests": shapes.pulls_at(self.repository, self.head)}
        self.repository.emit("check_suite", "rerequested", self.author, check_suite=suite)

    def add_review(self, user, request):
        """Takes the body of `POST pulls/{n}/reviews`. One bad comment refuses all of it."""
        if any(review.user == user and review.state == "PENDING" for review in self.reviews):
            raise invalid("User can only have one pending review per pull request")
        commit = request.get("commit_id", self.head)
        if self.git.find(commit) is None or self.git.merge_base(commit, self.head) != commit:
            raise invalid("The commitOID is not part of the pull request")
        state = {"COMMENT": "COMMENTED", None: "PENDING"}[request.get("event")]
        body = check_body(request.get("body"))
        review = Review(user=user, body=body, created_at=self.github.now(), commit_id=commit, state=state)
        files = {file.path: file for file in self.changed_files(commit)}
        review.comments = [_anchored(review, comment, files) for comment in request.get("comments", [])]
        if len(review.comments) > 32:
            raise invalid("was submitted too quickly")
        self.reviews.append(review)
        return review


def _anchored(review, comment, files):
    if comment["path"] not in files:
        raise invalid("Path could not be resolved")
    side, hunks = comment.get("side", "RIGHT"), files[comment["path"]].hunks
    hunk, last = _row(hunks, side, comment["line"], "line must be part of the diff")
    first = last
    if "start_line" in comment:
        other_hunk = "start line must be part of the same hunk as the line"
        _, first = _row([hunk], comment.get("start_side", "RIGHT"), comment["start_line"], other_hunk)
        if first >= last:
            raise invalid("start line must precede the end line")
    return ReviewComment(
        user=review.user,
        body=check_body(comment["body"]),
        created_at=review.created_at,
        review=review,
        path=comment["path"],
        line=comment["line"],
        start_line=comment.get("start_line"),
        side=side,
        spans_deletion=any(new < 0 for _, new in hunk[first : last + 1]),
    )


def _row(hunks, side, line, refusal):
    for hunk in hunks:
        for index, (old, new) in enumerate(hunk):
            if (new == line) if side == "RIGHT" else (old == line and new < 0):
                return hunk, index
    raise invalid(refusal)
