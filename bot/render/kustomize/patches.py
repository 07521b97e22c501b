"""The patches of a kustomization, and the objects that each is meant for."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from bot.render.kustomize.kustomization import Kustomization
from rules.lib.kube.kustomization import builtin_patches
from rules.lib.kube.located import Located, documents_of
from rules.lib.openapi.patterns import matches
from rules.lib.yaml.fields import mapping_at, string_at


class Candidate(NamedTuple):
    """An object as a patch meets it. It answers to every name and namespace that it has had."""

    api_version: str
    kind: str
    names: Collection[str]
    namespaces: Collection[str]
    metadata: Any


class Selector(NamedTuple):
    """The `target` of a patch, or the `select` of a replacement."""

    kind: str
    name: str
    namespace: str
    group: str
    version: str
    labels: str
    annotations: str

    @staticmethod
    def of(located: Located) -> "Selector":
        keys = "kind", "name", "namespace", "group", "version", "labelSelector", "annotationSelector"
        return Selector(*map(located.string, keys))

    def selects(self, candidate: Candidate) -> bool:
        group, _, version = candidate.api_version.rpartition("/")
        return (
            _matches(self.kind, [candidate.kind])
            and _matches(self.name, candidate.names)
            and _matches(self.namespace, candidate.namespaces)
            and _matches(self.group, [group])
            and _matches(self.version, [version])
            and _satisfies(self.labels, mapping_at(candidate.metadata, "labels"))
            and _satisfies(self.annotations, mapping_at(candidate.metadata, "annotations"))
        )


class PatchDocument(NamedTuple):
    """One document of a patch: a mapping to merge, or a list of JSON patch operations."""

    body: Located
    target: Selector | None

    def may_be_for(self, kinds: Collection[str]) -> bool:
        return _matches(self.target.kind if self.target else string_at(self.body.value, "kind"), kinds)

    def applies_to(self, candidate: Candidate) -> bool:
        if self.target:
            return self.target.selects(candidate)
        data = self.body.value
        namespace = string_at(data, "metadata", "namespace")
        return (
            string_at(data, "kind") == candidate.kind
            and string_at(data, "metadata", "name") in candidate.names
            and (not namespace or namespace in candidate.namespaces)
        )


class Patches(NamedTuple):
    """In the order in which kustomize applies them."""

    early: list[PatchDocument]  # Before the namespace and names change.
    late: list[PatchDocument]


def patches_of(kustomization: Kustomization) -> Patches:
    files = {(id(entry.located.origin), entry.located.field): entry.target for entry in kustomization.targets("patch")}

    def bodies(path: Located) -> list[Located]:
        file = kustomization.workspace.file(files.get((id(path.origin), path.field), ""))
        return documents_of(file) if file else []

    found = Patches([], [])
    configured = (patch for _, builtin in kustomization.builtins for patch in builtin_patches(builtin))
    for source, is_inline, target, is_late in (*kustomization.patches(), *configured):
        documents = source.embedded() if is_inline else bodies(source)
        selector = Selector.of(target) if target else None
        (found.late if is_late else found.early).extend(PatchDocument(body, selector) for body in documents)
    return found


def _matches(pattern: str, texts: Collection[str]) -> bool:
    if not pattern or pattern in texts:
        return True
    if re.fullmatch(r"[\w.:-]+", pattern):
        return False
    return any(matches(f"^(?:{pattern})$", text) for text in texts)


def _satisfies(selector: str, labels: dict[str, Any]) -> bool:
    for term in re.finditer(r"(!?)([\w./-]+)\s*(?:(!=|==?)\s*([\w.-]*)|(in|notin)\s*\(([^()]*)\))?", selector):
        absent, key, sign, value, word, values = term.groups()
        wanted = [value] if sign else [item.strip() for item in (values or "").split(",")]
        holds = key in labels and (not (sign or word) or labels[key] in wanted)
        if holds == (bool(absent) or sign == "!=" or word == "notin"):
            return False
    return True
