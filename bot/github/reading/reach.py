"""Whether a chart, bundle, kustomization or installer may read a changed file whose name says nothing.

It errs towards yes, which costs only the engine's calls. It runs in the server, so it parses nothing.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from bot.github.reading.commits import CommitReader
from bot.github.reading.packed import Listing
from bot.memory import MIB, hold
from bot.render.helm.folders import METADATA_NAMES
from bot.render.installers.search import first_searched, holds_installer, searchable
from bot.render.kustomize.graph import nearest
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES
from rules.lib.paths import folders_above

_WORD = re.compile(r"[\w.+@~-]+")
_PATH = re.compile(r"[\w.+@~/-]+")
_GLOB = re.compile(r"[\w.+@~/*?-]+")
_CLASS = re.compile(r"\[[\w!.-]{1,40}\]")
_MOST_GLOBS = 50
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")
_PLUGINS = re.compile(r"\b(?:generators|transformers|validators)\W(.*(?:\n(?![a-zA-Z]).*)*)")
_VALUES_FILES = re.compile(r"values?Files?")
_MOST_SEARCHED = 1000
_MOST_LINKS_IN_A_ROW = 8
_LONGEST_TEXT = 100_000  # Past this, the engine decides: it has limits on its time.
_MOST_BYTES_OF_TEXT = 4 * MIB  # The same, for those that are read together.
_BYTES_PER_NAME = 120
_SEARCH = "the search for what reads the changed files"


async def is_read(head: CommitReader, touched: Collection[str], config: bytes) -> bool:
    """Costs the head's listing, and one batch of kustomizations and links. A unit that only the base has is
    deleted, and that shows in the changed names."""
    files = await head.files()
    whole = set(_kept(_folders_read_whole(files), "whole"))
    if _any_inside(touched, whole):
        return True
    kustomizations = _kept((path for path in files if posixpath.basename(path) in KUSTOMIZATION_NAMES), "builds")
    if not whole and not kustomizations:
        return False
    near = set(nearest({posixpath.dirname(path) for path in kustomizations}, touched))
    kustomizations = [path for path in kustomizations if posixpath.dirname(path) in near]
    links = _kept((path for path, blob in files.items() if blob.is_link), "links")
    manifests = _kept((path for path in searchable(files) if files[path].size <= _LONGEST_TEXT), "manifests")
    probed = first_searched(manifests, has_batch=bool(kustomizations)) if whole else []
    texts = await _texts(head, {*kustomizations, *links, *probed})
    if texts is None or any(files[path].is_link for path in kustomizations):
        return True
    plugins = await _texts(head, _plugin_files(files, {path: texts[path] for path in kustomizations}))
    if plugins is None:
        return True
    has_installers = any(holds_installer(path, text.encode()) for path, text in texts.items())
    installers = await _installers(head, manifests) if has_installers else []
    if installers is None:
        return True
    paths = _with_links(touched, {link: _joined(link, texts[link]) for link in links})
    naming = [
        *(texts[path] for path in kustomizations),
        *plugins.values(),
        *installers,
        config.decode(errors="replace"),
    ]
    sought = {word for path in paths for word in _WORD.findall(posixpath.basename(path))}
    words = {word for text in naming for word in _WORD.findall(_COMMENT.sub("", text)) if word in sought}
    if whole and _matches_helm_values(paths, config):
        return True
    return _any_inside(paths, whole) or any(words.issuperset(_WORD.findall(posixpath.basename(it))) for it in paths)


async def _installers(head: CommitReader, manifests: Collection[str]) -> list[str] | None:
    """The texts of Argo CD's and Flux's objects, and of patches to them. They name values files."""
    texts = await _texts(head, manifests) if len(manifests) <= _MOST_SEARCHED else None
    return None if texts is None else [text for text in texts.values() if _VALUES_FILES.search(text)]


def _kept(paths: Iterable[str], which: str) -> list[str]:
    kept = list(paths)
    hold(_SEARCH, sum(map(len, kept)) + _BYTES_PER_NAME * len(kept), which)
    return kept


def _matches_helm_values(paths: Iterable[str], config: bytes) -> bool:
    """Whether a word of the configuration is a glob for one of the files' names."""
    text = _COMMENT.sub("", config.decode(errors="replace"))
    if "helm" not in text:
        return False
    # A class of characters cannot be told from a flow list without parsing, so it stands for any.
    globs = {word.rpartition("/")[2] for word in _GLOB.findall(_CLASS.sub("?", text)) if "*" in word or "?" in word}
    names = {posixpath.basename(path) for path in paths}
    return len(globs) > _MOST_GLOBS or any(fnmatchcase(name, glob) for glob in globs for name in names)


def _folders_read_whole(files: Iterable[str]) -> Iterator[str]:
    """Those of charts and bundles."""
    for path in files:
        folder, _, name = path.rpartition("/")
        if name in METADATA_NAMES or (folder and re.search(r"(?i)(clusterserviceversion|csv).*\.(ya?ml|json)$", name)):
            yield folder
        elif name == "annotations.yaml" and posixpath.basename(folder) == "metadata":
            yield from (folder, posixpath.join(posixpath.dirname(folder), "manifests"))


def _any_inside(paths: Iterable[str], folders: set[str]) -> bool:
    return any(not folders.isdisjoint(folders_above(path)) for path in paths)


async def _texts(head: CommitReader, paths: Collection[str]) -> dict[str, str] | None:
    """None if one is too long, or cannot be read."""
    files = await head.files()
    sizes = [files[path].size for path in paths]
    if max(sizes, default=0) > _LONGEST_TEXT or sum(sizes) > _MOST_BYTES_OF_TEXT:
        return None
    hold(_SEARCH, 4 * sum(sizes), which=object())
    contents = await head.read(paths)
    texts = {path: it.decode(errors="replace") for path, it in contents.items() if isinstance(it, bytes)}
    return texts if len(texts) == len(contents) else None


def _plugin_files(files: Listing, kustomizations: dict[str, str]) -> list[str]:
    """The configurations of built-in plugins, which name files too."""
    named = {
        _joined(path, entry)
        for path, text in kustomizations.items()
        for entries in _PLUGINS.findall(_COMMENT.sub("", text))
        for entry in _PATH.findall(entries)
    }
    return [path for path in files if path in named or posixpath.dirname(path) in named] if named else []


def _with_links(touched: Collection[str], targets: dict[str, str]) -> set[str]:
    """The touched paths, and the links that lead to them or to a folder above them."""
    paths = set(touched)
    for _ in range(_MOST_LINKS_IN_A_ROW if targets else 0):
        reached = paths | {folder or "." for path in paths for folder in folders_above(path)}
        if not (more := {link for link, target in targets.items() if target in reached} - paths):
            break
        paths |= more
    return paths


def _joined(beside: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), relative))
