import json
import socket

import pytest

from tests.render.helm.charts import depends_on
from tests.rules.chart.builders import chart, review

CLOSED = {"additionalProperties": False, "properties": {"port": {"type": "integer", "minimum": 1}}}


def with_schema(schema, values="port: 1\n", folder="web", **files):
    return chart(values, "{{ toJson .Values }}", {"values.schema.json": json.dumps(schema), **files}, folder)


def refused(head, base=None):
    return [each.location[:2] for each in review(head, base).findings if each.rule == "render/failed"]


def test_a_default_that_the_schema_forbids():
    head = with_schema(CLOSED, "port: 1\nlevel: a\n")
    assert refused(head, with_schema(CLOSED)) == [("web/values.yaml", 2)]
    assert refused(with_schema(CLOSED, "port: 2\nlevel: a\n"), head) == []


def test_a_values_file_is_laid_over_the_defaults():
    schema = CLOSED | {"required": ["port"]}
    base = with_schema(schema, **{"values-a.yaml": "{}"})
    assert refused(base) == []
    assert refused(base | {"web/values-a.yaml": "\nport: 0"}, base) == [("web/values-a.yaml", 2)]


def test_a_schema_that_gets_stricter_is_told_in_the_schema():
    stricter = {"properties": {"port": {"minimum": 1024}}}
    assert refused(with_schema(stricter), with_schema(CLOSED)) == [("web/values.schema.json", 1)]


def test_a_new_chart_may_ask_for_values():
    assert refused(with_schema({"required": ["host"], "properties": {"a": {"minLength": 1}}}, "a: ''")) == []


@pytest.mark.parametrize(("is_on", "places"), [("true", [("web/values.yaml", 3)]), ("false", [])])
def test_a_subchart_is_held_to_its_schema_if_it_is_on(is_on, places):
    parent = chart(f"use: {is_on}\ndb:\n  port: high\n", "x", metadata=depends_on("db", condition="use"))
    assert refused(parent | with_schema(CLOSED, folder="web/charts/db")) == places


def test_a_reference_out_of_the_file_is_not_followed_and_admits_anything():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.json"
        outward = {"oneOf": [{"$ref": url}, {"$ref": "other.json#/a"}], "not": {"$ref": url}}
        schema = {
            "$id": url,
            "$defs": {"n": {"type": "integer"}},
            "properties": {"a": outward, "b": {"$ref": "#/$defs/n"}},
        }
        assert refused(with_schema(schema, "a: 1\nb: text\n")) == [("web/values.yaml", 2)]
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "schema", [[], {"$ref": "#"}, {"allOf": [{"$ref": "#"}]}, {"$ref": "#/none"}, {"type": 1}, {"pattern": "(?=a"}]
)
def test_a_schema_that_cannot_be_used_decides_nothing(schema):
    assert refused(with_schema(schema)) == []
