"""The JSON of REST replies and webhooks. Links that nothing follows all lead nowhere."""

from tests.fake_github.records import APP_SLUG, BOT

NOWHERE = "https://github.invalid/"
APP_ID = 4242
_LONG_AGO = "2020-01-01T00:00:00Z"


def links(names):
    return {"url": NOWHERE} | {f"{name}_url": NOWHERE for name in names.split()}


def user(login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    urls = links(
        "avatar events followers following gists html organizations received_events repos starred subscriptions"
    )
    return {"login": login, "id": 1, "node_id": "U_1", "type": kind, "site_admin": False, "gravatar_id": "", **urls}


def app(github):
    return {
        "id": APP_ID,
        "node_id": "A_1",
        "slug": APP_SLUG,
        "name": APP_SLUG,
        "description": None,
        "owner": user("acme"),
        "external_url": NOWHERE,
        "html_url": f"{github.web_url}/apps/{APP_SLUG}",
        "created_at": _LONG_AGO,
        "updated_at": _LONG_AGO,
        "permissions": github.installation.permissions,
        "events": [],
    }


def repository(repo):
    owner, name = repo.name.split("/")
    return {"id": repo.id, "name": name, "full_name": repo.name, "owner": user(owner), "url": NOWHERE}


def pull_request(pull):
    repo = repository(pull.repository)
    fork = repo | {"id": 1, "full_name": f"{pull.author}/{repo['name']}", "owner": user(pull.author)}
    return {
        "id": pull.number,
        "number": pull.number,
        "url": NOWHERE,
        "state": pull.state,
        "draft": pull.draft,
        "user": user(pull.author),
        "updated_at": pull.updated_at,
        "head": {"ref": pull.branch, "sha": pull.head, "repo": fork if pull.fork else repo},
        "base": {"ref": pull.base, "sha": pull.base_sha, "repo": repo},
    }


def pulls_at(repo, sha):
    """Checks never name a pull request from a fork."""
    return [pull_request(pull) for pull in repo.pulls.values() if pull.head == sha and not pull.fork]


def comment(written):
    return {"id": written.id, "body": written.body, "user": user(written.user), "created_at": written.created_at}


def issue_comment(written):
    more = {"node_id": f"IC_{written.id}", "updated_at": written.created_at, "author_association": "NONE"}
    return comment(written) | more | links("html issue")


def review_comment(thread, written):
    return issue_comment(written) | {
        **({} if written is thread else {"in_reply_to_id": thread.id}),
        "pull_request_review_id": thread.review.id,
        "diff_hunk": "",
        "path": thread.path,
        "commit_id": thread.review.commit_id,
        "original_commit_id": thread.review.commit_id,
        "_links": {name: {"href": NOWHERE} for name in ("self", "html", "pull_request")},
        **links("pull_request"),
    }


def review(written):
    return comment(written) | {
        "node_id": f"PRR_{written.id}",
        "state": written.state,
        "commit_id": written.commit_id,
        "author_association": "NONE",
        "_links": {"html": {"href": NOWHERE}, "pull_request": {"href": NOWHERE}},
        **links("html pull_request"),
    }


def reaction(content):
    return {"id": 1, "node_id": "R_1", "user": user(BOT), "content": content, "created_at": _LONG_AGO}


def commit(git_commit):
    tree = {"sha": str(git_commit.tree_id), "url": NOWHERE}
    details = {"author": None, "committer": None, "comment_count": 0, "message": git_commit.message, "tree": tree}
    return {
        "sha": str(git_commit.id),
        "node_id": "C_1",
        "commit": details | links(""),
        "author": None,
        "committer": None,
        "parents": [{"sha": str(parent), "url": NOWHERE} for parent in git_commit.parent_ids],
        **links("html comments"),
    }


def changed_file(file):
    shape = {"filename": file.path, "status": file.status, "sha": file.blob, **links("blob raw contents")}
    shape |= {"additions": file.additions, "deletions": file.deletions, "changes": file.additions + file.deletions}
    shape |= {"previous_filename": file.old_path} if file.status == "renamed" else {}
    return shape | ({"patch": file.patch} if file.patch else {})


def check_run(repo, run):
    copied = ("id", "name", "head_sha", "external_id", "status", "conclusion", "started_at", "completed_at")
    output = {"title": run.title, "summary": run.summary, "text": run.text}
    return {name: getattr(run, name) for name in copied} | {
        "node_id": f"CR_{run.id}",
        "check_suite": {"id": 1},
        "app": app(repo.github),
        "output": output | {"annotations_count": len(run.annotations), "annotations_url": NOWHERE},
        "pull_requests": pulls_at(repo, run.head_sha),
        **links("html details"),
    }


def delivery(sent):
    payload = sent.event.payload
    failure = f"Invalid HTTP Response: {sent.status}" if sent.status else "failed to connect to host"
    return {
        "id": sent.id,
        "guid": sent.event.guid,
        "delivered_at": sent.delivered_at,
        "redelivery": sent.redelivery,
        "duration": sent.seconds,
        "status": "OK" if 200 <= sent.status < 300 else failure,
        "status_code": sent.status,
        "event": sent.event.name,
        "action": payload.get("action"),
        "installation_id": payload.get("installation", {}).get("id"),
        "repository_id": payload.get("repository", {}).get("id"),
    }
