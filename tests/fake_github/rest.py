"""The REST endpoints of a repository."""

import base64
import json

import pygit2
from aiohttp.web import json_response

from tests.fake_github import shapes
from tests.fake_github.records import CheckRun, Refusal, check_body, invalid
from tests.fake_github.routing import endpoint, existing

REPO = "/repos/{owner}/{repo}"
_CONCLUSIONS = {"action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"}
_LARGEST_TREE_REPLY = 7_000_000


@endpoint(f"GET {REPO}/compare/{{basehead}}", "repos/compare-commits")
def compare(asked):
    git = asked.repository("contents", "read").git
    base, head = (existing(git.sha(ref)) for ref in asked.basehead.split("..."))
    merge_base = git.merge_base(base, head)
    if merge_base is None:
        raise Refusal(404, f"No common ancestor between {base} and {head}.")
    walker = git.repo.walk(head, pygit2.enums.SortMode.REVERSE)
    walker.hide(base)
    commits, headers = asked.page(list(walker))
    ahead, behind = git.repo.ahead_behind(head, base)
    files = git.diff(merge_base, head)[:300] if asked.http.query.get("page", "1") == "1" else []
    reply = {
        "base_commit": shapes.commit(git.repo[base]),
        "merge_base_commit": shapes.commit(git.repo[merge_base]),
        "status": [["identical", "behind"], ["ahead", "diverged"]][bool(ahead)][bool(behind)],
        "ahead_by": ahead,
        "behind_by": behind,
        "total_commits": ahead,
        "commits": [shapes.commit(commit) for commit in commits],
        "files": [shapes.changed_file(file) for file in files],
    }
    return json_response(reply | shapes.links("html permalink diff patch"), headers=headers)


@endpoint(f"GET {REPO}/commits", "repos/list-commits")
def list_commits(asked):
    git = asked.repository("contents", "read").git
    order = pygit2.enums.SortMode.TIME | pygit2.enums.SortMode.TOPOLOGICAL
    commits, headers = asked.page(list(git.repo.walk(existing(git.sha(asked.http.query["sha"])), order)))
    return json_response([shapes.commit(commit) for commit in commits], headers=headers)


@endpoint(f"GET {REPO}/pulls/{{pull_number}}/files", "pulls/list-files")
def list_files(asked):
    files, headers = asked.page(asked.pull("read").changed_files()[:3000])
    return json_response([shapes.changed_file(file) for file in files], headers=headers)


@endpoint(f"GET {REPO}/git/trees/{{tree_sha}}", "git/get-tree")
def get_tree(asked):
    repository = asked.repository("contents", "read")
    tree = existing(repository.git.find(asked.tree_sha)).peel(pygit2.Tree)
    recursive = "recursive" in asked.http.query  # Whatever its value.
    rows = repository.git.listing(tree, recursive)
    # The links are of GitHub's length, because they count towards the size at which a listing is cut.
    url = f"https://api.github.invalid/repos/{repository.name}/git"
    entries, size = [], 0
    for path, mode, kind, sha, length in rows[: asked.github.most_tree_entries if recursive else None]:
        size_field = "" if length is None else f'"size":{length},'
        entry = f'{{"path":{json.dumps(path)},"mode":"{mode:06o}","type":"{kind}","sha":"{sha}",{size_field}'
        entry += f'"url":"{url}/{kind}s/{sha}"}}'
        size += len(entry)
        if recursive and size > _LARGEST_TREE_REPLY:
            break
        entries.append(entry)
    truncated = json.dumps(len(entries) < len(rows))
    return json_response(text=f'{{"sha":"{tree.id}","tree":[{",".join(entries)}],"truncated":{truncated}}}')


@endpoint(f"GET {REPO}/git/blobs/{{file_sha}}", "git/get-blob")
def get_blob(asked):
    blob = existing(asked.repository("contents", "read").git.find(asked.file_sha))
    content = {"content": base64.encodebytes(blob.data).decode(), "encoding": "base64"}
    return json_response({"sha": str(blob.id), "node_id": "B_1", "size": blob.size, **content, **shapes.links("")})


@endpoint(f"GET {REPO}/git/ref/{{ref:.+}}", "git/get-ref")
def get_ref(asked):
    ref = f"refs/{asked.ref}"
    target = {"type": "commit", "sha": existing(asked.repository("contents", "read").git.sha(ref))}
    return json_response({"ref": ref, "node_id": "REF_1", "object": target | shapes.links(""), **shapes.links("")})


@endpoint(f"GET {REPO}/collaborators/{{username}}/permission", "repos/get-collaborator-permission-level")
def get_permission(asked):
    role = asked.repository("metadata", "read").collaborators.get(asked.username, "read")
    permission = {"maintain": "write", "triage": "read"}.get(role, role)
    user = shapes.user(asked.username) | {"role_name": role}
    return json_response({"permission": permission, "role_name": role, "user": user})


@endpoint(f"POST {REPO}/pulls/{{pull_number}}/reviews", "pulls/create-review")
def create_review(asked):
    return json_response(shapes.review(asked.pull("write").add_review(asked.caller.login, asked.body)))


