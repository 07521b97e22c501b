"""What the comparison with a real API server cannot show: places, comments, novelty and newer versions."""

import pytest

from tests.harness import fixed, patch_of, review
from tests.rules.security.manifests import (
    CONFIG,
    PATH,
    SECCOMP,
    bare,
    container,
    csv,
    deployment,
    found,
    names,
    resource,
    spec,
    spec_after,
    text,
    tree,
)


def adding(*capabilities):
    return container(context={"capabilities": {"drop": ["ALL"], "add": list(capabilities)}})


def test_a_bare_container_gets_one_comment_and_one_contiguous_edit():
    files = tree({"containers": [bare()]})
    [comment] = review(files).comments
    assert len(comment.findings) == 4
    assert len(patch_of(comment)) == 1
    assert names(fixed(files, comment)) == []


def test_a_setting_that_the_pod_loses_is_put_back_on_the_pod():
    containers = container("web"), container("proxy")
    files = tree(spec(*containers, context={"seccompProfile": None}))
    [comment] = review(files, tree(spec(*containers))).comments
    assert spec_after(files, comment) == spec(*containers)


def test_the_patch_for_a_new_container_leaves_the_old_ones_alone():
    lax = {"runAsNonRoot": None}
    files = tree(spec(container("old"), container("new"), context=lax))
    [finding] = found(files, tree(spec(container("old"), context=lax)))
    assert "name: new" in files[PATH].splitlines()[finding.location.line - 3]
    assert spec_after(files, finding) == spec(container("old"), container("new", {"runAsNonRoot": True}), context=lax)


@pytest.mark.parametrize(
    ("old", "new", "news"),
    [
        (spec(adding("NET_RAW")), spec(adding("SYS_TIME", "NET_RAW")), "SYS_TIME"),
        (
            spec(container("a", {"privileged": True})),
            spec(container("b", {"privileged": True}), container("a", {"privileged": True})),
            "`b`",
        ),
        (
            spec(volumes=[{"name": "a", "hostPath": {}}]),
            spec(volumes=[{"name": "b", "hostPath": {}}, {"name": "a", "hostPath": {}}]),
            "`b`",
        ),
        (
            spec(container(ports=[{"hostPort": 80}])),
            spec(container(ports=[{"hostPort": 443}, {"hostPort": 80}])),
            "443",
        ),
        (
            spec(context={"seccompProfile": None}),
            spec(context={"seccompProfile": {"type": "Unconfined"}}),
            "Unconfined",
        ),
    ],
)
def test_only_the_added_fault_is_new(old, new, news):
    [finding] = found(tree(new), tree(old))
    assert news in finding.message


def test_a_renamed_container_keeps_its_old_faults_and_a_replaced_one_does_not():
    old = tree({"containers": [bare("web")]})
    assert names(tree({"containers": [{**bare("web"), "name": "server"}]}), old) == []
    old, new = (tree({"containers": [container("proxy"), bare(it)]}) for it in ("web", "server"))
    assert {"capabilities", "privilege-escalation"} <= {*names(new, old)}


def test_ephemeral_containers_count():
    debugger = container("debugger", {"privileged": True})
    assert names({PATH: text(resource("v1", "Pod", spec=spec(ephemeralContainers=[debugger])))}) == ["privileged"]


@pytest.mark.parametrize(
    ("level", "version", "expected"),
    [
        ("restricted", "1.34", [("proc-mount", "error"), ("run-as-non-root", "warning"), ("run-as-root", "warning")]),
        ("restricted", "1.35", [("proc-mount", "warning")]),
        ("baseline", "1.35", []),
        ("none", "1.34", []),
    ],
)
def test_a_user_namespace_excuses_root_from_1_35(level, version, expected):
    pod_spec = spec(
        container(context={"procMount": "Unmasked"}), context={"runAsUser": 0, "runAsNonRoot": None}, hostUsers=False
    )
    findings = found(tree(pod_spec, podSecurity=level, kubernetes=version))
    assert sorted((finding.rule.removeprefix("security/"), finding.severity) for finding in findings) == expected


