"""Charts that install something else on OpenShift."""

import pytest

from rules.lib.apiserver.example import CACHE_CRD
from rules.rbac.common.examples import cluster_role
from tests.harness import review, rules_of
from tests.render.helm.charts import DEPLOYMENT, VALUES, WITH_UID, chart

HAS_SCCS = '.Capabilities.APIVersions.Has "security.openshift.io/v1"'
GRANT = """\
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scc}
roleRef: {kind: ClusterRole, name: "system:openshift:scc:nonroot-v2"}
subjects: [{kind: ServiceAccount, name: default}]
"""


def only_if(condition, text):
    return f"{{{{- if {condition} }}}}\n{text}{{{{- end }}}}\n"


@pytest.mark.parametrize(
    ("condition", "values", "expected"),
    [
        (HAS_SCCS, "", []),
        ('.Capabilities.APIVersions.Has "route.openshift.io/v1/Route"', "", []),
        (".Values.openshift.enabled", "openshift: {enabled: false}\n", []),
        (".Values.global.isOpenShift", "global: {isOpenShift: false}\n", []),
        (".Values.extras", "extras: false\nopenshift: false\n", ["security/fixed-uid"]),
    ],
)
def test_an_scc_that_is_granted_on_openshift_counts(condition, values, expected):
    files = chart({"templates/scc.yaml": only_if(condition, GRANT)}, values=values + WITH_UID)
    assert [rule for rule in rules_of(review(files)) if not rule.startswith("chart/")] == expected


@pytest.mark.parametrize(
    ("condition", "expected"), [(f"not ({HAS_SCCS})", []), (f"or ({HAS_SCCS}) true", ["security/fixed-uid"])]
)
def test_a_uid_counts_only_if_it_reaches_openshift(condition, expected):
    template = DEPLOYMENT + only_if(condition, "            runAsUser: 1000\n")
    assert rules_of(review(chart(template=template))) == expected


def test_a_chart_that_does_not_render_on_openshift_is_judged_by_its_defaults():
    files = chart({"templates/stop.yaml": only_if(HAS_SCCS, '{{ fail "no" }}\n')}, values=WITH_UID)
    assert rules_of(review(files, chart(values=VALUES))) == ["security/fixed-uid"]


@pytest.mark.parametrize(("resource", "expected"), [("caches", []), ("others", ["rbac/missing-finalizers"])])
def test_finalizers_need_to_be_granted_only_on_openshift(resource, expected):
    role = cluster_role(("apps", "deployments", "create"), ("shop.example.com", "caches/status", "update"))
    grant = f"- {{apiGroups: [shop.example.com], resources: [{resource}/finalizers], verbs: [update]}}\n"
    files = chart({"crds/caches.yaml": CACHE_CRD}, template=role + only_if(HAS_SCCS, grant))
    assert rules_of(review(files)) == expected


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("values-openshift.yaml", "securityContext: {runAsUser: null}\n", []),
        ("values-openshift.yaml", "securityContext: {runAsNonRoot: true}\n", ["security/fixed-uid"]),
        ("values-prod.yaml", "securityContext: {runAsUser: null}\n", ["security/fixed-uid"]),
    ],
)
def test_a_values_file_for_openshift_decides(name, values, expected):
    assert rules_of(review(chart({name: values}, values=WITH_UID))) == expected


def test_the_switch_of_a_subchart():
    template = DEPLOYMENT + only_if("not .Values.openshift", "            runAsUser: 1000\n")
    inner = chart(folder="web/charts/db", values=VALUES + "openshift: false\n", template=template)

    assert rules_of(review(chart(template="") | inner)) == []


@pytest.mark.parametrize(("is_on", "severity"), [("true", "error"), ("false", "warning")])
def test_a_fixed_id_behind_a_switch_fails_for_few(is_on, severity):
    route = {"templates/route.yaml": "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {name: web}\n"}
    template = only_if(".Values.reports", DEPLOYMENT)
    report = review(
        chart(route, values=f"{WITH_UID}reports: {is_on}\n", template=template), chart(route, template=None)
    )

    assert [it.severity for it in report.findings if it.rule == "security/fixed-uid"] == [severity]
