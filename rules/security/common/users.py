"""Which user a container runs as. Every patch that depends on that asks here."""

from typing import Literal, NamedTuple

from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container
from rules.lib.quoting import code
from rules.lib.yaml.fields import integer
from rules.security.common.previous import privileges, with_same_image


class RunsAs(NamedTuple):
    kind: Literal["number", "root", "name", "unknown"]  # A number is never 0, and a name never `root`.
    uid: int | None = None  # A number may be known to be one, and not which.
    remedy: str = ""  # For root or a name: what must happen before `runAsNonRoot` can be set.

    @property
    def is_not_root(self) -> bool:
        return self.kind in ("number", "name")


_UNKNOWN = RunsAs("unknown")


def user_of(snapshot: Snapshot, container: Container) -> RunsAs:
    """With its security context as it stands."""
    written = container.effective("runAsUser")
    if uid := integer(written):
        return RunsAs("number", uid)
    if written == 0:
        return RunsAs("root", 0, "Remove `runAsUser: 0` first: the kubelet does not start a container that has both.")
    user = user_of_image(snapshot, container) if written is None else _UNKNOWN
    # If it starts at all, the kubelet has seen a number.
    return RunsAs("number") if user.kind == "unknown" and container.effective("runAsNonRoot") is True else user


def user_of_image(snapshot: Snapshot, container: Container) -> RunsAs:
    """As it would run with no `runAsUser`."""
    from rules.lib.images.reference import Reference
    from rules.security.common.builds import Builds, runs_as
    from rules.security.common.released import release_casts_doubt

    if container.pod.is_windows:
        return _UNKNOWN
    user, dockerfile = snapshot.shared(Builds).user_of(container)
    if user and user.is_verifiable:
        is_in_doubt = dockerfile and release_casts_doubt(snapshot, container, dockerfile)
        return _UNKNOWN if is_in_doubt else RunsAs("number", user.uid)
    if user:
        remedy = (
            f"First give the image a numeric `USER` other than 0: {runs_as(container, user, dockerfile)}, "
            "and the kubelet would not start it."
        )
        return RunsAs("root" if user.is_root else "name", user.uid, remedy)
    if Reference.parse(container.image).is_usually_root:
        remedy = f"First pick an image with a numeric user: {code(container.image)} usually runs as root."
        return RunsAs("root", 0, remedy)
    old = with_same_image(snapshot, container)
    has_passed_kubelet = old and old.effective("runAsNonRoot") is True and old.effective("runAsUser") is None
    if not has_passed_kubelet or "root" in privileges(container):
        return _UNKNOWN
    # The old pod may never have started, and the change be its repair.
    return _UNKNOWN if release_casts_doubt(snapshot, container, dockerfile) else RunsAs("number")
