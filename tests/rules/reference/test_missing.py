import os
import random

import pytest

from rules.reference.common.spelling import is_misspelt
from tests.harness import fixed
from tests.rules.manifests import account, binding, manifest, role, text
from tests.rules.test_wrong_types import JUNK, fields, with_value
from tests.rules.upgrade.builders import (
    chart,
    claim,
    config_map,
    deployment,
    job,
    kustomization,
    marked,
    plain,
    service,
    severities,
    stateful_set,
    told,
)

MONITORING = "monitoring.coreos.com/v1"
WEB = {"app": "web"}


def secret(name="token"):
    return manifest("v1", "Secret", name, stringData={"key": "a"})


def reader(name, kind="configMap", key=None, namespace=None, **options):
    if key:
        container = {"env": [{"name": "A", "valueFrom": {f"{kind}KeyRef": {"name": name, "key": key, **options}}}]}
    else:
        container = {"envFrom": [{f"{kind}Ref": {"name": name, **options}}]}
    return deployment(container=container, namespace=namespace)


def ingress(name="web", **port):
    backend = {"service": {"name": name, "port": port or {"number": 80}}}
    return manifest("networking.k8s.io/v1", "Ingress", "web", spec={"defaultBackend": backend})


def listening(name):
    return deployment(container={"ports": [{"name": name, "containerPort": 80}]})


def certificate(name="serving", secret_name="tls"):
    return manifest("cert-manager.io/v1", "Certificate", name, "shop", spec={"secretName": secret_name})


def webhook(name="web"):
    hooks = [{"name": "a.example.com", "clientConfig": {"service": {"name": name, "namespace": "shop"}}}]
    return manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", webhooks=hooks)


ROUTE = {"rules": [{"backendRefs": [{"name": "web", "port": 80}]}]}
SCALES = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}


@pytest.mark.parametrize(
    ("referrer", "target"),
    [
        (reader("settings"), config_map()),
        (reader("token", "secret"), secret()),
        (deployment(serviceAccountName="operator"), account()),
        (binding(), role()),
        (ingress(), service()),
        (manifest("gateway.networking.k8s.io/v1", "HTTPRoute", spec=ROUTE), service()),
        (webhook(), service(namespace="shop", ports=[{"port": 443}])),
        (manifest("autoscaling/v2", "HorizontalPodAutoscaler", spec=SCALES), deployment()),
        (marked(webhook("other"), {"cert-manager.io/inject-ca-from": "shop/serving"}), certificate()),
    ],
    ids=lambda it: it["kind"],
)
@pytest.mark.parametrize("unit", [chart, plain])
def test_a_target_that_is_renamed(unit, referrer, target):
    renamed = target | {"metadata": target["metadata"] | {"name": "unlike"}}
    head = unit(referrer, renamed)

    [finding] = told(head, unit(referrer, target))

    assert finding.severity == ("error" if unit is chart else "warning")
    assert head[finding.location.path].splitlines()[finding.location.line - 1] == "  name: unlike"


