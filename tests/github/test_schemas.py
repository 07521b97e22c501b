"""Checks the fake, and what the App sends to it, against the schemas that GitHub publishes.

OCTOKIT_SCHEMAS names a node_modules folder that holds @octokit/openapi and @octokit/graphql-schema.
"""

import json
import os
import re
from pathlib import Path

import graphql
import jsonschema_rs
import pytest

from bot.github.api.client import Api, Token
from bot.github.jobs import report_failure
from tests.fake_github.routing import ENDPOINTS
from tests.github.installed_app import RULE, pod
from tests.samples import crd


def published(path):
    folder = os.environ.get("OCTOKIT_SCHEMAS")
    if not folder:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OCTOKIT_SCHEMAS is not set")
    return Path(folder, "@octokit", path).read_text()


async def make_every_call(installed):
    github, app, repo = installed.github, installed.app, installed.repo
    github.keep_replies = True
    github.installation.permissions["contents"] = "write"
    repo.commit({"crd.yaml": crd("colour", "size")} | {f"many/{index}/f": "" for index in range(50)})
    repo.tag("v1.0.0", annotated=True)
    github.most_tree_entries = 20
    files = {f"docs/{index}": str(index) for index in range(300)} | {"latin1.yaml": b"# caf\xe9\n"}
    pull = await installed.reviewed(files | {"pod.yaml": pod(uid=1000), "crd.yaml": crd("size")})
    pull.reviews[0].state = "PENDING"
    for _ in range(101):
        pull.add_review(
            "bob", {"event": "COMMENT", "body": "Hm", "comments": [{"path": "pod.yaml", "line": 8, "body": "Hm"}]}
        )
    pull.rerun_suite()
    github.fail("repos/compare-commits", "diff-too-large", times=2)
    await installed.settle()
    pull.reply(pull.comments[-1], "/accept agreed", "maria")
    await installed.settle()
    pull.reply(pull.comments[-1], "/accept twice", "maria")
    pull.comment("/manifest-review help", "maria")
    await installed.settle()
    pull.push({"pod.yaml": pod()})
    pull.enqueue()
    await installed.settle()
    pull.comment(f"/recheck\n/accept {RULE} agreed", "maria")
    sent = await github.send(github.outbox[0])
    (job,) = installed.jobs()
    await installed.run(job)
    await report_failure(app, job, "a cause")
    for url in ("/app", "/app/hook/deliveries?per_page=100", f"/app/hook/deliveries/{sent.id}"):
        await app.api.get(url)
    await app.api.write("POST", f"/app/hook/deliveries/{sent.id}/attempts")
    await app.api.write("PATCH", "/app/hook/config", {"secret": "new"})
    github.manifest_codes.add("code")
    await Api(app.host, Token("")).write("POST", "/app-manifests/code/conversions")
    assert {call.operation for call in github.calls} == {endpoint.operation for endpoint in ENDPOINTS}
    return [call for call in github.calls if (call.operation, call.status) != ("repos/compare-commits", 422)]


class OpenApi:
    def __init__(self, text):
        self._document = json.loads(text)
        self._validators = {}
        self.operations = {
            operation["operationId"]: (method.upper(), path, operation)
            for path, methods in self._document["paths"].items()
            for method, operation in methods.items()
        }

    def follow(self, node):
        while "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            node = self._document["components"][kind][name]
        return node

    def faults(self, holder, value):
        schema = self.follow(holder)["content"]["application/json"]["schema"]
        if id(schema) not in self._validators:
            self._validators[id(schema)] = jsonschema_rs.Draft4Validator(self._json_schema(schema))
        return [error.message for error in self._validators[id(schema)].iter_errors(value)]

    def _json_schema(self, node):
        if isinstance(node, list):
            return [self._json_schema(item) for item in node]
        if not isinstance(node, dict):
            return node
        node = self.follow(node)
        schema = {key: self._json_schema(value) for key, value in node.items() if key not in ("example", "examples")}
        return {"anyOf": [{"type": "null"}, schema]} if node.get("nullable") is True else schema


def check_rest(api, calls):
    for call in calls:
        method, path, operation = api.operations[call.operation]
        assert call.method == method
        assert re.fullmatch(re.sub(r"\{\w+\}", ".+", path), call.path)
        assert set(call.query) <= {api.follow(parameter)["name"] for parameter in operation.get("parameters", ())}
        if call.request is not None:
            assert api.faults(operation["requestBody"], call.request) == [], call.operation
            declared = operation["requestBody"]["content"]["application/json"]["schema"]["properties"]
            assert set(call.request) <= set(declared), call.operation
        assert api.faults(operation["responses"][str(call.status)], json.loads(call.reply)) == [], call.operation


def check_graphql(schema, calls):
    for query in {call.request["query"] for call in calls}:
        assert graphql.validate(schema, graphql.parse(query)) == []


async def test_requests_and_replies_match_the_published_schemas(installed):
    sdl = published("graphql-schema/schema.graphql")
    calls = await make_every_call(installed)
    for name in ("api.github.com.json", "ghes-3.17.json"):
        api = OpenApi(published(f"openapi/generated/{name}"))
        check_rest(api, [call for call in calls if call.operation != "graphql"])
        assert api.faults(api.operations["git/get-tree"][2]["responses"]["200"], {"sha": 1})

    real = graphql.build_schema(sdl, assume_valid=True, assume_valid_sdl=True)
    check_graphql(real, [call for call in calls if call.operation == "graphql"])
    # The fake's replies follow its own schema, so they follow GitHub's if its schema is a part of GitHub's.
    fake = graphql.build_schema((Path(__file__).parents[1] / "fake_github/schema.graphql").read_text())
    differences = [*graphql.find_breaking_changes(fake, real)]
    assert [change.description for change in differences] == []
    used = " ".join(call.request["query"] for call in calls if call.operation == "graphql")
    assert [name for name in fake.mutation_type.fields if f"{name}(" not in used] == []
