"""Our verdicts, error texts and fixes against a real kube-apiserver. TRIALS sets the number of pods."""

import os
import random
import re
from collections import Counter
from functools import cache

import pytest
import yaml

from rules.lib.openapi.wording import ELIDED
from tests.harness import fixed, patch_of, review
from tests.rules.security.manifests import CONFIG, PATH, container, deployment, given, spec, text, tree
from tests.rules.security.random_pods import random_pod

OLDER = ["1.19", "1.21", "1.22", "1.23", "1.24", "1.25", "1.26", "1.27", "1.28", "1.29", "1.30", "1.31", "1.32", "1.33"]
RULE_OF_REASON = {
    "hostProcess": "host-process",
    "host namespaces": "host-namespaces",
    "privileged": "privileged",
    "non-default capabilities": "capabilities",
    "unrestricted capabilities": "capabilities",
    "hostPath volumes": "host-path",
    "hostPort": "host-ports",
    "probe or lifecycle host": "host-probes",
    "forbidden AppArmor profile": "apparmor",
    "forbidden AppArmor profiles": "apparmor",
    "seLinuxOptions": "selinux",
    "procMount": "proc-mount",
    "seccompProfile": "seccomp",
    "forbidden sysctls": "sysctls",
    "restricted volume types": "volume-types",
    "allowPrivilegeEscalation != false": "privilege-escalation",
    "runAsNonRoot != true": "run-as-non-root",
    "runAsUser=0": "run-as-root",
}


@pytest.fixture(scope="module")
def submit(apiserver):
    @cache
    def namespace(level, version):
        label = "pod-security.kubernetes.io/enforce"
        return apiserver.namespace({label: level, f"{label}-version": "latest" if version == "1.34" else f"v{version}"})

    return lambda pod, level, version: apiserver.create(
        pod, namespace=namespace(level, version), dry_run=True, strict=True
    )


def broken_rules(response):
    """The rules that stand for the reasons in the server's answer."""
    if response.ok:
        return set()
    assert response.status == 403, response.message
    reasons = re.findall(r"(?:^|, )([^(]+) \(([^)]*)\)", response.message.partition('": ')[2])
    rules = {RULE_OF_REASON[reason] for reason, _ in reasons}
    for reason, detail in reasons:
        if reason == "restricted volume types" and '"hostPath"' in detail:
            rules = (rules - {"volume-types"} if detail.endswith('type "hostPath"') else rules) | {"host-path"}
    return {f"security/{rule}" for rule in rules}


def is_refused_by_kubelet(pod):
    """The API server has no word on that."""
    shared = pod["spec"].get("securityContext") or {}
    containers = (it for key in ("initContainers", "containers") for it in pod["spec"].get(key) or ())
    contexts = (shared | given(**it.get("securityContext") or {}) for it in containers)
    return any(it.get("runAsNonRoot") is True and it.get("runAsUser") == 0 for it in contexts)


def judge(pod, level, version):
    files = {PATH: text(pod), CONFIG: f'podSecurity: {level}\nkubernetes: "{version}"\nopenshift: false\n'}
    # The label's version only picks the standard. The server itself knows the fields that such a target would lack.
    files[CONFIG] += "rules: {object: off}\n"
    return files, review(files)


def comparable_errors(findings, level, pod):
    """The server words several faults of one check as one, so only a check's single fault can be compared."""
    counts = Counter(finding.rule for finding in findings)
    for finding in findings:
        # The restricted level has its own words for two baseline checks, and the server copies AppArmor
        # annotations into fields and back.
        reworded = level == "restricted" and finding.severity == "error" and "capabilities" in finding.rule
        shared = level == "restricted" and "security/host-path" in counts and "volume" in finding.error
        copied = finding.rule == "security/apparmor" and ("annotations" in pod["metadata"] or "Unconfined" in str(pod))
        if counts[finding.rule] == 1 and not (reworded or shared or copied):
            yield finding.error.partition('": ')[2]


def test_verdicts_equal_the_servers_and_it_accepts_our_fixes(submit):
    tally = Counter()
    seed = 0
    while tally["pods"] < int(os.environ.get("TRIALS", "80")):
        seed += 1
        rng = random.Random(seed)
        pod = random_pod(rng)
        version = rng.choice(OLDER) if rng.random() < 0.5 else "1.34"
        answers = {level: submit(pod, level, version) for level in ("baseline", "restricted")}
        if answers["baseline"].status == 422 or is_refused_by_kubelet(pod):
            tally["invalid pods passed over"] += 1
            continue
        tally["pods"] += 1
        for level, answer in answers.items():
            trial = f"seed {seed}, {level} at {version}: {answer.message}\n{text(pod)}"
            files, report = judge(pod, level, version)
            assert {finding.rule for finding in report.findings} == broken_rules(answer), trial
            assert any(f.severity == "error" for f in report.findings) != answers["baseline"].ok, trial
            tally[f"{level} {'admits' if answer.ok else 'refuses'}"] += 1
            tally.update(broken_rules(answer))
            for error in comparable_errors(report.findings, level, pod):
                assert error in answer.message, trial
                tally["error texts"] += 1
            for comment in report.comments:
                if patch := patch_of(comment):
                    files_after = fixed(files, comment)
                    left = broken_rules(submit(yaml.safe_load(files_after[PATH]), level, version))
                    open_findings = (f for f in report.findings if not (patch_of(f) == patch and f in comment.findings))
                    assert left <= {finding.rule for finding in open_findings}, trial
                    tally["patches"] += 1
                    tally["patches that get the pod admitted"] += not left
    print(*(f"{count:6} {what}" for what, count in sorted(tally.items())), sep="\n")
    assert all(tally[what] for what in ("baseline admits", "baseline refuses", "restricted admits", "patches"))


@pytest.mark.parametrize(
    "pod_spec",
    [
        spec(context={"readOnlyRootFilesystem": True}),
        spec(container(context={"capabilities": None}), context={"capabilities": {"drop": ["ALL"]}}),
        spec(container(context={"fsGroup": 5})),
        spec(container(context={"fsGroupChangePolicy": "Always"})),
        spec(container(context={"supplementalGroups": [5]})),
        spec(container(context={"supplementalGroupsPolicy": "Merge"})),
        spec(container(context={"seLinuxChangePolicy": "Recursive"})),
        spec(container(context={"allowPrivilegeEscalation": "false"})),
        spec(context={"runAsNonRoot": "true"}),
        spec(hostNetwork="false"),
    ],
)
def test_what_the_server_cannot_decode_is_quoted_and_mended(apiserver, pod_spec):
    files = tree(pod_spec, openshift=False)
    [finding] = [finding for finding in review(files).findings if finding.severity == "error"]
    said = apiserver.create(deployment(pod_spec), dry_run=True, strict=True).message
    assert re.search(r"\w+\.".join(map(re.escape, finding.error.split(ELIDED))), said)  # In place of a Go type.
    assert apiserver.create(yaml.safe_load(fixed(files, finding)[PATH]), dry_run=True, strict=True).ok
