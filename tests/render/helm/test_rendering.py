import pytest

from bot.config import CONFIG_PATH
from bot.render.helm import program
from tests.harness import fixed, patch_of, review, rules_of
from tests.render.helm.charts import (
    DEPLOYMENT,
    OLD_CRON_JOB,
    VALUES,
    WITH_UID,
    chart,
    config_map,
    depends_on,
    only_resource,
    packaged,
    places,
    reasons,
    render,
)
from tests.samples import crd

ESCALATING = VALUES.replace("false", "true")
PRIVILEGED_POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  hostPID: true\n  containers: []\n"


@pytest.fixture
def runs(monkeypatch):
    """The files of each run of helm."""
    seen, run = [], program.run_confined
    monkeypatch.setattr(program, "run_confined", lambda *a, **k: seen.append(a[2]) or run(*a, **k))
    return seen


def test_a_clean_change_renders_each_side_once_and_only_what_helm_needs(runs):
    base = chart({"README.md": "x"}) | chart(folder="other")
    report = review(base | {"web/values.yaml": VALUES + "# More.\n"}, base)
    assert (report.findings, report.skipped, len(runs)) == ([], (), 2)
    assert "chart/README.md" not in runs[0]


def test_a_file_that_helm_does_not_read_renders_nothing(runs):
    assert review(chart({"README.md": "new"}), chart()).skipped == ()
    assert runs == []


def test_a_manifest_beside_a_chart_is_reviewed_as_it_is():
    assert "security/host-namespaces" in rules_of(
        review(chart({"deploy/pod.yaml": PRIVILEGED_POD}, ""), chart(None, ""))
    )


def test_helmignore_and_files_are_honoured():
    files = {
        ".helmignore": "*.bak\n[\n",
        "templates/old.bak": "{{ broken",
        "files/a.txt": "hello",
        "templates/main.yaml": config_map('  a: {{ .Files.Get "files/a.txt" }}'),
    }
    assert only_resource(chart(files)).data["data"] == {"a": "hello"}


def test_each_configured_values_file_is_a_unit():
    base = chart({"ci/more.yaml": "{}\n"}) | {CONFIG_PATH: "helm: {values: {web: [ci/more.yaml]}}"}
    head = base | {"web/ci/more.yaml": "securityContext:\n  runAsUser: 1000\n"}
    assert places(review(head, base)) == [("security/fixed-uid", "web/ci/more.yaml", 2)]


@pytest.mark.parametrize(
    ("name", "version"), [("Chart.yaml.in", "VERSION"), ("Chart.yaml", "[[ .Version ]]"), ("Chart.yaml", "${VERSION}")]
)
def test_a_chart_whose_metadata_is_made_at_release(name, version):
    metadata = {"Chart.yaml": None, name: f"name: web\nversion: {version}\n"}
    report = review(chart(metadata, values=WITH_UID), chart(metadata))
    assert (places(report), report.skipped) == ([("security/fixed-uid", "web/values.yaml", 9)], ())


def test_a_chart_may_demand_a_value_that_its_configured_files_give():
    base, head = (
        chart({"env/a.yaml": "a: b"}, template=config_map(f"  a: {{{{ {it} .Values.a }}}}"))
        for it in ("", "required `a`")
    )
    config = {CONFIG_PATH: "helm: {values: {web: [env/a.yaml]}}"}
    assert review(head | config, base | config).findings == []
    [finding] = review(head, base).findings
    assert (finding.rule, "until users do as it says" in finding.message) == ("render/failed", True)


@pytest.mark.parametrize(("demand", "is_said"), [("", True), ("{{ fail `not yet` }}", False)])
def test_only_a_render_shows_that_an_object_is_off(demand, is_said):
    budget = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {minAvailable: 1}\n"
    files = {"templates/budget.yaml": f"{{{{- if eq .Release.Name `other` }}}}\n{budget}{{{{- end }}}}\n"}
    report = review(chart(files | {"templates/stop.yaml": demand}), chart())

    [finding] = [it for it in report.findings if it.rule == "api/removed-version"]
    assert ("leaves it out by default" in finding.message) == is_said


