"""The kubectl line beside a witness, run as it is written."""

import json
import shlex

import pytest
import yaml

from rules.crd.compare.comparison import breaks_between
from tests.apiserver import unique_group
from tests.rules.crd.generate import as_definition, crd_for


def tried_on_both(apiserver, tmp_path, old, new):
    """The one finding, and the results of its commands under each CRD."""
    apiserver.install(old, new)
    updated = {**old, "spec": {**old["spec"], "versions": new["spec"]["versions"]}}
    [found] = breaks_between(as_definition(old), as_definition(updated), lambda _: False)
    witness, file = found.finding.witness, tmp_path / "witness.yaml"

    def run(installed):
        file.write_text(json.dumps(witness.resource | {"apiVersion": f"{installed['spec']['group']}/v1"}))
        commands = witness.command.replace("witness.yaml", str(file)).split(" && ")
        return [apiserver.kubectl(*shlex.split(command)[1:]) for command in commands]

    return found.finding, run(old), run(new)


@pytest.mark.parametrize("part", ["spec", "status"])
def test_command_works_today_and_prints_the_quoted_error_after_the_change(apiserver, tmp_path, part):
    def crd(values):
        inner = {"type": "object", "properties": {"mode": {"type": "string", "enum": values}}}
        return crd_for({"type": "object", "properties": {part: inner}}, unique_group(), subresources={"status": {}})

    finding, *runs = tried_on_both(apiserver, tmp_path, crd(["a", "b"]), crd(["a"]))

    before, after = ("".join(command.stderr for command in commands).strip() for commands in runs)
    assert before == ""
    assert after == finding.error


def test_command_writes_a_null_into_the_status(apiserver, tmp_path):
    def crd(**nullable):
        properties = {"mode": {"type": "string", **nullable}, "note": {"type": "string", "enum": ["it's"]}}
        status = {"type": "object", "required": ["note"], "properties": properties}
        return crd_for(
            {"type": "object", "properties": {"status": status}}, unique_group(), subresources={"status": {}}
        )

    _, *runs = tried_on_both(apiserver, tmp_path, crd(nullable=True), crd())

    before, after = (yaml.safe_load(commands[-1].stdout)["status"] for commands in runs)
    assert before == {"mode": None, "note": "it's"}
    assert after == {"note": "it's"}
