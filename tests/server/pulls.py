"""Pull requests with one fault, and what must become of them."""

import asyncio

from tests.waiting import until

CLEAN = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: app
          image: example.com/app:1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
"""
FAULTY = CLEAN + "            runAsUser: 1001\n"
RULE = "security/fixed-uid"
BASE = {"deploy/web.yaml": CLEAN.format(name="web"), ".github/manifest-review.yml": "openshift: true\n"}
CHANGE = {"deploy/web.yaml": FAULTY.format(name="web")}


def open_pull(github, change=CHANGE):
    """In a repository and an installation of its own."""
    repository = github.create_repository(f"acme/app-{len(github.repositories)}", BASE, github.install())
    return repository.open_pull(change)


async def until_checked(*pulls):
    await until(lambda: all(pull.check_runs for pull in pulls))


async def settle(github, server):
    """Delivers each webhook, also those of the App's own replies, and waits for its job."""
    while github.outbox:
        event, done = github.outbox.pop(0), len(server.logged("job done"))
        await github.send(event)
        if event.payload.get("comment", {}).get("user", {}).get("type") != "Bot":
            await server.until_done(done + 1)
    github.seconds_ahead += 2


def assert_reviewed_once(*pulls):
    for pull in pulls:
        assert len(pull.reviews) == 1
        assert [RULE in comment.body for comment in pull.comments] == [True]
        assert [(run.status, run.conclusion) for run in pull.check_runs] == [("completed", "failure")]
        assert RULE in pull.check_runs[0].summary


class Hold:
    """Keeps the next call of an operation waiting, before it takes effect."""

    def __init__(self, github, operation):
        self._reached, self._released = asyncio.Event(), asyncio.Event()
        github.before(operation, self._wait)

    async def _wait(self):
        self._reached.set()
        await self._released.wait()

    async def reached(self):
        await until(self._reached.is_set)

    def release(self):
        self._released.set()
