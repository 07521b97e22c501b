"""Which APIs a repository defines itself. A CRD can be megabytes, so names and text are asked before a parser."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.answer import Answer
from rules.lib.kube.repository import Repository
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, mappings_at, string_at

_CRD = "CustomResourceDefinition"
# Copies of other projects' CRDs are kept in these.
_BORROWED = frozenset(
    ("vendor", "third_party", "third-party", "node_modules", "test", "tests", "testdata", "hack", "external")
)


class OwnApis:
    """Get it with `snapshot.shared(OwnApis)`. Each question is answered from the cheapest source that can."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._repository = snapshot.repository
        self._units: dict[Unit, _Installed] = {}
        self._projects: dict[tuple[str, frozenset[str]], _Project] = {}
        self._in_text: dict[SourceFile, dict[str, set[str]]] = {}

    def defines(self, unit: Unit, near: str, group: str, plural: str = "") -> bool:
        """Whether there is a CRD for the resource or, with no plural, for anything in the group."""
        if "." not in group:
            return False

        def has(plurals: dict[str, set[str]]) -> bool:
            return group in plurals and (not plural or plural in plurals[group])

        if has(self._installed(unit).plurals):
            return True
        if unit.kind == "bundle":  # Its neighbours in a catalog are other people's operators.
            return False
        if has(self._project(near).plurals_in_file_names):
            return True
        return bool(self._has_file(near, group, lambda file: has(self._plurals_in(file))))

    def in_group(self, unit: Unit, near: str, group: str) -> list[tuple[str, str]]:
        """The group and plural of each CRD in a group, or in any for `*`."""
        for plurals in self._known(unit, near) if "." in group or group == "*" else ():
            if found := [(each, plural) for each in plurals if group in (each, "*") for plural in plurals[each]]:
                return sorted(found)
        return []

    def nearby(self, unit: Unit, near: str, group: str, *, may_read: bool) -> set[str]:
        """The plurals of a group that show in the unit, in the names of files and, if need be, in the nearest files."""
        plurals = set(self._installed(unit).plurals.get(group, ()))
        if unit.kind != "bundle":
            project = self._project(near)
            plurals.update(project.plurals_in_file_names.get(group, ()))
            for file in self._crd_files(near) if may_read else ():
                plurals.update(self._plurals_in(file).get(group, ()) if project.is_own(file.path) else ())
        return plurals

    def serves(self, unit: Unit, resource: Resource) -> bool:
        """Whether a CRD serves the resource's own version, or may."""
        wanted = resource.group, resource.version, resource.kind
        if wanted in self._installed(unit).served:
            return True

        def serves_it(file: SourceFile) -> bool:
            return resource.group in self._plurals_in(file) and wanted in _served(file.resources)

        return unit.kind != "bundle" and self._has_file(resource.path, resource.group, serves_it) is not False

    def _known(self, unit: Unit, near: str) -> Iterator[dict[str, set[str]]]:
        yield self._installed(unit).plurals
        if unit.kind != "bundle":
            project = self._project(near)
            yield project.plurals_in_file_names
            files = self._crd_files(near).widened("hinted")
            files.leaves_open("which CRDs the project has")
            found = (self._plurals_in(file) for file in files if project.is_own(file.path))
            yield _by_group(f"{plural}.{group}" for it in found for group in it for plural in it[group])

    def _crd_files(self, near: str) -> Answer[SourceFile]:
        return self._repository.search([_CRD], near=near, hints=("crd", "customresource"))

    def _has_file(self, near: str, group: str, test: Callable[[SourceFile], bool]) -> bool | None:
        project = self._project(near)
        question = f"whether the project has CRDs of {code(group)}"
        return self._crd_files(near).has(lambda file: project.is_own(file.path) and test(file), question, "hinted")

    def _plurals_in(self, file: SourceFile) -> dict[str, set[str]]:
        if file not in self._in_text:
            self._in_text[file] = _by_group(_crd_names(file.text))
        return self._in_text[file]

    def _installed(self, unit: Unit) -> "_Installed":
        if unit not in self._units:
            self._units[unit] = _Installed(unit.resources)
        return self._units[unit]

    def _project(self, near: str) -> "_Project":
        key = self._repository.project(near), _BORROWED.difference(near.split("/"))
        if key not in self._projects:
            self._projects[key] = _Project(self._repository, *key)
        return self._projects[key]


class _Installed:
    def __init__(self, resources: list[Resource]) -> None:
        owned = (
            string_at(entry, "name")
            for csv in resources
            if csv.kind == "ClusterServiceVersion"
            for _, entry in mappings_at(csv.data, "spec", "customresourcedefinitions", "owned")
        )
        self.plurals = _by_group((*owned, *(crd.name for crd in resources if crd.kind == _CRD)))
        self.served = _served(resources)


class _Project:
    def __init__(self, repository: Repository, folder: str, borrowed: frozenset[str]) -> None:
        self._repository = repository
        self._folder = folder
        self._borrowed = borrowed

    @cached_property
    def plurals_in_file_names(self) -> dict[str, set[str]]:
        """controller-gen writes `GROUP_PLURAL.yaml`."""
        paths = (path for path in self._repository.below(self._folder) if "crd" in path and self.is_own(path))
        matches = (re.fullmatch(r"([a-z0-9.-]+)_([a-z0-9]+)\.ya?ml", path.rpartition("/")[2]) for path in paths)
        return _by_group(f"{match[2]}.{match[1]}" for match in matches if match)

    def is_own(self, path: str) -> bool:
        return self._borrowed.isdisjoint(path.split("/"))


def _crd_names(text: str) -> Iterator[str]:
    """Works on a chart's templates too: a CRD's name is the one that starts with its plural."""
    plurals = set(re.findall(r"""plural["']?: *["']?([a-z0-9-]+)""", text))
    for plural, group in re.findall(r"""name["']?: *["']?([a-z0-9-]+)\.([a-z0-9.-]+)""", text):
        if plural in plurals:
            yield f"{plural}.{group}"


def _by_group(crd_names: Iterable[str]) -> dict[str, set[str]]:
    plurals = defaultdict(set)
    for name in crd_names:
        plural, _, group = name.partition(".")
        plurals[group].add(plural)
    return plurals


def _served(resources: Iterable[Resource]) -> set[tuple[str, str, str]]:
    return {
        (string_at(crd.data, "spec", "group"), version, string_at(crd.data, "spec", "names", "kind"))
        for crd in resources
        if crd.kind == _CRD
        for version in (
            [string_at(entry, "name") for _, entry in mappings_at(crd.data, "spec", "versions") if dig(entry, "served")]
            or [string_at(crd.data, "spec", "version")]
        )
    }
