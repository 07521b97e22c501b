"""Pairs custom resources with their CRDs, wherever the change touches one or the other."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

from rules.crd.compare.copies import is_set_apart, release_in
from rules.crd.samples.patches import patch_paths, patched_fields
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import CRD_KIND, Definition, definitions
from rules.lib.kube.groups import is_custom_group
from rules.lib.kube.kustomization import is_kustomization
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile, Written
from rules.lib.quoting import code
from rules.lib.yaml.document import parse
from rules.lib.yaml.fields import FieldPath, mapping_at, mappings_at, string_at, strings_at

ALM_EXAMPLES: FieldPath = ("metadata", "annotations", "alm-examples")
CSV_KIND = "ClusterServiceVersion"

_SAMPLE_HINTS = ("sample", "example", "clusterserviceversion", "_cr.")
_CRD_HINTS = ("crd", "customresourcedefinition")
_MOST_BESIDE = 100
_MUTATES = ("MutatingWebhookConfiguration", "MutatingAdmissionWebhook")  # The kind, and the type in a CSV.


class Sample(NamedTuple):
    holder: Resource  # The custom resource itself, or the CSV that has it in `alm-examples`.
    data: dict[str, Any]

    @property
    def is_alm_example(self) -> bool:
        return self.data is not self.holder.data

    @property
    def type(self) -> tuple[str, str]:
        """Its group and kind."""
        return string_at(self.data, "apiVersion").rpartition("/")[0], string_at(self.data, "kind")

    @property
    def name(self) -> str:
        return string_at(self.data, "metadata", "name") if self.is_alm_example else self.holder.written_name


class Catalogue:
    """Of one snapshot. A file is parsed only when its text shows that it may matter."""

    def __init__(self, snapshot: Snapshot, later: "Catalogue | None" = None) -> None:
        """The old side looks for the same resources as `later`, also where it has none of their CRDs."""
        self._snapshot = snapshot
        self._touched: defaultdict[tuple[str, str], list[Definition]] = defaultdict(list)
        for definition in definitions(snapshot.resources):
            self._touched[definition.group, definition.kind].append(definition)
        self._sought: dict[tuple[str, str], list[Definition]] = (later or self)._touched
        self._chosen: dict[tuple[tuple[str, str], str, bool], Definition | None] = {}
        self._patches: dict[str, frozenset[str]] = {}
        self.patched: set[tuple[str, str]] = set()  # Objects that a patch may complete. Filled by `samples`.

    @cached_property
    def samples(self) -> list[Sample]:
        """Those that the change touches, and those of a touched CRD."""
        found = [sample for resource in self._snapshot.resources for sample in _samples_in(resource)]
        for file in self._untouched_files():
            if self._is_patch(file.path):
                self.patched.update(resource.identity for resource in file.resources)
            else:
                found += [s for resource in file.resources for s in _samples_in(resource) if s.type in self._sought]
        return found

    def is_rendered(self, sample: Sample) -> bool:
        unit = self._snapshot.unit_of(sample.holder)
        return unit is not None and unit.kind in ("chart", "kustomization")

    def is_as_before(self, sample: Sample) -> bool:
        """Whether it and its CRD render as they did, so that it can have no new flaw."""

        def is_unchanged(resource: Resource) -> bool:
            return (old := self._snapshot.change.previous(resource)) is not None and old.data == resource.data

        if not (self.is_rendered(sample) and is_unchanged(sample.holder)):
            return False
        if sample.type not in self._touched:
            return True
        definition = self.definition_for(sample)
        return definition is not None and is_unchanged(definition.resource)

    def has_namesake_beside(self, sample: Sample) -> bool:
        """A patch that nothing lists yet has the name of its object. So do samples, which are all whole."""
        holder, repository = sample.holder, self._snapshot.repository
        if self._snapshot.settings(holder.path).standing != "installed":
            return False
        below = (it for it in repository.below(posixpath.dirname(holder.path)) if it.endswith((".yaml", ".yml")))
        paths = sorted((it for it in below if it != holder.path), key=lambda it: it.count("/"))[:_MOST_BESIDE]
        others = (it for file in repository.files(paths) if holder.name in file.text for it in file.resources)
        is_built_here = any(map(is_kustomization, repository.paths))
        return is_built_here and any(
            it.identity == holder.identity and it.namespace == holder.namespace for it in others
        )

    def is_patched_at(self, definition: Definition, field: FieldPath) -> bool:
        """Whether a kustomization installs the CRD with another schema for a field than the one that was read."""
        if not isinstance(definition.resource.origin, Written):
            return False
        names = tuple(step for step in field if isinstance(step, str))
        key = patched_fields, self, definition.resource.path
        patched = self._snapshot.memo.kept(key, lambda: patched_fields(self._snapshot.repository, definition))
        return any(names[: len(it)] == it for it in patched)

    def is_stub(self, definition: Definition) -> bool:
        """A CRD with no fields only lets a test cluster take another project's objects. A new one may be a mistake."""
        schemas = (version.schema for version in definition.versions)
        is_bare = all(mapping_at(it).keys() <= {"type", "description"} and it for it in schemas)
        is_new = definition.resource.path in self._snapshot.touched
        return is_bare and (not is_new or definition.group.endswith(".openshift.io"))

    def is_defaulted(self, definition: Definition) -> bool:
        """Whether a mutating webhook sees its resources, and may fill in what the schema requires."""
        hints = ("webhook", "clusterserviceversion")
        files = self._snapshot.repository.search(_MUTATES, near=definition.resource.path, hints=hints)
        hooks = (
            hook
            for file in files
            if definition.plural in file.text and not _is_template(file)
            for resource in file.resources
            for hook in _mutating_hooks(resource)
        )
        rules = (rule for hook in hooks for _, rule in mappings_at(hook, "rules"))
        return any(definition.plural in strings_at(rule, "resources") for rule in rules)

    def definition_for(self, sample: Sample) -> Definition | None:
        folder = posixpath.dirname(sample.holder.path)
        # A bundle answers to its own CRDs alone: a catalog holds every past version beside it.
        beside_only = sample.is_alm_example and "bases" not in folder.split("/")
        key = sample.type, folder, beside_only
        if key not in self._chosen:
            self._chosen[key] = self._searched_definition(sample, folder, beside_only)
        return self._chosen[key]

    def _searched_definition(self, sample: Sample, folder: str, beside_only: bool) -> Definition | None:
        """The files with telling names go first, since reading all may take many API calls."""
        group, kind = sample.type
        search = partial(self._snapshot.repository.search, [CRD_KIND], near=sample.holder.path)
        files = search(hints=_CRD_HINTS)
        definition = self._nearest_definition(sample, folder, beside_only, files)
        if definition is None and files.gap:
            files = search(hints=(*_CRD_HINTS, f"{group}_", f"{kind.lower()}s.")).widened("hinted")
            definition = self._nearest_definition(sample, folder, beside_only, files)
            if definition is None:
                files = search(hints=_CRD_HINTS).widened()
                definition = self._nearest_definition(sample, folder, beside_only, files)
        if definition is None:
            files.leaves_open(f"whether the project has a CRD for {code(kind)}")
        return definition

    def _nearest_definition(
        self, sample: Sample, folder: str, beside_only: bool, found: Iterable[SourceFile]
    ) -> Definition | None:
        group, kind = sample.type
        repository, near = self._snapshot.repository, sample.holder.path
        project = repository.project(near)
        touched = {each.resource.path: each for each in self._touched.get(sample.type, ())}
        files = {file.path: file for file in found}
        is_example = self._snapshot.settings(near).standing == "example"

        def speaks_for_sample(path: str) -> bool:
            if beside_only or repository.project(path) != project:
                return posixpath.dirname(path) == folder
            return not is_set_apart(path, near)

        def remoteness(path: str) -> tuple[bool, int, bool, bool, bool, str]:
            # An example is written for the API as it is now, and copies catch up at a release.
            is_source = is_example and "/crd/bases/" in path and "experimental" not in path
            shared = posixpath.commonprefix([path.split("/")[:-1], folder.split("/")])
            return (
                not (is_source or posixpath.dirname(path) == folder),
                -len(shared),
                bool(release_in(path)),
                "/crd/bases/" not in path,
                path not in touched,
                path,
            )

        for path in sorted(filter(speaks_for_sample, {*touched, *files}), key=remoteness):
            if path in touched:
                return touched[path]
            file = files[path]
            if file.once(_says, "group", group) and file.once(_says, "kind", kind) and not _is_template(file):
                for definition in definitions(file.resources):
                    if (definition.group, definition.kind) == sample.type and not self._is_patch(path):
                        return definition
        return None

    def _untouched_files(self) -> Iterator[SourceFile]:
        snapshot = self._snapshot
        seen = {resource.path for resource in snapshot.resources}
        places = {
            (snapshot.repository.project(definition.resource.path), group): definition.resource.path
            for (group, _), copies in self._sought.items()
            for definition in copies
        }
        for (_, group), near in places.items():
            files = snapshot.repository.search([f"{group}/"], near=near, hints=_SAMPLE_HINTS).widened()
            files.leaves_open(f"whether every resource of {code(group)} in the project still fits")
            for file in files:
                if file.path not in seen and file.once(_uses_group, group) and not _is_template(file):
                    seen.add(file.path)
                    yield file

    def _is_patch(self, path: str) -> bool:
        folder = posixpath.dirname(path)
        if folder not in self._patches:
            self._patches[folder] = patch_paths(self._snapshot.repository, folder)
        return path in self._patches[folder] or bool(re.search(r"(?<!dis)patch(es)?(?![a-z])", path.lower()))


def _samples_in(resource: Resource) -> list[Sample]:
    samples = [Sample(resource, resource.data)]
    if resource.kind == CSV_KIND:
        documents = parse(string_at(resource.data, *ALM_EXAMPLES)).documents
        samples = [Sample(resource, data) for document in documents for _, data in mappings_at(document.data)]
    return [sample for sample in samples if is_custom_group(sample.type[0])]


def _mutating_hooks(resource: Resource) -> list[dict[str, Any]]:
    if resource.kind == _MUTATES[0]:
        return [hook for _, hook in mappings_at(resource.data, "webhooks")]
    return [it for _, it in mappings_at(resource.data, "spec", "webhookdefinitions") if it.get("type") == _MUTATES[1]]


def _says(text: str, key: str, value: str) -> bool:
    return value in text and bool(re.search(rf"""{key}["']?\s*:\s*["']?{re.escape(value)}(?![\w.-])""", text))


def _uses_group(text: str, group: str) -> bool:
    return bool(re.search(rf"apiVersion\W+{re.escape(group)}/", text))


def _is_template(file: SourceFile) -> bool:
    return "/templates/" in f"/{file.path}" and "{{" in file.text
