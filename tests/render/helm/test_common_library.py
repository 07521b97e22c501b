"""A chart that takes Bitnami's `common` library from a registry."""

from hashlib import sha256

import pytest

from tests.harness import review, rules_of
from tests.render.helm.charts import DEPLOYMENT, WITH_UID, chart, config_map, depends_on, only_resource, reasons
from tests.render.helm.charts import VALUES as POD_VALUES

BITNAMI = depends_on("common", repository="oci://registry-1.docker.io/bitnamicharts")
VALUES = """\
global: {imageRegistry: example.com, imagePullSecrets: [a], defaultStorageClass: "-"}
image: {registry: docker.io, repository: web, tag: 1.2-r0, pullSecrets: [{name: b}, a]}
labels: {team: "{{ .Release.Name }}", app.kubernetes.io/name: site}
"""
SELECTOR = {"app.kubernetes.io/instance": "release-name", "app.kubernetes.io/name": "site"}
# The arguments of each helper, and what it prints, read as YAML.
ANSWERS = {
    "names.fullname": (".", "release-name-web"),
    "names.dependency.fullname": ('(dict "chartName" "db" "chartValues" dict "context" $)', "release-name-db"),
    "labels.matchLabels": ('(dict "customLabels" .Values.labels "context" $)', SELECTOR),
    "tplvalues.merge": ('(dict "values" (list (dict "a" 1) "{a: 2, b: {{ 3 }} }") "context" $)', {"a": 1, "b": 3}),
    "images.image": ('(dict "imageRoot" .Values.image "global" .Values.global)', "example.com/web:1.2-r0"),
    "images.version": ('(dict "imageRoot" .Values.image "chart" .Chart)', "1.2.0"),
    "images.renderPullSecrets": (
        '(dict "images" (list .Values.image) "context" $)',
        {"imagePullSecrets": [{"name": "a"}, {"name": "b"}]},
    ),
    "storage.class": ('(dict "persistence" dict "global" .Values.global)', {"storageClassName": ""}),
    "ingress.backend": (
        '(dict "serviceName" "a" "servicePort" 80)',
        {"service": {"name": "a", "port": {"number": 80}}},
    ),
    "secrets.name": ('(dict "defaultNameSuffix" "db" "context" $)', "release-name-web-db"),
    "capabilities.hpa.apiVersion": ('(dict "context" $)', "autoscaling/v2"),
    "capabilities.apiVersions.has": ('(dict "version" "policy/v1beta1" "context" $)', None),
    "ingress.supportsIngressClassname": (".", True),
    "capabilities.psp.supported": (".", None),
    "utils.getValueFromKey": ('(dict "key" "image.tag" "context" $)', "1.2-r0"),
    "utils.getKeyFromList": ('(dict "keys" (list "web.tag" "image.tag") "context" $)', "image.tag"),
    "utils.checksumTemplate": ('(dict "path" "/_empty.tpl" "context" $)', sha256(b"{}").hexdigest()),
    "warnings.rollingTag": (".Values.image", None),
}


def test_what_its_helpers_print():
    lines = (f'  {name}: {{{{ include "common.{name}" {it[0]} | nindent 4 }}}}' for name, it in ANSWERS.items())
    empty = {"templates/_empty.tpl": "kind: Secret"}
    files = chart(empty, metadata=BITNAMI, values=VALUES, template=config_map("\n".join(lines)))

    assert only_resource(files).data["data"] == {name: printed for name, (_, printed) in ANSWERS.items()}


@pytest.mark.parametrize(("mode", "rules"), [("auto", []), ("disabled", ["security/fixed-uid"])])
def test_a_security_context_adapts_to_openshift(mode, rules):
    helper = (
        'include "common.compatibility.renderSecurityContext" (dict "secContext" .Values.securityContext "context" $)'
    )
    values = WITH_UID + f"global: {{compatibility: {{openshift: {{adaptSecurityContext: {mode}}}}}}}\n"
    template = DEPLOYMENT.replace("toYaml .Values.securityContext", helper)

    assert rules_of(review(chart(metadata=BITNAMI, values=values, template=template))) == rules


def test_another_library_of_that_name_has_no_stand_in():
    other = depends_on("common", repository="https://charts.example.com")
    report = review(chart(metadata=other, template=config_map('  a: {{ include "common.labels.standard" . }}')))

    assert "does not render without its dependency" in reasons(report)["web/templates/main.yaml"]


