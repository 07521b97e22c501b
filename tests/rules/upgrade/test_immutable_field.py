import pytest

from tests.harness import review
from tests.rules.manifests import bundle, configured, csv, manifest, text
from tests.rules.upgrade.builders import (
    chart,
    claim,
    crd,
    deployment,
    hook,
    job,
    kustomization,
    marked,
    plain,
    service,
    severities,
    told,
)

ARGO, FLUX = "argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/"
JOBS = job(image="web:1"), job(image="web:2")
SELECTORS = deployment(), deployment(selector={"app": "site"})


def versioned(version):
    return chart(
        version=version, templates__web=text(deployment(selector={"v": "V"})).replace(" V", " v{{ .Chart.AppVersion }}")
    )


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ({}, ["error"]),
        ({f"{ARGO}hook": "PreSync"}, []),
        ({f"{ARGO}sync-options": "Force=true,Replace=true"}, []),
        ({f"{ARGO}sync-options": "Replace=true"}, ["error"]),
        ({f"{FLUX}force": "Enabled"}, []),
        ({f"{FLUX}force": "disabled"}, ["error"]),
        ({f"{FLUX}ssa": "IfNotPresent"}, []),
        ({"helm.sh/hook": "pre-upgrade"}, ["warning"]),
    ],
)
def test_marks_that_make_an_object_anew(marks, expected):
    old, new = (plain(marked(it, marks)) for it in JOBS)

    assert severities(new, old) == expected


def test_helm_knows_no_mark_of_flux():
    old, new = (chart(marked(it, {f"{FLUX}force": "enabled"})) for it in JOBS)

    assert severities(new, old) == ["error"]


@pytest.mark.parametrize(
    "suffix", ["{{ .Release.Revision }}", "{{ randAlphaNum 5 | lower }}", "{{ tpl .Values.end . }}"]
)
def test_a_name_that_is_new_in_each_revision(suffix):
    values = 'end: "{{ .Release.Revision }}"\n'
    old, new = (chart(values=values, templates__job=text(it).replace("migrate", f"migrate-{suffix}")) for it in JOBS)

    assert told(new, old) == []


def test_a_job_that_only_the_install_makes():
    old, new = (chart(templates__job="{{ if .Release.IsInstall }}\n" + text(it) + "{{ end }}\n") for it in JOBS)

    assert told(new, old) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (claim(), claim(size="2Gi"), "notice"),
        (claim(storageClassName=""), claim(size="2Gi", storageClassName=""), "error"),
        (claim(), claim(storageClassName="fast"), "warning"),
        (service(), service(clusterIP="10.0.0.10"), "warning"),
        (*(job(spec={"ttlSecondsAfterFinished": 60}, image=it) for it in "ab"), "notice"),
        (*(job(spec={"ttlSecondsAfterFinished": 86400}, image=it) for it in "ab"), "warning"),
    ],
)
def test_where_the_cluster_decides(old, new, expected):
    assert severities(plain(new), plain(old)) == [expected]


@pytest.mark.parametrize(("expands", "expected"), [(True, []), (False, ["error"])])
def test_a_class_of_the_unit_decides_whether_a_claim_grows(expands, expected):
    fast = manifest("storage.k8s.io/v1", "StorageClass", "fast", provisioner="a", allowVolumeExpansion=expands)
    old, new = (kustomization(fast, claim(size=it, storageClassName="fast")) for it in ("1Gi", "2Gi"))

    assert severities(new, old) == expected


def test_a_bump_is_told_on_its_line_of_the_charts_metadata():
    [finding] = told(versioned("1.0.1"), versioned("1.0.0"))

    assert (finding.severity, finding.location[:2]) == ("error", ("chart/Chart.yaml", 4))


def test_a_new_selector_with_the_version_is_a_warning_at_once():
    assert severities(versioned("1.0.0")) == ["warning"]
    assert told(chart(deployment(selector={"v": "v1.0.0"}))) == []


@pytest.mark.parametrize("values", [("v1", "v2"), ("shop-v1", "shop")])
def test_a_label_of_a_kustomization_is_told_on_its_line(values):
    old, new = (kustomization(deployment(), commonLabels={"version": it}) for it in values)

    assert [it.location[:2] for it in told(new, old)] == [("app/kustomization.yaml", 4)]


@pytest.mark.parametrize(("version", "expected"), [("1.1.0", "error"), ("2.0.0", "warning")])
def test_a_major_version_announces_the_break(version, expected):
    assert severities(chart(SELECTORS[1], version=version), chart(SELECTORS[0])) == [expected]


@pytest.mark.parametrize(("folder", "expected"), [("old", ["error"]), ("tests/e2e", []), ("examples", [])])
def test_what_moves_out_of_tests_was_never_installed(folder, expected):
    assert severities({"deploy/a.yaml": text(SELECTORS[1])}, {f"{folder}/a.yaml": text(SELECTORS[0])}) == expected


def test_an_object_that_could_not_be_created_was_never_installed():
    broken = deployment(selector={"app": "wbe"}, labels={"app": "web"})

    assert told(plain(deployment()), plain(broken)) == []
    assert told(plain(broken), plain(deployment())) == []


def test_a_placeholder_may_stand_for_the_old_value():
    assert told(plain(deployment(selector={"app": "${APP}"})), plain(deployment())) == []


def test_a_secrets_values_are_not_quoted():
    old, new = (
        plain(manifest("v1", "Secret", immutable=True, stringData={"key": it})) for it in ("hunter2", "swordfish")
    )

    [finding] = told(new, old)

    assert finding.message.startswith("Secret `cache` changes `stringData.key`. ")


