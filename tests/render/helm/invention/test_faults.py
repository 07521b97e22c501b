"""Faults that show only with values which the repository does not give, and what is not the chart's fault."""

import json
import shlex
import subprocess
from unittest.mock import patch

import pytest

from bot.render.helm import program
from bot.render.helm.invention import budget, plan
from bot.report.annotations import as_annotations
from bot.report.data import as_json
from bot.report.markdown import as_markdown
from bot.report.sarif import as_sarif
from bot.report.text import as_text
from tests.harness import patch_of, review
from tests.render.helm.charts import (
    DEPLOYMENT,
    OLD_CRON_JOB,
    VALUES,
    WITH_UID,
    chart,
    config_map,
    depends_on,
    places,
    reasons,
)
from tests.render.helm.test_openshift import only_if
from tests.samples import crd

MAIN = "web/templates/main.yaml"
LAST_LINE = DEPLOYMENT.count("\n")


def with_lines(lines, values="", **files):
    """The chart with lines at the end of its pod, and without them. Both declare the values."""
    return tuple(chart(files, values=VALUES + values, template=DEPLOYMENT + it) for it in (lines, ""))


def test_a_finding_has_the_fewest_values_and_a_command_that_shows_it(helm, tmp_path):
    lines = only_if(".Values.a", "      schedulerName: a\n") + only_if(
        'eq .Values.b.mode "node"', "      hostPID: true\n"
    )
    head, base = with_lines(lines, "a: false\nb: {mode: pod}\n")

    report = review(head, base)

    assert places(report) == [("security/host-namespaces", MAIN, LAST_LINE + 5)]
    assert json.loads(as_json(report))["findings"][0]["values"] == {"b": {"mode": "node"}}
    command = "helm template release-name ./web --set b.mode=node"
    assert all(command in form(report) for form in (as_text, as_markdown, as_sarif, as_annotations, as_json))
    assert report.skipped == ()


def test_the_command_gives_helm_the_very_values(helm, tmp_path):
    body = '  a: {{ toJson (pick .Values "a.b" "ports" "labels") | quote }}\n  b: {{ $.Values.none.x }}'
    template = only_if('and (index .Values "a.b") .Values.ports .Values.labels', config_map(body) + "\n")
    base = chart(values='"a.b": ""\nports: []\nlabels: {}\n', template="")
    (finding,) = (it for it in review(base | {MAIN: template}, base).findings if it.rule == "render/failed")
    for path, text in (base | {MAIN: template.replace(".none.x", ".none")}).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)

    output = subprocess.run(shlex.split(finding.command), cwd=tmp_path, capture_output=True, text=True, check=True)

    assert json.loads(json.loads(output.stdout.split("  a: ")[1].split("\n")[0])) == finding.values
    assert finding.values.keys() == {"a.b", "ports", "labels"}


@pytest.mark.parametrize(
    ("lines", "values", "rule"),
    [
        ("{{- with .Values.x }}\n      nodeSelector:\n{{- toYaml . | indent 8 }}\n{{- end }}\n", "{}", "yaml/invalid"),
        ("{{- range .Values.x }}\n      hostname: {{ . }}\n{{- end }}\n", "[]", "yaml/duplicate-key"),
        ("{{- with .Values.x }}\n      hostname: {{ .Values.y }}\n{{- end }}\n", "''", "render/failed"),
        ("{{- if .Values.x }}\n      hostname: {{ .Values.x quote }}\n{{- end }}\n", "''", "render/failed"),
        ("{{- with .Values.x }}\n          hostname: {{ . }}\n{{- end }}\n", "''", "object/unknown-field"),
        ("{{- with .Values.x }}\n      hostIPC: true\n{{- end }}\n", "false", "security/host-namespaces"),
    ],
)
def test_what_the_template_itself_wrote_is_a_fault(lines, values, rule):
    report = review(*with_lines(lines, f"x: {values}\n"))

    assert [(it.rule, [*it.values]) for it in report.findings if it.values] == [(rule, ["x"])]


