import os

import pytest

from bot.config import Config
from bot.review import pipeline
from bot.trees.memory import MemoryTree
from tests.harness import as_bytes, fixed, review, rules_of, tree
from tests.programs import require
from tests.render.installers.trees import CHART, CLAIM, WEB, application, flux, setting, source, told

APP, HOST = "clusters/web.yaml", "security/host-namespaces"
BARE = {"web/web.yaml": WEB}
BUILT = BARE | {"web/kustomization.yaml": "resources: [web.yaml]\n"}
POD = "/spec/template/spec"
HOST_PID = setting(f"{POD}/hostPID", "true")


@pytest.mark.parametrize(
    ("files", "installer"),
    [
        (BARE, lambda patches: flux(patches=patches)),
        (BUILT, lambda patches: flux(patches=patches)),
        (BUILT, lambda patches: application(source("web", kustomize={"patches": patches}))),
    ],
)
def test_an_installers_patch_is_blamed_and_mended(files, installer):
    head = files | {
        APP: installer(
            setting("/spec/minReadySeconds", "1") + setting(f"{POD}/securityContext", "\n    runAsUser: 1000")
        )
    }
    report = review(head, files | {APP: installer([])})
    [finding] = report.findings
    assert finding.location.path == APP
    assert head[APP].splitlines()[finding.location.end_line - 1].strip() == "runAsUser: 1000"
    assert "runAsUser" not in fixed(head, report.findings[0])[APP]


@pytest.mark.parametrize("files", [BARE, BUILT])
def test_a_new_installer_does_not_repeat_old_faults(files):
    assert rules_of(review(files | {APP: flux()}, files)) == []


def test_a_patch_reaches_the_installers_that_an_installer_installs():
    inner = "- op: add\n  path: /spec/targetNamespace\n  value: shop\n"
    patches = [{"target": {"kind": "Kustomization"}, "patch": inner}]
    base = BUILT | {"apps/web.yaml": flux(), APP: flux("./apps", "apps", patches=patches)}
    report = review(base | {"web/web.yaml": WEB.replace("1.0", "1.1")}, base)
    assert [(it.variant, it.namespace) for it in report.changes] == [("Kustomization web", "shop")]


def test_a_variable_is_blamed_for_its_value():
    def files(value):
        web = WEB + "      hostPID: ${ON_HOST}\n      hostIPC: ${UNKNOWN}\n"
        return {"web/web.yaml": web, APP: flux(postBuild={"substitute": {"ON_HOST": value}})}

    assert told(review(files("true"), files("false")), files("true")) == [(HOST, APP, "ON_HOST: 'true'")]


def test_a_component_that_only_an_installer_includes_is_applied():
    component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches:\n- path: patch.yaml\n"
    base = BUILT | {APP: flux(components=["../host"]), "host/kustomization.yaml": component, "host/patch.yaml": WEB}
    head = base | {"host/patch.yaml": WEB + "      hostPID: true\n"}
    assert told(review(head, base), head) == [(HOST, "host/patch.yaml", "hostPID: true")]


def test_an_installers_remote_component_is_never_fetched():
    base = BUILT | {APP: flux()}
    report = review(base | {APP: flux(components=["https://git.example.com/parts"])}, base)
    assert [(it.path, "never fetched" in it.reason) for it in report.skipped] == [(APP, True)]


@pytest.mark.parametrize(("prune", "rules"), [(True, ["upgrade/data-deleted"]), (False, [])])
def test_a_claim_is_deleted_only_by_pruning(prune, rules):
    head = {"web/web.yaml": WEB + "      volumes: [{name: data, emptyDir: {}}]\n", APP: flux(prune=prune)}
    used = WEB + "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n"
    assert rules_of(review(head, head | {"web/web.yaml": used, "web/claim.yaml": CLAIM})) == rules


@pytest.mark.parametrize(("force", "rules"), [(True, []), (False, ["upgrade/immutable-field"])])
def test_force_makes_anew_what_cannot_be_updated(force, rules):
    base = BARE | {APP: flux(force=force)}
    assert rules_of(review(base | {"web/web.yaml": WEB.replace("app: web", "app: site")}, base)) == rules


