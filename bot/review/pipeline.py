"""From two trees to a report."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache

from bot.config import CONFIG_PATH, Config, parse_config
from bot.errors import UserError
from bot.render.rendering import Request
from bot.review.comments import into_comments
from bot.review.context import Context
from bot.review.fixes import Reviewed, attach_fixes
from bot.review.given_secrets import secrets_of, without_secrets
from bot.review.helm_settings import check_helm_values
from bot.review.ignores import added_ignores
from bot.review.introduced import introduced
from bot.review.invented import MOST_NARROWINGS, narrowed, shown_in, with_fewest_values, worth_placing
from bot.review.journal import Journal
from bot.review.occurrence import Occurrence
from bot.review.old_failures import hides_nothing
from bot.review.passed_over import notes_on_search, verdicts_in_doubt
from bot.review.relevance import may_matter
from bot.review.remote import is_untouched_remote
from bot.review.result import ChangedObject, Report, ReviewedUnit, Skipped
from bot.review.roundups import with_roundups
from bot.review.silence import silenced_among
from bot.review.snapshots import Snapshots, take_snapshots
from bot.review.sources import trace_to_sources
from bot.review.sources.placing import at_sources
from bot.review.verdicts import Verdicts
from bot.trees.memory import MemoryTree
from bot.trees.releases import latest_releases
from bot.trees.tree import CLOSED_FOLDER, TaggedTree, Tree
from bot.trees.workspace import Cache, Workspace
from rules.engine.snapshot import Release
from rules.engine.standing import standing_of_file
from rules.engine.unit import Failure, Gap, Unit
from rules.lib.go.layout import is_go_source
from rules.lib.helm.secrets import Secrets
from rules.lib.severity import SEVERITIES


def review(
    old: Tree | None,
    new: Tree,
    config: Config,
    *,
    tags: Callable[[], Sequence[TaggedTree]] = lambda: (),  # With the newest commit first.
    only: Callable[[str], bool] | None = None,
    selects: Callable[[str], bool] | None = None,  # Narrows the rules, by id.
    explain: bool = False,  # Fills the report's `decisions`.
    is_local: bool = False,  # Reading costs no API calls, so context is also sought by its text.
    progress: Callable[[str], None] = lambda stage: None,
) -> Report:
    """Reports what `new` introduces; with no `old`, everything. `only` narrows the files that count as changed."""
    shared, journal, verdicts = Cache(), Journal(is_on=explain), Verdicts()
    before, after = (Workspace(tree, shared, is_local=is_local) for tree in (old or MemoryTree({}), new))
    config = config.for_tree(after.paths)
    differing = {path for path, _ in before.entries.items() ^ after.entries.items()}
    # What lies in a folder that cannot be listed is neither deleted nor new.
    closed = before.closed_folders | after.closed_folders
    differing -= closed.union(*(side.below(folder) for side in (before, after) for folder in closed))
    changed = set(filter(only, differing)) if only else differing
    compares = old is not None
    if not (changes_config := compares and CONFIG_PATH in changed):
        check_helm_values(config, after, before)
    # A file that was asked for may have been renamed from one that was not.
    unnamed = {path for path in differing - changed if path not in after.paths}
    request = Request(before, after, frozenset(path for path in changed | unnamed if not config.ignores(path)), config)
    relevant = sorted(filter(may_matter, request.touched))
    ignored = (path for path in changed if path not in request.touched and may_matter(path))
    journal.pass_over("not read", ignored, "the configuration ignores it")

    @cache
    def tagged() -> dict[str, Release]:
        return {tag: Release(tag, Context(Workspace(tree, shared), request.touched)) for tag, tree in tags()}

    @cache
    def releases(path: str) -> list[Release]:
        return [tagged()[tag] for tag in latest_releases(tagged(), path, before)]

    progress(f"Reading and rendering {len(relevant)} files")
    after.read(relevant)
    before.read(relevant)
    snapshots = take_snapshots(request, releases)
    progress(f"Checking {len(snapshots.new.resources)} objects")
    findings = introduced(snapshots, config, verdicts.record, selects, journal)
    if affected := {path for path in snapshots.new.also_affected - request.touched if not config.ignores(path)}:
        request = request._replace(touched=request.touched | affected)
        snapshots = take_snapshots(request, releases)
        findings = introduced(snapshots, config, verdicts.record, selects, journal)
    for _ in range(MOST_NARROWINGS):
        if not narrowed(findings):
            break
        snapshots = take_snapshots(request, releases)
        findings = introduced(snapshots, config, verdicts.record, selects, journal)
    trace_to_sources(findings, snapshots.new)
    placed = worth_placing(findings, journal)
    silenced = set(silenced_among(placed, snapshots.new, config, journal))
    still_there = {resource.identity for resource in snapshots.new.resources}
    unasked = dict.fromkeys(it for it in findings if it.path in unnamed and it.object not in still_there)
    journal.note("finding dropped", unasked, "its file is deleted, and is not among the paths that were named")
    heard = [it for it in placed if it not in silenced and it not in unasked]
    reported = _told_once(with_fewest_values(heard, journal), journal)

    def review_with(files: Mapping[str, bytes]) -> Reviewed | None:
        patched = Workspace(MemoryTree(files, under=new), shared, is_local=is_local)
        at_stake = frozenset(unit.key for it in (*reported, *silenced) if (unit := shown_in(it)))
        touched = request.touched.union(files)
        again = take_snapshots(request._replace(new=patched, touched=touched, at_stake=at_stake), releases)
        is_read = _unread(again) <= _unread(snapshots)
        return Reviewed(again.new, introduced(again, config, verdicts.recall)) if is_read else None

    progress(f"Verifying fixes for {len(reported)} findings")
    # A patch must do no harm by any rule, also one that was not selected.
    has_fixes = any(it.finding.fix for it in reported)
    unselected = _unselected(snapshots, config, verdicts, selects) if selects and has_fixes else []
    trace_to_sources(unselected, snapshots.new)
    silenced.update(silenced_among(unselected, snapshots.new, config))
    attach_fixes(reported, silenced, Reviewed(snapshots.new, findings + unselected), after, review_with, journal)
    commented = [*relevant, *sorted(filter(is_go_source, request.touched))]
    snapshots.gaps.extend(verdicts_in_doubt(reported, snapshots.context))
    secrets = snapshots.new.shared(secrets_of)
    report = Report(
        comments=at_sources(with_roundups(into_comments(reported, config), reported), reported),
        skipped=_skipped(snapshots, findings, filter(only, closed) if only else closed, config),
        added_ignores=tuple(added_ignores(before.files(commented), after.files(commented))) if compares else (),
        changes_config=changes_config,
        config_problem=_config_problem(after, changes_config, config) if compares else "",
        reviewed=tuple(map(_reviewed_unit, sorted(snapshots.new.units, key=lambda unit: (unit.path, unit.key)))),
        decisions=journal.decisions(),
        changes=_changes(snapshots, secrets) if compares else None,
        notes=tuple(notes_on_search(snapshots.context, is_local=is_local)),
    )
    return without_secrets(report, secrets)


def _unselected(
    snapshots: Snapshots, config: Config, verdicts: Verdicts, selects: Callable[[str], bool]
) -> list[Occurrence]:
    """What the other rules find. What they could not see is no gap of this review."""
    known_gaps = len(snapshots.gaps)
    findings = introduced(snapshots, config, verdicts.record, lambda rule: not selects(rule))
    del snapshots.gaps[known_gaps:]
    return findings


def _changes(snapshots: Snapshots, secrets: Secrets) -> tuple[ChangedObject, ...]:
    from bot.review.changes import changed_objects

    return changed_objects(snapshots.new, secrets)


def _reviewed_unit(unit: Unit) -> ReviewedUnit:
    failure = [_failure_as_gap(unit, unit.failure)] if unit.failure else []
    return ReviewedUnit(unit.kind, unit.path, unit.variant, len(unit.resources), (*dict.fromkeys(unit.gaps), *failure))


def _failure_as_gap(unit: Unit, failure: Failure) -> Gap:
    return Gap(failure.location.path, f"the {unit.kind} does not render: {failure.error}")


def _told_once(findings: Iterable[Occurrence], journal: Journal) -> list[Occurrence]:
    """Several overlays, or values files, give the same finding on the same line."""
    first: dict[object, Occurrence] = {}
    for occurrence in findings:
        key = occurrence.identity, occurrence.location, occurrence.finding.side
        if key not in first or SEVERITIES.index(occurrence.severity) < SEVERITIES.index(first[key].severity):
            repeated, first[key] = first.get(key), occurrence
        else:
            repeated = occurrence
        if repeated:
            journal.note("finding dropped", [repeated], "it is told once for this line", by=first[key])
    return list(first.values())


def _unread(snapshots: Snapshots) -> set[object]:
    """The files that do not parse and the units that do not render."""
    files = {file.path for file in snapshots.new.files if file.parsed.problem}
    return {*files, *(unit.key for unit in snapshots.new.units if unit.failure)}


def _skipped(
    snapshots: Snapshots, findings: Collection[Occurrence], closed: Iterable[str], config: Config
) -> tuple[Skipped, ...]:
    """What does not parse or render is a finding where that is new, and not reviewed where it is not."""
    told = {occurrence.path for occurrence in findings if occurrence.resource is None}
    gaps = [*snapshots.gaps, *(Gap(folder, CLOSED_FOLDER.reason) for folder in closed)]
    for file in snapshots.new.files:
        if (problem := file.parsed.problem) and file.path not in told:
            gaps.append(Gap(file.path, f"does not parse: line {file.line_of(problem.offset)}: {problem.message}"))
    for unit in snapshots.new.units:
        if unit.failure and not unit.invented and unit.failure.location.path not in told:
            gaps += [] if hides_nothing(unit, unit.failure, snapshots.new) else [_failure_as_gap(unit, unit.failure)]
    kept = sorted({gap for gap in gaps if not config.ignores(gap.path) and _matters(gap, snapshots)})
    return tuple(Skipped(path, reason, config.at(path).fail_on_skipped) for path, reason in kept)


def _matters(gap: Gap, snapshots: Snapshots) -> bool:
    is_for_users = standing_of_file(snapshots.new, gap.path) not in ("test", "vendored")
    return is_for_users and not is_untouched_remote(gap, snapshots.old, snapshots.new)


def _config_problem(workspace: Workspace, is_changed: bool, config: Config) -> str:
    try:
        if is_changed:
            content = workspace.read([CONFIG_PATH]).get(CONFIG_PATH)
            config = parse_config(content) if isinstance(content, bytes) else Config()
        check_helm_values(config, workspace)
    except UserError as error:
        return str(error)
    return ""
