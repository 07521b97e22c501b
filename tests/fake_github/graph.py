"""The GraphQL endpoint. A node is a dict whose values are fields, or functions of the field's arguments."""

from functools import cache, lru_cache, partial
from pathlib import Path

import graphql
from aiohttp.web import json_response

from tests.fake_github.records import Refusal, check_body
from tests.fake_github.routing import endpoint
from tests.fake_github.shapes import APP_ID

LONGEST_TEXT = 512_000
_ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND", 422: "UNPROCESSABLE"}


@cache
def schema():
    built = graphql.build_schema(Path(__file__).with_name("schema.graphql").read_text())
    # GitHub sends ids of more than 32 bits in this field, although its type is Int.
    built.type_map["CheckRun"].fields["databaseId"].type = built.type_map["BigInt"]
    return built


@lru_cache(maxsize=256)
def _checked(query):
    document = graphql.parse(query)
    return document, graphql.validate(schema(), document)


@endpoint("POST /graphql", "graphql")
def execute(asked):
    document, errors = _checked(asked.body["query"])
    if errors:
        return json_response({"errors": [error.formatted for error in errors]})
    variables = asked.body.get("variables")
    result = graphql.execute_sync(schema(), document, _root(asked), variable_values=variables, field_resolver=_field)
    errors = [_error(error) for error in result.errors or ()]
    return json_response({"data": result.data} | ({"errors": errors} if errors else {}))


def _field(node, info, **arguments):
    value = node[info.field_name]
    return value(**arguments) if callable(value) else value


def _error(error):
    cause = error.original_error
    if cause is None or isinstance(cause, graphql.GraphQLError):
        return error.formatted
    if not isinstance(cause, Refusal):
        raise cause
    return error.formatted | {"type": _ERROR_TYPES[cause.status]}


