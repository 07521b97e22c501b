"""What is commented out, only goes into a bundle, or was another project's all along."""

import pytest

from rules.rbac.common.examples import binding
from tests.harness import review, rules_of
from tests.programs import require
from tests.render.helm.charts import VALUES, chart, depends_on, packaged
from tests.render.installers.trees import flux
from tests.samples import deployment, on_host_network, with_fixed_uid

HOST = "security/host-namespaces"
WEB = {"apps/web/kustomization.yaml": "resources: [web.yaml]\n", "apps/web/web.yaml": deployment()}
ON_HOST = {"apps/web/web.yaml": on_host_network()}
ESCALATING = VALUES.replace("false", "true")


@pytest.fixture(autouse=True)
def programs():
    require("kustomize")
    require("helm")


def told(head, base):
    return [(it.rule, it.severity) for it in review(head, base).findings if it.rule in (HOST, "render/failed")]


def listing(*lines, folder="apps"):
    return {f"{folder}/kustomization.yaml": "\n".join(["namespace: shop", "resources:", *lines, ""])}


@pytest.mark.parametrize(
    ("lines", "severity"),
    [(["# - ./web"], "notice"), (["- web"], "error"), (["# - web", "- web"], "error"), (["# - ."], "error")],
)
def test_an_overlay_that_is_commented_out(lines, severity):
    base = WEB | listing(*lines)
    assert told(base | ON_HOST, base) == [(HOST, severity)]
    broken = {path: text for path, text in base.items() if path != "apps/web/web.yaml"}
    assert told(broken, base) == [("render/failed", severity)]


def test_a_file_that_is_commented_out():
    base = WEB | listing("# - web.yaml", folder="apps/web")
    assert told(base | ON_HOST, base) == [(HOST, "notice")]


def test_what_another_overlay_installs_is_not_commented_out():
    base = WEB | listing("# - web") | listing("- ../apps/web", folder="prod")
    assert told(base | ON_HOST, base) == [(HOST, "error")]


@pytest.mark.parametrize(("line", "severity"), [("# - web.yaml", "notice"), ("- web.yaml", "error")])
def test_the_object_of_an_installer_decides(line, severity):
    base = WEB | listing("# - web") | listing(line, folder="clusters") | {"clusters/web.yaml": flux("./apps/web")}
    assert told(base | ON_HOST, base) == [(HOST, severity)]


def test_switching_it_on_again_brings_back_no_old_fault():
    assert told(WEB | ON_HOST | listing("- web"), WEB | ON_HOST | listing("# - web")) == []


OPERATOR = {
    "config/default/kustomization.yaml": "resources: [binding.yaml]\n",
    "config/default/binding.yaml": binding("view"),
    "config/manifests/kustomization.yaml": "resources: [../default]\n",
}
FOR_THE_CSV = {
    "config/manifests/kustomization.yaml": "resources: [../default]\npatches:\n- target: {kind: ClusterRoleBinding}\n"
    "  patch: '[{op: replace, path: /roleRef/name, value: other}]'\n"
}
DEPLOYED = {"config/default/binding.yaml": binding("edit")}


@pytest.mark.parametrize(("change", "count"), [(FOR_THE_CSV, 0), (DEPLOYED, 1), (FOR_THE_CSV | DEPLOYED, 1)])
def test_a_binding_is_updated_only_where_it_is_deployed(change, count):
    findings = [it for it in review(OPERATOR | change, OPERATOR).findings if it.rule == "rbac/role-ref-changed"]
    assert ["ClusterRole/edit" in it.message for it in findings] == [True] * count


@pytest.mark.parametrize(
    "held",
    [
        chart(folder="web/charts/db", values=ESCALATING),
        {"web/charts/db-1.0.0.tgz": packaged(chart(folder="db", values=ESCALATING))},
    ],
)
def test_a_dependency_that_was_fetched_and_is_now_held(held):
    base = chart(template=None, values="global: {}\n", metadata=depends_on("db"))
    assert rules_of(review(base | held)) == ["security/privilege-escalation"]
    assert rules_of(review(base | held, base)) == []


def test_a_vendored_chart_is_not_rendered():
    report = review(chart(folder="vendor/db", values=ESCALATING), chart(folder="vendor/db"))
    assert (report.findings, report.skipped, report.reviewed) == ([], (), ())


