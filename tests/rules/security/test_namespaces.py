"""A Namespace's label sets the level for its pods."""

import pytest

from tests.harness import tier_of
from tests.programs import require
from tests.rules.security.manifests import CONFIG, PATH, deployment, found, names, resource, spec, text

ENFORCE = "pod-security.kubernetes.io/enforce"
NAMESPACE = "deploy/namespace.yaml"
NO_PROFILE = spec(context={"seccompProfile": None})
ON_HOST = spec(hostPID=True)


def namespace(level, name="shop", **labels):
    data = resource("v1", "Namespace", name)
    data["metadata"]["labels"] = {**({ENFORCE: level} if level else {}), **labels}
    return text(data)


def pod(pod_spec, inside="shop"):
    data = deployment(pod_spec)
    data["metadata"] |= {"namespace": inside} if inside else {}
    return text(data)


def verdicts(head, base=None):
    return [(finding.rule.removeprefix("security/"), finding.severity) for finding in found(head, base)]


@pytest.mark.parametrize("path", [NAMESPACE, "cluster/namespaces/shop.yaml"])
@pytest.mark.parametrize(
    ("level", "pod_spec", "expected"),
    [
        ("privileged", ON_HOST, []),
        ("baseline", ON_HOST, [("host-namespaces", "error")]),
        ("baseline", NO_PROFILE, []),
        ("restricted", NO_PROFILE, [("seccomp", "error")]),
        ("${LEVEL}", NO_PROFILE, [("seccomp", "warning")]),
        (None, NO_PROFILE, [("seccomp", "warning")]),
    ],
)
def test_the_label_sets_the_level(path, level, pod_spec, expected):
    base = {path: namespace(level)}
    assert verdicts({**base, PATH: pod(pod_spec)}, base) == expected
    assert verdicts({**base, PATH: pod(pod_spec)}) == expected


def test_the_label_goes_before_the_configuration():
    files = {NAMESPACE: namespace("restricted"), PATH: pod(ON_HOST), CONFIG: "podSecurity: none\n"}
    [finding] = found(files)
    assert finding.error.startswith('violates PodSecurity "restricted:latest"')
    assert "Namespace `shop`" in finding.message


@pytest.mark.parametrize(
    "base",
    [
        {NAMESPACE: namespace("restricted", "other")},
        {"test/e2e/namespace.yaml": namespace("restricted")},
        {"a/namespace.yaml": namespace("restricted"), "b/namespace.yaml": namespace("baseline")},
    ],
)
def test_a_namespace_that_may_not_be_the_pods_decides_nothing(base):
    assert verdicts({**base, PATH: pod(NO_PROFILE)}, base) == [("seccomp", "warning")]


def test_the_version_label_counts():
    def at(version):
        return {NAMESPACE: namespace("restricted", **{f"{ENFORCE}-version": version}), PATH: pod(NO_PROFILE)}

    assert names(at("v1.18")) == []
    assert '"restricted:v1.25"' in found(at("v1.25"))[0].error


@pytest.mark.parametrize("layout", ["plain", "elsewhere", "one file", "kustomization"])
@pytest.mark.parametrize(
    ("old", "new", "pod_spec", "expected"),
    [
        ("baseline", "restricted", NO_PROFILE, [("seccomp", "error")]),
        (None, "baseline", ON_HOST, [("host-namespaces", "error")]),
        (None, "restricted", spec(), []),
        ("restricted", "restricted", NO_PROFILE, []),
    ],
)
def test_a_stricter_label_reports_the_pods_that_did_not_change(layout, old, new, pod_spec, expected):
    def files(written):
        if layout == "one file":
            return {PATH: f"{written}---\n{pod(pod_spec)}"}
        if layout == "kustomization":
            require("kustomize")
            listing = "namespace: shop\nresources: [namespace.yaml, web.yaml]\n"
            return {NAMESPACE: written, PATH: pod(pod_spec, None), "deploy/kustomization.yaml": listing}
        return {NAMESPACE: written, PATH if layout == "plain" else "apps/web.yaml": pod(pod_spec)}

    assert verdicts(files(namespace(new, team="a")), files(namespace(old))) == expected


PROFILE_PATCH = """\
patches:
- target: {kind: Deployment}
  patch: '[{op: add, path: /spec/template/spec/securityContext/seccompProfile, value: {type: RuntimeDefault}}]'
"""


@pytest.mark.parametrize(
    ("inside", "overlay", "expected"),
    [
        ("shop", "", [("seccomp", "error")]),
        (None, "namespace: shop\n", [("seccomp", "error")]),
        ("shop", "namespace: shop-dev\n", []),
        ("shop", PROFILE_PATCH, []),
    ],
)
def test_a_stricter_label_reaches_what_another_kustomization_builds(inside, overlay, expected):
    require("kustomize")
    beside = {"app/web.yaml": pod(NO_PROFILE, inside), "app/kustomization.yaml": f"resources: [web.yaml]\n{overlay}"}
    assert verdicts({**beside, NAMESPACE: namespace("restricted")}, {**beside, NAMESPACE: namespace(None)}) == expected


@pytest.mark.parametrize(
    ("old", "new", "is_loosened"),
    [
        ("restricted", "baseline", True),
        ("baseline", "privileged", True),
        ("baseline", None, True),
        ("privileged", None, False),
        (None, "privileged", False),
        ("baseline", "restricted", False),
        ("restricted", "${LEVEL}", False),
    ],
)
@pytest.mark.parametrize("path", [NAMESPACE, "moved/namespace.yaml"])
def test_loosening_is_a_warning(old, new, is_loosened, path):
    findings = found({path: namespace(new)}, {NAMESPACE: namespace(old)})
    told = [(finding.rule, finding.severity, tier_of(finding)) for finding in findings]
    assert told == [("security/namespace-loosened", "warning", "unsafe")] * is_loosened


def test_a_pod_or_a_namespace_far_away_is_found():
    crowd = {f"deploy/{number}.yaml": "a: 1\n" for number in range(120)}
    base = {**crowd, "z/z/web.yaml": pod(NO_PROFILE), NAMESPACE: namespace("baseline")}
    assert verdicts({**base, NAMESPACE: namespace("restricted")}, base) == [("seccomp", "error")]
    base = {**crowd, "z/z/all.yaml": namespace("restricted")}
    assert verdicts({**base, PATH: pod(NO_PROFILE)}, base) == [("seccomp", "error")]
