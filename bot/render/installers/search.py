"""Finds the files that hold installers. Names choose what is read first, and nothing is parsed."""

import posixpath
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from bot.render.rendering import Request
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES, is_kustomization
from rules.lib.paths import folders_above
from rules.lib.patterns import lazy_pattern

MOST_PROBED = 50
MOST_READ = 3000
_MOST_ALONG = 40  # Kustomizations or files of charts, which leave room for others in their batch.
_TELLING = lazy_pattern(
    r"(?i)argo-?cd|(^|/)(argo|clusters)/|flux|gotk|gitops|app(lication)?-?set|helm-?release|(^|/)(ks|hr)\."
)
_LIKELY = lazy_pattern(r"(?i)(^|/)(apps|applications?|bootstrap)/|(^|[/_.-])(application|app|release)\.ya?ml$")
_HOLDS_NONE = lazy_pattern(r"(^|/)(templates|crds|crd/bases|\.github)/|(^|/)(Chart\.yaml|values\.yaml)$")
_VERSION = lazy_pattern(
    rb"""apiVersion["']?\s*:\s*["']?(argoproj\.io|(helm|kustomize|source)\.(toolkit|extensions)\.fluxcd\.io)/"""
)
_KIND = lazy_pattern(
    rb"""kind["']?\s*:\s*["']?(Application(Set)?|HelmRelease|Kustomization|GitRepository|ArtifactGenerator)\b"""
)


class Found(NamedTuple):
    paths: frozenset[str] = frozenset()  # On either side.
    searched: tuple[str, ...] = ()
    is_cut: bool = False


def installer_files(request: Request) -> Found:
    old, new, config = request.old, request.new, request.config
    if all(_is_for_olm(new if path in new.entries else old, path) for path in sorted(request.touched)):
        return Found()

    def usable(paths: Iterable[str]) -> Iterable[str]:
        return (path for path in paths if not config.ignores(path) and config.standing(path) == "installed")

    manifests = searchable(new.paths)
    touched = [*usable(searchable(request.touched))]
    along = _read_anyway(request, manifests)
    has_builds = any(path.endswith(("Chart.yaml", *KUSTOMIZATION_NAMES)) for side in (new, old) for path in side.paths)
    probed = [*usable(first_searched(manifests, has_batch=bool(along), has_builds=has_builds))]
    new.read([*probed, *along])
    seen = _holding(new, [*touched, *probed, *usable(filter(is_kustomization, along))]) | _holding(old, touched)
    if not seen:
        return Found()
    others = [*usable(sorted(manifests, key=_order))]
    searched = tuple(dict.fromkeys([*touched, *others[:MOST_READ]]))
    return Found(frozenset(seen | _holding(new, searched)), searched, len(others) > MOST_READ)


def _is_for_olm(workspace: Workspace, path: str) -> bool:
    """Only OLM installs it, so a catalog's many files are not searched."""
    if any(f"{folder}/metadata/annotations.yaml" in workspace.entries for folder in folders_above(path) if folder):
        return True
    if "catalog" not in path or not has_manifest_suffix(path):
        return False
    from rules.lib.kube.olm.catalog import is_catalog

    return any(map(is_catalog, workspace.files([path])))


def searchable(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if has_manifest_suffix(path) and not _HOLDS_NONE.search(path)]


def first_searched(manifests: list[str], *, has_batch: bool, has_builds: bool = True) -> list[str]:
    """Those with telling names. All of a small repository, if they can join a batch that is read anyway."""
    is_small = has_batch and len(manifests) <= MOST_PROBED
    named = (path for path in manifests if _rank(path) >= (1 if has_builds else 2))
    return manifests if is_small else sorted(named, key=_order)[:MOST_PROBED]


@lru_cache(maxsize=32_768)
def _rank(path: str) -> int:
    return 2 if _TELLING.search(path) else 1 if _LIKELY.search(path) else 0


def _order(path: str) -> tuple[int, int, str]:
    return -_rank(path), path.count("/"), path


def _read_anyway(request: Request, manifests: list[str]) -> list[str]:
    """What the renderers are about to ask for. A few more files in that batch cost no further call."""
    new = request.new
    above = {folder for path in request.touched for folder in folders_above(path)}
    charts = [folder for folder in above if posixpath.join(folder, "Chart.yaml") in new.entries]
    of_charts = [path for path in new.paths if path.endswith("Chart.yaml")] if charts else []
    kustomizations = [*filter(is_kustomization, manifests)]
    batches = of_charts, kustomizations, [path for path in kustomizations if posixpath.dirname(path) in above]
    return [path for batch in batches if len(batch) <= _MOST_ALONG for path in batch if path not in request.touched]


def _holding(workspace: Workspace, paths: Iterable[str]) -> set[str]:
    holds = workspace.cache.renders.setdefault("holds an installer", cache(holds_installer))
    contents = workspace.read(paths).items()
    return {path for path, content in contents if isinstance(content, bytes) and holds(path, content)}


def holds_installer(path: str, content: bytes) -> bool:
    if is_kustomization(path):
        return b"helmCharts" in content
    is_suspect = b"argoproj.io/" in content or b"fluxcd.io/" in content
    # The examples in an operator's CSV, or in its catalog, install nothing.
    return is_suspect and b"alm-examples" not in content and bool(_VERSION.search(content) and _KIND.search(content))