def test_a_chart_that_needs_configured_values_is_not_skipped():
    files = chart({"env/a.yaml": "a: b"}, template=config_map('  a: {{ required "set a" .Values.a }}'))
    assert review(files | {CONFIG_PATH: "helm: {values: {web: [env/a.yaml]}}"}).skipped == ()
    assert [unit.variant for unit in review(files).reviewed] == ["--set a=my-a"]


@pytest.mark.parametrize(("target", "answers"), [("1.20", "20 true false false"), ("1.34", "34 false true true")])
def test_capabilities_are_those_of_the_target(target, answers):
    body = """{{- $apis := $.Capabilities.APIVersions }}
  a: {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "policy/v1beta1" }} \
{{ "policy/v1/PodDisruptionBudget" | $apis.Has }} {{ has "autoscaling/v2" .Capabilities.APIVersions }}"""
    files = chart(template=config_map(body), metadata='kubeVersion: "<1.10.0"\n')
    assert only_resource(files, f'kubernetes: "{target}"').data["data"] == {"a": answers}


def test_a_test_for_another_projects_version_finds_the_current_one():
    version = '{{ ternary "v1" "v1alpha2" (.Capabilities.APIVersions.Has "cert-manager.io/v1") }}'
    assert only_resource(chart(template=f"apiVersion: cert-manager.io/{version}\nkind: Issuer")).version == "v1"


def test_random_values_are_the_same_each_time():
    files = chart(
        template=config_map('  a: {{ randAlphaNum 9 }}{{ 5 | randNumeric }}{{ uuidv4 }}{{ now }} {{ "now" }}')
    )
    assert only_resource(files).data == only_resource(files).data
    assert only_resource(files).data["data"]["a"].endswith(" now")


def test_a_subchart_is_judged_with_its_parents_values():
    hardening = "db:\n  securityContext:\n    allowPrivilegeEscalation: false\n"
    base = chart(template=None, values=hardening) | chart(folder="web/charts/db")
    head = base | {"web/charts/db/values.yaml": ESCALATING}
    assert review(head, base).findings == []
    report = review(head | {"web/values.yaml": ""}, base)
    assert places(report) == [("security/privilege-escalation", "web/charts/db/values.yaml", 6)]


def test_a_parents_override_is_found_under_the_alias():
    base = chart(template=None, values="", metadata=depends_on("db", alias="store")) | chart(folder="web/charts/db")
    head = base | {"web/values.yaml": "store:\n  securityContext:\n    runAsUser: 1000\n"}
    assert places(review(head, base)) == [("security/fixed-uid", "web/values.yaml", 3)]


def test_a_packaged_subchart_is_told_on_its_dependency_and_fixed_by_an_override():
    archive = {"charts/db-1.0.0.tgz": packaged(chart(folder="db", values=ESCALATING))}
    head = chart(archive, template=None, values="global: {}\n", metadata=depends_on("db"))
    report = review(head)
    assert places(report) == [("security/privilege-escalation", "web/Chart.yaml", 5)]
    assert (
        fixed(head, report.findings[0])["web/values.yaml"]
        == "global: {}\ndb:\n  securityContext:\n    allowPrivilegeEscalation: false\n"
    )


def test_an_archive_that_a_newer_one_supersedes_is_left_out():
    old = chart(folder="db", values=ESCALATING)
    old["db/Chart.yaml"] = old["db/Chart.yaml"].replace("1.0.0", "0.9.0")
    archives = {"charts/db-0.9.0.tgz": packaged(old), "charts/db-1.0.0.tgz": packaged(chart(folder="db"))}

    assert places(review(chart(archives, template=None, values="global: {}\n", metadata=depends_on("db")))) == []


