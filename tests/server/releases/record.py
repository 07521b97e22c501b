"""Freezes what a release stores: `python -m tests.server.releases.record PATH/TO/manifest-review FOLDER`.

Run it once for each release, with that release's command. What it wrote is never regenerated or edited.
"""

import asyncio
import json
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bot.github.markers import read_marker
from rules.engine.registry import all_rules
from tests.fake_github import FakeGitHub
from tests.server.process import Server
from tests.waiting import until

_ALSO_RENDERED = ("security/capabilities", "security/host-path", "rbac/wildcard", "crd/validation-tightened")
_TOLD_IN_THE_BODY = 2
_CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", "chart/values.yaml": "note: hello\n"}
_OVERLAY = {
    "base/kustomization.yaml": "resources: [app.yaml]\n",
    "prod/kustomization.yaml": "namespace: prod\nnamePrefix: prod-\nresources: [../base]\n",
}


def changes():
    """A name, the base's files and the changed ones, for each rule and each kind of unit."""
    for id, rule in all_rules().items():
        it = rule.example
        before = {} if it.old is None else {it.path: it.old}
        yield id, {"README.md": "Hello\n", **it.beside, **before}, {it.path: it.wrong}
        if id in _ALSO_RENDERED:
            old, template, note = it.old or it.right, "chart/templates/app.yaml", "# {{ .Values.note }}\n"
            yield f"{id} in a chart", _CHART | {template: note + old}, {template: note + it.wrong}
            yield f"{id} in an overlay", _OVERLAY | {"base/app.yaml": old}, {"base/app.yaml": it.wrong}
    for id in "security/privileged", "rbac/wildcard":
        base = _OVERLAY | {"base/kustomization.yaml": "resources: []\n", "base/app.yaml": all_rules()[id].example.wrong}
        yield f"{id} in an untouched file", base, {"base/kustomization.yaml": _OVERLAY["base/kustomization.yaml"]}


def topics_of(pull):
    posts = (read_marker(post.body) for post in (*pull.reviews, *pull.comments))
    return [topic for post in posts for topic in post.marker.topics]


def accept_all(pull):
    rules = sorted(
        {topic.rule for topic in topics_of(pull)} | set(re.findall(r"\| `(\S+/[a-z-]+)` \|", _summary(pull)))
    )
    return pull.comment("\n".join(f"/accept {rule} It is meant." for rule in rules), "maria")


def _summary(pull):
    return pull.check_runs[-1].summary


def _frozen(pull):
    def written(post, *fields):
        return {field: getattr(post, field) for field in ("user", "body", "created_at", *fields)}

    reviews = [
        written(review) | {"comments": [written(it, "path", "line", "start_line", "side") for it in review.comments]}
        for review in pull.reviews
    ]
    return {"repository": pull.repository.name, "head": pull.head, "reviews": reviews}


async def _started(github, folder, command):
    folder.mkdir()
    server = Server(github, folder)
    server.command = [command]
    return await server.start()


async def record(command, scratch):
    async with FakeGitHub(scratch) as github:
        pulls = {}
        for index, (name, base, change) in enumerate(changes()):
            repository = github.create_repository(f"acme/app-{index}", base)
            repository.collaborators["maria"] = "write"
            pulls[repository.open_pull(change)] = {"name": name, "base": base, "change": change, "accepted": False}
        server = await _started(github, scratch / "reviewing", command)
        try:
            # Their anchors are refused, so that their findings are told in the review's body.
            for done, event in enumerate([github.outbox.pop() for _ in range(_TOLD_IN_THE_BODY)], 1):
                github.fail("pulls/create-review", 422)
                await github.send(event)
                await server.until_done(done)
            await github.deliver()
            await server.until_done(len(pulls))
            accepted = [pull for pull in list(pulls)[::2] if pull.reviews]
            for pull in accepted:
                accept_all(pull)
                pulls[pull]["accepted"] = True
            await github.deliver()
            await server.until_done(len(pulls) + len(accepted))
        finally:
            await server.kill()
        server = await _started(github, scratch / "interrupted", command)
        try:
            await _leave_jobs(github, server, pulls)
        finally:
            await server.kill()
        return [facts | _frozen(pull) for pull, facts in pulls.items()], _dump(server.folder)


async def _leave_jobs(github, server, pulls):
    """One for each pull request, from several kinds of event: one delayed, some running, the others waiting."""
    first, commanded, *others = pulls
    github.fail("graphql", "secondary-limit", wait=3600)
    first.announce("reopened")
    await github.deliver()
    await until(lambda: server.metric("queue_depth", state="delayed"))
    await server.kill()
    github.latency = 3600
    await server.start()
    accept_all(commanded)
    pulls[commanded]["accepted"] = True
    for index, pull in enumerate(others):
        (pull.rerun_check, pull.mark_ready, lambda pull=pull: pull.comment("/recheck"))[index % 3]()
    await github.deliver()
    await until(lambda: server.metric("queue_depth", state="running"))


def _dump(folder):
    with closing(sqlite3.connect(folder / "manifest-review.sqlite")) as database:
        return "\n".join(database.iterdump()) + "\n"


def _in_the_past(text):
    """So that no job is still delayed, whatever the clock of the machine that reads it."""
    text = re.sub(r"\b20\d\d(-\d\d-\d\dT[\d:]{8}Z)", r"2020\1", text)
    return re.sub(r"(?<=[,(])\d{3}(\d{10})(?=[,)])", r"160\1", text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        frozen, queue = asyncio.run(record(sys.argv[1], Path(scratch)))
    target = Path(sys.argv[2])
    target.mkdir()
    (target / "pulls.json").write_text(_in_the_past(json.dumps(frozen, indent=1)) + "\n")
    (target / "queue.sql").write_text(_in_the_past(queue))