@pytest.mark.parametrize(
    ("metadata", "name", "rules"),
    [
        (BITNAMI, "web-config", ["reference/missing"]),
        (depends_on("db", condition="db.disabled"), "web-config", ["reference/missing"]),
        (depends_on("db", condition="db.disabled"), "web-db", []),
        (depends_on("db", condition="db.enabled,db.disabled"), "web-config", []),
        (depends_on("db"), "web-config", []),
    ],
)
def test_a_missing_dependency_that_installs_nothing_supplies_no_name(metadata, name, rules):
    def reading(name):
        pod = DEPLOYMENT + f"          envFrom: [{{configMapRef: {{name: {{{{ .Release.Name }}}}-{name}}}}}]\n---\n"
        template = pod + config_map("  a: b").replace("web", "{{ .Release.Name }}-web")
        return chart(metadata=metadata, values=POD_VALUES + "db: {enabled: true, disabled: false}\n", template=template)

    assert rules_of(review(reading(name), reading("web"))) == rules


@pytest.mark.parametrize(
    ("helper", "values", "rules"),
    [
        ('"common.tplvalues.render" (dict "value" .Values.x "context" $) | nindent 6', "x: ''", []),
        ('"common.images.pullSecrets" (dict "images" (list .Values.x)) | nindent 6', "x: {pullSecrets: []}", []),
        (
            '"common.images.pullSecrets" (dict "images" (list .Values.x)) | nindent 9',
            "x: {pullSecrets: []}",
            ["yaml/invalid"],
        ),
    ],
)
def test_a_value_that_only_the_library_reads(helper, values, rules):
    lines = f"      {{{{- include {helper} }}}}\n"
    head, base = (chart(metadata=BITNAMI, values=POD_VALUES + values, template=DEPLOYMENT + it) for it in (lines, ""))

    assert rules_of(review(head, base)) == rules


@pytest.mark.parametrize(("section", "rules"), [("db", []), ("web", ["chart/garbled-output", "object/invalid"])])
def test_a_default_that_only_a_missing_dependency_has(section, rules):
    lines = "          ports:\n            - containerPort: {{ .Values.%s.port }}\n          args:\n"
    lines += "            - db:{{ toString .Values.%s.port }}\n          workingDir: /{{ toString .Values.%s.port }}\n"
    head, base = (
        chart(metadata=depends_on("db"), values=POD_VALUES + "db: {}\nweb: {}\n", template=DEPLOYMENT + it)
        for it in (lines.replace("%s", section), "")
    )

    assert sorted(set(rules_of(review(head, base)))) == rules


def test_a_change_that_stops_holding_a_dependency_is_still_reached():
    template = config_map("  a: {{ .Values.db.service.port | quote }}")
    held = chart(folder="web/charts/db", values="service: {port: 1}\n", template="")
    head, base = (
        chart(metadata=depends_on("db"), values="x: false\n", template=template + it)
        for it in ("{{ if .Values.x }}\n   b: c\n{{ end }}", "")
    )

    assert rules_of(review(head, base | held)) == ["yaml/invalid"]


@pytest.mark.parametrize(("line", "rules"), [("", []), ("      hostIPC: true\n", ["security/host-namespaces"])])
def test_labels_from_another_library_that_is_missing(line, rules):
    template = DEPLOYMENT.replace("  labels: {app: web}", '  labels: {{ include "base.selectorLabels" . | nindent 8 }}')
    head, base = (chart(metadata=depends_on("base"), template=it) for it in (template + line, DEPLOYMENT))

    report = review(head, base)

    assert (rules_of(report), report.skipped) == (rules, ())


def test_a_missing_helper_that_only_fills_a_secret():
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ntype: kubernetes.io/tls\ndata:\n"
    files = {"templates/tls.yaml": secret + '{{ include "base.gen-certs" . | indent 2 }}\n'}
    base = chart(metadata=depends_on("base"))

    report = review(chart(files, metadata=depends_on("base"), template=DEPLOYMENT + "      hostIPC: true\n"), base)

    assert (rules_of(report), report.skipped) == (["security/host-namespaces"], ())


def test_labels_that_are_made_up_as_a_word_are_no_fault(helm):
    call = 'include "common.labels.standard" (dict "customLabels" .Values.commonLabels "context" $)'
    labels = "  labels: {{- " + call + " | nindent 4 }}\n"
    template = config_map("  a: b").replace("data:\n  a", labels + "data:\n  a")

    assert review(chart(metadata=BITNAMI, template=template), {"README.md": ""}).findings == []