def test_a_new_chart_gets_no_patch_to_the_library_that_it_uses():
    escalating = DEPLOYMENT.replace(
        "{{- toYaml .Values.securityContext | nindent 12 }}", "allowPrivilegeEscalation: true"
    )
    helper = '{{- define "lib.deployment" }}\n' + escalating + "{{- end }}\n"
    library = chart({"templates/_all.tpl": helper}, "lib", "type: library\n", None, None)
    user = chart(metadata=depends_on("lib", repository="file://../lib"), template='{{ include "lib.deployment" . }}')

    has_patch = [
        [bool(it.fix or it.unsafe_fix) for it in review(library | user, base).findings if "escalation" in it.rule]
        for base in (library, {})
    ]
    assert has_patch == [[False], [True]]


def test_a_library_is_judged_through_the_chart_that_uses_it():
    helper = '{{- define "lib.deployment" }}\n' + DEPLOYMENT + "{{- end }}\n"
    library = chart({"templates/_all.tpl": helper}, "lib", "type: library\n", None, None)
    base = library | chart(
        metadata=depends_on("lib", repository="file://../lib"), template='{{ include "lib.deployment" . }}'
    )
    head = base | {
        "lib/templates/_all.tpl": helper.replace("      containers:", "      hostPID: true\n      containers:")
    }
    assert places(review(head, base)) == [("security/host-namespaces", "lib/templates/_all.tpl", 20)]
    assert "library chart" in reasons(review(library))["lib/templates/_all.tpl"]


def test_a_missing_dependency_is_reported_and_the_rest_reviewed():
    naming = {"templates/db.yaml": config_map('  host: {{ include "db.fullname" .Subcharts.db }}')}
    report = review(chart(naming, metadata=depends_on("db"), values=WITH_UID))
    assert rules_of(report) == ["security/fixed-uid"]
    assert "`db`" in reasons(report)["web/Chart.yaml"]


def test_needing_a_missing_library_is_no_failure():
    head = chart({"templates/a.yaml": '{{ include "common.all" . }}'}, metadata=depends_on("common"))
    report = review(head, chart())
    assert report.findings == []
    assert "without its dependency `common`" in reasons(report)["web/templates/a.yaml"]


@pytest.mark.parametrize(
    ("name", "text", "rule", "line"),
    [
        ("templates/a.yaml", config_map("  a: {{ .Values.no.such }}"), "render/failed", 6),
        ("templates/a.yaml", "a: 1\n{{ if }}\n", "render/failed", 2),
        ("templates/a.yaml", config_map("  a: {{ 1 }}\n  b: c: d"), "yaml/invalid", 7),
        ("templates/a.yaml", config_map("  a: b: c"), "yaml/invalid", 6),
        ("templates/main.yaml", DEPLOYMENT.replace("nindent 12", "nindent 9"), "yaml/invalid", 23),
        ("templates/a.yaml", config_map("  a: x{{ 1 }}\n  a: x{{ 2 }}"), "yaml/duplicate-key", 7),
        ("templates/a.yaml", config_map("  a: x{{ 1 }}") * 2, "yaml/duplicate-key", 8),
        ("values.yaml", "a: 1\n b: 2\n", "yaml/invalid", 2),
        ("values.yaml", "- a\n", "render/failed", 1),
        ("Chart.yaml", "apiVersion: v2\nname: web\nversion: one\n", "render/failed", 3),
    ],
)
def test_what_breaks_a_chart_is_one_finding_on_its_line(name, text, rule, line):
    assert places(review(chart({name: text}), chart())) == [(rule, f"web/{name}", line)]


def test_a_key_repeated_with_the_same_value_is_let_be():
    assert review(chart(template=config_map("  a: x{{ 1 }}\n  a: x{{ 1 }}"))).findings == []