@pytest.mark.parametrize(("version", "expected"), [("1.36", ["sysctls"]), ("1.37", [])])
def test_the_safe_sysctls_grow(version, expected):
    pod_spec = spec(context={"sysctls": [{"name": "net.ipv4.tcp_notsent_lowat", "value": "1"}]})
    assert names(tree(pod_spec, kubernetes=version)) == expected


@pytest.mark.parametrize(
    ("context", "rule"),
    [
        ({"privileged": True, "allowPrivilegeEscalation": None}, "privilege-escalation"),
        ({"capabilities": {"add": ["CAP_SYS_ADMIN"]}, "allowPrivilegeEscalation": None}, "privilege-escalation"),
        ({"runAsUser": 0, "runAsNonRoot": False}, "run-as-non-root"),
        ({"capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]}}, "capabilities"),
    ],
)
def test_no_patch_where_it_would_break_the_container(context, rule):
    [finding] = [f for f in found(tree(spec(container(context=context)))) if f.rule == f"security/{rule}"]
    assert not patch_of(finding)


@pytest.mark.parametrize(("dropped", "mended"), [(["all"], ["ALL"]), (["NET_RAW"], ["NET_RAW", "ALL"]), ([], ["ALL"])])
def test_drop_is_mended_in_place(dropped, mended):
    files = tree(spec(container(context={"capabilities": {"drop": dropped}})))
    [finding] = found(files)
    assert spec_after(files, finding) == spec(container(context={"capabilities": {"drop": mended}}))


def test_a_misplaced_setting_moves_to_the_containers_that_have_none():
    key = "readOnlyRootFilesystem"
    files = tree(spec(container("a"), container("b", {key: False}), context={key: True}))
    [finding] = found(files)
    assert spec_after(files, finding) == spec(container("a", {key: True}), container("b", {key: False}))


@pytest.mark.parametrize(
    "pod_spec",
    [
        spec(context={"privileged": True}),
        spec(context={"capabilities": {"add": ["CHOWN"]}}),
        spec(container(context={"supplementalGroups": [1]}), context={"supplementalGroups": [2]}),
    ],
)
def test_a_misplaced_setting_is_not_moved_if_that_grants_or_overwrites(pod_spec):
    [finding] = found(tree(pod_spec))
    assert (finding.rule, patch_of(finding)) == ("security/misplaced-field", ())


def test_a_custom_resource_may_design_its_own_security_context():
    runner = resource("example.com/v1", "Runner", spec=spec(context={"readOnlyRootFilesystem": True}))
    assert names({PATH: text(runner)}) == []


def test_a_fault_in_config_and_its_generated_copies_is_one_comment():
    pod_spec = spec(container("manager"), context={"runAsUser": 1001, "seccompProfile": SECCOMP})
    files = {
        CONFIG: "rules: {bundle: off}\n",
        "PROJECT": "layout:\n- go.kubebuilder.io/v4\n",
        "config/manifests/kustomization.yaml": "resources: []\n",
        "config/manager/manager.yaml": text(deployment(pod_spec, "controller-manager")),
        "bundle/manifests/shop.clusterserviceversion.yaml": text(csv(pod_spec)),
        "dist/install.yaml": text(deployment(pod_spec, "shop-controller-manager")),
    }
    [comment] = review(files).comments
    assert comment.lead.location.path == "config/manager/manager.yaml"
    assert len(comment.copies) == 2


def test_losing_both_security_contexts_is_one_comment():
    [comment] = review(tree({"containers": [bare()]}), tree(spec())).comments
    assert len(comment.findings) == 4


@pytest.mark.parametrize(("name", "path", "expected"), [("logs", "/", ["host-path"]), ("renamed", "/var/log", [])])
def test_a_host_path_is_known_by_its_path(name, path, expected):
    def mounting(name, path):
        return tree(spec(volumes=[{"name": name, "hostPath": {"path": path}}]))

    assert names(mounting(name, path), mounting("logs", "/var/log")) == expected


def test_a_pod_that_stops_switching_non_root_off_lacks_nothing_new():
    old, new = (tree(spec(context={"runAsNonRoot": it})) for it in (False, None))

    assert (len(found(new)), found(new, old)) == (1, [])
