"""What a patch to a security context does to the containers that it reaches."""

from collections.abc import Mapping, Sequence
from typing import Any

from rules.engine.fix import Fix, safe, unsafe
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container, Pod
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import integer, list_at, mappings_at, strings_at
from rules.security.common.previous import privileges, ran_with, with_same_image
from rules.security.common.users import RunsAs, user_of

# For the `patch` text of the rules that use `confining`.
WHEN_CONFINING = (
    "Safe where it restores what ran before with the same image, or where the container is known not to run as root "
    "and shows no need of privileges: no host access, added capability or port below 1024, and no `setcap`, `sudo` "
    "or setuid program in its Dockerfile."
)

_NEEDS = {
    "capabilities": "needs no capability, as a program does that changes its user, takes over files or binds a port "
    "below 1024",
    "allowPrivilegeEscalation": "starts no program that gains rights, such as `sudo` or one with file capabilities",
    "seccompProfile": "makes no system call that the runtime's default profile blocks, such as `unshare` or `mount`",
}
_SCRATCH_VOLUMES = frozenset({"name", "emptyDir", "configMap", "secret", "projected", "downwardAPI", "image"})


def requiring_non_root(users: Mapping[Container, RunsAs], edits: Sequence[Edit]) -> tuple[str, Fix | None]:
    """For edits after which the kubelet demands a number of these users. Where it would not get one, advice instead."""
    if remedy := next((user.remedy for user in users.values() if user.remedy), ""):
        return remedy, None
    if unknown := sorted({container.image for container, user in users.items() if user.kind == "unknown"}):
        images = " and ".join(code(image) if image else "the image" for image in unknown)
        return "", unsafe(
            edits,
            condition=f"Only if the `USER` of {images} is a number other than 0, or the kubelet will not start it.",
        )
    return "", safe(edits)


def confining(snapshot: Snapshot, containers: Sequence[Container], key: str, edits: Sequence[Edit]) -> Fix | None:
    """For edits that drop capabilities, forbid escalation or add a seccomp profile."""
    for container in containers:
        if not _was_confined(snapshot, container, key) and not _is_unprivileged(snapshot, container):
            return unsafe(edits, condition=f"Only if container {code(container.name)} {_NEEDS[key]}.")
    return safe(edits)


def keeps_data(pod: Pod) -> bool:
    """Whether it has a volume that brings its own owners, modes and labels."""
    return bool(list_at(pod.resource.data, "spec", "volumeClaimTemplates")) or any(
        volume.keys() - _SCRATCH_VOLUMES for _, volume in mappings_at(pod.data, "volumes")
    )


def ran_without(snapshot: Snapshot, containers: Sequence[Container], key: str) -> bool:
    """Whether they ran without an id or a label, and on the volumes that they have now."""
    for container in containers:
        old = with_same_image(snapshot, container)
        if old is None or _storage(old.pod) != _storage(container.pod) or not ran_with(snapshot, container, key, None):
            return False
    return True


def _storage(pod: Pod) -> list[Any]:
    return [*list_at(pod.data, "volumes"), *list_at(pod.resource.data, "spec", "volumeClaimTemplates")]


def _was_confined(snapshot: Snapshot, container: Container, key: str) -> bool:
    old = with_same_image(snapshot, container)
    if old is None:
        return False
    if key == "capabilities":
        added_before, added = (set(strings_at(each.context, key, "add")) for each in (old, container))
        # Without one that it used to add, dropping all leaves it less than it had.
        was_confined = "ALL" in strings_at(old.context, key, "drop") and added_before <= added
    else:
        was_confined = old.effective(key) == ({"type": "RuntimeDefault"} if key == "seccompProfile" else False)
    return was_confined and ran_with(snapshot, container, key, old.effective(key))


def _is_unprivileged(snapshot: Snapshot, container: Container) -> bool:
    """A process that is not root has capabilities only through a program that is marked to gain them."""
    from rules.security.common.builds import Builds

    ports = (integer(port.get("containerPort")) for _, port in mappings_at(container.data, "ports"))
    if privileges(container) - {"root", "NET_BIND_SERVICE"} or any(port and port < 1024 for port in ports):
        return False
    if not user_of(snapshot, container).is_not_root:
        return False
    dockerfile = snapshot.shared(Builds).user_of(container)[1]
    return not (dockerfile and dockerfile.raises_privileges)