@pytest.mark.parametrize(
    ("condition", "is_reported"),
    [
        (".Values.enabled", True),
        ('.Capabilities.APIVersions.Has "batch/v1beta1"', False),
        ('semverCompare "<1.21" .Capabilities.KubeVersion.Version', False),
        ("$old", False),
        ('include "old" .', False),
    ],
)
def test_a_branch_that_is_off_counts_unless_a_version_test_guards_it(condition, is_reported):
    helper = '{{ define "old" }}{{ if lt (int .Capabilities.KubeVersion.Minor) 21 }}yes{{ end }}{{ end }}'
    template = f'{{{{ $old := include "old" . }}}}\n{{{{ if {condition} }}}}\n{OLD_CRON_JOB}{{{{ end }}}}\n'
    report = review(chart({"templates/_h.tpl": helper}, template=template))
    assert places(report) == [("api/removed-version", "web/templates/main.yaml", 3)] * is_reported


@pytest.mark.parametrize(("config", "cause"), [("", "helm.sh/docs/intro/install"), ("render: false", "render: false")])
def test_without_helm_what_is_written_out_is_still_reviewed(config, cause, monkeypatch):
    if not config:
        monkeypatch.setenv("PATH", "")
    files = {
        "templates/pod.yaml": PRIVILEGED_POD,
        "crds/a.yaml": "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\n",
    }
    report = review(chart(files, template=OLD_CRON_JOB) | {CONFIG_PATH: config})
    assert {
        ("api/removed-version", "web/crds/a.yaml", 1),
        ("api/removed-version", "web/templates/main.yaml", 1),
        ("security/host-namespaces", "web/templates/pod.yaml", 6),
    } <= set(places(report))
    assert reasons(report).keys() == {"web/Chart.yaml", "web/values.yaml", "web/templates/main.yaml"}
    assert cause in reasons(report)["web/templates/main.yaml"]


@pytest.mark.parametrize(
    "metadata", ["dependencies: 1", "dependencies: [1, {name: [a]}, {name: a, alias: 2}]", "type: {}"]
)
def test_odd_metadata_does_not_crash(metadata):
    assert len(render(chart(metadata=metadata)).units) == 1


@pytest.mark.parametrize(("selector", "is_fixed"), [("{matchLabels: {app: web}}", True), ("{}", False)])
def test_a_budget_that_is_switched_off_is_migrated_if_it_selects_pods(selector, is_fixed):
    budget = f"apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nspec:\n  selector: {selector}\n"
    [finding] = review(chart(template="{{- if .Values.budget }}\n" + budget + "{{- end }}\n")).findings
    assert bool(patch_of(finding)) == is_fixed


def test_a_block_that_is_deleted_from_the_values_is_reported_and_put_back_there():
    [comment] = review(chart(values=VALUES[VALUES.index("\nsecurityContext") + 1 :]), chart()).comments
    assert {comment.lead.location.path} == {edit.path for edit in patch_of(comment)} == {"web/values.yaml"}


def test_a_missing_library_does_not_hide_the_copy_that_a_subchart_brings():
    helper = {"templates/_names.tpl": '{{ define "common.names.fullname" }}real{{ end }}'}
    template = config_map('  name: {{ include "common.names.fullname" . }}')
    files = chart(template=None, metadata=depends_on("common")) | chart(folder="web/charts/db", template=template)
    files |= chart(helper, "web/charts/db/charts/common", "type: library\n", None, None)
    assert only_resource(files).data["data"] == {"name": "real"}


def test_a_default_that_is_spelt_out_is_no_news_where_the_old_side_did_not_render():
    implied = VALUES.replace("  allowPrivilegeEscalation: false\n", "")
    base = chart({"templates/other.yaml": '{{ include "gone" . }}'}, values=implied)
    assert rules_of(review(chart(values=ESCALATING + "hostNetwork: true\n"), base)) == ["security/host-namespaces"]


def test_keys_and_hashes_are_the_same_in_every_render():
    body = """\
  {{- $ca := genCA "web" 1 }}
  a: {{ (genSignedCert "web" nil (list "web") 1 $ca).Cert | quote }}
  b: {{ "rsa" | genPrivateKey | quote }}
  c: {{ htpasswd "ann" "secret" | quote }}"""

    first, second = (only_resource(chart(template=config_map(body))).data["data"] for _ in range(2))

    assert first == second
    assert [it[:22] for it in first.values()] == ["-----BEGIN CERTIFICATE", "-----BEGIN PRIVATE KEY", "ann:$2a$10$xxxx"]


