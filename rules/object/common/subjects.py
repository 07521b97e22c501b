"""Finds the built-in objects of a snapshot, and reads each once for all the rules."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rules.engine.finding import Finding, Grouping
from rules.engine.pod_pairing import all_pods
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.apiserver.builtin.catalogue import kind_of, newest_read
from rules.lib.apiserver.builtin.decoding import Decoded
from rules.lib.kube.pods import Pod
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dig, mappings_at, stable_name, string_at
from rules.object.common.unfinished import is_filled_in, is_filled_in_after_helm, is_patch

if TYPE_CHECKING:
    from rules.lib.apiserver.builtin.guesses import Guess

_DEPLOYMENT = "apps/v1.Deployment"
_MOST_GUESSES = 50  # For one object. Each searches the schema.


class Subject:
    """An object of a stable built-in kind. Fields count from `root`, which is not empty for a deployment in a CSV."""

    def __init__(
        self,
        snapshot: Snapshot,
        unit: Unit,
        resource: Resource,
        struct: str,
        data: dict[str, Any],
        root: FieldPath = (),
    ) -> None:
        self.snapshot, self.unit, self.resource = snapshot, unit, resource
        self.struct, self.data, self.root = struct, data, root
        self.target = snapshot.settings(resource.path).kubernetes
        self.is_open: Callable[[Any], bool] = is_filled_in_after_helm if unit.kind == "chart" else is_filled_in
        # Past the data, all that is known of the next release is taken to be there.
        minor = min(self.target[1], newest_read()[1] + 1)
        key = Decoded, snapshot.memo.number(resource.data), root, minor, self.is_open
        self.decoded = snapshot.memo.kept(key, lambda: Decoded(data, struct, minor, self.is_open))

    @property
    def label(self) -> str:
        name = string_at(self.data, "metadata", "name")
        return f"Deployment {code(name)} in the CSV" if self.root else named(self.resource)

    @cached_property
    def guesses(self) -> "dict[FieldPath, Guess | None]":
        """For each unknown key."""
        unknown = [misfit for misfit in self.decoded.misfits if misfit.problem == "unknown"]
        if not unknown:
            return {}
        from rules.lib.apiserver.builtin.guesses import guess

        guessed = {misfit.field: guess(misfit, self.data, self.decoded) for misfit in unknown[:_MOST_GUESSES]}
        return {misfit.field: guessed.get(misfit.field) for misfit in unknown}

    def in_resource(self, field: FieldPath) -> FieldPath:
        return (*self.root, *(field[1:] if self.root and field[:1] == ("metadata",) else field))

    def before(self, field: FieldPath) -> Any:
        """The value that its ancestor had there."""
        ancestor = self.snapshot.change.ancestor(self.resource)
        place = self.in_resource(field)
        items = place[:-2] if place[-1:] == ("name",) else place  # Those on the way must be the same ones.
        if not ancestor or stable_name(ancestor.data, items) != stable_name(self.resource.data, items):
            return None
        return dig(ancestor.data, *place)

    def finding(self, field: FieldPath, message: str, what: str = "", told_with: str = "", **details: Any) -> Finding:
        """`what` tells the fault from the field's others. Those that agree in `told_with` share a comment."""
        place = f"{stable_name(self.data, field)}{what and '/'}{what}"
        name = string_at(self.data, "metadata", "name")
        return Finding(
            self.resource,
            type(field)(self.in_resource(field)),
            message,
            key=f"{name}/{place}" if self.root else place,
            key_before=self._key_before(field, place),
            grouping=Grouping(
                comment_key=f"object {self.root} {told_with}" if told_with else None,
                # The same in `config/` and in what is generated from it, where the name has gained a prefix.
                fault_key=f"{name.rpartition('-')[2]}/{place}" if self.struct == _DEPLOYMENT else None,
                is_copy=bool(self.root),
            ),
            **details,
        )

    def _key_before(self, field: FieldPath, place: str) -> str | None:
        """Where the change renames the container, or the deployment in a CSV."""
        pods = self.snapshot.shared(_pods_by_resource).get(self.resource, ()) if self.snapshot.before else ()
        pod = next((it for it in pods if it.field[: len(self.root)] == self.root), None)
        if not pod or not pod.before:
            return None
        for container in pod.containers:
            if self.in_resource(field)[: len(container.field)] == container.field:
                place = place.replace(f"ontainers.[{container.name}]", f"ontainers.[{container.old_name}]", 1)
        return f"{pod.before.name}/{place}" if self.root else place


def _pods_by_resource(snapshot: Snapshot) -> dict[Resource, list[Pod]]:
    return {resource: list(pods) for resource, pods in groupby(snapshot.shared(all_pods), lambda pod: pod.resource)}


def whole_objects(snapshot: Snapshot) -> list[tuple[Unit, Resource]]:
    """Without patches, and without what only names an object for OpenShift's installer to delete."""
    texts = {file.path: file.text for file in snapshot.files}
    patches: dict[str, bool] = {}

    def is_in_patch(resource: Resource) -> bool:
        if resource.path not in patches:
            patches[resource.path] = is_patch(resource, texts.get(resource.path, ""))
        return patches[resource.path]

    return [
        (unit, resource)
        for unit in snapshot.units
        for resource in unit.resources
        if unit.is_built or unit.kind == "bundle" or not is_in_patch(resource)
        if dig(resource.data, "metadata", "annotations", "release.openshift.io/delete") != "true"
    ]


def subjects(snapshot: Snapshot) -> list[Subject]:
    return [
        each for unit, resource in snapshot.shared(whole_objects) for each in _subjects_in(snapshot, unit, resource)
    ]


def _subjects_in(snapshot: Snapshot, unit: Unit, resource: Resource) -> Iterator[Subject]:
    if resource.kind == "ClusterServiceVersion":
        for root, entry in mappings_at(resource.data, "spec", "install", "spec", "deployments"):
            data = {"metadata": {"name": entry.get("name")}, "spec": entry.get("spec")}
            yield Subject(snapshot, unit, resource, _DEPLOYMENT, data, root)
    elif resource.kind != "CustomResourceDefinition":  # It has a family of its own.
        kind = kind_of(resource.api_version, resource.kind)
        if kind and kind.struct and kind.since <= snapshot.settings(resource.path).kubernetes[1]:
            data = resource.data
            if isinstance(data.get("sops"), dict):
                data = {key: value for key, value in data.items() if key != "sops"}
            yield Subject(snapshot, unit, resource, kind.struct, data)
