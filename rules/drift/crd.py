import posixpath
from collections.abc import Iterator
from itertools import combinations, islice

from rules.drift.common.copies import CRD_HINTS, LEFT_BEHIND, Copies
from rules.drift.common.examples import CRD, MODULE
from rules.drift.common.meaning import agree, differences
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import CRD_KIND, Definition
from rules.lib.go.layout import api_folders, is_go_source
from rules.lib.kube.kustomization import KustomizationFile, is_kustomization, joined, possible_paths
from rules.lib.paths import folders_above
from rules.lib.quoting import code

_MOST_NAMED = 3
_MOST_COPIES = 20


@rule(
    "drift/crd",
    "warning",
    reads=["changed:CustomResourceDefinition"],
    summary="Copies of a CRD agreed before the change, and no longer do.",
    what="""\
Compares the copies of a changed CRD in `config/`, bundles, charts and installers by what the API server makes of them.
It also reports a new CRD that is missing from a place, or a kustomization, that had all the others.
Metadata, conversion and descriptions do not count. Neither does a copy that differed before, or a bundle that
[stays as it was released](operators.md#copies).""",
    why="""\
Users who install the copy run the new controller against the old schema, so the API server drops or refuses what the
controller expects.""",
    example=Example(
        CRD + "          bucket:\n            type: string\n",
        CRD + "            description: When a backup is taken.\n",
        path="config/crd/bases/example.com_backups.yaml",
        old=CRD,
        beside={**MODULE, "deploy/crds.yaml": CRD},
    ),
    sources=[
        "https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-pruning"
    ],
)
def crd(snapshot: Snapshot) -> Iterator[Finding]:
    if not snapshot.before or not snapshot.before.repository.paths:
        return
    copies, seen = snapshot.shared(Copies), set()
    for path in copies.changed_files(CRD_KIND):
        olds = copies.crds(copies.before, path)
        for name, new in copies.crds(snapshot, path).items():
            key = snapshot.repository.project(path), name
            if key not in seen and not (name in olds and agree(olds[name], new)):
                seen.add(key)
                yield from _drifted(copies, name, path) if name in olds else _missing(copies, new)


def _drifted(copies: Copies, name: str, changed: str) -> Iterator[Finding]:
    others = (file.path for file in copies.search([CRD_KIND], changed, CRD_HINTS) if name in file.text)
    paths = [it for it in copies.in_order([changed, *others]) if it == changed or copies.may_be_copies(changed, it)]
    sides = {path: [copies.crds(side, path).get(name) for side in (copies.before, copies.after)] for path in paths}
    kept = {path: (old, new) for path, (old, new) in sides.items() if old and new}
    told: set[str] = set()
    for first, second in combinations(islice(kept, _MOST_COPIES), 2):
        (first_old, first_new), (second_old, second_new) = kept[first], kept[second]
        if {first, second} & told or not agree(first_old, second_old) or agree(first_new, second_new):
            continue
        source, copy = first_new, second_new
        if agree(first_old, first_new):
            if copies.home(first).kind != "config":
                source, copy = copy, source
            elif _is_schema_patched(copies.after, source):
                continue  # The copy may be following what kustomize builds.
            elif _touches_types(copies.after):
                continue  # `drift/source` tells what the original lacks.
        path = copy.resource.path
        told.add(path)
        originals = (old for it, (old, _) in kept.items() if copies.home(it).kind == "config")
        is_ahead = agree(*kept[source.resource.path])
        if not is_ahead and any(agree(old, source) for old in originals):
            continue  # One copy only catches up, so the other has lagged for longer than this change.
        if not copies.waits_for_a_release(path):
            yield _finding(copies, source, copy, is_ahead)


def _is_schema_patched(snapshot: Snapshot, original: Definition) -> bool:
    folders = islice(folders_above(original.resource.path), 2)
    for file in snapshot.repository.files(path for folder in folders for path in possible_paths(folder)):
        for patch in KustomizationFile(file).patches():
            path = joined(posixpath.dirname(file.path), patch.source.value)
            texts = [patch.source.value] if patch.is_inline else [it.text for it in snapshot.repository.files([path])]
            is_its_target = patch.target is not None and patch.target.string("name") == original.name
            if any("openAPIV3Schema" in text and (is_its_target or original.name in text) for text in texts):
                return True
    return False


