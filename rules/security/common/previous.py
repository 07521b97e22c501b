"""What ran before the change. A patch that only brings that back does no harm."""

from typing import Any

from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container
from rules.lib.yaml.fields import mappings_at, string_at, strings_at

_HOST_NAMESPACES = ("hostNetwork", "hostPID", "hostIPC")


def with_same_image(snapshot: Snapshot, container: Container) -> Container | None:
    """The container before the change, if it ran the same image, built from the same Dockerfile."""
    from rules.security.common.builds import Builds

    pod = container.pod.before
    old = next((each for each in pod.containers if each.name == container.old_name), None) if pod else None
    if old is None or not old.image or old.image != container.image:
        return None
    dockerfile = snapshot.shared(Builds).user_of(container)[1]
    return None if dockerfile and dockerfile.path in snapshot.touched else old


def ran_with(snapshot: Snapshot, container: Container, key: str, value: Any) -> bool:
    """Whether it ran with this value of a security setting, and has gained nothing since that may need another."""
    old = with_same_image(snapshot, container)
    return (
        old is not None
        and old.effective(key) == value
        and (key == "runAsUser" or old.effective("runAsUser") == container.effective("runAsUser"))
        and privileges(container) <= privileges(old)
    )


def privileges(container: Container) -> set[str]:
    """What it asks for beyond an ordinary container."""
    pod = container.pod
    mounts = (volume for _, volume in mappings_at(pod.data, "volumes") if "hostPath" in volume)
    return {
        *strings_at(container.context, "capabilities", "add"),
        *(key for key in _HOST_NAMESPACES if pod.data.get(key) is True),
        *(f"hostPath {string_at(volume, 'hostPath', 'path')}" for volume in mounts),
        *["privileged"] * (container.context.get("privileged") is True),
        *["root"] * (container.effective("runAsUser") == 0 or container.effective("runAsNonRoot") is False),
    }
