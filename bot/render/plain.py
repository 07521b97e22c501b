"""Files that are installed as they are written."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import accumulate

from bot.render.rendering import Rendering, Request
from bot.trees.tree import Unreadable
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.unit import Gap, Unit
from rules.lib.kube.placeholders import DIRECTIVE
from rules.lib.kube.source import SourceFile, is_assertion, type_flaw
from rules.lib.kube.variables import FileWithVariables, with_variables
from rules.lib.yaml.separators import separator_problem

MOST_FIXTURE_BYTES = 500_000
_TEMPLATE = "a template that belongs to no Helm chart"


def read_plain_files(request: Request) -> tuple[Rendering, Rendering]:
    paths = sorted(path for path in request.touched if has_manifest_suffix(path) and not is_assertion(path))
    # A link that comes or goes leaves the file that it leads to as it was.
    sides = request.old, request.new
    targets = (side.link_target(path) for side in sides for path in paths if path in side.entries)
    paths = sorted({*paths, *(it for it in targets if it and all(it in side.entries for side in sides))})
    # A chart or kustomization that installs a vendored file has claimed it by now.
    paths = [path for path in paths if request.config.standing(path) != "vendored"]
    if request.old.paths:
        paths = _without_bulky_fixtures(request, paths)
    new = read_files(request.new, paths, request.old)
    old = read_files(request.old, paths, request.old)
    for rendering in old, new:
        rendering.units = by_folder(rendering.files)
        # A program fills it in, and nothing installs it as it stands.
        rendering.gaps = [gap for gap in rendering.gaps if gap.reason != _TEMPLATE]
    return old, new


def _without_bulky_fixtures(request: Request, paths: list[str]) -> list[str]:
    """Snapshots of a chart's output come by the megabyte, and could only get notices. The smallest are kept."""
    fixtures = request.new.read(it for it in paths if request.config.standing(it) == "test")
    sizes = sorted((len(content), path) for path, content in fixtures.items() if isinstance(content, bytes))
    totals = accumulate(size for size, _ in sizes)
    left_out = {path for (_, path), total in zip(sizes, totals, strict=True) if total > MOST_FIXTURE_BYTES}
    return [path for path in paths if path not in left_out]


def by_folder(files: Iterable[SourceFile]) -> list[Unit]:
    units: defaultdict[str, Unit] = defaultdict(lambda: Unit("plain", ""))
    for file in files:
        if file.resources:
            units[posixpath.dirname(file.path)].resources += file.resources
    for folder, unit in units.items():
        unit.path = folder
    return list(units.values())


def read_files(workspace: Workspace, paths: Collection[str], old: Workspace) -> Rendering:
    """The files that hold or held manifests, and those that may and cannot be read."""
    rendering = Rendering(claimed=paths)
    for path, content in workspace.read(paths).items():
        if isinstance(content, Unreadable):
            rendering.gaps.append(Gap(path, content.reason))
    for file in map(with_variables, workspace.files(paths)):
        if "\0" in file.text:
            rendering.gaps.append(Gap(file.path, "not UTF-8 text; if it is UTF-16, save it as UTF-8"))
        elif not _may_be_meant_as_manifest(file):
            continue
        elif not (problem := file.parsed.problem):
            if file.resources or file.flawed or (_is_manifest_at_top(file) and separator_problem(file.text)):
                rendering.files.append(file)
            if file.resources and (gaps := _gap_lines(file)):
                reason = f"what the variable on line {gaps[0]} stands for; the rest is reviewed"
                rendering.gaps.append(Gap(file.path, reason))
            if file.flawed:
                rendering.gaps.append(Gap(file.path, f"an object in it has {type_flaw(file.flawed[0].data)}"))
        elif problem.past_limit:
            rendering.gaps.append(Gap(file.path, f"past a limit: {problem.message}"))
        elif _is_at_variable(file, file.line_of(problem.offset)):
            rendering.gaps.append(Gap(file.path, "it is YAML only once its variables are filled in"))
        elif (before := old.file(file.path)) and with_variables(before).resources:
            rendering.files.append(file)
        elif _looks_like_template(file, file.line_of(problem.offset)):
            rendering.gaps.append(Gap(file.path, _TEMPLATE))
        elif _is_manifest_at_top(file):
            rendering.files.append(file)
    return rendering


def _may_be_meant_as_manifest(file: SourceFile) -> bool:
    if "apiVersion" in file.text:
        return file.may_hold_manifests or file.has_key("metadata")
    has_keys = "metadata" in file.text and file.has_key("metadata") and file.has_key("kind")
    return has_keys and not file.parsed.problem and bool(file.flawed)


def _gap_lines(file: SourceFile) -> list[int]:
    return list(map(file.line_of, file.gaps)) if isinstance(file, FileWithVariables) else []


def _is_at_variable(file: SourceFile, problem_line: int) -> bool:
    """One that starts a line may bring its own indentation, or open a block."""
    near = file.lines(max(1, problem_line - 1), problem_line)
    return isinstance(file, FileWithVariables) and bool(re.search(r"(?m)^[ \t]*\$[{(\w]", near))


def _looks_like_template(file: SourceFile, problem_line: int) -> bool:
    near = file.lines(max(1, problem_line - 1), problem_line + 1)
    return bool(re.search(DIRECTIVE, near) or re.search(r"(?m)^[ \t]*(\{\{-? *(if|range|with)\b|\{%)", file.text))


def _is_manifest_at_top(file: SourceFile) -> bool:
    """A playbook or an editor's snippets may hold a manifest further in; it is not ours to judge."""
    return bool(re.search(r"""(?m)^(---)?["']?apiVersion|\A[^{:]*\{[^{]*?"(apiVersion|kind)"\s*:""", file.text))