@pytest.mark.parametrize(
    ("beside", "severity"),
    [({}, "warning"), ({"sync.yaml": flux("./apps/web")}, "notice")],
)
def test_a_fixed_uid_is_advice_where_the_clusters_are_known(beside, severity):
    (finding,) = review(WEB | beside | {"apps/web/web.yaml": with_fixed_uid()}, WEB | beside).findings
    assert (finding.rule, finding.severity) == ("security/fixed-uid", severity)


@pytest.mark.parametrize("folder", ["helmfile", "helmfile.d"])
def test_a_repository_with_a_helmfile_runs_its_own_clusters(folder):
    base = {f"{folder}/all.yaml": "releases: []\n"}
    assert [it.severity for it in review(base | {"web.yaml": with_fixed_uid()}, base).findings] == ["notice"]


def test_a_packaged_chart_that_nobody_here_can_mend_gets_one_comment():
    archive = packaged(chart(folder="db", template=f"{on_host_network('a')}---\n{on_host_network('b')}"))
    head = chart({"charts/db-1.0.0.tgz": archive}, template=None, values="global: {}\n", metadata=depends_on("db"))
    assert [[it.rule for it in comment.findings] for comment in review(head).comments] == [[HOST, HOST]]


@pytest.mark.parametrize(("folder", "is_listed"), [("samples", False), ("parts", True)])
def test_samples_that_never_built_together(folder, is_listed):
    twins = {f"apps/{folder}/{name}.yaml": binding("view") for name in "ab"}
    base = WEB | twins | listing("- web", f"- {folder}") | listing("- a.yaml", "- b.yaml", folder=f"apps/{folder}")
    report = review(base | ON_HOST, base)
    assert (rules_of(report), bool(report.skipped)) == ([HOST], is_listed)


@pytest.mark.parametrize(
    ("entry", "beside", "severity"),
    [
        ("secretGenerator: [{name: keys, envs: [keys.env]}]", {".gitignore": "*.env\n"}, "notice"),
        ("secretGenerator: [{name: keys, envs: [keys.env]}]", {".gitignore": "*.log\n"}, "error"),
        ("components: [../../lib/shared/tls]", {".gitmodules": '[submodule "a"]\n\tpath = lib/shared\n'}, "notice"),
        ("patches: [{path: own.yaml}]", {"apps/.gitignore": "web/own.yaml\n"}, "notice"),
        ("patches: [{path: own.yaml}]", {".gitignore": "own.yaml\n", "clusters/web.yaml": flux("apps/web")}, "error"),
    ],
)
def test_a_file_that_is_in_no_commit(entry, beside, severity):
    head = {"apps/web/kustomization.yaml": f"resources: [web.yaml]\n{entry}\n"}
    assert told(WEB | beside | head, WEB | beside) == [("render/failed", severity)]


@pytest.mark.parametrize(
    ("beside", "expected"), [({}, ["rbac/subject-namespace", "reference/missing"]), ({"argocd/README.md": ""}, [])]
)
def test_a_chart_for_one_cluster_may_write_out_its_release(beside, expected):
    account = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: %s}\n"
    accounts = account % "cache-operator" + account % "{{ .Release.Name }}-web"
    pod = deployment(pod="serviceAccountName: web\n")
    head = chart(template=f"{pod}---\n{binding('view')}{accounts}") | beside
    assert sorted(rules_of(review(head, beside))) == expected


@pytest.mark.parametrize(
    ("values", "beside", "is_listed"),
    [
        ("tag: v2", "argocd/README.md", False),
        ("tag: v2", "charts/argocd/README.md", True),
        ("size: 2", "argocd/README.md", True),
    ],
)
def test_a_wrapper_of_a_remote_chart_that_only_takes_new_versions(values, beside, is_listed):
    def wrapper(version, values):
        metadata = depends_on("app", repository="https://example.com").replace("1.0.0", version)
        return chart(metadata=metadata, values=f"app: {{{values}}}\n", template=None) | {beside: ""}

    assert bool(review(wrapper("1.1.0", values), wrapper("1.0.0", "tag: v1")).skipped) == is_listed


@pytest.mark.parametrize(("beside", "is_listed"), [(listing("- ../web", folder="apps/live"), False), ({}, True)])
def test_an_overlay_that_has_long_been_broken(beside, is_listed):
    patch = "patches: [{target: {kind: Deployment}, patch: '[{op: remove, path: /spec/absent}]'}]"
    base = WEB | listing("- ../web", patch, folder="apps/dev") | beside
    assert bool(review(base | ON_HOST, base).skipped) == is_listed
