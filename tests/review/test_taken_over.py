"""A fault that a role, a chart or a file takes over from another is no news."""

import pytest

from tests.harness import review, rules_of
from tests.programs import require
from tests.render.helm.charts import DEPLOYMENT, VALUES, chart, config_map, depends_on, packaged
from tests.render.helm.test_openshift import only_if
from tests.rules.manifests import allow, binding, csv, manifest, role, subject, text
from tests.samples import crd, deployment, on_host_network

ANY_VERB, READ = allow("*", "configmaps secrets", ""), allow("get", "pods", "")
IMPERSONATE = allow("impersonate", "users", "")
CSV = "deploy/olm-catalog/cache/1.0.0/cache.clusterserviceversion.yaml"
BAD_NAME = only_if(".Values.extra", "---\n" + config_map("  a: b").replace("web", "Bad_Name"))


def container(name):
    return {"name": name, "image": f"example.com/{name}:1", "args": [f"--{it}" * len(name) + name for it in "abc"]}


def posted(head, base):
    return sorted({it.rule for it in review(head, base).findings if it.severity != "notice"})


@pytest.mark.parametrize(("kept", "expected"), [([], []), ([ANY_VERB], ["rbac/wildcard"])], ids=["moved", "copied"])
def test_a_new_role_takes_over_what_another_gives_up(kept, expected):
    base = {"rbac/manager.yaml": text(role(READ, ANY_VERB))}
    head = {"rbac/manager.yaml": text(role(READ, *kept)), "rbac/tenant.yaml": text(role(ANY_VERB, name="tenant"))}

    assert posted(head, base) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (role(allow("*", "configmaps secrets services", ""), IMPERSONATE), []),
        (role(READ), ["rbac/escalation", "rbac/wildcard"]),
        (role(ANY_VERB, IMPERSONATE, kind="Role"), ["rbac/escalation", "rbac/wildcard"]),
    ],
    ids=["had it", "lacked it", "had it in one namespace"],
)
def test_a_csv_takes_over_what_the_projects_role_had(source, expected):
    base = {"deploy/role.yaml": text(source)}
    found = posted(base | {CSV: text(csv(ANY_VERB, IMPERSONATE))}, base)

    assert [it for it in found if it.startswith("rbac/")] == expected


@pytest.mark.parametrize(("goes", "severity"), [(True, "notice"), (False, "warning")])
def test_a_rewritten_workload_takes_the_place_of_one_that_was_as_lax(goes, severity):
    base = {"deploy/operator.yaml": text(manifest("v1", "Pod", "old", spec={"containers": [container("old")]}))}
    head = {"config/manager.yaml": text(manifest("v1", "Pod", "new", spec={"containers": [container("new")]}))}
    findings = review(head if goes else base | head, base).findings

    assert {it.severity for it in findings if it.rule == "security/capabilities"} == {severity}


def test_a_file_that_parses_again_brings_back_none_of_its_lines():
    broken = {"web.yaml": on_host_network() + "  a: [\n"}

    assert rules_of(review({"web.yaml": on_host_network()}, broken)) == []
    assert posted({"web.yaml": deployment(pod="hostPID: true\n")}, broken) == ["security/host-namespaces"]


@pytest.mark.parametrize(("before", "expected"), [(BAD_NAME, []), ("", ["object/invalid"])], ids=["old", "new"])
def test_a_template_that_moves_to_another_chart_brings_only_its_new_lines(before, expected):
    require("helm")
    values, other = VALUES + "extra: false\n", {"templates/other.yaml": config_map("  a: b")}
    base = chart(other, values=values, template=DEPLOYMENT + before)
    head = chart(other, values="", template=None) | chart(folder="jobs", values=values, template=DEPLOYMENT + BAD_NAME)

    assert [it for it in posted(head, base) if it.startswith("object/")] == expected


