"""The real `manifest-review serve` or `worker`, pointed at the fake GitHub."""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from tests.waiting import PATIENCE, until

COMMAND = Path(sys.executable).with_name("manifest-review")


class Server:
    def __init__(self, github, folder, role="serve", **variables):
        self.github, self.folder, self.role = github, folder, role
        self.variables = {"PATH": os.environ["PATH"], "HOST": "127.0.0.1", "PORT": "0", "WORKER_PORT": "0"}
        self.variables |= github.environment() | variables
        self.command = [COMMAND]
        self.process = None

    async def spawn(self):
        descriptor, self._output = tempfile.mkstemp(".log", self.role, self.folder)
        self.process = await asyncio.create_subprocess_exec(
            *self.command, self.role, cwd=self.folder, env=self.variables, stdout=descriptor, stderr=descriptor
        )
        os.close(descriptor)

    async def start(self):
        await self.spawn()
        await until(lambda: self.logged("started") or self.process.returncode is not None)
        assert self.process.returncode is None, self.output
        self.url = self.logged("started")[0]["url"]
        if self.role == "serve":
            self.github.webhook_url = f"{self.url}/webhook"
        return self

    async def exit_status(self):
        return await asyncio.wait_for(self.process.wait(), PATIENCE)

    async def kill(self):
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    @property
    def output(self):
        return Path(self._output).read_text()

    def logged(self, event):
        whole_lines = self.output.split("\n")[:-1]
        entries = [json.loads(line) for line in whole_lines if line.startswith("{")]
        return [entry for entry in entries if entry["event"] == event]

    async def request(self, path, method="GET", **options):
        """The status and the text."""
        async with aiohttp.request(method, self.url + path, **options) as response:
            return response.status, await response.text()

    async def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        _, text = await self.request("/metrics")
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        named = [sample for sample in samples if sample.name == f"manifest_review_{name}"]
        return sum(sample.value for sample in named if labels.items() <= sample.labels.items())

    async def until_done(self, jobs):
        """Waits until this process has ended so many jobs, in whatever way."""
        await until(lambda: len(self.logged("job done") + self.logged("job failed")) >= jobs)