def test_a_misspelt_key_is_told_in_the_template_and_not_on_the_value_that_it_prints():
    head, base = (
        chart(values=VALUES + "count: 2\n", template=DEPLOYMENT + f"  {key}: {{{{ .Values.count }}}}\n")
        for key in ("replica", "replicas")
    )

    assert [it.location.path for it in review(head, base).findings] == ["web/templates/main.yaml"]


@pytest.mark.parametrize(
    ("switch", "values", "kinds"),
    [
        ({"condition": "db.on"}, "db: {'on': true}", ["Thing"]),
        ({"condition": "db.on"}, "db: {'on': false}", []),
        ({"tags": "[a, b]"}, "tags: {a: false, b: true}", ["Thing"]),
        ({"tags": "[a, b]"}, "tags: {a: false}", []),
    ],
)
def test_a_packaged_chart_that_is_off_installs_no_crds(switch, values, kinds):
    crd = {"crds/a.yaml": "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"}
    archive = {"charts/db-1.0.0.tgz": packaged(chart(crd, folder="db", template=""))}
    files = chart(archive, metadata=depends_on("db", **switch), values=values, template="")

    assert [it.kind for it in render(files).units[0].resources] == kinds


@pytest.mark.parametrize(
    ("action", "notes", "severity"),
    [
        ("required `a` .Values.a", "BREAKING: set `a`.", "warning"),
        ("required `a` .Values.a", "Tidier.", "error"),
        ("required `a` .Values.a", "No breaking changes, and a non-breaking one.", "error"),
        (".Values.a.b.c", "BREAKING: set `a`.", "error"),
    ],
)
def test_a_demand_that_the_change_announces(action, notes, severity):
    head = chart({"CHANGELOG.md": notes}, template=config_map(f"  a: {{{{ {action} }}}}"))
    report = review(head, chart(template=config_map("  a: b")))

    assert [(it.rule, it.severity) for it in report.findings] == [("render/failed", severity)]


def test_labels_that_are_printed_anew_are_one_warning():
    labelled = config_map("  a: b").replace("metadata:\n", "metadata:\n  labels:\n    {{ `app: a` }}\n    app: b\n")
    files = {f"templates/{it}.yaml": labelled.replace("name: web", f"name: {it}") for it in ("one", "two")}
    [comment] = review(chart(files), chart()).comments

    assert [(it.rule, it.severity) for it in comment.findings] == [("yaml/duplicate-key", "warning")] * 2


@pytest.mark.parametrize(("context", "expected"), [(".Subcharts.db", []), (".", ["render/failed"])])
def test_a_missing_dependencys_values_behind_a_variable(context, expected):
    template = f"{{{{ $dot := {context} }}}}\n" + config_map("  a: {{ $dot.Values.primary.storage.size }}")
    base, head = (chart(metadata=depends_on("db"), template=it) for it in (config_map("  a: b"), template))

    assert rules_of(review(head, base)) == expected


def test_mended_values_make_no_news_of_an_old_demand():
    template = config_map("  a: {{ fail `no` }}")
    report = review(chart(values="", template=template), chart(values="a: [\n", template=template))

    assert (report.findings, list(reasons(report))) == ([], ["web/templates/main.yaml"])


@pytest.mark.parametrize("broken", [{"values.yaml": "a: [\n"}, {"templates/b.yaml": "{{ end }}"}])
def test_a_mended_chart_makes_no_news_of_an_old_order(broken):
    cache = "apiVersion: example.com/v1\nkind: Cache\nmetadata: {name: a}\nspec: {}\n"
    files = {"templates/crd.yaml": crd("a"), "templates/cache.yaml": cache, "templates/b.yaml": ""}
    head = chart(files, template=None)

    assert rules_of(review(head)) == ["reference/crd-order"]
    assert rules_of(review(head, chart(files | broken, template=None))) == []
