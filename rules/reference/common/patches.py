"""A kustomization's patch whose target is renamed. kustomize passes it over, and says nothing."""

from collections.abc import Iterator

from rules.engine.finding import Cause, Finding
from rules.lib.kube.kustomization import KustomizationFile, is_kustomization
from rules.lib.kube.resource import named
from rules.lib.quoting import code
from rules.reference.common.scopes import Scope

_NAME = ("metadata", "name")


def lost_patches(scope: Scope) -> Iterator[Finding]:
    olds = scope.before.resources if scope.before and scope.unit.kind == "kustomization" else []
    renamed = [(old, new) for old in olds if (new := scope.later(old)) and new.written_name != old.written_name]
    targets = dict(_targets(scope)) if renamed else {}
    for old, new in renamed:
        path = targets.get((old.kind, old.written_name))
        is_kept = any(it.written_name == old.written_name for it in scope.of_kind(old.kind))
        if path and not is_kept and (new.kind, new.written_name) not in targets and old.written_name != new.name:
            yield Finding(
                new,
                _NAME,
                f"{named(new)} is no longer patched by {code(path)}, which looks for {code(old.written_name)}. "
                "kustomize passes over a patch whose `target` matches nothing.",
                advice=f"Write {code(new.written_name)} in that `target`, or remove the patch.",
                severity="warning",
                key=f"patch in {path}",
                cause=Cause(was=old.written_name, now=new.written_name),
            )


def _targets(scope: Scope) -> Iterator[tuple[tuple[str, str], str]]:
    """Each kind and name, with the kustomization that asks for it."""
    for file in scope.snapshot.repository.files(sorted(filter(is_kustomization, scope.unit.inputs))):
        for target in (it.target for it in KustomizationFile(file).patches() if it.target):
            yield (target.string("kind"), target.string("name")), file.path
