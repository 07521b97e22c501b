"""A small operator, whose generated files are written as controller-gen would write them."""

import yaml

TYPES, CONTROLLER = "api/v1/backup_types.go", "internal/controller/backup_controller.go"
CRD, ROLE = "config/crd/bases/data.example.com_backups.yaml", "config/rbac/role.yaml"
BUNDLED_CRD = "bundle/manifests/data.example.com_backups.yaml"
CSV = "bundle/manifests/backup.clusterserviceversion.yaml"
HOOK, HOOKS = "internal/webhook/v1/backup_webhook.go", "config/webhook/manifests.yaml"

_TYPES = """\
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
{imports}
type BackupSpec struct {{
\tSchedule string `json:"schedule,omitempty"`
{fields}}}

// +kubebuilder:object:root=true
{markers}
// Backup is a copy of a volume.
type Backup struct {{
\tmetav1.TypeMeta   `json:",inline"`
\tmetav1.ObjectMeta `json:"metadata,omitempty"`

\tSpec BackupSpec `json:"spec,omitempty"`
}}
{more}"""
JOBS = {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "list", "watch"]}
JOBS_MARKER = "// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch\n"
HOOK_MARKER = (
    "// +kubebuilder:webhook:path=/validate,mutating=false,failurePolicy=fail,sideEffects=None,groups=data.example.com,"
    "resources=backups,verbs=create;update,versions=v1,name=vbackup.kb.io,admissionReviewVersions=v1\n"
)


def types(fields="", more="", markers="", imports=""):
    indented = "".join(f"\t{line}\n" for line in fields.splitlines())
    return _TYPES.format(fields=indented, more=more, markers=markers, imports=imports)


def crd(properties=None, *, kind="Backup", version=None, scope="Namespaced", **keywords):
    spec = {"type": "object", "properties": {"schedule": {"type": "string"}, **(properties or {})}, **keywords}
    schema = {"type": "object", "properties": {"metadata": {"type": "object"}, "spec": spec}}
    entry = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}, **(version or {})}
    plural = f"{kind.lower()}s"
    return yaml.safe_dump(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": f"{plural}.data.example.com",
                "annotations": {"controller-gen.kubebuilder.io/version": "v0.21.0"},
            },
            "spec": {
                "group": "data.example.com",
                "names": {"kind": kind, "plural": plural},
                "scope": scope,
                "versions": [entry],
            },
        }
    )


def controller(markers=""):
    return f"package controller\n\n{JOBS_MARKER}{markers}\n// Reconcile takes a backup.\nfunc Reconcile() {{}}\n"


def role(*rules, name="manager-role", first=JOBS):
    head = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name}}
    return yaml.safe_dump(head | {"rules": [first, *rules]})


def grant(resource, *verbs, group=""):
    return {"apiGroups": [group], "resources": [resource], "verbs": list(verbs)}


def csv(*rules, version="1.0.0", deployments=()):
    reviews = grant("tokenreviews", "create", group="authentication.k8s.io")
    permissions = [{"serviceAccountName": "manager", "rules": [JOBS, *rules, reviews]}]
    install = {"strategy": "deployment", "spec": {"clusterPermissions": permissions, "deployments": list(deployments)}}
    return yaml.safe_dump(
        {
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {"name": f"backup.v{version}"},
            "spec": {"version": version, "install": install},
        }
    )


def hook_file(marker):
    return f"package v1\n\n{marker}\n// Validator checks a backup.\ntype Validator struct{{}}\n"


def hook_manifests(*names):
    def hook(name):
        rule = {"apiGroups": ["data.example.com"], "apiVersions": ["v1"], "resources": ["backups"]}
        return {
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"service": {"name": "webhook-service", "namespace": "system", "path": "/validate"}},
            "failurePolicy": "Fail",
            "name": f"{name}.kb.io",
            "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
            "sideEffects": "None",
        }

    head = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    return yaml.safe_dump(head | {"metadata": {"name": "validating"}, "webhooks": list(map(hook, names))})


WEBHOOKS = {HOOK: hook_file(HOOK_MARKER), HOOKS: hook_manifests("vbackup")}
OPERATOR = {
    "go.mod": "module example.com/backup\n",
    "api/v1/groupversion_info.go": "// +groupName=data.example.com\npackage v1\n",
    TYPES: types(),
    CONTROLLER: controller(),
    CRD: crd(),
    ROLE: role(),
}
BUNDLE = {
    "config/manifests/kustomization.yaml": "resources: []\n",
    "bundle/metadata/annotations.yaml": "annotations: {}\n",
    BUNDLED_CRD: crd(),
    CSV: csv(),
}