def test_a_chart_that_is_renamed_failed_with_the_same_values_before():
    require("helm")
    template = DEPLOYMENT + only_if(".Values.extra", "      hostname: {{ .Values.none.name }}\n")
    old, new = (chart(folder=it, values=VALUES + "extra: false\n", template=template) for it in ("web", "site"))

    assert "render/failed" in posted(new, {"README.md": ""})
    assert "render/failed" not in posted(new, old)


def test_a_new_chart_brings_no_fault_of_the_old_chart_that_it_uses():
    require("helm")
    lax = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n"
    lax += "spec: {containers: [{name: a, image: a}]}\n"
    base, uses = chart(folder="agent", template=lax), depends_on("agent", repository="file://../agent")

    assert "security/capabilities" in posted(base, {"README.md": ""})
    assert posted(base | chart(metadata=uses, values="", template=None), base) == []


def test_an_object_whose_every_value_holds_the_charts_name_follows_it():
    require("helm")
    template = config_map("  url: http://{{ .Chart.Name }}/?size={{ .Values.size }}").replace(
        "web", "{{ .Chart.Name }}"
    )
    base = chart(values="size: 1000000\n", template=template)
    head = base | {"web/Chart.yaml": base["web/Chart.yaml"].replace("web", "site")}

    assert (posted(base, {"README.md": ""}), posted(head, base)) == (["chart/garbled-output"], [])


@pytest.mark.parametrize(("fields", "expected"), [("ab", []), ("a", ["security/host-namespaces"])])
def test_an_install_file_for_one_more_platform_descends_from_the_one_beside_it(fields, expected):
    base = {"release/operator.yaml": f"{crd(*'ab')}---\n{on_host_network()}"}
    variant = f"{crd(*fields)}---\n{on_host_network().replace('web:1', 'web:1-ubi')}"

    assert posted(base | {"release/operator-openshift.yaml": variant}, base) == expected


def test_a_condition_that_goes_brings_back_no_privilege_of_an_old_line():
    require("helm")
    body, values = DEPLOYMENT + only_if(".Values.trace", "      hostPID: true\n"), VALUES + "trace: false\nweb: true\n"
    base, head = (chart(values=values, template=it) for it in (only_if(".Values.web", body), body))

    assert "security/host-namespaces" not in posted(head, base)
    assert "security/host-namespaces" in posted(head, chart(values=values))


@pytest.mark.parametrize(("metadata", "template"), [("Chart.template.yaml", "main"), ("Chart.yaml", "moved")])
def test_an_old_line_that_the_change_breaks_is_told(metadata, template):
    require("helm")
    labels = "  labels:\n    a: b\n{{- with .Values.labels }}{{ toYaml . | nindent 4 }}{{ end }}\n"
    body = DEPLOYMENT.replace("spec:\n", labels + "spec:\n", 1)
    base = chart(values=VALUES + "labels: {}\n", template=body)
    base[f"web/{metadata}"] = base.pop("web/Chart.yaml")
    head = {path: it for path, it in base.items() if "/templates/" not in path}

    assert posted(head | {f"web/templates/{template}.yaml": body.replace("    a: b\n", "      a: b\n  ")}, base) == [
        "yaml/invalid"
    ]


@pytest.mark.parametrize(("was", "expected"), [("{{ . }}", False), ("{{ toJson . }}", True)], ids=["old", "new"])
def test_a_renamed_value_brings_back_no_fault_of_its_line(was, expected):
    require("helm")

    def files(name, values, printed):
        line = f"      nodeSelector: {printed.replace(' . ', f' .Values.{name} ')}\n"
        return chart(values=VALUES + values, template=DEPLOYMENT + only_if(f".Values.{name}", line))

    base = files("custom.nodeSelector", "custom: {nodeSelector: {}}\n", was)
    head = files("web.nodeSelector", "web: {nodeSelector: {}}\n", "{{ . }}")

    assert ("object/wrong-type" in posted(head, base)) is expected


