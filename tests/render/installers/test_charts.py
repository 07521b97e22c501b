import pytest

from tests.harness import fixed, review
from tests.render.installers.trees import (
    CHART,
    CLAIM,
    URL,
    application,
    application_set,
    release,
    setting,
    source,
    told,
)

APP, HOST = "clusters/web.yaml", "security/host-namespaces"
FROM_MAP = [{"kind": "ConfigMap", "name": "settings"}]
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  values.yaml: |\n    replicas: 2\n    %s\n"
PATCH = release().partition("spec:")[0] + "spec:\n  values:\n    %s\n"
GENERATOR = "configMapGenerator:\n- {name: settings, files: [values.yaml]}\n"

# For a value of `escalates`, the files. The first is the one that holds it.
WAYS = {
    "valuesObject": lambda on: {APP: application(source(helm={"valuesObject": {"replicas": 2, "escalates": on}}))},
    "values": lambda on: {APP: application(source(helm={"values": f"replicas: 2\n{line(on)}\n"}))},
    "$ref": lambda on: {
        "live/web.yaml": f"replicas: 2\n{line(on)}\n",
        APP: application(source(helm={"valueFiles": ["$own/live/web.yaml"]}), {"repoURL": URL, "ref": "own"}),
    },
    "ApplicationSet": lambda on: {
        "live/web/settings.yaml": f"{line(on)}\n",
        APP: application_set(
            {"git": {"directories": [{"path": "live/*"}]}}, source(helm={"valueFiles": ["/{{path}}/settings.yaml"]})
        ),
    },
    "HelmRelease": lambda on: {APP: release(values={"replicas": 2, "escalates": on})},
    "valuesFiles": lambda on: {
        "live/web.yaml": f"{line(on)}\n",
        APP: release(chart={"valuesFiles": ["live/web.yaml"]}),
    },
    "valuesFrom": lambda on: {"live/map.yaml": MAP % line(on), APP: release(valuesFrom=FROM_MAP)},
    "generated valuesFrom": lambda on: {
        "clusters/values.yaml": f"{line(on)}\n",
        "clusters/kustomization.yaml": f"resources: [web.yaml]\n{GENERATOR}",
        APP: release(valuesFrom=FROM_MAP),
    },
    "patched HelmRelease": lambda on: {
        "prod/patch.yaml": PATCH % line(on),
        "prod/kustomization.yaml": "resources: [../clusters]\npatches: [{path: patch.yaml}]\n",
        "clusters/kustomization.yaml": "resources: [web.yaml]\n",
        APP: release(values={"replicas": 2}),
    },
    "helmCharts": lambda on: {
        "kustomization.yaml": f"helmCharts:\n- name: web\n  valuesInline:\n    replicas: 2\n    {line(on)}\n"
    },
}


def line(on):
    return f"escalates: {str(on).lower()}"


@pytest.mark.parametrize("way", WAYS)
def test_a_finding_and_its_patch_land_on_the_line_that_gave_the_value(way):
    base, head = (CHART | WAYS[way](on) for on in (False, True))
    report = review(head, base)
    path = next(iter(WAYS[way](True)))
    assert told(report, head) == [("security/privilege-escalation", path, "escalates: true")]
    assert report.skipped == ()
    patched = fixed(head, report.findings[0])
    assert [each for each in head if patched[each] != head[each]] == [path]


def test_parameters_win_over_values():
    def files(value):
        helm = {"valuesObject": {"hostPID": False}, "parameters": [{"name": "hostPID", "value": value}]}
        return CHART | {APP: application(source(helm=helm))}

    assert told(review(files("true"), files("false")), files("true")) == [(HOST, APP, "value: 'true'")]


def test_a_changed_template_is_rendered_with_the_name_and_namespace_of_an_untouched_installer():
    base = CHART | {APP: release(targetNamespace="shop")}
    template = "charts/web/templates/web.yaml"
    report = review(base | {template: base[template].replace("web:1.0", "web:1.1")}, base)
    assert ("HelmRelease web", "shop", "shop-web") in [(it.variant, it.namespace, it.name) for it in report.changes]


def test_a_post_renderer_is_applied():
    patches = setting("/spec/template/spec/hostNetwork", "true")
    head = CHART | {APP: release(postRenderers=[{"kustomize": {"patches": patches}}])}
    assert told(review(head, CHART | {APP: release()}), head) == [(HOST, APP, "value: true")]


def test_a_new_installer_does_not_repeat_the_faults_of_the_defaults():
    head = CHART | {APP: application(source())}
    assert told(review(head, CHART), head) == []


