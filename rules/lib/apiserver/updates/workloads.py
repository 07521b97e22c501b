"""Updates of workloads and of pods."""

from collections.abc import Iterator
from typing import Any

from rules.lib.apiserver.updates.refusal import Refusal, changed, refused
from rules.lib.apiserver.updates.stored import pod_spec
from rules.lib.openapi.wording import ELIDED
from rules.lib.yaml.fields import dig, integer, list_at, mapping_at, mappings_at

Data = dict[str, Any]

_STATEFUL_SET = f"spec: Forbidden: updates to statefulset spec for fields other than {ELIDED} are forbidden"
_POD = f"spec: Forbidden: pod updates may not change fields other than {ELIDED}"
_CONTAINERS = ("initContainers", "containers")
_WHILE_SUSPENDED = ("nodeSelector", "tolerations", "schedulingGates")
# Admission gives a pod these, so only two that are written can be compared.
_FROM_ADMISSION = ("priority", "preemptionPolicy", "overhead")


def selector(old: Data, new: Data) -> Iterator[Refusal]:
    if new["apiVersion"].endswith("v1beta1"):
        return
    if old["apiVersion"].endswith("v1beta1"):
        old["spec"].setdefault("selector", {"matchLabels": mapping_at(old, "spec", "template", "metadata", "labels")})
    if old["spec"].get("selector") and new["spec"].get("selector"):
        yield from changed(old, new, "spec", "selector")


def stateful_set(old: Data, new: Data) -> Iterator[Refusal]:
    yield from (refusal._replace(text=_STATEFUL_SET) for refusal in selector(old, new))
    if not new["spec"].get("selector"):
        return
    for side in old, new:
        side["spec"].setdefault("podManagementPolicy", "OrderedReady")
    for key in "serviceName", "podManagementPolicy", "volumeClaimTemplates":
        yield from changed(old, new, "spec", key, text=_STATEFUL_SET)


def job(old: Data, new: Data) -> Iterator[Refusal]:
    before, after = old["spec"], new["spec"]
    if not all(dig(spec, "template", "spec", "containers", 0, "image") for spec in (before, after)):
        return
    _default_completions(before, after)
    for spec in before, after:
        spec.setdefault("completionMode", "NonIndexed")
        template = spec["template"]
        template["spec"] = pod_spec(template["spec"])
        if before.get("suspend") is True:
            _without_scheduling(template)
    # The server also stores the account under its older key, and fills it in again from there.
    if account := before["template"]["spec"].get("serviceAccountName"):
        after["template"]["spec"].setdefault("serviceAccountName", account)
    yield from changed(old, new, "spec", "template")
    for key in "selector", "completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy":
        yield from changed(old, new, "spec", key)
    if after["completionMode"] != "Indexed":
        yield from changed(old, new, "spec", "completions")
    elif "completions" not in after:
        text = "spec.completions: Required value: when completion mode is Indexed"
        yield from changed(old, new, "spec", "completions", text=text)
    elif after["completions"] != after.get("parallelism", 1):
        text = refused(new, "spec", "completions", detail="can only be modified in tandem with spec.parallelism")
        yield from changed(old, new, "spec", "completions", text=text)


def _default_completions(before: Data, after: Data) -> None:
    """A default that the server once filled in stays, since no installer knows of it."""
    for spec in (before, after) if not {"completions", "parallelism"} & before.keys() else ():
        spec.setdefault("completions", 1)
    if "parallelism" in before and not {"completions", "parallelism"} & after.keys():
        after["completions"] = 1
    if "completions" in before and "parallelism" not in before:
        # `parallelism` is still on the cluster, so `completions` gets no default.
        after.setdefault("parallelism", 1)


def _without_scheduling(template: Data) -> None:
    template.pop("metadata", None)
    spec = template["spec"]
    for key in _WHILE_SUSPENDED:
        spec.pop(key, None)
    spec["affinity"] = {key: it for key, it in mapping_at(spec, "affinity").items() if key != "nodeAffinity"}


def pod(old: Data, new: Data) -> Iterator[Refusal]:
    if not all(dig(side, "spec", "containers", 0, "image") for side in (old, new)):
        return
    for side in old, new:
        side["spec"] = {"serviceAccountName": "default", "enableServiceLinks": True} | pod_spec(side["spec"])
    before, after = old["spec"], new["spec"]
    for group in _CONTAINERS:
        if len(list_at(before, group)) != len(list_at(after, group)):
            text = f"spec.{group}: Forbidden: pod updates may not add or remove containers"
            yield from changed(old, new, "spec", group, text=text)
            return
    yield from _deadline(old, new)
    for key, text in (
        ("tolerations", ": Forbidden: existing toleration can not be modified except its tolerationSeconds"),
        ("schedulingGates", f"[{ELIDED}].name: Forbidden: only deletion is allowed"),
    ):
        fewer, more = (before, after) if key == "tolerations" else (after, before)
        allowed = [it | {"tolerationSeconds": None} for _, it in mappings_at(more, key)]
        if any(it | {"tolerationSeconds": None} not in allowed for _, it in mappings_at(fewer, key)):
            yield from changed(old, new, "spec", key, text=f"spec.{key}{text}")
    apart = [key for key in _FROM_ADMISSION if key not in before or key not in after]
    if before.get("schedulingGates"):
        apart += ["nodeSelector", "affinity"]
        if not mapping_at(before, "nodeSelector").items() <= mapping_at(after, "nodeSelector").items():
            text = refused(new, "spec", "nodeSelector", detail="only additions to spec.nodeSelector are allowed")
            yield from changed(old, new, "spec", "nodeSelector", text=text)
    _keep_pull_policies(before, after)
    for spec in before, after:
        for key in "tolerations", "schedulingGates", "activeDeadlineSeconds", *apart:
            spec.pop(key, None)
        for container in (it for group in _CONTAINERS for _, it in mappings_at(spec, group)):
            _complete_container(container, spec)
    yield from changed(old, new, "spec", text=_POD)


def _deadline(old: Data, new: Data) -> Iterator[Refusal]:
    part = "spec", "activeDeadlineSeconds"
    was, now = integer(dig(old, *part)), integer(dig(new, *part))
    if was is not None and (now is None or now > was):
        detail = "must be less than or equal to previous value" if now else "must not update from a positive integer"
        yield from changed(old, new, *part, text=refused(new, *part, detail=detail))


def _keep_pull_policies(before: Data, after: Data) -> None:
    """The policy that followed from the first image stays when the image changes."""
    for group in _CONTAINERS:
        for was, now in zip(list_at(before, group), list_at(after, group), strict=False):
            if isinstance(was, dict) and isinstance(now, dict) and was.get("image") != now.get("image"):
                now["imagePullPolicy"] = was["imagePullPolicy"]


def _complete_container(container: Data, spec: Data) -> None:
    container.pop("image", None)
    if limits := mapping_at(container, "resources", "limits"):
        container["resources"]["requests"] = limits | mapping_at(container, "resources", "requests")
    for _, port in mappings_at(container, "ports") if spec.get("hostNetwork") else ():
        port.setdefault("hostPort", port.get("containerPort"))