@pytest.mark.parametrize(
    ("referrer", "target", "kind"),
    [
        (manifest("autoscaling/v2", "HorizontalPodAutoscaler", spec=SCALES), deployment(), "StatefulSet"),
        (binding(), role(), "Role"),
        (reader("settings"), config_map(data={}), "Secret"),
    ],
)
def test_a_target_that_becomes_another_kind(referrer, target, kind):
    head = chart(referrer, target | {"kind": kind})

    [finding] = told(head, chart(referrer, target))

    assert finding.severity == "error"
    assert head[finding.location.path].splitlines()[finding.location.line - 1] == f"kind: {kind}"


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([config_map(), reader("settings", "secret")], ["warning"]),
        ([config_map(), reader("settings", "secret"), reader("settings") | {"metadata": {"name": "other"}}], []),
        ([config_map(), reader("setings")], ["warning"]),
        ([config_map(), reader("settings-config")], ["warning"]),
        ([config_map(), reader("theirs")], []),
        ([config_map(), reader("setings", optional=True)], []),
        ([config_map(), reader("${NAME}")], []),
        ([config_map(), reader("settings", key="colour")], ["error"]),
        ([config_map(data={}), reader("settings", key="colour")], []),
        ([secret(), reader("token", "secret", key="colour")], []),
        ([secret("tokens"), reader("token", "secret"), certificate(secret_name="token")], []),
        ([secret("db-apps"), reader("db-app", "secret"), manifest("db.example.com/v1", "Cluster", "db")], []),
        ([config_map(namespace="a"), reader("settings", namespace="b")], ["warning"]),
        ([config_map(), reader("settings", namespace="b")], []),
        ([role(name="viewer"), role(name="views"), binding("view")], []),
        ([service(), ingress(number=8080)], ["error"]),
        ([service(type="ExternalName"), ingress(number=8080)], []),
        ([listening("http"), service(selector=WEB, ports=[{"port": 80, "targetPort": "web"}])], ["warning"]),
        ([listening("http"), service(selector=WEB, ports=[{"port": 80, "targetPort": "http"}])], []),
        ([deployment(container={"readinessProbe": {"httpGet": {"port": "http"}}})], ["error"]),
    ],
)
def test_new_objects(objects, expected):
    assert severities(kustomization(*objects)) == expected


@pytest.mark.parametrize(("name", "expected"), [("release-name", ["warning"]), ("release-name-db", []), ("config", [])])
def test_one_of_two_readers_that_leaves_a_config_map(name, expected):
    own = "release-name-config"
    other = reader(own) | {"metadata": {"name": "worker"}}
    head, base = (chart(reader(it), other, config_map(own)) for it in (name, own))

    assert severities(head, base) == expected


def test_a_port_that_a_monitor_loses():
    spec = {"selector": {"matchLabels": WEB}, "podMetricsEndpoints": [{"port": "metrics"}]}
    monitor = manifest(MONITORING, "PodMonitor", spec=spec)

    [finding] = told(plain(monitor, listening("monitoring")), plain(monitor, listening("metrics")))

    assert finding.location.path == "deploy/deployment-1.yaml"


def test_a_target_that_loses_its_namespace():
    old, new = (kustomization(reader("settings", namespace="a"), config_map(namespace=it)) for it in ("a", None))

    assert severities(new, old) == ["warning"]


def test_a_deleted_file_whose_neighbour_needs_it():
    assert severities(plain(reader("settings")), plain(reader("settings"), config_map())) == ["warning"]


def test_a_file_that_is_only_dropped_from_the_list():
    files = kustomization(reader("settings")) | {"app/settings.yaml": text(config_map())}

    assert severities(files, files | {"app/kustomization.yaml": "resources: [all.yaml, settings.yaml]\n"}) == [
        "warning"
    ]


def test_another_folder_supplies_it_but_a_copy_of_the_unit_does_not():
    old, new = kustomization(reader("settings"), config_map()), kustomization(reader("settings"))
    other, copy = {"platform/a.yaml": text(config_map())}, {"dist/install.yaml": old["app/all.yaml"]}

    assert told(new | other, old | other) == []
    assert severities(new | copy, old | copy) == ["warning"]


def test_a_unit_with_a_gap_is_not_judged():
    remote = {"resources": ["all.yaml", "https://example.com/base"]}

    assert told(kustomization(config_map(), reader("setings"), **remote)) == []


def test_a_name_from_outside_stays_so_when_a_similar_one_is_added():
    assert told(kustomization(reader("setting"), config_map()), kustomization(reader("setting"))) == []


def test_turning_to_a_secret_of_the_users():
    assert told(chart(secret(), reader("theirs", "secret")), chart(secret(), reader("token", "secret"))) == []


