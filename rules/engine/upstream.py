"""Recognises another project's install file: one that was generated or downloaded, and has no source here."""

import posixpath
import re

from rules.engine.generated import GENERATED_HEADER
from rules.engine.settings import SIGNS_OF_A_PROGRAM
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.pods import WORKLOAD_KINDS
from rules.lib.kube.repository import Repository, is_in_a_chart
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import mapping_at, string_at

_CRD = "CustomResourceDefinition"
_FETCHED = r"(?im)^#.*\b(source|upstream|origin|(copied|downloaded|taken|vendored|fetched|imported) from)\W+https?://"
_FROM_GO_TYPES = "controller-gen.kubebuilder.io/version"
_APPROVED = "api-approved.kubernetes.io"  # An API of the Kubernetes project.
# Among a collection's charts or examples, such a folder names a program.
_OF_CLUSTERS = (
    r"^((?!(charts?|templates|examples?|docs|tests?)/)[^/]+/)*(clusters?|flux-system|argo-?cd|helmfile(\.d)?)/"
    r"|^(?i:ansible|talos)/|^\.sops\.ya?ml$"
)
_MAKES_MANIFESTS = r"(^|/)(Chart\.yaml|Makefile|go\.mod|PROJECT|pom\.xml|Cargo\.toml)$|\.(jsonnet|cue|dhall|k|nix)$"
_NAMES_A_GROUP = ("/PROJECT", "/groupversion_info.go", "/register.go", "/doc.go")
_HAS_GO_TYPES = r"(_types|/types_\w+)\.go$"
_OF_A_PROGRAM = r"((?:[^/]+/)*?crds?)/(?!v?\d)([^/]+)/"
_DOMAIN = r"""(?m)^  group: ["']?(?:[\w-]+\.)*([\w-]+\.[\w-]+)"""
_FEWEST_PROGRAMS, _FEWEST_DOMAINS = 5, 3
_MOST_GROUP_FILES, _MOST_SAMPLED = 50, 200
_HEADER_LENGTH = 1000


def is_upstream_file(repository: Repository, path: str) -> bool:
    file = next(iter(repository.files([path])), None)
    if file is None or "/templates/" in f"/{path}":
        return False
    if not builds_a_program(repository) and ("/upstream/" in f"/{path}" or _is_among_others_crds(repository, path)):
        return True
    header = file.text[:_HEADER_LENGTH].partition("apiVersion")[0]
    is_fetched, is_generated = ("#" in header and bool(re.search(it, header)) for it in (_FETCHED, GENERATED_HEADER))
    if not (is_fetched or is_generated or _CRD in file.text) or not file.may_hold_manifests:
        return False
    crds = [resource for resource in file.resources if resource.kind == _CRD]
    runs_something = len(file.resources) > 1 and any(resource.kind in WORKLOAD_KINDS for resource in file.resources)
    if _names_a_source(repository, header):
        return False
    if not crds:
        # A workload that was copied once is this project's from then on.
        return is_generated and runs_something and (is_fetched or not _has_path(repository, _MAKES_MANIFESTS))
    if is_fetched or (is_generated and runs_something):
        return not _defines(repository, path, crds)
    if runs_something and _FROM_GO_TYPES in file.text and _has_path(repository, _HAS_GO_TYPES):
        return not _defines(repository, path, crds)  # An operator that installs another.
    is_from_a_tool = is_generated or runs_something or _FROM_GO_TYPES in file.text
    return is_from_a_tool and _only_runs_clusters(repository) and not _defines(repository, path, crds)


def is_upstream_crd(repository: Repository, crd: Resource) -> bool:
    """One that is generated from another project's types, in whatever file it stands here."""
    marks = mapping_at(crd.data, "metadata", "annotations")
    if crd.kind != _CRD or not marks.keys() & {_FROM_GO_TYPES, _APPROVED}:
        return False
    generated = f"bases/{_spec(crd, 'group')}_{_spec(crd, 'names', 'plural')}.yaml"
    if any(path.endswith(generated) for path in repository.paths):
        return False
    # A project that names none of its groups in Go may name this one elsewhere. Few own one of Kubernetes'.
    if _has_path(repository, r"(^|/)groupversion_info\.go$" + (f"|{_HAS_GO_TYPES}" if _APPROVED in marks else "")):
        return not _has_types(repository, [crd])
    if is_in_a_chart(repository, crd.path):
        return _APPROVED in marks and not builds_a_program(repository)
    return _APPROVED in marks and _only_runs_clusters(repository)