@pytest.mark.parametrize(("was", "expected"), [('default "1" | quote', []), ("int", ["chart/zero-ignored"])])
def test_a_default_that_only_loses_its_quotes_dropped_zero_before(was, expected):
    require("helm")
    base, head = (
        chart(
            values=VALUES + "replicas: 1\n",
            template=DEPLOYMENT.replace("spec:\n", f"spec:\n  replicas: {{{{ .Values.replicas | {it} }}}}\n", 1),
        )
        for it in (was, "default 1")
    )

    assert posted(head, base) == expected


@pytest.mark.parametrize(("was", "expected"), [("CAP_SYS_NICE", []), ("NET_ADMIN", ["security/capabilities"])])
def test_a_capability_that_only_loses_its_prefix(was, expected):
    base, head = ({"web.yaml": deployment().replace("{drop:", f"{{add: [{it}], drop:")} for it in (was, "SYS_NICE"))

    assert posted(head, base) == expected


@pytest.mark.parametrize(("wanted", "expected"), [("1.0.0", ["chart/value-unused"]), ("1.1.0", [])])
def test_a_value_may_be_for_the_version_of_a_library_that_is_not_packed_yet(wanted, expected):
    require("helm")
    packed = {"web/charts/common-1.0.0.tgz": packaged(chart(folder="common", template=None))}
    uses = depends_on("common", repository="https://charts.example.com").replace("1.0.0", wanted)
    base, head = (packed | chart(metadata=uses, values=VALUES + it) for it in ("", "metering: true\n"))

    assert posted(head, base) == expected


def test_a_variant_that_adds_much_descends_from_the_file_with_some_of_its_words():
    base = {"templates/cluster-proxy.yaml": on_host_network()}
    more = text(*(manifest("v1", "ConfigMap", f"c{n}", data={f"k{n}": f"v{n}"}) for n in range(12)))

    assert posted(base | {"templates/cluster-talos-proxy.yaml": f"{on_host_network()}---\n{more}"}, base) == []


@pytest.mark.parametrize(("holder", "expected"), [("operator", []), ("dashboard", ["rbac/wildcard"])])
def test_a_wildcard_is_handed_over_only_among_one_accounts_roles(holder, expected):
    def bound(name, account, rule):
        return text(role(rule, name=name), binding(name, subject(account), name=name))

    base = {"rbac/manager.yaml": bound("manager", "operator", ANY_VERB)}
    head = {"rbac/manager.yaml": bound("manager", "operator", READ), "rbac/more.yaml": bound("more", holder, ANY_VERB)}

    assert posted(head, base) == expected


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        (deployment(pod="# hostNetwork: true\n"), on_host_network(), "security/host-namespaces"),
        (deployment(), deployment().replace("        image: example.com/web:1\n", ""), "object/invalid"),
    ],
    ids=["uncommented", "deleted"],
)
def test_a_file_that_parses_again_may_gain_a_fault_too(was, now, expected):
    assert posted({"web.yaml": now}, {"web.yaml": was + "  : [\n"}) == [expected]


@pytest.mark.parametrize(("folder", "switch"), [("shop", "ingress"), ("web", "expose")], ids=["chart", "value"])
def test_a_renaming_hides_no_field_that_goes_with_it(folder, switch):
    require("helm")
    ingress = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: {{ .Chart.Name }}\nspec:\n  rules:\n"
    ingress += "  - http:\n      paths:\n      - path: /\n        pathType: Prefix\n"
    ingress += "        backend: {service: {name: other, port: {number: 80}}}\n"

    def files(folder, switch, body):
        template = only_if(f".Values.{switch}.enabled", body)
        return chart(folder=folder, values=f"{switch}: {{enabled: false}}\n", template=template)

    head = files(folder, switch, ingress.replace("        pathType: Prefix\n", ""))
    assert "object/invalid" in posted(head, files("web", "ingress", ingress))
