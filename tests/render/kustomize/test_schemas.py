import yaml

from bot.trees.workspace import Cache
from rules.lib.yaml.fields import dig
from tests.render.kustomize.trees import CRD, line_at, overlay, render, resource

KIND = "CustomResourceDefinition"
SCHEMA = ("spec", "versions", 0, "schema", "openAPIV3Schema")
SIZE = (*SCHEMA, "properties", "spec", "properties", "size")


def with_operation(path, value):
    settings = f"patches:\n- target: {{kind: {KIND}}}\n  path: patch.yaml\n"
    return overlay(settings, patch=f"- op: add\n  path: {path}\n  value: {value}\n") | {"base/web.yaml": CRD}


def test_a_patched_crd_keeps_its_schema_and_its_lines():
    head = with_operation("/spec/conversion", "{strategy: Webhook}")
    crd = resource(head, KIND)
    assert dig(crd.data, *SCHEMA) == dig(yaml.safe_load(CRD), *SCHEMA)
    assert crd.data["spec"]["conversion"] == {"strategy": "Webhook"}
    assert line_at(head, crd.origin.locate(SIZE)) == ("base/web.yaml", "size:")


def test_a_patch_may_reach_into_a_schema():
    head = with_operation("/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/maxLength", 9)
    crd = resource(head, KIND)
    assert dig(crd.data, *SIZE) == {"type": "string", "maxLength": 9}
    assert crd.origin.locate((*SIZE, "maxLength")).path == "prod/patch.yaml"


def test_a_change_to_a_schema_costs_one_build_and_shows_on_its_own_side():
    base, cache = overlay() | {"base/web.yaml": CRD}, Cache()
    sides = render(base | {"base/web.yaml": CRD.replace("string", "integer")}, base, cache=cache)
    assert [dig(side.units[0].resources[0].data, *SIZE, "type") for side in sides] == ["string", "integer"]
    assert len(cache.renders) == 1


PROPERTIES = "/spec/versions/0/schema/openAPIV3Schema/properties"


def with_owner(files, kind="string"):
    crd = yaml.safe_load(CRD)
    dig(crd, *SIZE[:-1])["owner"] = {"type": "object", "properties": {"name": {"type": kind}}}
    return files | {"base/web.yaml": yaml.safe_dump(crd)}


def test_a_field_that_no_patch_names_stays_out_of_the_build():
    base, cache = with_operation(f"{PROPERTIES}/spec/properties/size/maxLength", 9), Cache()
    sides = render(with_owner(base, "integer"), with_owner(base), cache=cache)
    schemas = [dig(side.units[0].resources[0].data, *SIZE[:-1]) for side in sides]
    assert [it["owner"]["properties"]["name"]["type"] for it in schemas] == ["string", "integer"]
    assert ([it["size"]["maxLength"] for it in schemas], len(cache.renders)) == ([9, 9], 1)


def test_such_a_field_goes_along_with_what_holds_it():
    head = with_owner(with_operation("", ""))
    head["prod/patch.yaml"] = f"- op: copy\n  from: {PROPERTIES}/spec\n  path: {PROPERTIES}/status\n"
    properties = dig(resource(head, KIND).data, *SCHEMA, "properties")
    assert properties["status"] == properties["spec"] == dig(yaml.safe_load(head["base/web.yaml"]), *SIZE[:-2])