def test_values_in_a_secret_are_listed():
    base, head = (
        CHART | {APP: release(valuesFrom=[{"kind": "Secret", "name": "keys"}], values={"replicas": n})} for n in (1, 2)
    )
    assert [(it.path, "Secret `keys`" in it.reason) for it in review(head, base).skipped] == [(APP, True)]


@pytest.mark.parametrize(
    ("version", "values", "skipped"),
    [("2.0.0", {"tag": "1.0"}, []), ("1.0.0", {"tag": "1.1"}, []), ("1.0.0", {"tag": "1.0", "hostPID": True}, [APP])],
)
def test_only_changed_values_of_a_remote_chart_are_listed(version, values, skipped):
    base = CHART | {APP: release("HelmRepository", {"version": "1.0.0"}, values={"tag": "1.0"})}
    report = review(base | {APP: release("HelmRepository", {"version": version}, values=values)}, base)
    assert ([it.path for it in report.skipped], list(report.findings)) == (skipped, [])


@pytest.mark.parametrize("other", [{"repoURL": "git@git.example.com:team/bills.git"}, {"targetRevision": "v1.2.0"}])
def test_the_same_path_in_another_repository_or_at_a_tag_is_not_this_chart(other):
    base = CHART | {APP: application(source())}
    added = application(source(helm={"valuesObject": {"hostPID": True}}, **other), name="other")
    report = review(base | {"clusters/other.yaml": added}, base)
    assert ([it.path for it in report.skipped], list(report.findings)) == (["clusters/other.yaml"], [])


def test_a_values_file_that_is_deleted_under_an_untouched_application_is_missing():
    head = CHART | {APP: application(source(helm={"valueFiles": ["live.yaml"]}))}
    report = review(head, head | {"charts/web/live.yaml": "replicas: 2\n"})
    assert told(report, head) == [("reference/missing", APP, "- live.yaml")]


def test_a_path_on_another_branch_is_not_missing():
    head = CHART | {
        APP: application(source("rendered/web", targetRevision="deploy")),
        "clusters/other.yaml": application(source(), name="other"),
    }
    assert told(review(head, head | {APP: application(source())}), head) == []


def test_a_variable_that_the_files_do_not_show_turns_no_switch():
    template = "charts/web/templates/web.yaml"
    chart = CHART | {template: CHART[template].replace("{{ .Values.hostPID }}", "{{ not (not .Values.hostPID) }}")}
    head = chart | {APP: release(values={"hostPID": "${ON_HOST}"})}
    assert told(review(head, chart | {APP: release()}), head) == []


def test_changed_values_for_a_remote_dependency_are_listed():
    metadata = "charts/web/Chart.yaml"
    needs = "dependencies:\n- {name: db, version: 1.0.0, repository: 'https://charts.example.com'}\n"
    base, head = (
        CHART | {metadata: CHART[metadata] + needs, APP: release(values={"db": {"size": size}})} for size in (1, 2)
    )
    assert [it.path for it in review(head, base).skipped] == [metadata]


@pytest.mark.parametrize(("version", "size", "skipped"), [("2.0.0", 1, []), ("1.0.0", 2, ["db/values.yaml"])])
def test_only_changed_values_of_a_remote_entry_of_helm_charts_are_listed(version, size, skipped):
    def files(version, size):
        entry = f"{{name: db, repo: 'https://charts.example.com', version: {version}, valuesFile: values.yaml}}"
        return {"db/kustomization.yaml": f"helmCharts: [{entry}]\n", "db/values.yaml": f"size: {size}\n"}

    assert [it.path for it in review(files(version, size), files("1.0.0", 1)).skipped] == skipped


def test_a_parameter_that_the_chart_prints_without_quotes():
    files = CHART | {"charts/web/templates/data.yaml": CLAIM + "  storageClassName: {{ .Values.disks }}\n"}

    def installer(disks):
        return {APP: application_set({"plugin": {}}, source(helm={"valuesObject": {"disks": disks}}))}

    report = review(files | installer("{{ .disks }}"), files | installer("fast"))
    assert (report.findings, report.skipped) == ([], ())


@pytest.mark.parametrize("listing", ["resources", "components"])
def test_a_kustomization_with_a_chart_may_include_folders_too(listing):
    kind = "kind: Component\n" * (listing == "components")

    def files(on):
        own = f"{listing}: [more]\nhelmCharts:\n- name: web\n  valuesInline:\n    {line(on)}\n"
        return CHART | {"kustomization.yaml": own, "more/kustomization.yaml": f"{kind}resources: []\n"}

    head = files(True)
    assert told(review(head, files(False)), head) == [
        ("security/privilege-escalation", "kustomization.yaml", "escalates: true")
    ]
