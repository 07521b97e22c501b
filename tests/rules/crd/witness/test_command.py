"""The kubectl line beside a witness, run as it is written."""

import json
import shlex

import pytest
import yaml

from rules.crd.compare.breaks import breaks_between
from tests.apiserver import unique_group
from tests.rules.crd.generate import as_definition, crd_for


@pytest.mark.parametrize("part", ["spec", "status"])
def test_command_works_today_and_prints_the_quoted_error_after_the_change(apiserver, tmp_path, part):
    def crd(values):
        inner = {"type": "object", "properties": {"mode": {"type": "string", "enum": values}}}
        return crd_for({"type": "object", "properties": {part: inner}}, unique_group(), subresources={"status": {}})

    old, new = crd(["a", "b"]), crd(["a"])
    apiserver.install(old, new)
    updated = {**old, "spec": {**old["spec"], "versions": new["spec"]["versions"]}}
    [found] = breaks_between(as_definition(old), as_definition(updated), lambda _: False)
    witness, file = found.finding.witness, tmp_path / "witness.yaml"

    def errors(installed):
        file.write_text(json.dumps(witness.resource | {"apiVersion": f"{installed['spec']['group']}/v1"}))
        commands = witness.command.replace("witness.yaml", str(file)).split(" && ")
        return "".join(apiserver.kubectl(*shlex.split(command)[1:]).stderr for command in commands).strip()

    assert errors(old) == ""
    assert errors(new) == found.finding.error


def test_command_writes_a_null_into_the_status(apiserver, tmp_path):
    def crd(**nullable):
        properties = {"mode": {"type": "string", **nullable}, "note": {"type": "string", "enum": ["it's"]}}
        status = {"type": "object", "required": ["note"], "properties": properties}
        return crd_for(
            {"type": "object", "properties": {"status": status}}, unique_group(), subresources={"status": {}}
        )

    old, new = crd(nullable=True), crd()
    apiserver.install(old, new)
    updated = {**old, "spec": {**old["spec"], "versions": new["spec"]["versions"]}}
    [found] = breaks_between(as_definition(old), as_definition(updated), lambda _: False)
    witness, file = found.finding.witness, tmp_path / "witness.yaml"

    def status(installed):
        file.write_text(json.dumps(witness.resource | {"apiVersion": f"{installed['spec']['group']}/v1"}))
        commands = witness.command.replace("witness.yaml", str(file)).split(" && ")
        outputs = [apiserver.kubectl(*shlex.split(command)[1:]).stdout for command in commands]
        return yaml.safe_load(outputs[-1])["status"]

    assert status(old) == {"mode": None, "note": "it's"}
    assert status(new) == {"note": "it's"}
