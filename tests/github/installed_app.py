"""The App, the fake GitHub and the real engine in one process, with no queue between them."""

import asyncio
import hashlib

from bot.config import CONFIG_PATH
from bot.github.events import job_for
from bot.github.jobs import run_job
from bot.isolation.engine import review
from bot.review.result import Reported
from bot.trees.tree import TaggedTree
from rules.lib.yaml.text import Location

# With this, a fixed UID is an error and the only finding in `pod`.
CONFIG = {CONFIG_PATH: "openshift: true\npodSecurity: none\n"}
RULE = "security/fixed-uid"


def pod(name="web", uid=None, group=None):
    """Its name is generated, since a pod that keeps its name cannot change."""
    lines = ["apiVersion: v1", "kind: Pod", "metadata:", f"  generateName: {name}", "spec:", "  securityContext:"]
    lines += (
        ["    runAsNonRoot: true"] + [f"    runAsUser: {uid}"] * bool(uid) + [f"    fsGroup: {group}"] * bool(group)
    )
    lines += ["  containers:", "  - name: app", "    image: example.com/app:1"]
    return "\n".join(lines) + "\n"


def pods(count, uid=1000):
    return {f"deploy/pod-{index:03}.yaml": pod(f"pod-{index}", uid) for index in range(count)}


def finding(path, line, end_line=None, key=None, **fields):
    fingerprint = hashlib.sha256(repr((path, line, key)).encode()).hexdigest()[:18]
    usual = {"side": "head", "kind": "Pod", "name": "web", "message": "It breaks.", "fingerprint": fingerprint}
    return Reported(RULE, "error", Location(path, line, end_line or line), fails=True, **usual | fields)


class _Blocking:
    def __init__(self, reader, wait):
        self.entries = lambda: wait(reader.entries())
        self.read = lambda paths: wait(reader.read(paths))


async def real_engine(old, new, config, tags):
    loop = asyncio.get_running_loop()

    def wait(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    def tagged():
        return [TaggedTree(tag, _Blocking(commit, wait)) for tag, commit in wait(tags())]

    return await asyncio.to_thread(review, _Blocking(old, wait), _Blocking(new, wait), config, tagged)


def engine_giving(report):
    async def engine(*_):
        return report

    return engine


class InstalledApp:
    def __init__(self, github, app):
        self.github, self.app = github, app
        self.engine = real_engine
        self.repo = github.create_repository("acme/operator", {"README.md": "Hello\n", "pod.yaml": pod(), **CONFIG})
        self.repo.collaborators["maria"] = "maintain"

    def jobs(self):
        """Those of the webhooks that are waiting."""
        events, self.github.outbox = self.github.outbox, []
        return [job for event in events if (job := job_for(event.name, event.payload))]

    async def run(self, job):
        return await run_job(self.app, job, self.engine)

    async def settle(self):
        """Runs every waiting job, and those that they lead to. Returns the calls that it took."""
        start = len(self.github.calls)
        jobs = self.jobs()
        while jobs:
            outcome = await self.run(jobs.pop(0))
            jobs += [*outcome.follow_ups, *self.jobs()]
        return self.github.calls[start:]

    async def reviewed(self, files=None, **options):
        pull = self.repo.open_pull(files or {"pod.yaml": pod(uid=1000)}, **options)
        await self.settle()
        return pull


def check(pull):
    """The one check run of its head."""
    (run,) = pull.check_runs
    assert run.status == "completed"
    return run


def writes(calls):
    return [call.operation for call in calls if call.writes]
