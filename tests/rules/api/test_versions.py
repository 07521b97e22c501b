import pytest

from rules.api.common.old_versions import may_be_old
from rules.api.common.remedy import MIGRATIONS
from rules.lib.lifecycle.table import old_api, old_apis
from tests.harness import fixed, patch_of, review, tier_of
from tests.programs import require
from tests.render.installers.trees import flux
from tests.rules.manifests import CHART, configured, crd, found, load, manifest, text

PATH = "deploy/app.yaml"
REMOVED, DEPRECATED = "api/removed-version", "api/deprecated-version"


def test_every_row_is_reachable_and_complete():
    for (api_version, kind), api in old_apis().items():
        assert may_be_old(api_version, kind)
        assert old_api(api_version, kind) == api
        assert api.removed or api.deprecated
        assert api.migration in MIGRATIONS if api.migration else api.note
        assert bool(api.since) == bool(api.built_in and api.use)
        assert (api.use, kind) not in old_apis()
    assert {api.migration for api in old_apis().values()} >= set(MIGRATIONS)


@pytest.mark.parametrize(
    ("api_version", "kind", "target", "expected"),
    [
        ("batch/v1beta1", "CronJob", "1.20", []),
        ("batch/v1beta1", "CronJob", "1.21", [(DEPRECATED, "warning")]),
        ("batch/v1beta1", "CronJob", "1.24", [(DEPRECATED, "warning")]),
        ("batch/v1beta1", "CronJob", "1.25", [(REMOVED, "error")]),
        ("storage.k8s.io/v1beta1", "StorageClass", "1.22", [(REMOVED, "error")]),
        ("storage.k8s.io/v1beta1", "CSIStorageCapacity", "1.22", []),
        ("v1", "Endpoints", "1.33", [(DEPRECATED, "notice")]),
        ("apps.openshift.io/v1", "DeploymentConfig", "1.20", [(DEPRECATED, "notice")]),
        ("cert-manager.io/v1alpha2", "Issuer", "1.20", [(REMOVED, "error")]),
        ("external-secrets.io/v1beta1", "SecretStore", "1.20", [(REMOVED, "warning")]),
        ("external-secrets.io/v1alpha1", "PushSecret", "1.34", []),
        ("gateway.networking.k8s.io/v1beta1", "HTTPRoute", "1.34", []),
        ("gateway.networking.k8s.io/v1alpha2", "TCPRoute", "1.34", []),
        ("shop.example.com/v1beta1", "Ingress", "1.34", []),
        ("autoscaling/v1", "HorizontalPodAutoscaler", "1.34", []),
    ],
)
def test_judges_group_version_and_kind_at_the_target(api_version, kind, target, expected):
    findings = found("api/", {PATH: text(manifest(api_version, kind)), **configured(kubernetes=target)})

    assert [(finding.rule, finding.severity) for finding in findings] == expected


def test_a_version_named_as_data_is_not_in_use():
    target = {"scaleTargetRef": {"apiVersion": "extensions/v1beta1", "kind": "Deployment", "name": "web"}}

    assert found("api/", {PATH: text(manifest("autoscaling/v2", "HorizontalPodAutoscaler", spec=target))}) == []


@pytest.mark.parametrize(("served", "count"), [("v1alpha2", 0), ("v1", 1)])
def test_a_crd_in_the_repository_may_still_serve_the_version(served, count):
    base = {"crds/issuers.yaml": text(crd("Issuer", "cert-manager.io", [served]))}

    assert len(found("api/", {**base, PATH: text(manifest("cert-manager.io/v1alpha2", "Issuer"))}, base)) == count


@pytest.mark.parametrize(("oldest", "has_fix"), [("1.20", False), ("1.21", True)])
def test_no_fix_names_a_version_that_the_oldest_cluster_lacks(oldest, has_fix):
    [finding] = found("api/", {PATH: text(manifest("batch/v1beta1", "CronJob")), **configured(minKubernetes=oldest)})

    assert tier_of(finding) == ("safe" if has_fix else None)
    assert ("needs Kubernetes 1.21" in finding.advice) != has_fix


@pytest.mark.parametrize(
    ("api_version", "kind", "settings", "condition"),
    [
        ("batch/v1beta1", "CronJob", {}, None),
        ("batch/v1beta1", "CronJob", {"kubernetes": "1.22"}, "Kubernetes 1.21 or later"),
        ("storage.k8s.io/v1beta1", "VolumeAttributesClass", {}, "Kubernetes 1.34 or later"),
        ("storage.k8s.io/v1beta1", "VolumeAttributesClass", {"minKubernetes": "1.34"}, None),
        ("cert-manager.io/v1alpha2", "Issuer", {}, None),
        ("external-secrets.io/v1beta1", "ExternalSecret", {}, "the installed External Secrets"),
    ],
)
def test_a_migration_is_safe_only_if_every_cluster_serves_the_successor(api_version, kind, settings, condition):
    [finding] = found("api/", {PATH: text(manifest(api_version, kind)), **configured(**settings)})

    assert tier_of(finding) == ("unsafe" if condition else "safe")
    assert condition is None or condition in finding.unsafe_fix.condition


