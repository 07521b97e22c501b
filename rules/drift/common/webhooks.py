"""The webhook configurations that a change to `+kubebuilder:webhook` markers leaves behind."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from rules.drift.common.homes import is_shipped, may_be_generated_from
from rules.engine.snapshot import Snapshot
from rules.lib.go.layout import MOST_LIKELY_FILES, is_webhook_file, likeliest_with_webhooks
from rules.lib.go.webhooks import Hook, Key, Settings, configured, hooks_in
from rules.lib.kube.repository import Repository
from rules.lib.quoting import code
from rules.lib.severity import Side

_MOST_FILES = 20
_Files = dict[str, dict[Key, Settings]]


class Unheeded(NamedTuple):
    hook: Hook
    what: str  # Follows the webhook's name in a sentence.
    side: Side = "head"


def webhooks_behind(before: Snapshot, after: Snapshot, touched: list[str]) -> Iterator[Unheeded]:
    old, new = (list(hooks_in(side.repository.files(touched))) for side in (before, after))
    project_of = after.repository.project
    for project in sorted({project_of(hook.marker.location.path) for hook in (*old, *new)}):
        own = ([it for it in side if project_of(it.marker.location.path) == project] for side in (old, new))
        yield from _in_project(before, after, project, *own)


def _in_project(
    before: Snapshot, after: Snapshot, project: str, old: list[Hook], new: list[Hook]
) -> Iterator[Unheeded]:
    if [(it.marker.text, it.is_read) for it in old] == [(it.marker.text, it.is_read) for it in new]:
        return
    below = after.repository.below(project)
    paths = [path for path in below if is_webhook_file(path) and is_shipped(after, path)][:_MOST_FILES]
    had, has = _configured(before.repository, paths), _configured(after.repository, paths)
    untouched = likeliest_with_webhooks(path for path in below if path not in after.touched)
    others = list(hooks_in(after.repository.files(untouched[:MOST_LIKELY_FILES])))
    earlier = {hook.key: hook for hook in old}
    for hook in new:
        if any(hook.key in own for own in has.values()):
            yield from _changed(hook, earlier.get(hook.key), had, has)
        elif all(it.key != hook.key for it in old) and (path := _file_for(hook, [*old, *others], had)):
            yield Unheeded(hook, f"is not in {code(path)}, so the API server never calls it")
    kept = {hook.key for hook in (*new, *others)}
    for hook in (it for it in old if it.is_read):
        if left := [path for path, own in has.items() if hook.key in own and hook.key not in kept]:
            yield Unheeded(hook, f"has no marker any more, and {code(left[0])} still has it called", "base")


def _changed(hook: Hook, earlier: Hook | None, had: _Files, has: _Files) -> Iterator[Unheeded]:
    """Only an argument that the old file agreed with, or one of a webhook that is new on both sides."""
    for path, own in has.items():
        now, then = own.get(hook.key), had.get(path, {}).get(hook.key)
        if now is None or (then is None) != (earlier is None):
            continue
        lagging = [
            name
            for name, wanted in hook.settings.items()
            if wanted != now[name] and (not (earlier and then) or wanted != earlier.settings.get(name) == then[name])
        ]
        if lagging:
            what = f"has {_shown(hook.settings, lagging)} in its marker, and {_shown(now, lagging)} in {code(path)}"
            yield Unheeded(hook, what)


def _file_for(hook: Hook, known: list[Hook], had: _Files) -> str | None:
    """The file that is seen to be generated from the nearest markers."""
    path = hook.marker.location.path
    if not may_be_generated_from(path) or not (read := [it for it in known if it.is_read]):
        return None
    nearest = max(read, key=lambda it: len(posixpath.commonpath([path, it.marker.location.path])))
    return next((path for path, own in had.items() if nearest.key in own), None)


def _configured(repository: Repository, paths: list[str]) -> _Files:
    return {
        file.path: {key: settings for resource in file.resources for key, settings in configured(resource).items()}
        for file in repository.files(paths)
    }


def _shown(settings: Settings, names: list[str]) -> str:
    return ", ".join(
        code(f"{it}={';'.join(sorted(settings[it]))}") if settings[it] else f"no {code(it)}" for it in names
    )
