"""Takes one object through the patches, labels and namespaces of its kustomizations, without kustomize."""

from collections.abc import Iterable
from typing import NamedTuple

from bot.render.kustomize.kustomization import Kustomization
from bot.render.kustomize.layout import Layout, Placed, renamed
from bot.render.kustomize.patches import Candidate, PatchDocument
from bot.render.kustomize.traced import Traced, merge, operate
from rules.lib.kube.address import is_cluster_scoped
from rules.lib.kube.located import EACH, Located
from rules.lib.yaml.fields import mapping_at

_METADATA_SETTINGS: dict[str, list[tuple[str, ...]]] = {
    "labels": [("commonLabels",), ("labels", EACH, "pairs")],
    "annotations": [("commonAnnotations",)],
}


class Replayed(NamedTuple):
    root: Traced
    candidate: Candidate  # With all the names that it had.
    is_deleted: bool


def replay(placed: Placed, layout: Layout) -> Replayed:
    """Names keep their written form, so that references between objects still hold."""
    replayer = _Replayer(placed)
    for layer in placed.layers:
        patches = layout.patches(layer)
        replayer.patch(patches.early)
        replayer.transform(layer, layout)
        replayer.patch(patches.late)
    return Replayed(replayer.root, replayer.candidate, replayer.is_deleted)


class _Replayer:
    def __init__(self, placed: Placed) -> None:
        self.root = Traced(placed.located)
        self.is_deleted = False
        self._written = written = placed.written
        self._names = [written.name]
        self._namespaces = [written.namespace or "default"]
        self._is_built_in = "." not in written.group or written.group.endswith(".k8s.io")

    @property
    def candidate(self) -> Candidate:
        metadata = self.root.at("metadata")
        names = [*self._names, self.root.string("metadata", "name")]
        namespaces = [*self._namespaces, self.root.string("metadata", "namespace")]
        return Candidate(self._written.api_version, self._written.kind, names, namespaces, metadata and metadata.value)

    def patch(self, patches: Iterable[PatchDocument]) -> None:
        candidate = self.candidate
        for patch in patches:
            if not patch.applies_to(candidate):
                continue
            body = patch.body
            if isinstance(body.value, dict):
                self.is_deleted |= body.value.get("$patch") == "delete"
                merge(self.root, _without_identity(body), by_key=self._is_built_in)
            for operation in body.select(EACH) if isinstance(body.value, list) else ():
                operate(self.root, operation)
            candidate = self.candidate

    def transform(self, layer: Kustomization, layout: Layout) -> None:
        kind = self._written.kind
        self._names.append(renamed(kind, self._names[-1], layer))
        metadata = self.root.at("metadata")
        if metadata is None:
            return
        for key, settings in _METADATA_SETTINGS.items():
            for pairs in (located for steps in settings for located in layer.root.select(*steps)):
                if mapping_at(pairs.value):
                    _set_all(metadata, key, pairs)
        for namespace in layer.root.strings("namespace"):
            if not is_cluster_scoped(kind):
                metadata.put("namespace", Traced(namespace, is_setting=True))
                self._namespaces.append(namespace.value)
            if kind in ("RoleBinding", "ClusterRoleBinding"):
                self._move_subjects(namespace, layout)

    def _move_subjects(self, namespace: Located, layout: Layout) -> None:
        """A subject with no namespace is always given one: its account may be in a base that is not at hand."""
        subjects = self.root.at("subjects")
        for subject in subjects.children if subjects and isinstance(subjects.children, list) else ():
            name, old = subject.string("name"), subject.string("namespace")
            follows = not old or name == "default" or (name, old) in layout.accounts
            if follows and subject.string("kind") == "ServiceAccount":
                subject.put("namespace", Traced(namespace, is_setting=True))


def _set_all(metadata: Traced, key: str, pairs: Located) -> None:
    mapping = metadata.at(key)
    if mapping is None or mapping.children is None:
        metadata.put(key, mapping := Traced(pairs._replace(value={}), is_setting=True))
    for name in pairs.value:
        mapping.put(name, Traced(pairs.child(name), is_setting=True))


def _without_identity(body: Located) -> Located:
    """A patch's kind and name only say what it is for."""
    data = {key: value for key, value in body.value.items() if key not in ("apiVersion", "kind")}
    metadata = mapping_at(data, "metadata")
    data["metadata"] = {key: value for key, value in metadata.items() if key not in ("name", "namespace")}
    return body._replace(value=data)
