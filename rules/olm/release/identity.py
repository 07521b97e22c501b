"""A bundle's name, version, package and channels, against the releases before it."""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches

from rules.engine.bundles import CHANNELS, DEFAULT_CHANNEL, PACKAGE
from rules.engine.finding import Finding, Grouping
from rules.engine.fix import safe, unsafe
from rules.lib.kube.olm.ranges import version_in_name
from rules.lib.kube.placeholders import is_placeholder, literal
from rules.lib.kube.versions import strict_version
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import dig
from rules.olm.common.edges import replace
from rules.olm.release.published import NAME, REPLACES, VERSION, Published


def own_fault(new: Published, last: Published | None) -> Finding | None:
    """What shows in the CSV alone. `last` tells which line was forgotten."""
    csv, named = new.csv, version_in_name(new.csv.name)
    if last and last.version and dig(csv.data, *VERSION) is None:
        message = f"{code(csv.name)} has no version, so no range holds it and catalogs cannot order it."
        return Finding(csv, VERSION, message, advice="Put `spec.version` back.", severity="warning", key="no version")
    if not new.version:
        return None
    if not strict_version(written := str(dig(csv.data, *VERSION))):
        return Finding(
            csv,
            VERSION,
            f"The version {code(written)} passes bundle validation, but a catalog with this bundle is refused.",
            error=f'error parsing bundle "{csv.name}" version "{written}"',
            advice=f"Write {code(new.version)} here.",
            severity="warning",
            key="loose version",
            fix=safe([Set(VERSION, str(new.version))]),
        )
    if named and str(named) != "0.0.0" and str(new.version) != "0.0.0":
        differs = named.finalize_version() != new.version.finalize_version()
        # Some projects put a build in only one of the two.
        was_exact = last and version_in_name(last.csv.name) == last.version
        is_half_done = last and (last.csv.name == csv.name) != (last.version == new.version)
        if differs or (was_exact and is_half_done and named != new.version):
            return _name_against_version(new, last, str(named))
    # A development bundle gets its version and its `replaces` when it is released.
    if new.node.names(new.node) and not new.is_stand_in:
        is_replaced = new.node.replaces == csv.name
        return Finding(
            csv,
            REPLACES if is_replaced else ("spec", "skips"),
            f"{code(csv.name)} {'replaces' if is_replaced else 'skips'} itself, so its channel has no way to it.",
            advice="Name the release before it.",
            key=f"itself {csv.name}",
            fix=replace(REPLACES, last.node) if is_replaced and last and last.csv.name != csv.name else None,
            grouping=Grouping(fault_key="itself"),
        )
    is_lower = last and last.version and new.version.finalize_version() < last.version.finalize_version()
    if (
        last
        and is_lower
        and new.node.skip_range != last.node.skip_range
        and new.node.spans(last.node)
        and not new.is_stand_in
    ):
        message = f"{code(csv.name)} skips the later {code(last.csv.name)}, whose users would be downgraded."
        return Finding(csv, VERSION, message, severity="warning", key=f"downgrade {last.csv.name}")
    replaced = version_in_name(new.node.replaces)
    # A renamed operator may start anew.
    if not replaced or new.is_stand_in or not csv.name.startswith(new.node.replaces.removesuffix(str(replaced))):
        return None
    if replaced.finalize_version() > new.version.finalize_version():
        message = f"{code(csv.name)} replaces the later {code(new.node.replaces)}, whose users would be downgraded."
        field = VERSION if last and last.csv.name == new.node.replaces else REPLACES
        return Finding(csv, field, message, severity="warning", key=f"downgrade {new.node.replaces}")
    return None


