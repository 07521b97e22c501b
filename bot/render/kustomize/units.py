"""Makes units of top-level kustomizations, and says what had to be left out."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from bot.render.kustomize.build import Build, build_all
from bot.render.kustomize.failure import failure_of, malformed, yaml_inputs
from bot.render.kustomize.graph import Top
from bot.render.kustomize.layout import Layout, TooEntangled
from bot.render.kustomize.references import Reference
from bot.render.kustomize.resources import built_resources, is_traceable, replayed_resources
from bot.render.kustomize.staging import Options, stage
from bot.trees.tree import Unreadable
from bot.trees.workspace import Cache
from rules.engine.unit import Failure, Gap, Unit
from rules.lib.kube.pods import pods_in
from rules.lib.quoting import code

_REFUSALS = {
    "remote": "{} is remote, and is never fetched",
    "outside": "{} leads out of the repository, and is not followed",
    "plugin": "{} is a kustomize plugin or is built by patches, and is never run",
    "chart": "the charts of {} are never inflated",
    "local chart": "the charts of {} are reviewed as units of their own",
}
_TOO_NESTED = "its bases or patches are nested too deeply or too often"


class _Attempt(NamedTuple):
    build: Build | None = None  # None where the resources must be replayed.
    failure: Failure | None = None
    stopped: str = ""


def render_all(tops: list[Top], program: str, touched: Collection[str], cache: Cache) -> dict[Top, Unit]:
    """A unit that fails still holds the resources that can be made out."""
    layouts = {top: _layout(top) for top in tops}
    obscure: set[str] = cache.memo.kept(is_traceable, set)  # The folders of earlier builds that were not.
    # A component that nothing includes has nothing to work on.
    options = {it: _leanest(layouts[it], it.folder in obscure) for it in tops if not it.kustomization.is_component}
    attempts = _attempts(options, program, touched, cache)
    untraced = {
        top: options[top]._replace(names_sources=True)
        for top, attempt in attempts.items()
        if attempt.build and (layout := layouts[top]) and not is_traceable(attempt.build, layout)
    }
    obscure.update(top.folder for top in untraced)
    attempts |= _attempts(untraced, program, touched, cache)
    return {top: _unit(top, layouts[top], attempts.get(top, _Attempt()), touched) for top in tops}


def replay_all(tops: list[Top], touched: Collection[str]) -> dict[Top, Unit]:
    """As near as can be had without kustomize."""
    return {top: _unit(top, _layout(top), _Attempt(), touched) for top in tops}


def _layout(top: Top) -> Layout | None:
    try:
        return Layout(top)
    except (TooEntangled, RecursionError):
        return None


def _leanest(layout: Layout | None, was_untraceable: bool) -> Options:
    if not layout:
        return Options()
    return Options(was_untraceable or layout.has_renaming_patches, knows_kinds=not layout.merges_only_custom_kinds)


def _attempts(tops: dict[Top, Options], program: str, touched: Collection[str], cache: Cache) -> dict[Top, _Attempt]:
    attempts = {top: attempt for top in tops if (attempt := _unbuildable(top))}
    retries = {}
    jobs = {top: stage(top, options) for top, options in tops.items() if top not in attempts}
    for top, build in build_all(program, jobs, cache).items():
        if not build.error:
            attempts[top] = _Attempt(None if build.stopped else build, stopped=build.stopped)
            continue
        failure = failure_of(top, build.error, touched)
        if any(reference.problem == "missing" for reference in top.references):
            retries[top] = stage(top, tops[top], drop_missing=True)
        elif any(reference.is_refused for reference in top.references) and not failure.unparsable:
            # It may lack only what was kept from it.
            attempts[top] = _Attempt()
            continue
        attempts[top] = _Attempt(failure=failure)
    for top, build in build_all(program, retries, cache).items():
        if not build.error and not build.stopped:
            attempts[top] = attempts[top]._replace(build=build)
    return attempts


def _unbuildable(top: Top) -> _Attempt | None:
    """What stands in the way of a checked copy."""
    for path, content in top.workspace.read(sorted(top.inputs)).items():
        if isinstance(content, Unreadable):
            return _Attempt(stopped=f"{code(path)} is {content.reason}")
    for file in top.workspace.files(sorted(yaml_inputs(top))):
        if file.parsed.problem and file.parsed.problem.past_limit:
            return _Attempt(stopped=f"{code(file.path)} is not read: {file.parsed.problem.message}")
    rewritten = [path for member in top.members.values() for path in (member.file.path, *member.plugin_files)]
    failure = malformed(top.workspace.files(rewritten))
    return _Attempt(failure=failure) if failure else None


def _unit(top: Top, layout: Layout | None, attempt: _Attempt, touched: Collection[str]) -> Unit:
    unit = Unit(
        "kustomization", top.folder, entry=top.kustomization.file.path, inputs=top.inputs, failure=attempt.failure
    )
    refused = [reference for reference in top.references if reference.is_refused]
    unit.gaps = [Gap(reference.located.file.path, _refusal(reference)) for reference in refused]
    stopped = attempt.stopped if layout else _TOO_NESTED
    try:
        if layout:
            unit.resources = built_resources(attempt.build, layout) if attempt.build else replayed_resources(layout)
    except RecursionError:
        stopped = _TOO_NESTED
    if stopped:
        unit.gaps.append(Gap(top.kustomization.file.path, f"not built: {stopped}"))
    for reference in refused:
        if reference.role in ("component", "patch", "transformer"):
            unit.gaps += _withhold_workloads(unit, reference, touched)
    unit.is_built = attempt.build is not None and not stopped
    return unit


def _withhold_workloads(unit: Unit, cause: Reference, touched: Collection[str]) -> Iterator[Gap]:
    """A patch that was not applied may supply just what a pod seems to lack."""
    paths = {resource.path for resource in unit.resources if any(pods_in(resource))}
    unit.resources = [resource for resource in unit.resources if not any(pods_in(resource))]
    for path in sorted(paths.intersection(touched)):
        yield Gap(path, f"its workloads are not reviewed, because {_refusal(cause)}")


def _refusal(reference: Reference) -> str:
    return _REFUSALS[str(reference.problem)].format(code(reference.text))