def _touches_types(snapshot: Snapshot) -> bool:
    folders = {path.rpartition("/")[0] for path in snapshot.touched if is_go_source(path)}
    return bool(folders and folders & api_folders(snapshot.repository.paths))


def _finding(copies: Copies, source: Definition, copy: Definition, is_ahead: bool) -> Finding:
    found = list(differences(source, copy))
    listed = "; ".join(difference.what for difference in found[:_MOST_NAMED])
    more = f"; and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
    undone = "Make the change in the original too, or the next copy of that undoes it."
    return Finding(
        copy.resource,
        found[0].field,
        f"CRD {code(copy.name)} agreed with {code(source.resource.path)} until this change. Now this copy "
        f"{listed}{more}. So users get another API, depending on how they install.",
        advice=undone if is_ahead else copies.advice(copy.resource.path),
        key="copy",
        grouping=LEFT_BEHIND,
    )


def _missing(copies: Copies, new: Definition) -> Iterator[Finding]:
    """A new CRD belongs wherever all the earlier ones of its folder have copies that agree."""
    path = new.resource.path
    if copies.home(path).kind != "config":
        return
    files = copies.search([CRD_KIND], path, CRD_HINTS)
    folder = path.rpartition("/")[0]
    beside = (it for it in copies.before.repository.below(folder) if it.endswith((".yaml", ".yml")))
    earlier = {name: crd for it in beside for name, crd in copies.crds(copies.before, it).items()}
    if not earlier or new.name in earlier:
        return
    if unlisted := _unlisted(copies.after, new, {crd.resource.path for crd in earlier.values()}):
        yield unlisted  # The copies are built from that.
        return
    for home in dict.fromkeys(copies.home(file.path) for file in files if copies.may_be_copies(path, file.path)):
        own = [file for file in files if copies.home(file.path) == home]
        below = copies.after.repository.below(home.folder)
        if any(new.name in file.text for file in own) or any(new.plural in it and "crd" in it for it in below):
            continue
        had = {name: crd for file in own for name, crd in copies.crds(copies.before, file.path).items()}
        is_updated = any(file.path in copies.after.touched for file in own)
        is_complete = all(name in had and (is_updated or agree(crd, had[name])) for name, crd in earlier.items())
        if is_complete and not copies.waits_for_a_release(own[0].path):
            yield Finding(
                new.resource,
                ("metadata", "name"),
                f"CRD {code(new.name)} is new, and {code(f'{home.folder}/')} has a copy of every CRD but this one. "
                "So the API server does not know the kind for users who install that.",
                advice=copies.advice(own[0].path),
                key=f"missing from {home.folder}",
                grouping=LEFT_BEHIND,
            )


def _unlisted(snapshot: Snapshot, new: Definition, earlier: set[str]) -> Finding | None:
    """`kubebuilder create api` lists a new CRD in the kustomization, and controller-gen does not."""
    repository, path = snapshot.repository, new.resource.path
    folders = list(islice(folders_above(path), 2))
    files = repository.files(it for folder in folders for it in possible_paths(folder))
    for listing in map(KustomizationFile, files):
        entries = [it for it in listing.entries if it.path in earlier]
        if {it.path for it in entries} == earlier and path not in earlier:
            others = repository.files(filter(is_kustomization, repository.below(posixpath.dirname(listing.folder))))
            if any(posixpath.basename(path) in file.text for file in others):
                return None  # Another build has it, or it is commented out.
            return Finding(
                entries[-1].located.location,
                (),
                f"CRD {code(new.name)} is new, and this lists every CRD but that. So nothing that is built from here "
                "installs it.",
                advice=f"Add {code(posixpath.relpath(path, listing.folder))}, and build the copies again.",
                key=f"unlisted {new.name}",
                grouping=Grouping(comment_key="unlisted"),
            )
    return None