def _name_against_version(new: Published, last: Published | None, named: str) -> Finding:
    csv, version = new.csv, str(new.version)
    is_name_stale = bool(last and last.csv.name == csv.name and last.version != new.version)
    is_version_stale = bool(last and last.csv.name != csv.name and last.version == new.version)
    is_name_wrong = is_name_stale or (not is_version_stale and f"/{version}/" in f"/{csv.path}".replace("/v", "/"))
    meant = csv.name.removesuffix(named) + version.partition("+")[0] if is_name_wrong else named
    field = NAME if is_name_wrong else VERSION
    consequence = "OLM goes by the name for `replaces`, and by the version for ranges."
    error = ""
    if is_name_stale or is_version_stale:
        consequence = (
            f"Its {'name' if is_name_stale else 'version'} is the last release's, and a catalog with both is refused."
        )
        error = f'duplicate bundle "{csv.name}"' if is_name_stale else "duplicate versions found in bundles"
    was_alike = not last or not last.version or version_in_name(last.csv.name) in (None, last.version)
    return Finding(
        csv,
        field,
        f"The CSV is called {code(csv.name)}, but its version is {code(version)}. {consequence}",
        error=error,
        advice=f"Write {code(meant)} here.",
        severity="warning",
        # A project whose names never held its versions is not told at each release.
        key=f"name against version {named} {version}" if was_alike and last else "name against version",
        fix=unsafe(
            [Set(field, meant)], condition=f"Only if this release is {code(version if is_name_wrong else named)}."
        ),
    )


def annotation_fault(
    new: Published, earlier: Collection[Published], all_channels: Callable[[], set[str] | None]
) -> Finding | None:
    """`all_channels` gives those of every other release, or None if the repository does not hold them all."""
    file, default = new.annotations, literal(new.default_channel)
    if not file or not new.channels or any(map(is_placeholder, new.channels)):
        return None
    packages = {each.package for each in earlier if literal(each.package)}
    if packages and literal(new.package) and new.package not in packages and any(_follows(new, it) for it in earlier):
        return Finding(
            file,
            ("annotations", PACKAGE),
            f"The bundle is in the package {code(new.package)}, but what it upgrades is in {code(min(packages))}. "
            "Subscriptions do not cross packages, so nobody is upgraded.",
            severity="warning",
            key=f"package {new.package}",
        )
    known = {name for each in earlier for name in (*each.channels, each.default_channel) if name}
    for channel in new.channels:
        meant = _misspelt(channel, known.difference(new.channels))
        if meant and channel not in known and channel not in (all_channels() or ()):
            edits = [Set(("annotations", CHANNELS), ",".join(meant if it == channel else it for it in new.channels))]
            edits += [Set(("annotations", DEFAULT_CHANNEL), meant)] * (default == channel)
            return Finding(
                file,
                ("annotations", CHANNELS),
                f"The bundle opens the channel {code(channel)}. Subscribers of {code(meant)} do not get it.",
                severity="warning",
                key=f"channel {channel}",
                fix=unsafe(edits, condition=f"Only if {code(meant)} is meant."),
            )
    if not default or default in new.channels or default in known:
        return None
    everywhere, meant = all_channels(), _misspelt(default, {*known, *new.channels})
    # Without the other releases, a channel that is spelt like none here may be one of theirs.
    # A release branch names the newest numbered channel, and a preview the channel of the releases.
    is_moved_alone = not re.search(r"\d", default) and any(
        it.default_channel and it.channels == new.channels for it in earlier
    )
    if (everywhere is None and not meant and not is_moved_alone) or default in (everywhere or ()):
        return None
    return Finding(
        file,
        ("annotations", DEFAULT_CHANNEL),
        f"The default channel is {code(default)}, which neither this bundle nor an earlier one is in.",
        error=f'invalid channel "{default}": channel must contain at least one bundle',
        advice=f"The bundle is in {', '.join(map(code, new.channels))}.",
        severity="warning",
        key=f"default {default}",
        fix=unsafe(
            [Set(("annotations", DEFAULT_CHANNEL), meant)] if meant else [],
            condition=f"Only if {code(meant)} is meant.",
        ),
    )


def _follows(new: Published, earlier: Published) -> bool:
    """A range names no package, so it counts only where the CSV keeps its name."""
    is_namesake = new.csv.name.partition(".")[0] == earlier.csv.name.partition(".")[0]
    is_spanned = is_namesake and not new.is_stand_in and new.version != earlier.version and new.node.spans(earlier.node)
    return new.node.replaces == earlier.csv.name or is_spanned


def _misspelt(channel: str, known: Collection[str]) -> str:
    """`stable-1.3` is no slip for `stable-1.2`, nor `unstable` for `stable`."""
    numbers = re.findall(r"\d+", channel)
    alike = {
        it.lower(): it for it in sorted(known) if re.findall(r"\d+", it) == numbers and abs(len(it) - len(channel)) < 2
    }
    return next((alike[match] for match in get_close_matches(channel.lower(), alike, 1, 0.8)), "")
