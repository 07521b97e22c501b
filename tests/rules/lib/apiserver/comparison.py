"""Compares what the model says with what the real server said."""

import json
import re

from rules.lib.apiserver.admission import create
from rules.lib.openapi.wording import ELIDED, quoted
from rules.lib.yaml.fields import dotted
from tests.rules.crd.generate import as_definition


def is_among(text, said):
    """Whether the server said this, but for the parts that the model leaves out."""
    pattern = ".*".join(map(re.escape, text.split(ELIDED)))
    return any(re.fullmatch(f"{pattern}.*" if ELIDED in text else pattern, line, re.DOTALL) for line in said)


def disagreement(apiserver, crd, resource):
    """The model's verdict, and how the server differs: None if it does not."""
    outcome = create(as_definition(crd), resource)
    response = apiserver.create(resource, dry_run=True)
    if outcome.verdict == "undecided":
        return outcome.verdict, None
    return outcome.verdict, _difference(outcome, response)


def _content(resource):
    """Past 64 bits the server holds an integer as a float."""
    text = json.dumps(resource | {"metadata": None})
    return json.loads(text, parse_int=lambda digits: int(digits) if abs(int(digits)) < 2**63 else float(digits))


def _difference(outcome, response):
    if response.ok != (outcome.verdict == "accepted"):
        return f"model: {outcome.errors}; server: {response.message or 'accepted'}"
    if response.status == 422:
        unsaid = [error.text for error in outcome.errors if not is_among(error.text, response.causes)]
        if unsaid:
            return f"model: {unsaid}; server: {response.causes}"
    if response.ok:
        if _content(outcome.stored) != _content(response.body):
            return f"model stores {_content(outcome.stored)}; server stores {_content(response.body)}"
        if {f"unknown field {quoted(dotted(field))}" for field in outcome.pruned} != set(response.warnings):
            return f"model prunes {outcome.pruned}; server warns {response.warnings}"
    return None