@pytest.mark.parametrize(
    ("lines", "values"),
    [
        ("{{- with .Values.x }}\n      os: {{ toYaml . | nindent 8 }}\n{{- end }}\n", "x: {}"),
        # The default has the wrong kind, so the first shape that is tried breaks the YAML.
        ("{{- with .Values.x }}\n{{- toYaml . | nindent 8 }}\n{{- end }}\n", "x: {}"),
        ("{{- with .Values.x }}\n      serviceAccountName: {{ . }}\n{{- end }}\n", "x: ''"),
        ("{{- if .Values.x }}\n      hostname: {{ required `name it` .Values.y }}\n{{- end }}\n", "x: false\ny: ''"),
        ("{{- if .Values.x }}\n      hostname: {{ .Values.y.z | upper }}\n{{- end }}\n", "x: false\ny: null"),
        ("{{- with .Values.x }}\n{{- tpl . $ | nindent 8 }}\n{{- end }}\n", "x: ''"),
        ("{{- with .Values.x }}\n      volumes: {{- tpl . $ | nindent 8 }}\n{{- end }}\n", "x: ''"),
        (
            only_if(".Values.x", "      hostname: a\n") + only_if(".Values.z", "      hostname: b\n"),
            "x: true\nz: false",
        ),
        ("{{- with .Values.x }}\n{{- . | trim | nindent 6 }}\n{{- end }}\n", "x: ''"),
        ("{{- with .Values.x }}\n      os: {{ toYaml . | nindent 8 }}\n{{- end }}\n", "x: {}\n# spare: []"),
        (
            "      volumes:\n      - name: a\n" + only_if(".Values.x", "{{ toYaml .Values.x | indent 8 }}\n"),
            "x: {}\n  # name: b",
        ),
        # Only one of two values, or a field of one, has the wrong shape.
        (
            only_if(
                "and .Values.x .Values.z", "{{ toYaml .Values.z | indent 6 }}\n{{ toYaml .Values.x | indent 8 }}\n"
            ).replace("{{ toYaml .Values.x", "      hostAliases:\n        - ip: 192.0.2.9\n{{ toYaml .Values.x"),
            "x: {}\nz: {}",
        ),
        ("{{- range .Values.x }}\n{{- toYaml .config | nindent 8 }}\n{{- end }}\n", "x: []"),
        ("{{- if .Values.host.pid }}\n      hostPID: true\n{{- end }}\n", "host: {pid: false}"),
    ],
)
def test_invented_values_are_not_blamed_on_the_chart(lines, values):
    report = review(*with_lines(lines, f"{values}\n".replace("\ny:", '\n"y":')))

    assert [(it.rule, it.command) for it in report.findings if it.values] == []
    assert report.skipped == ()


@pytest.mark.parametrize(
    ("name", "default", "printed", "rule", "line"),
    [
        ("tolerations", "[]", "tolerations:\n        {{- toYaml . | nindent 4 }}", "yaml/invalid", 3),
        ("affinity", "{}", "affinity:\n        {{- toYaml . | nindent 2 }}", "object/unknown-field", 3),
        ("nodeSelector", "{}", "nodeSelector: {{ . }}", "object/wrong-type", 2),
        ("tolerations", "[]", "affinity: {{ toYaml . | nindent 8 }}", "object/wrong-type", 2),
    ],
)
def test_a_value_whose_name_and_default_agree_has_no_other_shape(name, default, printed, rule, line):
    lines = f"      {{{{- with .Values.{name} }}}}\n      {printed}\n      {{{{- end }}}}\n"

    assert places(review(*with_lines(lines, f"{name}: {default}\n"))) == [(rule, MAIN, LAST_LINE + line)]


