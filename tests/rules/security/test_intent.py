"""The severity of a Pod Security finding follows what the files say is meant."""

import pytest

from tests.harness import review
from tests.render.installers.trees import flux, release
from tests.samples import deployment, on_host_network

HOST_PATH = "volumes: [{name: logs, hostPath: {path: /var/log}}]\n"
RESTRICTED = """\
apiVersion: v1
kind: Namespace
metadata: {name: a, labels: {pod-security.kubernetes.io/enforce: restricted}}
"""


def privileged(text):
    return text.replace("allowPrivilegeEscalation: false", "privileged: true")


def with_port(text):
    return text.replace("        image:", "        ports: [{containerPort: 80}]\n        image:")


def unconfined(text):
    return text.replace("        seccompProfile: {type: RuntimeDefault}\n", "")


def within(namespace, text):
    return text.replace("metadata:\n", f"metadata:\n  namespace: {namespace}\n", 1)


def severities(rule, head, base=None):
    return [it.severity for it in review(head, base).findings if it.rule == f"security/{rule}"]


@pytest.mark.parametrize(
    ("rule", "old", "new", "severity"),
    [
        ("host-path", deployment(), deployment(pod=HOST_PATH), "error"),
        ("host-path", privileged(deployment()), privileged(deployment(pod=HOST_PATH)), "notice"),
        ("privileged", on_host_network(), privileged(on_host_network()), "warning"),
        ("host-ports", on_host_network(), with_port(on_host_network()), "notice"),
        ("host-path", "", within("kube-system", deployment(pod=HOST_PATH)), "warning"),
        ("host-path", "", deployment(pod=HOST_PATH + "priorityClassName: system-node-critical\n"), "warning"),
    ],
)
def test_baseline_is_an_error_only_where_nothing_says_that_it_is_meant(rule, old, new, severity):
    assert severities(rule, {"web.yaml": new}, {"web.yaml": old}) == [severity]


@pytest.mark.parametrize(
    ("path", "namespace", "baseline", "restricted"),
    [
        ("a/agent.yaml", "a", "warning", "notice"),
        ("a/agent.yaml", "b", "error", "warning"),
        ("b/agent.yaml", "b", "error", "warning"),
    ],
)
def test_a_neighbour_that_fails_baseline_shows_that_the_namespace_is_exempt(path, namespace, baseline, restricted):
    base = {path: within(namespace, on_host_network("agent")), "a/README.md": ""}
    assert severities("host-path", {**base, "a/web.yaml": within("a", deployment(pod=HOST_PATH))}, base) == [baseline]
    assert severities("seccomp", {**base, "a/web.yaml": within("a", unconfined(deployment()))}, base) == [restricted]


def test_new_pods_do_not_vouch_for_each_other():
    assert severities("host-namespaces", {"a.yaml": on_host_network("a"), "b.yaml": on_host_network("b")}) == [
        "error",
        "error",
    ]


def test_giving_up_a_privilege_brings_back_no_old_fault():
    assert review({"web.yaml": unconfined(deployment())}, {"web.yaml": unconfined(on_host_network())}).findings == []


def test_a_label_goes_before_any_sign():
    base = {"ns.yaml": RESTRICTED, "web.yaml": within("a", privileged(deployment()))}
    head = {**base, "web.yaml": within("a", unconfined(privileged(deployment(pod=HOST_PATH))))}
    assert severities("host-path", head, base) == severities("seccomp", head, base) == ["error"]


@pytest.mark.parametrize(("path", "severity"), [("agent.yaml", "error"), ("other.yaml", "warning")])
def test_a_daemon_set_that_comes_with_host_access_is_meant_to_have_it(path, severity):
    old, new = (deployment(name, pod).replace("Deployment", "DaemonSet") for name, pod in (("a", ""), ("b", HOST_PATH)))
    base = {path: old}
    assert severities("host-path", base | {"agent.yaml": new}, base) == [severity]


AGENT = {"agent/agent.yaml": within("nodes", on_host_network("agent"))}
EXEMPTION = {"nodes.yaml": RESTRICTED.replace("restricted", "privileged")}
FLUX = {"clusters/web.yaml": flux()}


@pytest.mark.parametrize(
    ("beside", "severity"),
    [
        ({f"{name}/web.yaml": deployment(name) for name in "abc"}, "warning"),
        ({"README.md": ""}, "error"),
        ({"web/README.md": ""} | FLUX, "error"),
        ({"web/web.yaml": deployment()} | FLUX, "error"),
        ({"web/web.yaml": deployment()} | FLUX | AGENT, "warning"),
        ({"web/web.yaml": deployment(), "trim/release.yaml": release(values={"hostPID": True})} | FLUX, "warning"),
        ({"web/web.yaml": deployment()} | FLUX | AGENT | EXEMPTION, "error"),
        ({"web/web.yaml": deployment()} | AGENT, "error"),
    ],
)
def test_a_new_program_or_a_cluster_that_admits_such_pods(beside, severity):
    assert severities("host-path", beside | {"web/web.yaml": deployment(pod=HOST_PATH)}, beside) == [severity]


NODE_VOLUME = """\
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: data}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /var/log}}
"""


@pytest.mark.parametrize(
    ("before", "severity"), [(NODE_VOLUME, "warning"), (NODE_VOLUME.replace("/log", "/lo"), "error"), ("", "error")]
)
def test_data_that_was_kept_on_nodes_shows_that_host_paths_are_meant(before, severity):
    base = {"web.yaml": deployment() + before}
    assert severities("host-path", {"web.yaml": deployment(pod=HOST_PATH) + NODE_VOLUME}, base) == [severity]
    assert severities("host-namespaces", {"web.yaml": on_host_network() + NODE_VOLUME}, base) == ["error"]