def test_a_guessed_selector_is_unsafe():
    spec = {"template": {"metadata": {"labels": {"app": "web", "version": "1"}}}}
    [finding] = found("api/", {PATH: text(manifest("extensions/v1beta1", "Deployment", spec=spec))})

    assert "immutable" in finding.unsafe_fix.condition


def chart(template, values="enabled: false\n"):
    require("helm")
    return {**CHART, "chart/values.yaml": values, "chart/templates/a.yaml": template}


@pytest.mark.parametrize(
    ("api_version", "kind", "has_fix"), [("batch/v1beta1", "CronJob", True), ("extensions/v1beta1", "Ingress", False)]
)
def test_a_branch_that_is_off_is_fixed_only_if_no_field_can_change(api_version, kind, has_fix):
    never = '{{- if eq (sha256sum (toString .Values.enabled)) "a" }}\n'  # No values switch it on.
    [finding] = found("api/", chart(never + text(manifest(api_version, kind)) + "{{- end }}\n"))

    assert tier_of(finding) == ("safe" if has_fix else None)


def test_no_fix_leaves_an_old_field_in_a_branch_that_is_off():
    certificate = text(manifest("cert-manager.io/v1alpha2", "Certificate", spec={"secretName": "tls"}))
    [plain] = found("api/", chart(certificate))
    [branching] = found("api/", chart(certificate + "{{- if .Values.enabled }}\n  keySize: 4096\n{{- end }}\n"))

    assert plain.fix
    assert not patch_of(branching)


@pytest.mark.parametrize("paths", ["[/]", "[/, /api]"])
def test_a_fix_keeps_a_templates_expressions(paths):
    template = """\
apiVersion: extensions/v1beta1
kind: Ingress
metadata:
  name: web
spec:
  rules:
  - http:
      paths:
      {{- range .Values.paths }}
      - path: {{ . }}
        backend:
          serviceName: {{ $.Release.Name }}
          servicePort: 80
      {{- end }}
"""
    head = chart(template, f"paths: {paths}\n")
    [finding] = found("api/", head)
    mended = fixed(head, finding)["chart/templates/a.yaml"]

    assert mended.count("name: {{ $.Release.Name }}") == mended.count("pathType") == 1


def kustomized(**kustomization):
    require("kustomize")
    ingress = manifest("extensions/v1beta1", "Ingress", spec={"backend": {"serviceName": "web", "servicePort": 80}})
    return {
        "app/kustomization.yaml": text({"resources": ["ingress.yaml", "service.yaml"], **kustomization}),
        "app/ingress.yaml": text(ingress),
        "app/service.yaml": text(manifest("v1", "Service", "web")),
    }


def test_a_fix_keeps_a_builds_prefix_out_of_the_source():
    head = kustomized(namePrefix="prod-")
    [finding] = found("api/", head)

    assert load(fixed(head, finding)["app/ingress.yaml"])["spec"]["defaultBackend"]["service"]["name"] == "web"


def test_no_fix_cuts_a_patch_off_from_its_target():
    patch = '[{"op": "add", "path": "/spec/tls", "value": []}]'
    [finding] = found(
        "api/", kustomized(patches=[{"target": {"version": "v1beta1", "kind": "Ingress"}, "patch": patch}])
    )

    assert not patch_of(finding)
    assert "selects it by its old version" in finding.advice


@pytest.mark.parametrize(
    ("installer", "version", "severity"),
    [(flux("./web"), "v1beta1", "notice"), (flux("./web"), "v1", "warning"), ("", "v1beta1", "warning")],
)
def test_a_version_that_the_repositorys_own_cluster_still_serves(installer, version, severity):
    require("kustomize")
    secret = "apiVersion: external-secrets.io/{}\nkind: ExternalSecret\nmetadata: {{name: {}}}\n".format
    base = {"flux.yaml": installer, "web/old.yaml": secret(version, "old")}
    [finding] = review(base | {"web/new.yaml": secret("v1beta1", "new")}, base).findings
    assert (finding.rule, finding.severity) == ("api/removed-version", severity)


def test_old_versions_without_a_patch_share_a_comment():
    policy = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {{name: {}}}\n"
    [comment] = review({"policies.yaml": "---\n".join(map(policy.format, "abc"))}).comments
    assert len(comment.findings) == 3


def test_a_version_that_a_repository_of_clusters_still_uses():
    secret = "apiVersion: external-secrets.io/v1beta1\nkind: ExternalSecret\nmetadata: {{name: {}}}\n".format
    base = {"clusters/old.yaml": secret("old")}
    assert [it.severity for it in review(base | {"web/new.yaml": secret("new")}, base).findings] == ["notice"]
