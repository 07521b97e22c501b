"""A renamed container, or deployment in a CSV, brings back none of its old faults, and hides no new one."""

import pytest

from bot.review import introduced
from rules.bundle.common.examples import CSV_PATH, csv
from rules.engine.finding import Finding
from rules.engine.pod_pairing import all_pods
from rules.engine.registry import Example, Rule
from tests.harness import review, rules_of
from tests.samples import deployment

OLD = csv(account="unknown", more="              containers: [{name: manager, image: cache}]\n")
RENAMED = OLD.replace("- name: cache-operator", "- name: cache-manager")
HOST_PID = "              hostPID: true\n"


def test_old_faults_stay_old():
    assert {"bundle/unknown-service-account", "security/seccomp"} <= set(rules_of(review({CSV_PATH: RENAMED})))
    assert rules_of(review({CSV_PATH: RENAMED}, {CSV_PATH: OLD})) == []


def test_a_new_fault_is_told_with_the_fingerprint_of_the_new_name():
    (finding,) = review({CSV_PATH: RENAMED + HOST_PID}, {CSV_PATH: OLD}).findings
    (without_rename,) = review({CSV_PATH: RENAMED + HOST_PID}, {CSV_PATH: RENAMED}).findings
    assert (finding.rule, finding.fingerprint) == ("security/host-namespaces", without_rename.fingerprint)


def test_a_default_key_follows_the_rename(monkeypatch):
    def check(snapshot):
        return (Finding(pod.resource, (*pod.field, key), key) for pod in snapshot.shared(all_pods) for key in pod.data)

    rule = Rule("test/rule", "warning", "", "", "", Example("", ""), [], check)
    monkeypatch.setattr(introduced, "rules_for", lambda *snapshots: [rule])
    assert [it.message for it in review({CSV_PATH: RENAMED + HOST_PID}, {CSV_PATH: OLD}).findings] == ["hostPID"]


def with_container(name, image, command):
    faults = f"image: {image}\n        command: [{command}]\n        imagePullPolicy: Sometimes"
    return deployment(container=name).replace("image: example.com/web:1", faults).replace("false", "true")


@pytest.mark.parametrize(
    ("image", "command", "rules"),
    [
        ("example.com/web:1", "run", []),
        ("example.org/team/web:2@sha256:" + "0" * 64, "run", []),
        ("example.com/site", "serve", []),
        ("example.com/proxy", "run", ["object/invalid", "security/privilege-escalation"]),
    ],
)
def test_a_container_that_is_renamed_as_its_file_moves(image, command, rules):
    base = {"deploy/web.yaml": with_container("web", "example.com/web:1", "serve")}
    assert rules_of(review({"config/manager.yaml": with_container("manager", image, command)}, base)) == rules


@pytest.mark.parametrize(("port", "rules"), [(80, []), (81, ["object/invalid", "security/privilege-escalation"])])
def test_a_rebranded_container_is_known_by_its_ports(port, rules):
    def serving(name, port):
        text = with_container(name, f"example.com/{name}", name)
        return {"web.yaml": text.replace("command:", f"ports: [{{containerPort: {port}}}]\n        command:")}

    assert rules_of(review(serving("site", port), serving("web", 80))) == rules


def workload(kind="Deployment", name="web", pod="{}", container="{}", volume="data"):
    return f"""\
apiVersion: apps/v1
kind: {kind}
metadata: {{name: {name}}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      securityContext: {pod}
      volumes: [{{name: {volume}, nfs: {{server: files, path: /data}}}}]
      containers:
      - {{name: app, image: example.com/web, securityContext: {container}}}
      - {{name: helper, image: example.com/helper, securityContext: {container}}}
"""


ROLE = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: web}\n"
ROLE += "rules: [{apiGroups: [''], resources: ['*'], verbs: [get]}]\n"
UID, ROOT = "{runAsUser: 1000}", "{runAsUser: 0}"


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (workload(), workload("DaemonSet"), []),
        (workload(), workload(volume="media"), []),
        (workload(pod=UID), workload(container=UID), []),
        (workload(container=ROOT), workload(pod=ROOT), []),
        (workload(), workload(pod="{runAsNonRoot: false}"), []),
        (workload(), workload(container="{capabilities: {drop: [ALL], add: [CHOWN, SETUID]}}"), []),
        (ROLE.replace("Role", "ClusterRole"), ROLE, []),
        (ROLE, ROLE.replace("Role", "ClusterRole"), ["rbac/wildcard"]),
        (workload(container=UID).replace(UID, ROOT, 1), workload(pod=ROOT), ["security/run-as-root"]),
        (workload(pod=ROOT, container=UID), workload(pod=ROOT, container=ROOT), ["security/run-as-root"] * 2),
    ],
)
def test_a_fault_that_is_only_written_otherwise(old, new, rules):
    assert rules_of(review({"web.yaml": new}, {"web.yaml": old})) == rules


@pytest.mark.parametrize(("image", "is_told"), [("example.com/web:2", False), ("example.com/shop", True)])
def test_a_workload_that_is_renamed_and_rewritten_in_its_file(image, is_told):
    rewritten = workload(name="site").replace("example.com/web,", f"{image}, args: {list('abcdefghijkl')},")
    assert bool(review({"all.yaml": rewritten}, {"all.yaml": workload()}).findings) == is_told


@pytest.mark.parametrize(("image", "is_told"), [("example.com/web:2", False), ("example.com/shop", True)])
def test_a_workload_that_is_renamed_as_it_leaves_a_file(image, is_told):
    head = {"all.yaml": ROLE, "site.yaml": workload(name="site").replace("example.com/web", image)}
    assert bool(review(head, {"all.yaml": f"{ROLE}---\n{workload()}"}).findings) == is_told


def test_a_pods_only_container_that_is_replaced_by_one_as_bare():
    pod = "apiVersion: v1\nkind: Pod\nmetadata: {{generateName: a}}\nspec:\n  containers: [{{name: {0}, image: {0}}}]\n"
    assert "security/seccomp" in rules_of(review({"pod.yaml": pod.format("curl")}))
    assert rules_of(review({"pod.yaml": pod.format("curl")}, {"pod.yaml": pod.format("wget")})) == []


@pytest.mark.parametrize(("pod", "expected"), [(UID, []), ("{runAsUser: 2000}", ["security/fixed-uid"])])
def test_a_pod_that_repeats_the_user_of_all_its_containers(pod, expected):
    base, head = ({"web.yaml": workload(pod=it, container=UID)} for it in ("{}", pod))

    assert rules_of(review(head, base)) == expected