def is_of_another_operator(repository: Repository, path: str) -> bool:
    """Whether a file installs a controller with its CRDs, in a repository whose Go types are all for others."""
    resources = [it for file in repository.files([path]) for it in file.resources]
    if not any(it.kind in WORKLOAD_KINDS for it in resources) or not _has_path(repository, _HAS_GO_TYPES):
        return False
    return not _defines(repository, path, [it for it in resources if it.kind == _CRD])


def _is_among_others_crds(repository: Repository, path: str) -> bool:
    """`crds/cert-manager/`, `crds/argocd/` and so on. In a chart, such folders sort its own."""
    found = re.match(_OF_A_PROGRAM, path)
    if not found or is_in_a_chart(repository, path):
        return False
    beside = repository.below(found[1])
    spread = beside[:: 1 + len(beside) // _MOST_SAMPLED]
    samples = {it[2]: it.string for other in spread if (it := re.match(_OF_A_PROGRAM, other))}
    files = repository.files(list(samples.values())[:_MOST_GROUP_FILES]) if len(samples) >= _FEWEST_PROGRAMS else ()
    domains = {it[1] for file in files if (it := re.search(_DOMAIN, file.text))}
    return len(domains) >= _FEWEST_DOMAINS


def _names_a_source(repository: Repository, header: str) -> bool:
    paths = (word.removeprefix("./").rstrip("./") for word in re.findall(r"(?<![\w:/.])[\w.-]+/[\w./-]+", header))
    return any(path and (path in repository.paths or repository.below(path)) for path in paths)


def _has_path(repository: Repository, pattern: str) -> bool:
    return any(map(re.compile(pattern).search, repository.paths))


def _only_runs_clusters(repository: Repository) -> bool:
    """A GitOps repository installs operators, and builds none. One that sets up its nodes may have a tool for it."""
    if not builds_a_program(repository):
        return _has_path(repository, _OF_CLUSTERS)
    sets_up_nodes = bool(repository.below("talos")) and not _has_path(repository, _HAS_GO_TYPES)
    return sets_up_nodes and any(repository.below(it) for it in ("argocd", "clusters", "flux-system"))


def is_for_own_clusters(snapshot: Snapshot) -> bool:
    """Ask for it through `snapshot.shared`."""
    return _only_runs_clusters(snapshot.repository)


def runs_on_own_clusters(snapshot: Snapshot, unit: Unit) -> bool:
    """Others may install a chart that nothing here is seen to."""
    return bool(unit.ordered_in or (unit.kind != "chart" and snapshot.shared(is_for_own_clusters)))


def builds_a_program(repository: Repository) -> bool:
    return any(name in repository.paths for name in SIGNS_OF_A_PROGRAM)


def _defines(repository: Repository, path: str, crds: list[Resource]) -> bool:
    """Whether the types of one of the CRDs, or the file that controller-gen writes for it, are here."""
    names = {f"{_spec(crd, 'group')}_{_spec(crd, 'names', 'plural')}.yaml" for crd in crds}
    has_file = any(it != path and posixpath.basename(it).lower() in names for it in _own_paths(repository))
    return has_file or _has_types(repository, crds)


def _has_types(repository: Repository, crds: list[Resource]) -> bool:
    own, groups = _own_paths(repository), {_spec(crd, "group") for crd in crds} - {""}
    names = {_spec(crd, "names", "kind") + ending for crd in crds for ending in ("_types.go", ".java", ".rs")}
    if any(posixpath.basename(other).lower() in names for other in own):
        return True
    telling = [it for it in own if f"/{it}".endswith(_NAMES_A_GROUP) and ("api" in it or not it.endswith("doc.go"))]
    if len(telling) > _MOST_GROUP_FILES:
        return True  # Among so many, it may be any.
    files = repository.files(telling)
    return any(
        re.search(rf"(?<![\w.-])(?<!domain: ){re.escape(group)}", file.text) for file in files for group in groups
    )


def _own_paths(repository: Repository) -> list[str]:
    return [path for path in repository.paths if "vendor/" not in path]


def _spec(crd: Resource, *steps: str) -> str:
    return string_at(crd.data, "spec", *steps).lower()