def test_a_claim_that_moves_within_a_directory_of_argo_cd_stays():
    app = BARE | {APP: application(source("web", directory={"recurse": True}))}
    assert rules_of(review(app | {"web/b/claim.yaml": CLAIM}, app | {"web/claim.yaml": CLAIM})) == []


def test_a_folder_that_moves_from_under_an_untouched_installer_is_missing():
    head = {"site/web.yaml": WEB, APP: flux()}
    assert told(review(head, BARE | {APP: flux()}), head) == [("reference/missing", APP, "path: ./web")]


def test_kubectl_builds_where_kustomize_is_missing(tmp_path, monkeypatch):
    (tmp_path / "kubectl").symlink_to(os.path.realpath(require("kubectl")))
    monkeypatch.setenv("PATH", str(tmp_path))
    head = BUILT | {APP: flux(patches=HOST_PID)}
    report = review(head, BUILT | {APP: flux()})
    assert (told(report, head), report.skipped) == ([(HOST, APP, "value: true")], ())


def test_a_repository_without_installers_is_not_searched():
    read = []

    class Watched(MemoryTree):
        def read(self, paths):
            read.extend(paths)
            return super().read(paths)

    base = CHART | {f"other/{number}.yaml": f"number: {number}\n" for number in range(200)}
    pipeline.review(tree(base), Watched(as_bytes(base | {"settings.yaml": "a: 1\n"})), Config())
    assert read == ["settings.yaml"]


@pytest.mark.parametrize(("name", "rules"), [("old", ["upgrade/data-deleted"]), ("new", [])])
def test_a_namespace_is_renamed_only_if_its_objects_move(name, rules):
    def files(namespace, name):
        account = f"apiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: {name}, namespace: {namespace}}}\n"
        space = f"apiVersion: v1\nkind: Namespace\nmetadata: {{name: {namespace}}}\n"
        return {"web/all.yaml": f"{space}---\n{account}", APP: flux()}

    report = review(files("gateway", name), files("ingress", "old"))
    assert [it.rule for it in report.findings if it.severity == "error"] == rules


@pytest.mark.parametrize(
    ("resources", "severity"),
    [
        ("- web.yaml\n- other.yaml\n", "error"),
        ("- other.yaml\n# - web.yaml\n", "notice"),
        ("- other.yaml\n", "warning"),
        ("- system\n", "error"),
    ],
)
def test_a_missing_folder_is_weighed_by_what_lists_its_installer(resources, severity):
    kept = {APP: flux(), "clusters/other.yaml": CLAIM, "clusters/kustomization.yaml": f"resources:\n{resources}"}
    findings = review(kept, BARE | kept).findings
    assert [it.severity for it in findings if it.rule == "reference/missing"] == [severity]


@pytest.mark.parametrize("entry", ["- web.yaml", "# - web.yaml"])
def test_a_folder_that_goes_with_the_entry_of_its_installer(entry):
    def listing(*entries):
        return {APP: flux(), "clusters/kustomization.yaml": "\n".join(["resources:", "- system", *entries, ""])}

    findings = review(listing(), BARE | listing(entry)).findings
    assert [it.severity for it in findings if it.rule == "reference/missing"] == ["notice"]


def test_a_base_that_its_last_installer_leaves_behind_updates_nothing():
    kept = {
        "clusters/other.yaml": flux("./other", "other"),
        "other/kustomization.yaml": "resources: []\n",
        "base/kustomization.yaml": "resources: [web.yaml]\n",
        "base/web.yaml": WEB,
    }
    overlay = {APP: flux("./prod"), "prod/kustomization.yaml": "resources: [../base]\ncommonLabels: {tier: prod}\n"}

    assert told(review(kept, kept | overlay), kept) == []


def test_many_paths_that_lead_nowhere_are_one_comment():
    installers = {f"clusters/{it}.yaml": flux(f"./{it}", it) for it in ("one", "two", "kept")}
    folders = {f"{it}/web.yaml": WEB.replace("name: web", f"name: {it}", 1) for it in ("one", "two", "kept")}

    [comment] = review(installers | {"kept/web.yaml": folders["kept/web.yaml"]}, installers | folders).comments
    assert [it.rule for it in comment.findings] == ["reference/missing"] * 2