def _connection(items, shape, first=None, after=None):
    if first is None or not 0 < first <= 100:
        raise Refusal(422, "You must provide a `first` value between 1 and 100 to properly paginate the connection.")
    end = int(after or 0) + first
    nodes = [shape(item) for item in items[end - first : end]]
    return {"nodes": nodes, "pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end) if nodes else None}}


def _root(asked):
    def repository(owner, name):
        found = asked.github.repositories.get(f"{owner}/{name}".lower())
        if found is None or not asked.caller.sees(found):
            raise Refusal(404, f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return _repository(asked.caller, found)

    return {"viewer": {"login": asked.caller.login}, "repository": repository, **_mutations(asked)}


def _repository(caller, repo):
    def git_object(expression=None, oid=None):
        caller.require("contents", "read")
        return _git_object(caller, repo, repo.git.find(oid or expression))

    def pull_request(number):
        caller.require("pull_requests", "read")
        if number not in repo.pulls:
            raise Refusal(404, f"Could not resolve to a PullRequest with the number of {number}.")
        return _pull_request(caller, repo.pulls[number], git_object)

    def pull_requests(states, orderBy, **page):
        caller.require("pull_requests", "read")
        pulls = [pull for pull in repo.pulls.values() if pull.state.upper() in states]
        pulls.sort(key=lambda pull: (pull.updated_at, pull.number), reverse=orderBy["direction"] == "DESC")
        return _connection(pulls, lambda pull: _pull_request(caller, pull, git_object), **page)

    def refs(refPrefix, orderBy, **page):
        assert refPrefix == "refs/tags/"
        tags = repo.tags[::-1] if orderBy["direction"] == "DESC" else repo.tags
        return _connection(tags, lambda tag: {"name": tag, "target": git_object(refPrefix + tag)}, **page)

    pulls = {"pullRequest": pull_request, "pullRequests": pull_requests}
    url = f"{repo.github.web_url}/{repo.name}"
    return {"nameWithOwner": repo.name, "url": url, "object": git_object, "refs": refs, **pulls}


def _git_object(caller, repo, found):
    if found is None:
        return None

    def entry(child):
        size = repo.git.size(child.id) if child.type_str == "blob" else 0
        fields = {"name": child.name, "mode": int(child.filemode), "type": child.type_str, "size": size}
        return fields | {"oid": str(child.id), "object": lambda: _git_object(caller, repo, child)}

    def file(path):
        if path not in found.tree:
            raise Refusal(404, f"Could not resolve file for path '{path}'.")
        return entry(found.tree[path])

    node = {"__typename": found.type_str.title(), "oid": str(found.id)}
    match found.type_str:
        case "blob":
            text = None if b"\0" in found.data[:8000] else found.data[:LONGEST_TEXT].decode(errors="replace")
            return node | {"text": text, "isTruncated": found.size > LONGEST_TEXT}
        case "tree":
            return node | {"entries": lambda: [entry(child) for child in found]}
        case "tag":
            return node | {"target": _git_object(caller, repo, repo.git.repo[found.target])}
    return node | {"file": file, "checkSuites": partial(_check_suites, caller, repo, node["oid"])}


def _check_suites(caller, repo, sha, filterBy, **page):
    caller.require("checks", "read")
    runs = [run for run in repo.check_runs if run.head_sha == sha]

    def check_runs(filterBy, **page):
        named = [run for run in runs if run.name == filterBy.get("checkName", run.name)]
        return _connection(named if filterBy.get("checkType") == "ALL" else named[-1:], _check_run, **page)

    suites = [{"checkRuns": check_runs}] if runs and filterBy.get("appId", APP_ID) == APP_ID else []
    return _connection(suites, dict, **page)


def _check_run(run):
    fields = {"databaseId": run.id, "externalId": run.external_id, "startedAt": run.started_at}
    return vars(run) | fields | {"conclusion": run.conclusion and run.conclusion.upper()}


def _pull_request(caller, pull, git_object):
    reviews = [review for review in pull.reviews if review.state != "PENDING" or review.user == caller.login]
    threads = [comment for review in reviews for comment in review.comments]
    return {
        "number": pull.number,
        "state": pull.state.upper(),
        "isDraft": pull.draft,
        "updatedAt": pull.updated_at,
        "headRefOid": pull.head,
        "baseRefName": pull.base,
        "baseRefOid": pull.base_sha,
        "baseRef": {"name": pull.base, "target": lambda: git_object(f"refs/heads/{pull.base}")},
        "reviews": partial(_connection, reviews, lambda review: _written("PRR", review) | {"state": review.state}),
        "reviewThreads": partial(_connection, threads, _thread),
    }


def _thread(first):
    def comment(each):
        state = "PENDING" if first.review.state == "PENDING" else "SUBMITTED"
        return _written("PRRC", each) | {"isMinimized": each is first and first.minimized, "state": state}

    comments = partial(_connection, [first, *first.replies], comment)
    return {"id": f"PRRT_{first.id}", "isResolved": first.resolved, "comments": comments}


def _written(prefix, written):
    login = written.user.removesuffix("[bot]")
    return {
        "id": f"{prefix}_{written.id}",
        "fullDatabaseId": str(written.id),
        "author": {"__typename": "User" if login == written.user else "Bot", "login": login},
        "body": written.body,
        "createdAt": written.created_at,
    }


def _mutations(asked):
    caller = asked.caller

    def find(prefix, node_id):
        caller.require("pull_requests", "write")
        for repo in filter(caller.sees, asked.github.repositories.values()):
            for pull in repo.pulls.values():
                for written in pull.reviews if prefix == "PRR" else pull.comments:
                    if f"{prefix}_{written.id}" == node_id:
                        return pull, written
        raise Refusal(404, f"Could not resolve to a node with the global id of '{node_id}'")

    def change(prefix, node_id, **fields):
        vars(find(prefix, node_id)[1]).update(fields)
        return {"clientMutationId": None}

    def resolve(input):
        caller.require("contents", "write")
        return change("PRRT", input["threadId"], resolved=True)

    def delete(input):
        pull, review = find("PRR", input["pullRequestReviewId"])
        if review.state != "PENDING":
            raise Refusal(422, "Can not delete a non-pending pull request review")
        pull.reviews.remove(review)
        return {"clientMutationId": None}

    def edit(prefix, id_field, input):
        return change(prefix, input[id_field], body=check_body(input["body"]))

    return {
        "deletePullRequestReview": delete,
        "minimizeComment": lambda input: change("PRRC", input["subjectId"], minimized=True),
        "resolveReviewThread": resolve,
        "updatePullRequestReview": partial(edit, "PRR", "pullRequestReviewId"),
        "updatePullRequestReviewComment": partial(edit, "PRRC", "pullRequestReviewCommentId"),
    }
