"""The files that may hold copies of one another, on both sides of the change."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cache, partial

from rules.drift.common.homes import Home, builds_an_operator, home_of, is_shipped, may_have_copies, rank
from rules.drift.common.meaning import agree
from rules.drift.common.outlines import written_objects
from rules.engine.finding import Grouping
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import CRD_KIND, Definition, definitions
from rules.lib.kube.grants import ROLE_KINDS
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.kube.versions import loose_version
from rules.lib.yaml.fields import string_at

CRD_HINTS = ("crd", "customresource", "bundle/manifests", "install")
_PREVIEWS = ("next", "nightly", "edge", "dev", "unstable")
# Whatever a project's copies lack, the same step was left out.
LEFT_BEHIND = Grouping(fault_key="left behind", fault_rule="drift/crd", is_copy=True)


class Copies:
    """Get it with `snapshot.shared(Copies)`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.after, self.before = snapshot, snapshot.before or snapshot
        self.home = cache(lambda path: home_of(snapshot.repository, path))
        self.waits_for_a_release = cache(self._waits_for_a_release)

    def changed_files(self, word: str) -> list[str]:
        """Those with the word that are touched, or rendered from something that is. Nearest to the source first."""
        after, may_have = self.after, cache(partial(may_have_copies, self.after))
        charts = (unit for unit in after.units if unit.kind == "chart")
        rendered = (it.path for unit in charts for it in unit.resources if self._renders_otherwise(it))
        paths = {*(file.path for file in after.files), *rendered, *self._touched_yaml}
        own = (path for path in paths if is_shipped(after, path) and may_have(after.repository.project(path)))
        return self.in_order(file.path for file in after.repository.files(own) if word in file.text)

    def in_order(self, paths: Iterable[str]) -> list[str]:
        return sorted(set(paths), key=lambda path: rank(self.after.repository, path))

    def search(self, words: Collection[str], near: str, hints: Collection[str]) -> list[SourceFile]:
        files = self.after.repository.search(words, near=near, hints=hints).widened("hinted")
        return [file for file in files if is_shipped(self.after, file.path)]

    def objects(self, side: Snapshot, path: str) -> list[Resource]:
        """A template that says too little by itself has its chart rendered, for which the review starts over."""
        for file in side.repository.files([path]):
            if (written := written_objects(file)) is not None:
                return written
            home = self.home(path)
            if home.kind == "chart" and not any(unit.key[:2] == home for unit in self.after.units):
                self.after.also_affected.add(path)
        charts = (unit for unit in side.units if unit.kind == "chart" and not unit.variant)
        return [resource for unit in charts for resource in unit.resources if resource.path == path]

    def crds(self, side: Snapshot, path: str) -> dict[str, Definition]:
        readable = (it for it in self.objects(side, path) if "sops" not in it.data)
        return {definition.name: definition for definition in definitions(readable)}

    def may_be_copies(self, one: str, other: str) -> bool:
        first, second = self.home(one), self.home(other)
        is_packaged = first.kind != second.kind and "plain" not in (first.kind, second.kind)
        return first != second and (is_packaged or builds_an_operator(self.after, one))

    def advice(self, copy: str) -> str:
        return {
            "bundle": "Run `make bundle`, or whatever writes the bundle here.",
            "chart": "Copy the change into the chart, or run what keeps it in step.",
        }.get(self.home(copy).kind, "Copy the change here, or run what writes this file.")

    def _renders_otherwise(self, resource: Resource) -> bool:
        old = self.after.change.previous(resource) if resource.kind in (CRD_KIND, *ROLE_KINDS) else None
        return old is not None and any(old.data.get(key) != resource.data.get(key) for key in ("spec", "rules"))

    @property
    def _touched_yaml(self) -> list[str]:
        return [path for path in self.after.touched if path.endswith((".yaml", ".yml"))]

    def _waits_for_a_release(self, path: str) -> bool:
        """Whether a copy is written only when a release is made."""
        if path in self.after.touched:
            return False
        if self._has_a_preview(path):
            return True
        home = self.home(path)
        if home.kind not in ("bundle", "plain"):
            return False
        repository = self.after.repository
        csvs = [it for it in repository.below(home.folder) if "clusterserviceversion" in it and home.kind == "bundle"]
        if any(csv in self.after.touched for csv in csvs):
            return False
        return self._is_cut_for_a_release(csvs) or self._lags_already(home, path) or self._is_as_released([*csvs, path])

    def _has_a_preview(self, path: str) -> bool:
        """`stable/` beside `next/`."""
        above, found, below = f"/{path}".partition("/stable/")
        return bool(found) and any(f"{above}/{it}/{below}"[1:] in self.after.repository.paths for it in _PREVIEWS)

    def _is_cut_for_a_release(self, csvs: list[str]) -> bool:
        """A bundle that installs one build of the controller needs that build's CRDs and rights."""
        for csv in (resource for file in self.after.repository.files(csvs) for resource in file.resources):
            images = [container.image for pod in pods_in(csv) for container in pod.containers[:1]]
            is_preview = re.search(r"-(alpha|beta|rc)\.?\d", string_at(csv.data, "spec", "version"))
            if is_preview or (images and all("@sha256:" in image for image in images)):
                return True
        return False

    def _lags_already(self, home: Home, near: str) -> bool:
        paths = self.in_order(file.path for file in self.search([CRD_KIND], near, CRD_HINTS))
        originals = (path for path in reversed(paths) if self.home(path).kind == "config" and "/patches/" not in path)
        by_name = {name: crd for path in originals for name, crd in self.crds(self.before, path).items()}
        own = (crd for path in paths if self.home(path) == home for crd in self.crds(self.before, path).values())
        return any(crd.name in by_name and not agree(by_name[crd.name], crd) for crd in own)

    def _is_as_released(self, paths: list[str]) -> bool:
        """Whether the files name the latest release, and are as they were in it or were written after its tag."""
        files = self.after.repository.files(paths)
        texts = [file.text for file in files]
        for tag, released in self.after.releases(paths[-1]):
            version = re.sub(r"^\D*", "", posixpath.basename(tag))
            tagged = [file.text for file in released.files(paths)] if version in texts[0] else []
            if (tagged and (tagged == texts or version not in tagged[0])) or _is_patched_by(version, files[0]):
                return True
        return False


def _is_patched_by(release: str, csv: SourceFile) -> bool:
    """A patch release is often made on a branch, and the bundle here stays that of the release before it."""
    later = loose_version(release)
    own = (loose_version(string_at(it.data, "spec", "version")) for it in csv.resources)
    return any(it and later and (0, 0) < it.to_tuple()[:2] == later.to_tuple()[:2] and it < later for it in own)