@pytest.mark.parametrize(
    ("name", "other", "expected"),
    [
        ("app-confg", "app-config", True),
        ("app-cofnig", "app-config", True),
        ("app_config", "app-config", True),
        ("config-app", "app-config", True),
        ("db-ro", "db-rw", False),
        ("shard1", "shard2", False),
        ("zonea", "zoneb", False),
        ("http", "https", False),
    ],
)
def test_slips(name, other, expected):
    assert is_misspelt(name, other) == expected


def test_a_slip_gets_an_unsafe_patch():
    head = plain(config_map(), reader("setings"))

    [finding] = told(head)

    assert fixed(head, finding, "unsafe") == plain(config_map(), reader("settings"))


def test_no_value_crashes_these_rules():
    rng = random.Random(0)
    ports = [{"port": 80, "targetPort": "http"}]
    objects = [reader("settings", key="level"), config_map(), ingress(), service(selector=WEB, ports=ports), webhook()]
    objects += [job(serviceAccountName="a"), stateful_set(), claim(), binding(), secret(), certificate()]
    places = [(index, field) for index, it in enumerate(objects) for field in fields(it)]
    for index, field in places if "TRIALS" in os.environ else rng.sample(places, 40):
        broken = [*objects[:index], with_value(objects[index], field, rng.choice(JUNK)), *objects[index + 1 :]]
        head, base = rng.sample([plain(*objects), plain(*broken)], 2)

        assert all(finding.location.path in head for finding in told(head, base))


def test_a_file_that_is_mounted_by_its_key():
    mount = {"name": "v", "mountPath": "/etc/level", "subPath": "level"}
    pod = deployment(container={"volumeMounts": [mount]}, volumes=[{"name": "v", "configMap": {"name": "settings"}}])
    renamed = plain(pod, config_map(data={"verbosity": "info"}))

    assert severities(renamed, plain(pod, config_map())) == ["warning"]
    assert told(renamed) == []


def external_secret(target):
    return manifest("external-secrets.io/v1", "ExternalSecret", "tls", "shop", spec={"target": {"name": target}})


@pytest.mark.parametrize("maker", [lambda name: certificate(secret_name=name), external_secret])
def test_a_secret_that_is_made_under_another_name(maker):
    def files(made, read):
        return kustomization(maker(made), reader(read, "secret", namespace="shop"))

    assert severities(files("keys", "tls"), files("tls", "tls")) == ["warning"]
    assert severities(files("keys", "keys"), files("tls", "tls")) == []


@pytest.mark.parametrize(
    ("path", "is_new", "expected"),
    [("app/settings.yaml", True, ["warning"]), ("app/settings.yaml", False, []), ("other/settings.yaml", True, [])],
)
def test_a_file_that_the_kustomization_does_not_list(path, is_new, expected):
    beside = {path: text(config_map())}
    base = kustomization(deployment()) | ({} if is_new else beside)

    assert severities(kustomization(reader("settings")) | beside, base) == expected


@pytest.mark.parametrize(("target", "expected"), [("web", ["warning"]), ("site", []), ("web|site", [])])
def test_a_patch_whose_target_is_renamed(target, expected):
    def files(name, target):
        patch = {
            "target": {"kind": "Deployment", "name": target},
            "patch": "- {op: add, path: /spec/paused, value: true}",
        }
        return kustomization(deployment(name), patches=[patch])

    assert severities(files("site", target), files("web", "web")) == expected


def test_a_name_that_always_looked_in_a_fixed_namespace_is_no_news():
    def files(version):
        own = marked(webhook(), {"note": "{{ .Chart.Version }}"})
        beside = text(webhook() | {"kind": "MutatingWebhookConfiguration"}).replace(
            "shop", "'{{ .Release.Namespace }}'"
        )
        target = service(namespace="{{ .Release.Namespace }}", ports=[{"port": 443}])
        return chart(own, target, version=version, templates__beside=beside)

    assert severities(files("1.0.1"), files("1.0.0")) == []