def test_an_empty_default_of_the_wrong_kind_is_no_fault_of_a_custom_resource():
    crd = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: probes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Probe, plural: probes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            steps: {type: array, items: {type: string}}
"""
    probe = "apiVersion: example.com/v1\nkind: Probe\nmetadata: {name: {{ .Chart.Name }} }\n"

    def rules(key):
        lines = only_if(".Values.x", f"{key}: {{{{ toYaml .Values.x | nindent 2 }}}}\n")
        head, base = (chart({"crds/a.yaml": crd}, values="x: {}\n", template=probe + it) for it in (lines, ""))
        return [finding.rule for finding in review(head, base).findings]

    assert (rules("steps"), rules("stages")) == ([], ["crd/resource-invalid"])


def test_a_number_that_is_computed_from_an_invented_field():
    ports = (
        "          ports:\n{{- range .Values.x }}\n            - containerPort: {{ int (trim .address) }}\n{{- end }}\n"
    )

    assert review(*with_lines(ports, "x: []\n")).findings == []


@pytest.mark.parametrize(
    "test", ['eq (include "web.longName" .) "Other"', 'include "web.longName" . | regexMatch "A_"']
)
def test_what_a_helper_is_called_or_compared_with_is_no_value_to_blame(test):
    helper = '{{ define "web.longName" }}{{ .Values.alias | default "web" | nospace }}{{ end }}'
    lines = only_if(test, "      schedulerName: a\n") + '      hostname: {{ include "web.longName" . }}\n'

    report = review(*with_lines(lines, "alias: ''\n", **{"templates/_a.tpl": helper}))

    assert [it.command for it in report.findings if it.values] == []


@pytest.mark.parametrize("name", ["existingSecret", "account"])
def test_a_text_that_is_only_seen_to_be_tested(name):
    helper = '{{ define "web.account" }}{{ get (fromJson (toRawJson .Values.db)) "%s" }}{{ end }}'.replace("%s", name)
    lines = only_if(f".Values.db.{name}", '      serviceAccountName: {{ include "web.account" . }}\n')

    report = review(*with_lines(lines, "db: {}\n", **{"templates/_a.tpl": helper}))

    assert ([it.command for it in report.findings if it.values], report.skipped) == ([], ())


@pytest.mark.parametrize(("port", "rules"), [("metrics", []), ("offered", []), ("stats", ["reference/missing"])])
def test_a_monitor_may_ask_for_a_port_that_another_switch_adds(port, rules):
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: web, labels: {app: web}}\nspec:\n  ports:\n"
    service += "  - {name: http, port: 80}\n" + only_if(".Values.exporter", "  - port: 90\n    name: metrics\n")
    monitor = "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: web}\nspec:\n"
    monitor += f"  selector: {{matchLabels: {{app: web}}}}\n  endpoints: [{{port: {port}}}]\n"
    base = chart(values="exporter: false\nmonitor: false\n# offered: 91\n", template=service)

    report = review(base | {"web/templates/monitor.yaml": only_if(".Values.monitor", monitor)}, base)

    assert [it.rule for it in report.findings] == rules


def test_a_wrong_dot_is_not_laid_to_a_missing_dependency():
    loop = "  a: {{ range list 1 }}{{ %s.Values.db.user }}{{ end }}"
    head, base = (
        chart(metadata=depends_on("db"), values="db: {user: a}\n", template=config_map(loop % it)) for it in ("", "$")
    )

    assert places(review(head, base)) == [("render/failed", MAIN, 6)]


def test_values_that_the_schema_refuses_show_no_fault():
    lines = only_if('eq .Values.mode "node"', "      hostPID: true\n")

    def findings(*modes):
        schema = json.dumps({"properties": {"deep": {"enum": modes}}})
        head, base = with_lines(
            only_if(".Values.deep", lines), "mode: pod\ndeep: false\n", **{"values.schema.json": schema}
        )
        return [finding.values for finding in review(head, base).findings]

    assert findings(False, True) == [{"deep": True, "mode": "node"}]
    assert findings(False) == []


def test_a_changed_helper_or_default_reaches_a_template_that_is_off():
    template = only_if(".Values.job", DEPLOYMENT + '      {{ include "web.host" . }}\n')

    def with_(field, values=""):
        helper = f'{{{{ define "web.host" }}}}{field}{{{{ end }}}}'
        return chart({"templates/_a.tpl": helper}, values=f"job: false\n{VALUES}{values}", template=template)

    base = with_("hostname: a")
    assert places(review(with_("hostPID: true"), base)) == [("security/host-namespaces", "web/templates/_a.tpl", 1)]
    assert [it.values for it in review(with_("hostname: a", "  runAsUser: 1000\n"), base).findings] == [{"job": True}]


def test_a_default_that_tpl_cannot_parse_behind_a_switch():
    template = only_if(".Values.job", config_map("  a: {{ tpl .Values.text . | quote }}") + "\n")
    base, head = (chart(values=f"job: false\ntext: '{it}'\n", template=template) for it in ("{{ 1 }}", "{{ 1 }"))

    assert [(it.rule, it.values) for it in review(head, base).findings] == [("render/failed", {"job": True})]


def test_an_old_fault_is_not_new_under_a_switch_that_renames_its_object():
    renamed = DEPLOYMENT.replace("{{ .Chart.Name }}", "{{ if .Values.short }}a{{ else }}web{{ end }}")
    base, head = (chart(values=WITH_UID + "short: false\n", template=it) for it in (DEPLOYMENT, renamed))

    assert review(head, base).findings == []


def test_a_version_test_meets_a_vendors_suffix():
    def budget(constraint):
        test = f'semverCompare "{constraint}" .Capabilities.KubeVersion.Version'
        version = f'apiVersion: policy/{{{{ ternary "v1" "v1beta1" ({test}) }}}}\n'
        return chart(values="", template=version + "kind: PodDisruptionBudget\nmetadata: {name: web}\n")

    (finding,) = review(budget(">=1.21.0"), budget(">=1.21-0")).findings

    assert (finding.rule, finding.command.endswith("-gke.100")) == ("api/removed-version", True)


@pytest.mark.parametrize(
    "test",
    ['.Capabilities.APIVersions.Has "batch/v1beta1"', 'semverCompare "<1.25-0" .Capabilities.KubeVersion.Version'],
)
def test_a_branch_for_an_older_cluster_only_has_to_render(test):
    base, sound, broken = (chart(template=only_if(test, it)) for it in ("", OLD_CRON_JOB, OLD_CRON_JOB + "   a: b\n"))

    assert review(sound, base)[:2] == ((), ())
    assert [(it.rule, it.command[-6:]) for it in review(broken, base).findings] == [("yaml/invalid", "1.24.0")]


def test_a_value_may_stand_in_for_the_clusters_version():
    test = 'semverCompare "<=1.24.0" (.Values.kubeVersionOverride | default .Capabilities.KubeVersion.Version)'
    base, head = (chart(values="kubeVersionOverride: ''\n", template=only_if(test, it)) for it in ("", OLD_CRON_JOB))

    assert review(head, base)[:2] == ((), ())


def test_a_value_may_choose_among_api_versions():
    choice = '{{ if eq .Values.flavour "new" }}\napiVersion: batch/v1\n{{ else if eq .Values.flavour "old" }}\n'
    choice += "apiVersion: batch/v1beta1\n{{ else }}\napiVersion: {{ .Values.flavour }}\n{{ end }}\n"
    rest = OLD_CRON_JOB.partition("\n")[2]

    def rules(default):
        base = chart(values="flavour: new\n", template="apiVersion: batch/v1\n" + rest)
        return [it.rule for it in review(chart(values=f"flavour: {default}\n", template=choice + rest), base).findings]

    assert (rules("new"), rules("old")) == ([], ["api/removed-version"])


def test_a_default_that_is_taken_away_is_not_the_charts_doing():
    text = "apiVersion: example.com/{{ .Values.version }}\nkind: Thing\nmetadata: {name: a}\n"
    head, base = (
        chart(values="version: v1\n", template=it) for it in (text + only_if("not .Values.version", "a: b\n"), "")
    )

    assert review(head, base).findings == []


def test_a_fail_that_the_defaults_seem_to_meet_is_not_avoided():
    check = only_if('omit .Values.db "user" | keys', '{{ fail "unknown key" }}\n')
    template = config_map("  a: {{ .Values.db.user }}") + check
    head, base = (
        chart(values="db: {user: a}\nx: false\n", template=template + it)
        for it in (only_if(".Values.x", "  b: c\n"), "")
    )

    report = review(head, base)

    assert ([it.variant for it in report.reviewed], report.skipped) == (["", "--set x=true"], ())


def test_a_wrong_test_of_the_version_behind_a_switch():
    choice = '{{ if .Capabilities.APIVersions.Has "batch/v1" }}\napiVersion: batch/v1beta1\n{{ else }}\n'
    job = choice + "apiVersion: batch/v1\n{{ end }}\n" + OLD_CRON_JOB.partition("\n")[2]
    base, head = (chart(values="x: false\n", template=only_if(".Values.x", it)) for it in ("", job))

    assert [(it.rule, it.values) for it in review(head, base).findings] == [("api/removed-version", {"x": True})]


def test_an_object_without_a_kind_names_the_values_that_show_it():
    base, head = (
        chart(values="x: false\n", template=only_if(".Values.x", it))
        for it in ("", "apiVersion: v1\nmetadata: {name: a}\n")
    )

    assert [(it.rule, it.values) for it in review(head, base).findings] == [("object/unknown-kind", {"x": True})]


def test_no_render_is_spent_on_a_condition_that_only_leads_to_fail(monkeypatch):
    retired = "".join(only_if(f".Values.old{n}", '{{ fail "renamed" }}\n') for n in range(8))
    switches = "".join(only_if(f".Values.s{n}", f"  s{n}: a\n") for n in range(8))
    base, head = (chart(values="", template=config_map("  a: b") + it) for it in ("", retired + switches))
    monkeypatch.setattr(budget, "_FOR_TEMPLATES", 0)

    assert review(head, base).skipped == ()


def test_an_upgrade_is_judged_only_with_values_that_users_can_have():
    def with_label(condition, values):
        label = f"{{app: web{{{{ if {condition} }}}}, tier: a{{{{ end }}}}}}"
        return chart(values=VALUES + values, template=DEPLOYMENT.replace("{app: web}", label))

    head = with_label(".Values.tiered", "tiered: false\n")

    assert review(head, with_label("false", "")).findings == []
    known = review(head, with_label("false", "tiered: false\n"))
    assert [(it.rule, it.values) for it in known.findings] == [("upgrade/immutable-field", {"tiered": True})]


def test_lines_that_no_render_reaches_are_listed_with_the_cause():
    lines = only_if('lookup "v1" "Secret" "a" "b"', "      hostname: a\n")
    refused = {"templates/check.yaml": only_if(".Values.x", '{{ fail "not yet" }}\n')}

    assert reasons(review(*with_lines(lines))) == {
        MAIN: f"no render reached line {LAST_LINE + 2}: it depends on what `lookup` finds in a cluster"
    }
    report = review(*with_lines(only_if(".Values.x", "      hostname: a\n"), "x: false\n", **refused))
    assert (report.findings, "not yet" in reasons(report)[MAIN]) == ([], True)


def test_renders_follow_the_change_and_what_is_cut_off_is_listed(monkeypatch):
    switches = "".join(only_if(f".Values.s{n}", f"  s{n}: a\n") for n in range(30))
    modes = "".join(only_if(f'eq .Values.mode "m{n}"', f"  m{n}: a\n") for n in range(4))
    base, wider, widest = (chart(values="", template=config_map("  a: b") + it) for it in ("", switches, modes))
    monkeypatch.setattr(budget, "_FOR_TEMPLATES", 0)

    report = review(wider, base)
    assert (len(report.reviewed), report.skipped) == (2, ())
    report = review(widest, base)
    assert (len(report.reviewed), reasons(report)[MAIN].partition(": ")[2]) == (3, "the limit on renders was met")


def test_a_patch_is_verified_with_the_values_that_show_its_finding_and_only_a_few_others(monkeypatch):
    modes = "".join(only_if(f'eq .Values.mode "m{n}"', f"      hostname: m{n}\n") for n in range(1, 5))
    fixed_uid = only_if('eq .Values.mode "m0"', "            runAsUser: 1000\n")
    head, base = with_lines(fixed_uid + modes, "mode: none\n")
    monkeypatch.setattr(plan, "_WIDEST_FOR_PATCHES", 1)
    with patch.object(program, "run_confined", wraps=program.run_confined) as run:
        (finding,) = review(head, base).findings

    assert (finding.values, bool(patch_of(finding))) == ({"mode": "m0"}, True)
    copies = [call.args[2] for call in run.call_args_list]
    patched = [it for it in copies if b"m4" in it["chart/templates/main.yaml"] and b"1000" not in b"".join(it.values())]
    assert {it.get("invented.yaml") for it in patched} == {None, b'{"mode": "m0"}', b'{"mode": "m4"}'}


@pytest.mark.parametrize(
    ("context", "severities"), [("{}", {"notice"}), ("{allowPrivilegeEscalation: true}", {"notice", "warning"})]
)
def test_a_container_that_is_off_and_only_lacks_hardening_is_advice(context, severities):
    helper = f"      initContainers: [{{name: prepare, image: example.com/web:1, securityContext: {context}}}]\n"
    head = chart(values=VALUES + "prepare: false\n", template=DEPLOYMENT + only_if(".Values.prepare", helper))
    assert {finding.severity for finding in review(head, chart()).findings} == severities


@pytest.mark.parametrize(("section", "rules"), [("securityContext", []), ("helperContext", ["security/fixed-uid"])])
def test_one_more_container_that_takes_an_old_fixed_uid(section, rules):
    values = WITH_UID + "helperContext" + WITH_UID.partition("\nsecurityContext")[2]
    helper = f"        - {{name: sync, image: sync, securityContext: {{{{ toJson .Values.{section} }}}} }}\n"
    head, base = (chart(values=values, template=DEPLOYMENT + it) for it in (helper, ""))

    assert [it.rule for it in review(head, base).findings] == rules


@pytest.mark.parametrize(
    ("lines", "values", "rule"),
    [
        ("          env:\n          - name: a\n{{ toYaml .Values.env | indent 12 }}\n", "env: []", "yaml/invalid"),
        (
            "      nodeSelector:\n        a: b\n        annotations: {{ toJson .Values.annotations }}\n",
            "annotations: {}",
            "object/wrong-type",
        ),
        ('      {{- dict "secrets" .Values.keys | toYaml | nindent 6 }}\n', "keys: []", "object/unknown-field"),
    ],
)
def test_a_sound_value_that_the_template_puts_in_the_wrong_place(lines, values, rule):
    report = review(*with_lines(only_if(f".Values.{values.partition(':')[0]}", lines), f"{values}\n"))

    assert [it.rule for it in report.findings if it.values] == [rule]


def test_an_object_that_keeps_its_old_name_only_with_other_values():
    helpers = "".join(f"        - {{name: %s{number}, image: busybox}}\n" for number in range(4))
    renamed = DEPLOYMENT.replace("{{ .Chart.Name }}", "web{{ if not .Values.old }}-init{{ end }}")
    base = chart(values=WITH_UID, template=DEPLOYMENT + helpers.replace("%s", "wait"))

    assert (
        review(chart(values=WITH_UID + "old: false\n", template=renamed + helpers.replace("%s", "a")), base).findings
        == []
    )


@pytest.mark.parametrize(
    ("values", "severity"), [("tune: true", "notice"), ("more:\n- name: a\n  image: a", "warning")]
)
def test_a_new_values_file_that_only_switches_on_an_old_container(values, severity):
    lines = only_if(".Values.tune", "        - name: tune\n          image: tune\n")
    lines += only_if(".Values.more", "{{ toYaml .Values.more | indent 8 }}\n")
    base = chart(values=VALUES + "tune: false\nmore: []\n", template=DEPLOYMENT + lines)

    assert {it.severity for it in review(base | {"web/values-fast.yaml": values}, base).findings} == {severity}


@pytest.mark.parametrize(
    "name", ['print $.Template.BasePath "/_more.yaml"', 'printf "%s/_more.yaml" .Template.BasePath']
)
def test_a_partial_file_that_is_included_by_its_path(name):
    template = DEPLOYMENT + only_if(".Values.x", f"      {{{{- include ({name}) . | nindent 6 }}}}\n")
    head, base = (
        chart({"templates/_more.yaml": text}, values=f"{VALUES}x: false\n{values}", template=template)
        for text, values in (("hostIPC: {{ .Values.shares }}", "shares: true"), ("", ""))
    )

    report = review(head, base)

    assert ([(it.rule, it.values) for it in report.findings], report.skipped) == (
        [("security/host-namespaces", {"x": True})],
        (),
    )


@pytest.mark.parametrize(("name", "is_reached"), [("storageclass", True), ("tier", False)])
def test_a_dash_that_is_compared_as_a_text(name, is_reached):
    report = review(*with_lines(only_if(f'ne "-" .Values.{name}', "      hostname: a\n"), f"{name}: '-'\n"))

    assert (report.findings, not report.skipped) == ([], is_reached)


def test_a_value_that_is_read_under_the_wrong_dot_is_one_finding():
    lines = "{{- with .Values.x }}\n      hostname: {{ .Values.host }}\n{{- end }}\n"
    head = chart(values=VALUES + "x: ''\nhost: a\n", template=DEPLOYMENT + lines)

    assert [it.rule for it in review(head, chart()).findings] == ["render/failed"]


@pytest.mark.parametrize("setting", ["privileged: true", "runAsUser: 1000"])
def test_a_workload_that_is_off_and_shares_an_old_setting(setting):
    values = VALUES.replace("  allowPrivilegeEscalation: false\n", "") + f"  {setting}\nworker: false\n"
    worker = {"templates/worker.yaml": only_if(".Values.worker", DEPLOYMENT.replace("{{ .Chart.Name }}", "worker"))}

    report = review(chart(worker, values=values), chart(values=values))

    assert [it.rule for it in report.findings if it.severity != "notice"] == []


def test_a_break_in_a_plain_crd_owes_nothing_to_the_values_that_the_chart_requires():
    template = config_map('  cluster: {{ required "name the cluster" .Values.cluster }}')
    base, head = (chart({"crds/cache.yaml": crd(*it)}, values="cluster:\n", template=template) for it in ("ab", "a"))

    assert [(it.rule, it.severity) for it in review(head, base).findings] == [("crd/field-removed", "error")]


def test_a_list_that_its_name_and_its_example_agree_on_is_not_tried_as_a_mapping():
    values = "matchExpressions:\n# - key: a\n#   operator: Exists\n"
    budget = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec:\n  selector:\n"
    budget += "    matchExpressions:\n      - {key: app, operator: Exists}\n"
    more = "{{- with .Values.matchExpressions }}{{ toYaml . | nindent 4 }}{{ end }}\n"
    base, head = chart(values="", template=budget), chart(values=values, template=budget + more)

    assert [it.rule for it in review(head, base).findings] == ["yaml/invalid"]


@pytest.mark.parametrize("condition", ["not .Values.modes", 'not (has "ReadWriteOnce" .Values.modes)'])
def test_a_list_that_is_emptied_to_reach_a_line_is_not_the_charts_fault(condition):
    claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec:\n"
    claim += "  resources: {requests: {storage: 1Gi}}\n  accessModes: {{- toYaml .Values.modes | nindent 4 }}\n"
    hint = {"templates/hint.yaml": only_if(condition, config_map("  modes: none"))}
    base, head = (chart(it, values="modes: [ReadWriteOnce]\n", template=claim) for it in ({}, hint))

    assert review(head, base).findings == []


def test_a_value_that_is_named_like_a_field_of_text_is_no_switch():
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n"
    ports = "  ports: [{port: 80}]\n"
    base = service + only_if(".Values.clusterIP", "  clusterIP: None\n") + ports
    head = service + ports + only_if(".Values.clusterIP", "  clusterIP: {{ .Values.clusterIP }}\n")

    assert "object/wrong-type" not in [it.rule for it in review(chart(template=head), chart(template=base)).findings]


def test_a_value_of_unknown_shape_may_be_a_text_that_to_yaml_quotes():
    lines = only_if(".Values.serverconf", "  server.conf:\n    {{- .Values.serverconf | toYaml | indent 2 }}\n")
    base, head = (chart(values="", template=config_map("  a: b") + it) for it in ("", lines))

    assert review(head, base)[:2] == ((), ())


def test_a_made_up_port_name_is_not_the_one_that_users_would_give():
    port = "            - containerPort: {{ .port }}\n              name: {{ .name }}\n"
    ports = "          ports:\n{{- range .Values.ports }}\n" + port + "{{- end }}\n"
    probe = "          livenessProbe: {httpGet: {port: http}}\n"

    assert review(*with_lines(only_if(".Values.ports", ports + probe), "ports: []\n")).findings == []


def test_a_debug_switch_asks_for_its_capability():
    context = "{allowPrivilegeEscalation: false, capabilities: {add: [SYS_PTRACE], drop: [ALL]}}"
    lines = only_if(".Values.debug", f"        - {{name: gdb, image: gdb, securityContext: {context}}}\n")

    assert review(*with_lines(lines, "debug: false\n")).findings == []


def test_a_required_text_that_also_ends_up_in_json_is_given_as_text():
    lines = """  config: {{ dict "region" (required "name it" .Values.region) | toJson | quote }}
  isolated: {{ regexMatch "iso" .Values.region | quote }}"""
    base, head = (chart(values="region:\n", template=config_map(lines + it)) for it in ("", "\n  port: 80"))
    report = review(head, base)

    assert ([it.rule for it in report.findings], report.skipped) == (["object/wrong-type"], ())


@pytest.mark.parametrize(("is_lax", "severity"), [(True, "notice"), (False, "warning")])
def test_a_default_that_only_switches_on_an_old_pod(is_lax, severity):
    def pod(name):
        return f"apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec: {{containers: [{{name: a, image: a}}]}}\n"

    files = {"templates/cache.yaml": only_if(".Values.cache", pod("cache")), "templates/db.yaml": pod("db") * is_lax}
    base, head = (chart(files, values=f"{VALUES}cache: {it}\n") for it in ("false", "true"))

    assert {it.severity for it in review(head, base).findings} == {severity}


@pytest.mark.parametrize(("is_on", "ending"), [("true", "not YAML."), ("false", "not YAML with some values.")])
def test_output_that_is_no_yaml_only_with_some_values(is_on, ending):
    [finding] = review(*with_lines(only_if(".Values.x", "     a: [\n"), f"x: {is_on}\n")).findings

    assert finding.message.endswith(ending)
