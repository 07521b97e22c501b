import pytest

from tests.apiserver import unique_group
from tests.harness import review
from tests.programs import require
from tests.render.helm.charts import chart

MONITOR = "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: web}\nspec:\n  endpoints: []\n"
LABELS = "  targetLabels:\n{{- range .Values.labels }}\n  - {{ . }}\n{{- end }}\n"


def found(new, old):
    require("helm")
    texts = (f"{{{{ if .Values.monitor }}}}\n{it}{{{{ end }}}}" for it in (new, old))
    head, base = (chart(values="monitor: false\nlabels: []\n", template=it) for it in texts)
    return [(it.rule, it.values) for it in review(head, base).findings]


def test_a_resource_that_was_sound_gets_an_empty_key():
    assert found(MONITOR + LABELS, MONITOR) == [("chart/null-field", {"monitor": True})]


def test_a_new_resource_that_is_off_may_want_content():
    assert found(MONITOR + LABELS, "") == []


@pytest.mark.parametrize(("schema", "is_refused"), [({}, True), ({"default": "a"}, False)])
def test_the_server_refuses_a_null_that_is_applied_there_unless_it_has_a_default(apiserver, schema, is_refused):
    group, spec = unique_group(), {"type": "object", "properties": {"a": {"type": "string", **schema}}}
    version = {"name": "v1", "served": True, "storage": True}
    version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    apiserver.install(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"things.{group}"},
            "spec": {"group": group, "scope": "Cluster", "names": {"kind": "Thing", "plural": "things"}}
            | {"versions": [version]},
        }
    )
    thing = {"apiVersion": f"{group}/v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": {"a": None}}

    response = apiserver.apply(thing, dry_run=True)

    assert apiserver.create(thing, dry_run=True).ok
    assert (not response.ok and 'spec.a: Invalid value: "null"' in response.message) == is_refused
