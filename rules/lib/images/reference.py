"""Image names, and what is known of an image from its name alone."""

from collections.abc import Sequence
from typing import NamedTuple

NONROOT_UID = "65532"
# Docker's official images of these are often run as they are. Their tags are not known one by one,
# so this is enough to hold back a patch and not enough for a finding.
_USUALLY_ROOT = frozenset(
    {"alpine", "bash", "busybox", "debian", "golang", "httpd", "mariadb", "mongo", "mysql", "nginx", "node"}
    | {"postgres", "python", "rabbitmq", "redis", "traefik", "ubuntu"}
)
_SHELLS = ("sh", "ash", "bash", "busybox", "env")


class User(NamedTuple):
    """The user that an image runs as, without the group."""

    name: str

    @property
    def uid(self) -> int | None:
        return int(self.name) if self.name.isascii() and self.name.isdigit() and len(self.name) < 20 else None

    @property
    def is_verifiable(self) -> bool:
        """Whether the kubelet can tell that it is not root."""
        return bool(self.uid)

    @property
    def is_root(self) -> bool:
        return self.uid == 0 or self.name == "root"


class Reference(NamedTuple):
    repository: str
    tag: str
    digest: str

    @classmethod
    def parse(cls, image: str) -> "Reference":
        name, _, digest = image.strip().partition("@")
        repository, colon, tag = name.rpartition(":")
        # The colon may be that of a registry's port.
        return cls(repository, tag, digest) if colon and "/" not in tag else cls(name, "", digest)

    @property
    def is_distroless(self) -> bool:
        return self.repository.startswith("gcr.io/distroless/")

    @property
    def is_usually_root(self) -> bool:
        return self.repository.removeprefix("docker.io/").removeprefix("library/") in _USUALLY_ROOT

    @property
    def user(self) -> User | None:
        """None where the name does not tell."""
        if self.repository == "scratch":
            return User("0")
        if not self.is_distroless or (self.digest and not self.tag):
            return None
        return User(NONROOT_UID if "nonroot" in self.tag else "0")

    @property
    def tag_without_debug(self) -> str:
        """For a distroless debug image, the tag of the same image with no shell."""
        first, _, rest = self.tag.partition("-")
        if not self.is_distroless or first != "debug":
            return ""
        return rest if rest.startswith("nonroot") else f"latest-{rest}".removesuffix("-")


def needs_shell(command: Sequence[str]) -> bool:
    """Whether a command may come from BusyBox: a shell, a script, or a program that is looked up in `PATH`."""
    if not command:
        return False
    program = command[0]
    is_shell = program.rpartition("/")[2] in _SHELLS or program.endswith(".sh")
    return is_shell or program.startswith("/busybox/") or "/" not in program
