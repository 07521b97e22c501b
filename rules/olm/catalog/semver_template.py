"""A semver template lists only images. opm works out the graph, and reads its keys in any case."""

from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.lib.kube.olm.catalog import Blob
from rules.lib.quoting import code
from rules.lib.yaml.fields import mapping_at, mappings_at

_CHANNELS = ("candidate", "fast", "stable")
_PREFERENCE = "defaultchanneltypepreference"
_KEYS = ("schema", "generatemajorchannels", "generateminorchannels", _PREFERENCE, *_CHANNELS)


def semver_faults(blob: Blob) -> Iterator[Finding]:
    keys = {key.lower(): key for key in blob.data}
    for key in (written for key, written in keys.items() if key not in _KEYS):
        advice = "Its channels are `Candidate`, `Fast` and `Stable`."
        yield Finding(
            blob, (key,), f"A semver template has no {code(key)}.", error=f'unknown field "{key}"', advice=advice
        )
    has_major = blob.data.get(keys.get("generatemajorchannels", ""))
    has_minor = blob.data.get(keys.get("generateminorchannels", "")) or not has_major
    preference = blob.data.get(keys.get(_PREFERENCE, ""))
    if preference and not ((preference == "major" and has_major) or (preference == "minor" and has_minor)):
        is_known = preference in ("major", "minor")
        yield Finding(
            blob,
            (keys[_PREFERENCE],),
            f"The template prefers {code(preference)} channels as the default, and generates none.",
            error="schema attribute mismatch" if is_known else "unknown DefaultChannelTypePreference",
        )
    for channel in (keys[key] for key in _CHANNELS if key in keys):
        yield from _repeated_images(blob, channel)


def _repeated_images(blob: Blob, channel: str) -> Iterator[Finding]:
    seen = set()
    for key in (key for key in mapping_at(blob.data, channel) if key.lower() == "bundles"):
        for at, entry in mappings_at(blob.data, channel, key):
            image = next((str(value) for name, value in entry.items() if name.lower() == "image"), "")
            if image in seen:
                message = f"{code(channel)} lists {code(image)} twice."
                yield Finding(blob, at, message, error="duplicate bundle name", key=f"{channel} {image}")
            seen.add(image)
