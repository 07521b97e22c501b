"""From a generated webhook to its `+kubebuilder:webhook` marker."""

from bot.review.occurrence import Occurrence, Source
from rules.lib.go.layout import MOST_LIKELY_FILES, is_go_source, likeliest_with_webhooks
from rules.lib.go.webhooks import configured, hooks_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import string_at


def source_in_webhook_markers(occurrence: Occurrence, resource: Resource) -> Source | None:
    """None where the marker says otherwise: then the file was edited by hand, or kustomize patches it."""
    snapshot, field = occurrence.snapshot, occurrence.finding.field
    if occurrence.finding.side == "base" or occurrence.location.path != resource.path or field[:1] != ("webhooks",):
        return None
    repository, key = snapshot.repository, (resource.kind, string_at(resource.data, *field[:2], "name"))
    written = [
        it for file in repository.files([resource.path]) for own in file.resources for it in configured(own).items()
    ]
    paths = repository.below(repository.project(resource.path))
    touched = (path for path in paths if path in snapshot.touched and is_go_source(path))
    for hook in hooks_in(repository.files([*touched, *likeliest_with_webhooks(paths)[:MOST_LIKELY_FILES]])):
        if hook.is_read and hook.key == key and (key, hook.settings) in written:
            location = hook.marker.location
            return Source(location, location.path in snapshot.touched, [location], lambda *_: ())
    return None
