"""Sends manifests with mistakes to a real kube-apiserver and to the review, and compares the verdicts."""

import random
import re
from http.client import RemoteDisconnected
from typing import NamedTuple

import yaml

from bot.config import parse_config
from bot.review import pipeline
from rules.lib.openapi.wording import ELIDED
from tests.harness import tree
from tests.rules.object.mistakes import text_of, with_mistake

PATH = "deploy/app.yaml"
# Those that say "this is refused". The others judge what is accepted.
_REFUSALS = ("object/", "yaml/invalid", "api/removed-version", "security/misplaced-field")
_STATE = (403, 404, 409)


class Trial(NamedTuple):
    seed: int
    mistake: str
    text: str
    refusal: str | None  # Empty if it is accepted. None if that depends on what is on the cluster.
    comments: list

    @property
    def errors(self):
        return [it for comment in self.comments for it in comment.findings if it.severity == "error"]

    @property
    def quotes_the_server(self):
        patterns = (
            ".*".join(map(re.escape, it.error.split(ELIDED))) for it in self.errors if it.rule != "yaml/invalid"
        )
        said = self.refusal.replace("strict decoding error: ", "")
        return all(re.search(it.replace(r"strict\ decoding\ error:\ ", ""), said, re.S) for it in patterns)


def refusal_of(server, text):
    """Does what `kubectl apply` does with a new object: reads the file, finds the resource, and creates strictly."""
    try:
        data = yaml.load(text, yaml.CSafeLoader)
    except yaml.YAMLError as error:
        return str(error)
    version, kind = (data.get(key) if isinstance(data, dict) else None for key in ("apiVersion", "kind"))
    if not (version and kind and isinstance(version, str) and isinstance(kind, str)):
        return "error validating data: apiVersion not set; error validating data: kind not set"
    if not re.fullmatch(r"([a-z0-9.]+/)?\w+", version) or not server.serves(version, kind):
        return f'no matches for kind "{kind}" in version "{version}"'
    try:
        response = server.create_from_text(version, kind, text_of(data))  # Of a repeated key, kubectl sends the last.
    except RemoteDisconnected:
        server.request("GET", "/version")  # Raises if it is down. If not, its validation panicked: that is no verdict.
        return None
    if response.status in _STATE or "does not match the namespace" in response.message:
        return None
    return "; ".join(filter(None, [response.message, *response.causes]))


def reviewed(text, minor):
    config = parse_config(f'kubernetes: "1.{minor}"\n'.encode())
    return pipeline.review(None, tree({PATH: text}), config, selects=lambda rule: rule.startswith(_REFUSALS)).comments


def allow_pods(server):
    """No controller is there to make the account that they need."""
    server.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}})


def trials(server, objects, seeds, change=with_mistake):
    minor = server.request("GET", "/version").body["minor"]
    allow_pods(server)
    for seed in seeds:
        mistake, _, text = change(random.Random(seed), objects)
        yield Trial(seed, mistake, text, refusal_of(server, text), reviewed(text, minor))
