"""Follows a finding in a generated file to where it is written, so that it is told, excused and mended there."""

from bot.review.occurrence import Occurrence
from rules.engine.generated import GO_TYPES, WEBHOOK_MARKERS, Generator, generator_of
from rules.engine.snapshot import Snapshot


def trace_to_sources(findings: list[Occurrence], snapshot: Snapshot) -> None:
    """Gives each its `source`, where it has one. Its own place stays, and with that its fingerprint."""
    generated = {
        it: generator
        for it in findings
        if it.resource and not it.rule.id.startswith("drift/") and (generator := generator_of(it.snapshot, it.resource))
    }
    if not generated:
        return
    from bot.review.sources.bundles import with_config_sources

    if any(path.endswith(".go") for path in snapshot.repository.paths):
        _trace_to_go(findings, generated, snapshot)
    with_config_sources(findings, {it: generator for it, generator in generated.items() if not it.source})


def _trace_to_go(findings: list[Occurrence], generated: dict[Occurrence, Generator], snapshot: Snapshot) -> None:
    from bot.review.sources.markers import source_in_markers
    from bot.review.sources.restoring import with_restoring_patches
    from bot.review.sources.types import source_in_types
    from bot.review.sources.webhooks import source_in_webhook_markers
    from rules.lib.kube.grants import roles_in

    # A chart's copy may have lost the annotation that names the generator.
    from_types = {it.object for it, generator in generated.items() if generator == GO_TYPES}
    for it in findings:
        if it.resource and it.object in from_types and not it.rule.id.startswith("drift/"):
            it.source = source_in_types(snapshot, it, it.resource)
        elif it.resource and it in generated and roles_in(it.resource):
            it.source = source_in_markers(it, it.resource)
        elif it.resource and generated.get(it) == WEBHOOK_MARKERS:
            it.source = source_in_webhook_markers(it, it.resource)
    with_restoring_patches(findings, snapshot)
