"""Where pod specs are found, and what any shape of input does to the rules."""

import pytest

from rules.lib.kube.pods import pods_in
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.edits import Set, apply_edits
from tests.rules.security.manifests import (
    PATH,
    ROUTE,
    bare,
    container,
    csv,
    deployment,
    found,
    names,
    resource,
    spec,
    text,
    tree,
    workload,
)

BAD = {"hostPID": True, "containers": [bare()]}
TEMPLATE = {"template": {"spec": BAD}}
EVERYTHING = ["capabilities", "host-namespaces", "privilege-escalation", "run-as-non-root", "seccomp"]


@pytest.mark.parametrize(
    "holder",
    [
        resource("v1", "Pod", spec=BAD),
        resource("v1", "PodTemplate", **TEMPLATE),
        resource("v1", "ReplicationController", spec=TEMPLATE),
        *(resource("apps/v1", k, spec=workload(BAD)) for k in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")),
        resource("batch/v1", "Job", spec=TEMPLATE),
        resource("batch/v1", "CronJob", spec={"jobTemplate": {"spec": TEMPLATE}}),
        resource("apps.openshift.io/v1", "DeploymentConfig", spec=TEMPLATE),
        resource("argoproj.io/v1alpha1", "Rollout", spec=TEMPLATE),
        resource("keda.sh/v1alpha1", "ScaledJob", spec={"jobTargetRef": TEMPLATE}),
        csv(BAD),
        resource("v1", "List", items=[deployment(BAD)]),
        resource("template.openshift.io/v1", "Template", objects=[deployment(BAD)]),
    ],
    ids=lambda holder: holder["kind"],
)
def test_a_workload_is_judged_whole_and_once(holder):
    assert names({PATH: text(holder)}) == EVERYTHING


@pytest.mark.parametrize(
    "holder",
    [
        resource("serving.knative.dev/v1", "Service", spec=TEMPLATE),
        resource("example.com/v1", "Runner", spec={"pools": [{"name": "a", "pod": BAD}]}),
        resource("batch.volcano.sh/v1alpha1", "Job", spec={"tasks": [TEMPLATE]}),
        resource("apps/v1", "Deployment", spec=TEMPLATE),
        resource("batch/v1", "Job", spec={"template": {"spec": {**BAD, "containers": [{"name": "web"}]}}}),
    ],
)
def test_where_more_may_be_added_only_bad_values_count(holder):
    assert names({PATH: text(holder)}) == ["host-namespaces"]


@pytest.mark.parametrize(
    "holder",
    [
        resource("argoproj.io/v1alpha1", "Rollout", spec={**TEMPLATE, "workloadRef": {"name": "web"}}),
        resource("kyverno.io/v1", "ClusterPolicy", spec={"rules": [{"validate": {"pattern": {"spec": BAD}}}]}),
        resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec={"versions": [{"default": BAD}]}),
        resource("auto.gke.io/v1", "WorkloadAllowlist", matchingCriteria=BAD),
        resource("example.com/v1", "Definition", spec={"openAPIV3Schema": {"default": BAD}}),
        resource("example.com/v1", "Runner", spec={"hostPID": True, "containers": [{"name": "web"}]}),
        resource("v1", "ConfigMap", data={"pod.yaml": text(deployment(BAD))}),
        resource("v1", "Service", spec=TEMPLATE),
    ],
)
def test_what_only_looks_like_a_pod_is_left_alone(holder):
    assert [pod for written in SourceFile(PATH, text(holder)).resources for pod in pods_in(written)] == []


@pytest.mark.parametrize(
    "pod_spec",
    [
        spec({**bare(), "securityContext": "${{CONTEXT}}"}),
        spec(container(context={"capabilities": {"drop": ["${DROP}"], "add": ["${ADD}"]}})),
        spec(container(context={"allowPrivilegeEscalation": "${{ESCALATE}}", "runAsUser": "${{UID}}"})),
        spec(context={"seccompProfile": {"type": "${PROFILE}"}, "runAsNonRoot": "${{NON_ROOT}}"}),
        {**spec(), "securityContext": "${{CONTEXT}}", "hostNetwork": "${{HOST}}"},
    ],
)
def test_a_template_parameter_may_hold_anything(pod_spec):
    assert names({PATH: text(resource("template.openshift.io/v1", "Template", objects=[deployment(pod_spec)]))}) == []


def positions(value, field=()):
    yield field
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from positions(value[step], (*field, step))


def scc_with_every_field():
    return resource(
        "security.openshift.io/v1",
        "SecurityContextConstraints",
        runAsUser={"type": "MustRunAsRange", "uidRangeMin": 1, "uidRangeMax": 2, "uid": 1},
        fsGroup={"type": "MustRunAs", "ranges": [{"min": 1, "max": 2}]},
        seLinuxContext={"type": "MustRunAs", "seLinuxOptions": {"level": "s0"}},
        seccompProfiles=["*"],
        users=["system:serviceaccount:shop:web"],
    )


def deployment_with_every_field():
    shared = {
        "runAsUser": 7,
        "runAsNonRoot": False,
        "seccompProfile": {"type": "Unconfined"},
        "appArmorProfile": {"type": "Unconfined"},
        "seLinuxOptions": {"type": "spc_t", "level": "s0:c1"},
        "windowsOptions": {"hostProcess": True},
        "fsGroup": 7,
        "capabilities": {"add": ["NET_RAW"], "drop": ["all"]},
        "procMount": "Unmasked",
        "privileged": True,
        "allowPrivilegeEscalation": True,
    }
    web = container(
        context=shared,
        image="gcr.io/distroless/static:debug",
        command=["/web"],
        ports=[{"containerPort": 80, "hostPort": 80}],
        lifecycle={"preStop": {"httpGet": {"host": "a"}, "exec": {"command": ["/stop"]}}},
    )
    pod_spec = spec(
        web,
        context={**shared, "sysctls": [{"name": "a"}]},
        serviceAccountName="web",
        os={"name": "linux"},
        hostNetwork=True,
        hostUsers=False,
        volumes=[{"name": "a", "hostPath": {}, "nfs": {}}],
    )
    annotations = {
        "container.apparmor.security.beta.kubernetes.io/web": "unconfined",
        "openshift.io/required-scc": "web",
    }
    return deployment(pod_spec, annotations=annotations)


@pytest.mark.parametrize("junk", [None, True, 1.5, "x", [None, [], {}], {"a": []}], ids=repr)
def test_a_wrong_type_in_any_position_never_crashes(junk):
    pod, scc = deployment_with_every_field(), scc_with_every_field()
    broken = [apply_edits(pod, [Set(field, junk)]) for field in positions(pod["spec"], ("spec",))]
    for number, each in enumerate(broken):
        each["metadata"] = {"name": f"web{number}"}
    sccs = [apply_edits(scc, [Set(field, junk)]) for field in positions(scc) if field]
    files = {PATH: text(*broken, *sccs, scc, ROUTE)}
    # The old side has the same faults, so that the time goes into the rules and not into verifying fixes.
    newcomer = {PATH: files[PATH] + "---\n" + text(deployment(spec(hostPID=True), "new"))}
    assert [finding.name for finding in found(newcomer, files)] == ["new"]


@pytest.mark.parametrize(
    ("own", "expected"), [({"runAsUser": 0}, ["error"]), ({"runAsUser": 0, "runAsNonRoot": False}, [])]
)
def test_root_beside_run_as_non_root_does_not_start_at_any_level(own, expected):
    pod = spec(container(context=own), context={"runAsNonRoot": True})

    assert [it.severity for it in found(tree(pod, podSecurity="none"))] == expected
