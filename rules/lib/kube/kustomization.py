"""Reads a kustomization file as written, for rules and the renderer alike. It opens no other file."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from rules.lib.kube.located import EACH, Located, documents_of
from rules.lib.kube.repository import Repository
from rules.lib.kube.source import SourceFile
from rules.lib.paths import folders_above
from rules.lib.yaml.document import parse

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
BUNDLE_SOURCES = "config/manifests"

Role = Literal["resource", "component", "patch", "generator", "transformer", "validator", "data"]
PLUGIN_ROLES: tuple[Role, ...] = ("generator", "transformer", "validator")

_GENERATOR_FILES = (("files", EACH), ("envs", EACH), ("env",))
_FIELDS: dict[tuple[str, ...], Role] = {
    ("resources", EACH): "resource",
    ("bases", EACH): "resource",
    ("components", EACH): "component",
    ("patchesStrategicMerge", EACH): "patch",
    ("patches", EACH, "path"): "patch",
    ("patchesJson6902", EACH, "path"): "patch",
    ("generators", EACH): "generator",
    ("transformers", EACH): "transformer",
    ("validators", EACH): "validator",
    ("replacements", EACH, "path"): "data",
    ("configurations", EACH): "data",
    ("crds", EACH): "data",
    ("openapi", "path"): "data",
    **{(key, EACH, *steps): "data" for key in ("configMapGenerator", "secretGenerator") for steps in _GENERATOR_FILES},
}
# Those of the objects that configure a built-in generator or transformer.
BUILTIN_FIELDS: dict[tuple[str, ...], Role] = {
    ("path",): "patch",
    ("paths", EACH): "patch",
    ("replacements", EACH, "path"): "data",
    **dict.fromkeys(_GENERATOR_FILES, "data"),
}

_REMOTE = r"(?i)\s*(https?:|git::|[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])"
_COMMENTED_OUT = r"(?m)^[ \t]*#[ \t#]*-[ \t]*[\"']?([^\s#\"']+)"
_SELECTORS = (
    ("patches", EACH, "target"),
    ("patchesJson6902", EACH, "target"),
    ("replacements", EACH, "source"),
    ("replacements", EACH, "targets", EACH, "select"),
    ("replacements", EACH, "targets", EACH, "reject", EACH),
    ("vars", EACH, "objref"),
)


class Entry(NamedTuple):
    """A field through which kustomize would open a file, a folder or a connection."""

    role: Role
    located: Located
    text: str  # The path or address as written.
    path: str  # From the repository's root.
    problem: Literal["remote", "outside"] | None = None


class ListedPatch(NamedTuple):
    source: Located  # A path, or the patch itself.
    is_inline: bool
    target: Located | None
    is_late: bool  # It is applied after the namespace and the names change.


class KustomizationFile:
    def __init__(self, file: SourceFile, folder: str | None = None) -> None:
        """`folder` is where its paths start, if that is not where the file lies."""
        self.file = file
        self.folder = posixpath.dirname(file.path) if folder is None else folder
        # A file that is empty or does not parse stands as an empty mapping.
        self.root = (documents_of(file) or documents_of(SourceFile(file.path, "{}")))[0]
        self.is_component = self.root.string("kind") == "Component"
        self.namespace, self.prefix, self.suffix = map(self.root.string, ("namespace", "namePrefix", "nameSuffix"))

    @cached_property
    def entries(self) -> list[Entry]:
        return list(entries_in(self.root, _FIELDS, self.folder))

    def paths_of(self, *roles: Role) -> list[str]:
        """Those within the repository. They need not exist."""
        return [entry.path for entry in self.entries if entry.role in roles and not entry.problem]

    def commented_out(self) -> set[str]:
        """The paths of the list items that stand only in comments."""
        items = {joined(self.folder, text) for text in re.findall(_COMMENTED_OUT, self.file.text)}
        return items - {entry.path for entry in self.entries}

    def patches(self) -> Iterator[ListedPatch]:
        """In the order in which kustomize applies them."""
        yield from _untargeted(self.root.strings("patchesStrategicMerge", EACH), is_late=False)
        for key, is_late in ("patches", False), ("patchesJson6902", True):
            for entry in self.root.select(key, EACH):
                yield from _targeted(entry, is_late=is_late)

    def renamed_images(self) -> Iterator[tuple[str, str]]:
        """Each new image name, with the one that it replaces."""
        images = self.root.select("images", EACH)
        return ((new, image.string("name")) for image in images if (new := image.string("newName")))

    def selects_by_version(self, kind: str, version: str) -> bool:
        selectors = (located for steps in _SELECTORS for located in self.root.select(*steps))
        return any(it.string("version") == version and kind in (it.string("kind") or kind) for it in selectors)


def builtin_patches(builtin: Located) -> Iterator[ListedPatch]:
    """Those of an object that configures one of kustomize's own transformers."""
    yield from _targeted(builtin, is_late=True)
    yield from _untargeted(builtin.strings("paths", EACH) + builtin.strings("patches"), is_late=True)


def _untargeted(entries: list[Located], *, is_late: bool) -> Iterator[ListedPatch]:
    return (ListedPatch(entry, is_inline(entry.value), None, is_late) for entry in entries)


def _targeted(entry: Located, *, is_late: bool) -> Iterator[ListedPatch]:
    target = next((located for located in entry.select("target") if located.value is not None), None)
    for key in "path", "patch", "jsonOp":
        yield from (ListedPatch(source, key != "path", target, is_late) for source in entry.strings(key))


def entries_in(root: Located, fields: dict[tuple[str, ...], Role], folder: str) -> Iterator[Entry]:
    """Paths are relative to `folder`. YAML that is written in place of a path is passed over."""
    keys = {key.casefold() for key in root.value} if isinstance(root.value, dict) else ()
    for steps, role in fields.items():
        if steps[0].casefold() not in keys:
            continue
        for located in root.strings(*steps):
            text = located.value.split("=", 1)[-1] if "files" in steps else located.value
            path = joined(folder, text)
            # kustomize tries as a path whatever it cannot read as YAML, so these two tests come first.
            if re.match(_REMOTE, text):
                yield Entry(role, located, text, path, "remote")
            elif path.startswith(("/", "../")) or path == "..":
                yield Entry(role, located, text, path, "outside")
            elif not (steps[-1] == EACH and role in ("patch", *PLUGIN_ROLES) and is_inline(text)):
                yield Entry(role, located, text, path)


def is_inline(text: str) -> bool:
    return ":" in text and any(isinstance(document.data, dict) for document in parse(text).documents)


def joined(folder: str, path: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, path))
    return "" if path == "." else path


def is_kustomization(path: str) -> bool:
    return posixpath.basename(path) in KUSTOMIZATION_NAMES


def possible_paths(folder: str) -> list[str]:
    return [posixpath.join(folder, name) for name in KUSTOMIZATION_NAMES]


def kustomizations_above(repository: Repository, path: str) -> list[KustomizationFile]:
    places = (place for folder in folders_above(path) for place in possible_paths(folder))
    return [KustomizationFile(file) for file in repository.files(places)]


def feeds_bundle(folder: str) -> bool:
    """Whether `make bundle` reads a kustomization's output. Nobody applies that."""
    return f"/{BUNDLE_SOURCES}/" in f"/{folder}/"


def bundle_roots(repository: Repository, project: str) -> list[str]:
    """The kustomizations that `make bundle` may build: one, or one in a subfolder for each bundle."""
    return [*filter(is_kustomization, repository.below(posixpath.join(project, BUNDLE_SOURCES)))]
