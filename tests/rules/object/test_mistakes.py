import textwrap

import pytest

from tests.harness import fixed, review, tier_of
from tests.rules.object.builders import DEPLOYMENT, PATH, changed, of_family, only_finding
from tests.rules.upgrade.builders import plain, service

KIND, FIELD, TYPE, INVALID = (f"object/{it}" for it in ("unknown-kind", "unknown-field", "wrong-type", "invalid"))
LIMITS = "            limits:\n              memory: 128Mi\n"


@pytest.mark.parametrize(
    ("old", "new", "rule", "tier"),
    [
        ("kind: Deployment", "kind: deployment", KIND, "safe"),
        ("kind: Deployment", "kind: Deploymnet", KIND, "unsafe"),
        ("kind: Deployment", "Kind: Deployment", KIND, "safe"),
        ("apiVersion: apps/v1", "apiversion: apps/v1", KIND, "safe"),
        ("apps/v1", "v1", KIND, "unsafe"),
        ("apps/v1", "app/v1", KIND, "unsafe"),
        ("apps/v1", "Apps/V1", KIND, "safe"),
        ("apps/v1", "apps", KIND, "unsafe"),
        ("securityContext:", "securityContex:", FIELD, "unsafe"),
        ("  selector:", "  selectors:", FIELD, "unsafe"),
        ("      volumes:", "      volume:", FIELD, "unsafe"),
        (LIMITS, textwrap.indent(textwrap.dedent(LIMITS), " " * 10), FIELD, "unsafe"),
        ("replicas: 2", 'replicas: "2"', TYPE, "safe"),
        ("runAsNonRoot: true", 'runAsNonRoot: "true"', TYPE, "unsafe"),
        ("Always", "always", INVALID, "safe"),
        ("RuntimeDefault", "runtimeDefault", INVALID, "unsafe"),
        ("128Mi", "128MiB", INVALID, "unsafe"),
        ("memory:", "memroy:", INVALID, "unsafe"),
        ("- name: cache", "- name: cahce", INVALID, "unsafe"),
    ],
)
def test_a_slip_is_told_once_and_its_patch_undoes_it(old, new, rule, tier):
    head = {PATH: changed(old, new)}
    finding = only_finding(head)

    assert (finding.rule, finding.severity, tier_of(finding)) == (rule, "error", tier)
    assert fixed(head, finding) == {PATH: DEPLOYMENT}
    assert tier_of(only_finding(head, {PATH: DEPLOYMENT})) == "safe"


@pytest.mark.parametrize("line", ["kind: Deployment\n", "apiVersion: apps/v1\n"])
def test_a_manifest_without_its_type_gets_the_one_that_fits(line):
    head = {PATH: changed(line, "", changed("  replicas: 2\n", "  strategy: {type: Recreate}\n"))}
    finding = only_finding(head)

    assert (finding.rule, finding.error) == (KIND, f"error validating data: {line.partition(':')[0]} not set")
    assert line in fixed(head, finding, "unsafe")[PATH]


@pytest.mark.parametrize("text", ["1.10", "on", "010", "1e3", "True", "30"])
def test_quotes_keep_the_text_as_it_is_written(text):
    head = {PATH: changed("value: info", f"value: {text} # Why.")}

    assert f'value: "{text}" # Why.' in fixed(head, only_finding(head), "safe")[PATH]


def test_a_quoted_uid_is_not_overlooked():
    finding = only_finding({PATH: changed("runAsNonRoot: true", 'runAsNonRoot: true\n            runAsUser: "1000"')})

    assert (finding.rule, tier_of(finding)) == (TYPE, "unsafe")


def test_a_misplaced_security_setting_keeps_its_own_rule():
    head = {PATH: changed("runAsNonRoot: true", "runAsNonRoot: true\n            fsGroup: 2000")}

    assert only_finding(head).rule == "security/misplaced-field"


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("name: web", "name: Web", 'metadata.name: Invalid value: "Web": a lowercase RFC 1123 subdomain'),
        ("        app: web", "        app: site", "`selector` does not match template `labels`"),
        ("            limits:", "            requests: {memory: 1Gi}\n            limits:", "memory limit of 128Mi"),
        ("          image: example.com/web:1.0\n", "", "spec.template.spec.containers[0].image: Required value"),
        ("          emptyDir: {}", "          emptyDir: {}\n          secret: {secretName: a}", "more than 1 volume"),
    ],
)
def test_what_no_schema_says_is_quoted(old, new, error):
    [finding] = of_family({PATH: changed(old, new)})

    assert (finding.rule, finding.severity) == (INVALID, "error")
    assert error in finding.error


def test_one_bad_label_in_two_places_is_one_comment():
    report = review({PATH: DEPLOYMENT.replace("app: web", "app: my web")})

    assert [[it.rule for it in comment.findings] for comment in report.comments] == [[INVALID, INVALID]]


def test_a_removed_volume_is_told_where_it_was_mounted_and_an_old_fault_is_not_told_again():
    base = changed("Always", "Sometimes")
    [finding] = of_family({PATH: base[: base.index("      volumes:")]}, {PATH: base})

    assert finding.error == 'spec.template.spec.containers[0].volumeMounts[0].name: Not found: "cache"'


def test_a_secrets_values_are_not_quoted():
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {word: open sesame}\nstringData: {pin: 424242}\n"
    findings = of_family({PATH: secret})

    assert sorted(it.rule for it in findings) == [INVALID, TYPE]
    assert not any(word in it.message + it.error for it in findings for word in ("sesame", "424242"))


def test_a_deployment_in_a_csv_is_judged_too():
    def csv(deployment):
        spec = textwrap.indent(deployment[deployment.index("spec:") :], " " * 10)
        head = "apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nmetadata: {name: web.v1.0.0}\n"
        return {PATH: f"{head}spec:\n  install:\n    spec:\n      deployments:\n        - name: web\n{spec}"}

    def told(old, new):
        return [(it.rule, it.severity) for it in of_family(csv(changed(old, new)))]

    assert told("replicas: 2", 'replicas: "2"') == [(TYPE, "error")]
    assert told("- name: cache", "- name: other") == [(INVALID, "error")]
    assert told("imagePullPolicy", "imagePulPolicy") == [(FIELD, "warning")]  # OLM drops it.
    assert told("- name: cache", "- name: webhook-cert") == []  # OLM adds that volume.


def test_a_subject_without_a_namespace_keeps_its_own_rule():
    binding = """\
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web}]
"""

    assert only_finding({PATH: binding}).rule == "rbac/subject-namespace"


def test_renaming_a_container_brings_back_no_old_fault():
    base = changed("imagePullPolicy", "imagePulPolicy")

    assert of_family({PATH: changed("name: main", "name: app", base)}, {PATH: base}) == []


def test_a_mode_without_its_zero():
    head = {PATH: changed("emptyDir: {}", "configMap: {name: cache, defaultMode: 755}")}

    assert fixed(head, only_finding(head), "unsafe") == {PATH: head[PATH].replace("755", "493")}


@pytest.mark.parametrize(("old", "new", "expected"), [(30080, 8080, ["warning"]), (8080, 8443, []), (0, 32767, [])])
def test_a_node_port_outside_the_default_range(old, new, expected):
    base, head = (plain(service(type="NodePort", ports=[{"port": 80, "nodePort": it}])) for it in (old, new))

    assert [it.severity for it in of_family(head, base)] == expected


def test_a_target_port_in_quotes():
    head, mended = (plain(service(ports=[{"port": 80, "targetPort": it}])) for it in ("8080", 8080))

    assert fixed(head, only_finding(head), "safe") == mended