@endpoint(f"GET {REPO}/issues/{{pull_number}}/comments", "issues/list-comments")
def list_conversation(asked):
    return _since(asked, map(shapes.issue_comment, asked.pull("read").conversation))


@endpoint(f"GET {REPO}/pulls/{{pull_number}}/comments", "pulls/list-review-comments")
def list_review_comments(asked):
    threads = asked.pull("read").comments
    return _since(asked, (shapes.review_comment(it, each) for it in threads for each in (it, *it.replies)))


def _since(asked, comments):
    later = [comment for comment in comments if comment["updated_at"] >= asked.http.query.get("since", "")]
    page, headers = asked.page(sorted(later, key=lambda comment: comment["id"]))
    return json_response(page, headers=headers)


@endpoint(f"POST {REPO}/issues/{{pull_number}}/comments", "issues/create-comment")
def create_comment(asked):
    comment = asked.pull("write").comment(check_body(asked.body["body"]), asked.caller.login)
    return json_response(shapes.issue_comment(comment), status=201)


@endpoint(f"POST {REPO}/pulls/{{pull_number}}/comments/{{comment_id}}/replies", "pulls/create-reply-for-review-comment")
def create_reply(asked):
    pull = asked.pull("write")
    thread = existing({first.id: first for first in pull.comments}.get(int(asked.comment_id)))  # No reply to a reply.
    comment = pull.reply(thread, check_body(asked.body["body"]), asked.caller.login)
    return json_response(shapes.review_comment(thread, comment), status=201)


@endpoint(f"POST {REPO}/issues/comments/{{comment_id}}/reactions", "reactions/create-for-issue-comment")
def react_in_conversation(asked):
    return _react(asked, lambda pull: pull.conversation)


@endpoint(f"POST {REPO}/pulls/comments/{{comment_id}}/reactions", "reactions/create-for-pull-request-review-comment")
def react_in_thread(asked):
    return _react(asked, lambda pull: [each for first in pull.comments for each in (first, *first.replies)])


def _react(asked, comments_of):
    pulls = asked.repository("pull_requests", "write").pulls.values()
    comment = existing({each.id: each for pull in pulls for each in comments_of(pull)}.get(int(asked.comment_id)))
    content = asked.body["content"]
    if content not in ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"):
        raise invalid("content is not included in the list")
    is_new = content not in comment.reactions
    if is_new:
        comment.reactions.append(content)
    return json_response(shapes.reaction(content), status=201 if is_new else 200)


@endpoint(f"GET {REPO}/commits/{{ref}}/check-runs", "checks/list-for-ref")
def list_check_runs(asked):
    repository = asked.repository("checks", "read")
    sha, query = existing(repository.git.sha(asked.ref)), asked.http.query
    runs = [run for run in repository.check_runs if run.head_sha == sha]
    runs = [run for run in runs if query.get("check_name", run.name) == run.name]
    if query.get("filter") != "all":
        runs = list({run.name: run for run in runs}.values())
    shown, headers = asked.page(runs[::-1])
    reply = {"total_count": len(runs), "check_runs": [shapes.check_run(repository, run) for run in shown]}
    return json_response(reply, headers=headers)


@endpoint(f"POST {REPO}/check-runs", "checks/create")
def create_check_run(asked):
    repository = _writing_checks(asked)
    if repository.git.find(asked.body["head_sha"]) is None:
        raise Refusal(422, f"No commit found for SHA: {asked.body['head_sha']}")
    run = CheckRun(asked.body["name"], asked.body["head_sha"], asked.github.now())
    _update(asked, run)
    repository.check_runs.append(run)
    return json_response(shapes.check_run(repository, run), status=201)


@endpoint(f"PATCH {REPO}/check-runs/{{check_run_id}}", "checks/update")
def update_check_run(asked):
    repository = _writing_checks(asked)
    run = existing(next((run for run in repository.check_runs if run.id == int(asked.check_run_id)), None))
    _update(asked, run)
    return json_response(shapes.check_run(repository, run))


def _writing_checks(asked):
    if not asked.caller.installation:
        raise Refusal(403, "You must authenticate via a GitHub App.")
    return asked.repository("checks", "write")


def _update(asked, run):
    body, output = asked.body, asked.body.get("output", {})
    if (body.get("status") == "completed" or "conclusion" in body) and body.get("conclusion") not in _CONCLUSIONS:
        raise invalid("conclusion is missing or not included in the list")
    if output and not {"title", "summary"} <= output.keys():
        raise invalid("output needs a title and a summary")
    if any(len(output.get(name, "").encode()) > 65_535 for name in ("summary", "text")):
        raise invalid("Only 65535 bytes are allowed")
    if len(output.get("annotations", [])) > 50:
        raise invalid("No more than 50 annotations are allowed")
    run.external_id = body.get("external_id", run.external_id)
    run.status = body.get("status", run.status)
    if "conclusion" in body:
        run.status, run.conclusion, run.completed_at = "completed", body["conclusion"], asked.github.now()
    for name in ("title", "summary", "text"):
        setattr(run, name, output.get(name, getattr(run, name)))
    run.annotations += output.get("annotations", [])
