"""What `make bundle` builds from, as written. kustomize overwrites namespaces, so its output cannot tell."""

import posixpath
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from rules.engine.bundles import CSV
from rules.engine.snapshot import Snapshot
from rules.lib.kube.kustomization import (
    BUNDLE_SOURCES,
    KustomizationFile,
    bundle_roots,
    is_kustomization,
    possible_paths,
)
from rules.lib.kube.repository import Repository
from rules.lib.kube.resource import Resource
from rules.lib.paths import folders_above

_KINDS_OF_INTEREST = ("ServiceAccount", "Deployment", CSV)


class Sources(NamedTuple):
    resources: list[Resource]  # At least all accounts, deployments and bindings of accounts.
    operator_namespaces: set[str]  # Those that stand for wherever the operator is installed.
    kustomizations: set[str]


def touched_sources(snapshot: Snapshot) -> Iterator[Sources]:
    """Of each bundle of a project in which the change may have added an account."""
    repository = snapshot.repository
    paths = [path for path in snapshot.touched if path.endswith((".yaml", ".yml", ".json", "Kustomization"))]
    roots_of = cache(partial(bundle_roots, repository))
    projects = {path: above[0] for path in paths if (above := [*filter(roots_of, folders_above(path))])}
    # The old side has nothing to go by: the account may have been in a file that the change only renames.
    relevant = (
        projects[file.path]
        for file in repository.files(projects)
        if "ServiceAccount" in file.text or is_kustomization(file.path)
    )
    for project in sorted(set(relevant if snapshot.before else projects.values())):
        beside = repository.below(posixpath.join(project, BUNDLE_SOURCES))
        has_csv_file = any("clusterserviceversion" in path for path in beside)
        builds = {root: _follow(repository, root) for root in roots_of(project)}
        included = {path for root, build in builds.items() for path in build.kustomizations - {root}}
        for root, sources in builds.items():
            if root not in included and (has_csv_file or any(resource.kind == CSV for resource in sources.resources)):
                yield sources


def _follow(repository: Repository, root: str) -> Sources:
    """One batch of reads for each level of kustomizations, and one for what they list."""
    seen = {root}
    level = {root: ""}  # Each file with the namespace of the outermost kustomization that sets one.
    listed: dict[str, str] = {}
    while level:
        outer, level = level, {}
        for file in repository.files(outer):
            kustomization = KustomizationFile(file)
            namespace = outer[file.path] or kustomization.namespace
            for path in kustomization.paths_of("resource", "component"):
                inner = next((it for it in possible_paths(path) if it in repository.paths), None)
                if inner and inner not in seen:
                    seen.add(inner)
                    level[inner] = namespace
                elif not inner and "/crd/bases/" not in path:
                    listed.setdefault(path, namespace)
    files = (file for file in repository.files(listed) if any(kind in file.text for kind in _KINDS_OF_INTEREST))
    resources = [resource for file in files for resource in file.resources]
    deployments = [resource for resource in resources if resource.kind == "Deployment"]
    built = {listed[resource.path] for resource in deployments or resources}
    return Sources(resources, {"system", *built, *(deployment.namespace for deployment in deployments)}, seen)
