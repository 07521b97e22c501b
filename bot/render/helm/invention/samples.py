"""What a value of a certain name usually holds. `@` stands for a word that is made from the name."""

import json
import re
from typing import Any

from rules.lib.gotemplate.terms import Path

_THING = re.compile(
    r"(?!(?:use|create|enable|disable|is|has|with|mount|automount|skip|allow|generate|set)[A-Z_])"
    r"(?i:existing.+|.*(?:secret|name|claim|class|key|password|token|url|path|host|file|override))"
)
_FIELDS_OF_PODS = (
    "labels|annotations|nodeselector|^resources|securitycontext|^affinity|probe|tolerations|spreadconstraints"
    "|hostaliases|dnsconfig"
)
_LABELS = {"@-a": "my-a", "@-b": "my-b"}
_SELECTOR = {"matchLabels": {"@": "my-a"}}
_CONTAINER_CONTEXT = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def _two(item: Any) -> list[Any]:
    return [json.loads(json.dumps(item).replace("@", f"@-{letter}")) for letter in "ab"]


# The first whose pattern ends the name, in lower case, and whose kind fits.
_SAMPLES: list[tuple[str, Any]] = [
    ("labels|annotations|nodeselector", _LABELS),
    ("selector", _SELECTOR),
    ("resources", {"limits": {"memory": "192Mi"}, "requests": {"cpu": "150m"}}),
    ("podsecuritycontext", {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}),
    ("securitycontext", _CONTAINER_CONTEXT),
    ("affinity", {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": _two({"topologyKey": "@"})}}),
    ("probe", {"tcpSocket": {"port": 8123}, "periodSeconds": 17}),
    ("lifecycle(hooks)?", {"preStop": {"exec": {"command": ["@"]}}, "postStart": {"exec": {"command": ["@"]}}}),
    ("dnsconfig", {"searches": ["@.example.com"], "options": [{"name": "edns0"}]}),
    ("tolerations", _two({"key": "@", "operator": "Exists"})),
    ("matchexpressions", _two({"key": "@", "operator": "Exists"})),
    ("constraints", _two({"maxSkew": 1, "topologyKey": "@", "whenUnsatisfiable": "ScheduleAnyway"})),
    ("envs?from", _two({"secretRef": {"name": "@"}})),
    ("envs?|env(ironment)?(vars|variables)", _two({"name": "@", "value": "my-a"})),
    ("mounts", _two({"name": "@", "mountPath": "/@"})),
    ("volumes", _two({"name": "@", "emptyDir": {}})),
    ("containers|sidecars", _two({"name": "@", "image": "example.com/@:1"})),
    ("pullsecrets", _two({"name": "@"})),
    ("hostaliases", _two({"ip": "192.0.2.1", "hostnames": ["@.example.com"]})),
    ("tls", _two({"secretName": "@", "hosts": ["@.example.com"]})),
    ("relabelings", _two({"action": "labeldrop", "regex": "@"})),
    ("rules", _two({"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["@"], "verbs": ["get"]})),
    (
        "objects|manifests|deploy|extraresources",
        _two({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "@"}}),
    ),
    ("args|arguments|flags", _two("--@")),
    ("hosts|hostnames|domains|dnsnames", _two("@.example.com")),
    ("paths", _two("/@")),
    ("ranges|cidrs", ["192.0.2.0/25", "192.0.2.128/25"]),
    ("ips", ["192.0.2.1", "192.0.2.2"]),
    ("ipfamilies", ["IPv4", "IPv6"]),
    ("accessmodes", ["ReadWriteOnce", "ReadOnlyMany"]),
    ("enabled?|create", True),
    ("nodeport", 30123),
    ("port(number)?", 8123),
    ("port(number)?", "8123"),
    ("replicas|count|seconds|limit|available|percentage|priority|weight|user|group|uid|gid", 7),
    ("interval|timeout|duration|period|before", "17s"),
    ("size|sizelimit|memory|storage", "7Gi"),
    ("host|hostname|domain", "@.example.com"),
    ("url|endpoint", "https://@.example.com"),
    ("path|dir|directory", "/@"),
    ("ip", "192.0.2.1"),
    ("pathtype", "Prefix"),
    ("protocol", "TCP"),
    ("pullpolicy", "Always"),
    ("dnspolicy", "ClusterFirst"),
    ("trafficpolicy", "Local"),
    ("schedule", "7 * * * *"),
    ("version(override)?", "1.99.7"),
    ("digest|sha", "sha256:" + "7" * 64),
    (".*", "@"),
    (".*", _LABELS),
    (".*", _two("@")),
    (".*", 7),
    (".*", True),
]


def word_for(name: str) -> str:
    """Short enough for most names in Kubernetes, and unlike what charts write themselves."""
    words = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name) or ["value"]
    return "my-" + "-".join(words[-2:]).lower()[:30]


def names_a_thing(path: Path) -> bool:
    """Whether its name says that it is no switch, however it is tested."""
    return bool(path and _THING.fullmatch(str(path[-1])))


def is_usual_collection(path: Path, value: Any) -> bool:
    """Whether it has the very shape that Kubernetes gives a field of that name, as a list of `tolerations` has."""
    name = str(path[-1]) if path else ""
    is_known = re.search(f"({_FIELDS_OF_PODS})$", name.lower())
    return bool(is_known) and kind_of(value) is kind_by_name(name)


def kind_of(value: Any) -> type | None:
    """`int` for any number."""
    return next(
        (int if kind is float else kind for kind in (bool, int, float, str, dict, list) if isinstance(value, kind)),
        None,
    )


def kind_by_name(name: str) -> type | None:
    """None where the name says nothing."""
    fitting = (it for pattern, it in _SAMPLES if pattern != ".*" and re.search(f"({pattern})$", name.lower()))
    return kind_of(next(fitting, None))


def as_block(sample: Any) -> str:
    """A collection as the lines of YAML that charts take in a string."""
    if isinstance(sample, list):
        return "\n".join(f"- {json.dumps(item)}" for item in sample)
    return "\n".join(f"{key}: {json.dumps(value)}" for key, value in sample.items())


def sample_for(name: str, kind: type | None, word: str = "") -> Any:
    fitting = (sample for pattern, sample in _SAMPLES if re.search(f"({pattern})$", name.lower()))
    sample = next(sample for sample in fitting if kind in (None, kind_of(sample)))
    return json.loads(json.dumps(sample).replace("@", word or word_for(name)))
