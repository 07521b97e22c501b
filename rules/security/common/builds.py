"""Finds the Dockerfile that builds a container's image."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.images import is_dockerfile
from rules.lib.images.reference import Reference, User
from rules.lib.kube.kustomization import KustomizationFile, is_kustomization
from rules.lib.kube.pods import Container
from rules.lib.kube.repository import Repository
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.yaml.fields import mappings_at, string_at

if TYPE_CHECKING:
    from rules.lib.images.dockerfile import Dockerfile

_SCAFFOLDED = "controller"  # What kubebuilder and the Operator SDK call the image of the root Dockerfile.
_ROOT_NAMES = ("dockerfile", "containerfile")
_MAKE_VARIABLE = r"(?m)^(?:export[ \t]+)?(?:IMG|IMAGE_TAG_BASE)[ \t]*[?:]?=[ \t]*([\w./:-]+)(?=:?\$|\s|$)"


class _Project:
    """Which of a project's Dockerfiles builds which image."""

    def __init__(self, repository: Repository, folder: str) -> None:
        self._repository = repository
        self._folder = folder
        self._root = ""
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in filter(is_dockerfile, repository.below(folder)):
            parent, file_name = posixpath.split(path)
            if file_name.lower() not in _ROOT_NAMES:
                self._by_name[re.sub(r"(?i)[.-]?(docker|container)file[.-]?", "", file_name).lower()].append(path)
                continue
            if parent == folder:
                self._root = path
            self._by_name[posixpath.basename(parent).lower()].append(path)

    def dockerfile_of(self, image: str) -> str:
        """For an image name with no tag. Empty where none is known to build it."""
        if not self._by_name:
            return ""
        if image == _SCAFFOLDED:
            return self._root
        if image in self._declared:
            return self._declared[image]
        # `nginx` is Docker's own image, whatever `nginx/Dockerfile` builds.
        owner, _, name = image.rpartition("/")
        candidates = self._by_name.get(name, []) if owner and not owner.endswith("library") else []
        return candidates[0] if len(candidates) == 1 else ""

    @cached_property
    def _declared(self) -> dict[str, str]:
        """The images that the project's build files name."""
        paths = ("Makefile", "config/manager/kustomization.yaml", "skaffold.yaml")
        declared: dict[str, str] = {}
        for file in self._repository.files(posixpath.join(self._folder, path) for path in paths):
            if file.path.endswith("Makefile"):
                names = [Reference.parse(image).repository for image in re.findall(_MAKE_VARIABLE, file.text)]
            else:
                names = [new for new, old in _renames([file]) if old == _SCAFFOLDED]
                declared.update(self._skaffold_artifacts(file))
            declared.update(dict.fromkeys(names if self._root else (), self._root))
        return declared

    def _skaffold_artifacts(self, file: SourceFile) -> Iterator[tuple[str, str]]:
        for document in file.documents:
            for _, artifact in mappings_at(document.data, "build", "artifacts"):
                # Other builders, such as ko, use no Dockerfile; `target` picks another stage than the last.
                if artifact.keys() <= {"image", "context", "docker", "sync"} and not string_at(
                    artifact, "docker", "target"
                ):
                    name = string_at(artifact, "docker", "dockerfile") or "Dockerfile"
                    path = posixpath.join(self._folder, string_at(artifact, "context"), name)
                    yield string_at(artifact, "image"), posixpath.normpath(path)


def _renames(kustomizations: Iterable[SourceFile]) -> Iterator[tuple[str, str]]:
    """Each new image name under `images:`, with the one that it replaces."""
    for file in kustomizations:
        for new, old in KustomizationFile(file).renamed_images():
            yield new, Reference.parse(old).repository


class Builds:
    """Ask for it through `snapshot.shared`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._repository = snapshot.repository
        self._projects: dict[str, _Project] = {}
        self._renames: dict[Unit, dict[str, str]] = {}
        self._parsed: dict[str, Dockerfile] = {}

    def dockerfiles(self, paths: list[str]) -> "list[Dockerfile]":
        """Those that exist, read in one batch."""
        for file in self._repository.files(path for path in paths if path not in self._parsed):
            from rules.lib.images.dockerfile import Dockerfile

            self._parsed[file.path] = Dockerfile(file)
        return [self._parsed[path] for path in paths if path in self._parsed]

    def user_of(self, container: Container) -> "tuple[User | None, Dockerfile | None]":
        """The user of its image and the Dockerfile that builds it, each where it is known."""
        image = Reference.parse(container.image)
        if image.is_distroless:
            return image.user, None
        folder = self._repository.project(container.pod.resource.path)
        if folder not in self._projects:
            self._projects[folder] = _Project(self._repository, folder)
        for name in self._names(container, image.repository):
            for dockerfile in self.dockerfiles([path] if (path := self._projects[folder].dockerfile_of(name)) else []):
                # A wrapper of the same name does not build the image that it wraps.
                if dockerfile.base is None or dockerfile.base.repository != image.repository:
                    return dockerfile.user, dockerfile
        return None, None

    def _names(self, container: Container, image: str) -> list[str]:
        """An image's name, then those it had before kustomize renamed it."""
        unit = self._snapshot.unit_of(container.pod.resource)
        names = [image]
        if unit and unit.kind == "kustomization":
            if unit not in self._renames:
                paths = filter(is_kustomization, unit.inputs)
                renames = _renames(self._repository.files(sorted(paths)))
                self._renames[unit] = {new: old for new, old in renames if new != old}
            while (earlier := self._renames[unit].get(names[-1])) and earlier not in names:
                names.append(earlier)
        return names


def runs_as(container: Container, user: User, dockerfile: "Dockerfile | None") -> str:
    """For a message: `Dockerfile` runs it as root."""
    who = "root" if user.is_root else f"the named user {code(user.name)}"
    return f"{code(dockerfile.path if dockerfile else container.image)} runs it as {who}"
