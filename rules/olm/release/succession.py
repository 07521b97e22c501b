"""Whether the users of one release have a way up to the next."""

from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.fix import unsafe
from rules.lib.kube.olm.ranges import parse_range, version_in_name
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.olm.common.edges import replace
from rules.olm.release.published import NAME, REPLACES, SKIP_RANGE, Published


def is_meant_to_follow(new: Published, last: Published) -> bool:
    """In a project that holds one release at a time. What was released in between, from a branch, is not seen."""
    if not (new.version and last.version) or (
        new.channels and last.channels and set(new.channels).isdisjoint(last.channels)
    ):
        return False
    if new.node.replaces:
        replaced = version_in_name(new.node.replaces)
        return bool(replaced and replaced <= last.version)
    if versions := parse_range(new.node.skip_range):
        # A range that starts above the last release leaves it out on purpose.
        return _tracked(last) and not versions.ends_at(new.version)
    return bool(last.node.replaces or _tracked(last))


def _tracked(release: Published) -> bool:
    versions = parse_range(release.node.skip_range)
    return bool(versions and release.version and versions.ends_at(release.version))


def no_way_up(new: Published, last: Published) -> Finding:
    """On the line that the project upgrades by."""
    csv, stranded = new.csv, f"so users of {code(last.csv.name)} have no way up to {code(new.csv.name)}"
    field, fix = REPLACES, replace(REPLACES, last.node)
    advice = f"Replace {code(last.csv.name)}, or add it to `skips`."
    if new.node.replaces:
        message = f"The CSV replaces {code(new.node.replaces)}, {stranded}."
    elif new.node.skip_range:
        message = f"The skip range {code(new.node.skip_range)} leaves out {code(last.version)}, {stranded}."
        field, advice = SKIP_RANGE, f"End the range at {code(f'<{new.version}')}."
        meant = _advanced(new, last)
        fix = unsafe([Set(field, meant)] if meant else [], condition="Only if all those versions can upgrade directly.")
    else:
        message, field = f"The CSV has neither `replaces` nor a skip range, {stranded}.", NAME
    key = f"no way up from {last.csv.name}"
    return Finding(
        csv, field, message, advice=advice, severity="warning", key=key, fix=fix, grouping=Grouping(fault_key=key)
    )


def _advanced(new: Published, last: Published) -> str:
    before, found, after = new.node.skip_range.rpartition(f"<{last.version}")
    return f"{before}<{new.version}{after}" if found else ""


def stale_range(new: Published, last: Published) -> Iterator[Finding]:
    """Where `replaces` still leads up, so that the old range only makes the way longer."""
    if (
        new.node.skip_range == last.node.skip_range
        and _tracked(last)
        and not _tracked(new)
        and not new.node.spans(last.node)
    ):
        meant = _advanced(new, last)
        yield Finding(
            new.csv,
            SKIP_RANGE,
            f"The skip range {code(new.node.skip_range)} is the last release's. It used to end at the CSV's version.",
            advice=f"Users of {code(last.version)} upgrade only as long as each later release replaces the one before.",
            severity="notice",
            key=f"stale range {new.version}",
            fix=unsafe(
                [Set(SKIP_RANGE, meant)] if meant else [], condition="Only if all those versions can upgrade directly."
            ),
        )
