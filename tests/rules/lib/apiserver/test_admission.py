"""What the differential test cannot show: paths, malformed schemas, limits and v1beta1."""

import json
import random
from copy import deepcopy

import pytest

from rules.lib.apiserver.admission import admit, create
from rules.lib.apiserver.outcome import refusal
from tests.apiserver import unique_group
from tests.rules.crd.generate import as_definition, crd_for, random_resource, random_schema
from tests.rules.lib.apiserver.breakage import tampered
from tests.rules.lib.apiserver.comparison import disagreement

SPEC = {"type": "object", "properties": {"size": {"type": "integer", "maximum": 5}}}
SCHEMA = {"type": "object", "properties": {"spec": SPEC, "status": SPEC}}


def widget(group="example.com", **fields):
    return {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": {"name": "a"}, **fields}


def test_an_error_has_its_path_in_the_value_and_in_the_schema():
    outcome = admit({"type": "array", "items": SPEC}, [{}, {"size": 6, "colour": 1}])
    [error] = outcome.errors
    assert (error.field, error.schema_field) == ((1, "size"), ("items", "properties", "size", "maximum"))
    assert outcome.pruned == [(1, "colour")]


def test_status_is_dropped_on_creation_unless_it_is_asked_for():
    definition = as_definition(crd_for(SCHEMA, "example.com", subresources={"status": {}}))
    assert create(definition, widget(status={"size": 6})).stored == widget()
    assert create(definition, widget(status={"size": 6}), keep_status=True).verdict == "refused"


def test_what_the_storage_version_lacks_is_lost_unless_a_webhook_converts():
    crd = crd_for(SCHEMA, "example.com")
    [written] = crd["spec"]["versions"]
    stored = written | {"name": "v2", "schema": {"openAPIV3Schema": {"type": "object"}}}
    crd["spec"]["versions"] = [written | {"storage": False}, stored]
    assert create(as_definition(crd), widget(spec={})).lost == [("spec",)]
    crd["spec"]["conversion"] = {"strategy": "Webhook"}
    assert create(as_definition(crd), widget(spec={})).intact


def test_v1beta1_has_one_schema_for_all_versions_and_prunes_only_if_told_to():
    crd = crd_for(SCHEMA, "example.com") | {"apiVersion": "apiextensions.k8s.io/v1beta1"}
    del crd["spec"]["versions"], crd["spec"]["scope"]
    crd["spec"] |= {"version": "v1", "validation": {"openAPIV3Schema": SCHEMA}}
    definition = as_definition(crd)
    assert (definition.scope, definition.storage.schema_field) == (
        "Namespaced",
        ("spec", "validation", "openAPIV3Schema"),
    )
    assert create(definition, widget(colour=1)).intact
    crd["spec"]["preserveUnknownFields"] = False
    assert create(as_definition(crd), widget(colour=1)).pruned == [("colour",)]


@pytest.fixture(scope="module")
def scalable(apiserver):
    scale = {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}
    crd = crd_for(SCHEMA, unique_group(), subresources={"scale": scale})
    apiserver.install(crd)
    return crd


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"metadata": {}}, "refused"),
        ({"metadata": {"generateName": "a-"}}, "accepted"),
        ({"metadata": {"name": "A_"}}, "refused"),
        ({"metadata": {"name": "a", "colour": 1}}, "accepted"),
        ({"metadata": {"name": "a", "labels": {"A/b": "c d"}}}, "refused"),
        ({"metadata": {"name": "a", "labels": {"a": 1}}}, "refused"),
        ({"metadata": {"name": "a", "annotations": {"A/b": "c d"}}}, "accepted"),
        ({"spec": {"size": -1}}, "refused"),
    ],
)
def test_metadata_and_scale_are_checked_as_the_server_checks_them(apiserver, scalable, fields, verdict):
    assert disagreement(apiserver, scalable, widget(scalable["spec"]["group"], **fields)) == (verdict, None)


@pytest.mark.parametrize("status", [{}, {"size": 7}])
def test_a_refusal_reads_as_kubectl_prints_it(apiserver, scalable, status):
    resource = widget(scalable["spec"]["group"], spec={"size": 6}, status=status)
    printed = apiserver.kubectl("create", "--validate=false", "-f", "-", stdin=json.dumps(resource)).stderr
    modelled = refusal(resource, create(as_definition(scalable), resource).errors)
    assert sorted(map(str.strip, printed.splitlines())) == sorted(map(str.strip, modelled.splitlines()))


def test_an_undecided_branch_matters_only_if_no_other_decides():
    unknown = {"pattern": "(?=a)"}
    assert admit({"anyOf": [unknown, {"minLength": 1}]}, "a").verdict == "accepted"
    assert admit({"anyOf": [unknown, {"minLength": 2}]}, "a").verdict == "undecided"
    assert admit({"allOf": [unknown, {"minLength": 2}]}, "a").verdict == "refused"
    assert admit({"not": unknown}, "a").verdict == "undecided"


def test_defaults_that_multiply_are_cut_short():
    schema = {"type": "integer", "default": 1}
    for _ in range(12):
        schema = {"type": "array", "default": [{}] * 10, "items": {"type": "object", "properties": {"a": schema}}}
    assert admit(schema, [{}]).verdict == "undecided"


def test_a_broken_crd_crashes_nothing_and_no_input_is_changed():
    for seed in range(300):
        rng = random.Random(seed)
        valid = crd_for(random_schema(rng, depth=2), "example.com")
        inputs = tampered(rng, valid), random_resource(rng, valid, noise=0.1)
        copies = deepcopy(inputs)
        create(as_definition(inputs[0]), inputs[1])
        assert inputs == copies
