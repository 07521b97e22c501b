"""A stand-in for Bitnami's `common` library, without which many charts render nothing at all."""

import json
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from bot.render.helm.chart import Dependency

_API_VERSIONS = {
    **dict.fromkeys(("deployment", "daemonset", "statefulset"), "apps/v1"),
    **dict.fromkeys(("job", "cronjob"), "batch/v1"),
    **dict.fromkeys(("ingress", "networkPolicy"), "networking.k8s.io/v1"),
    "admissionConfiguration": "apiserver.config.k8s.io/v1",
    "apiService": "apiregistration.k8s.io/v1",
    "crd": "apiextensions.k8s.io/v1",
    "hpa": "autoscaling/v2",
    "podSecurityConfiguration": "pod-security.admission.config.k8s.io/v1",
    "policy": "policy/v1",
    "rbac": "rbac.authorization.k8s.io/v1",
    "vpa": "autoscaling.k8s.io/v1",
}
_NO_AFFINITY = "preferredDuringSchedulingIgnoredDuringExecution: []"
_CONSTANTS = {
    **{f"common.capabilities.{name}.apiVersion": version for name, version in _API_VERSIONS.items()},
    **dict.fromkeys(("common.ingress.supportsPathType", "common.ingress.supportsIngressClassname"), "true"),
    **{f"common.affinities.{it}.{way}": _NO_AFFINITY for it in ("pods", "nodes") for way in ("soft", "hard")},
    "common.capabilities.admissionConfiguration.supported": "true",
    "common.capabilities.supportsHelmVersion": "true",
    "common.secrets.exists": "",
}
# These only write notes, or stop an install whose values are wrong.
_SILENT = re.compile(r'"(common\.(?:warnings|errors|validations|utils\.secret|utils\.fieldToEnvVar)[\w.]*)"')


def brings_common(dependency: Dependency) -> bool:
    """Each chart of theirs has the library in it. Other libraries of that name have other helpers."""
    return "bitnami" in dependency.repository


def common_helpers(templates: Collection[str]) -> str:
    constants = _CONSTANTS | {name: "" for text in templates if '"common.' in text for name in _SILENT.findall(text)}
    return _written() + definitions(constants)


def definitions(bodies: dict[str, str]) -> str:
    return "".join(f"{{{{ define {json.dumps(name)} }}}}{body}{{{{ end }}}}" for name, body in bodies.items())


@cache
def _written() -> str:
    return Path(__file__).with_suffix(".tpl").read_text(encoding="utf-8")