def test_a_deployment_in_a_csv():
    def released(app):
        data = csv()
        data["spec"]["install"]["spec"]["deployments"][0]["spec"] = deployment(selector={"app": app})["spec"]
        return bundle(data) | configured(render=False)

    assert severities(released("site"), released("web")) == ["error"]


def test_a_hook_that_was_deleted_may_become_an_ordinary_object():
    assert told(chart(job()), chart(hook(job(), "post-install", "hook-succeeded"))) == []


def test_one_field_of_many_objects_is_one_comment():
    old, new = (
        plain(*(claim(name, storageClassName=storage) for name in ("wiki", "mail", "blog")), workload)
        for storage, workload in zip(("slow", "fast"), SELECTORS, strict=True)
    )

    comments = [it for it in review(new, old).comments if it.lead.rule == "upgrade/immutable-field"]

    assert sorted(len(it.findings) for it in comments) == [1, 3]


def test_labels_that_leave_the_selector_are_told_on_the_kustomization():
    base = kustomization(deployment(), commonLabels={"env": "live"})
    head = kustomization(deployment(), labels=[{"pairs": {"env": "live"}}])

    assert [it.location.path for it in told(head, base)] == ["app/kustomization.yaml"]


@pytest.mark.parametrize(
    ("note", "expected"), [("Breaking: first `kubectl delete deployment web`.", "warning"), ("Remove a typo.", "error")]
)
def test_steps_in_the_notes_announce_it(note, expected):
    old, new = map(chart, SELECTORS)

    assert severities(new | {"chart/UPGRADING.md": note}, old) == [expected]


@pytest.mark.parametrize(("released", "expected"), [(0, "notice"), (1, "error")])
def test_going_back_to_the_latest_release(released, expected):
    sides = [chart(it) for it in SELECTORS]

    findings = review(sides[0], sides[1], sides[released]).findings

    assert [it.severity for it in findings if it.rule == "upgrade/immutable-field"] == [expected]


@pytest.mark.parametrize(("is_on", "severity"), [("true", "error"), ("false", "notice")])
def test_a_selector_that_has_always_followed_the_version(is_on, severity):
    def release(version, remark):
        workload = text(deployment(selector={"version": "VERSION"})).replace("VERSION", "v{{ .Chart.Version }}")
        template = f"{{{{- if .Values.web }}}}\n{workload}  replicas: {remark}\n{{{{- end }}}}\n"
        return chart(version=version, values=f"web: {is_on}\n", templates__web=template)

    assert severities(release("1.0.1", 2), release("1.0.0", 1)) == [severity]


@pytest.mark.parametrize(("path", "severity"), [("ci__a-values", "notice"), ("values-prod", "error")])
def test_nobody_upgrades_between_two_versions_of_test_values(path, severity):
    def files(app):
        return chart(deployment(selector={"app": "a{{ .Values.app }}"}), values="app: web\n", **{path: f"app: {app}\n"})

    assert severities(files("two"), files("one")) == [severity]


def test_a_version_that_a_crd_repeats_is_told_in_the_charts_own_file():
    def files(version):
        definition = marked(crd("shop.example.com"), {"chart": f"shop-{version}"})
        return chart(deployment(selector={"app": "shop-{{ .Chart.Version }}"}), version=version, crds=[definition])

    assert [it.location.path for it in told(files("1.0.1"), files("1.0.0"))] == ["chart/Chart.yaml"]


@pytest.mark.parametrize(
    ("path", "beside", "severity"),
    [
        ("app/jobs/clean.yaml", {"app/kustomization.yaml": "resources: []\n"}, "warning"),
        ("app/jobs/clean.yaml", {"app/kustomization.yaml": "resources: [jobs/clean.yaml]\n"}, "error"),
        ("app/example-job.yaml", {}, "warning"),
        ("app/check.yaml", {"app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n"}, "warning"),
        ("app/clean.yaml", {}, "error"),
        ("assets/clean.yaml", {"go.mod": "", "assets/embed.go": ""}, "warning"),
        ("assets/clean.yaml", {}, "error"),
    ],
)
def test_a_job_that_is_run_by_hand(path, beside, severity):
    base, head = (beside | {path: text(it)} for it in JOBS)

    assert severities(head, base) == [severity]


def test_a_chart_updates_an_openshift_template_and_not_its_objects():
    base, head = (manifest("template.openshift.io/v1", "Template", objects=[it]) for it in JOBS)

    assert (severities(chart(head), chart(base)), severities(plain(head), plain(base))) == ([], ["warning"])


@pytest.mark.parametrize(("is_on", "severity"), [("true", "error"), ("false", "warning")])
def test_a_job_that_users_switch_on_for_a_run(is_on, severity):
    templates = (f"{{{{- if .Values.migrate }}}}\n{text(it)}{{{{- end }}}}\n" for it in JOBS)
    base, head = (chart(values=f"migrate: {is_on}\n", templates__job=it) for it in templates)

    assert severities(head, base) == [severity]


@pytest.mark.parametrize("key", ["dataSource", "dataSourceRef"])
def test_a_claims_source_is_named_as_it_is_written(key):
    old, new = claim(), claim()
    old["spec"]["dataSource"] = {"kind": "PersistentVolumeClaim", "name": "a"}
    new["spec"][key] = {"kind": "PersistentVolumeClaim", "name": "b"}

    [finding] = told(plain(new), plain(old))
    assert f"`spec.{key}.name`" in finding.message


def test_a_label_that_follows_the_version_is_to_be_taken_out():
    [followed], [edited] = told(versioned("1.0.1"), versioned("1.0.0")), told(chart(SELECTORS[1]), chart(SELECTORS[0]))

    assert ("every bump is refused" in followed.advice, "every bump is refused" in edited.advice) == (True, False)
