"""A package's objects, and the names by which they refer to one another."""

from collections.abc import Collection, Iterator

from rules.engine.finding import Finding
from rules.engine.fix import unsafe
from rules.lib.kube.olm.catalog import BUNDLE, CHANNEL, DEPRECATIONS, PACKAGE, Blob
from rules.lib.kube.olm.images import is_image
from rules.lib.kube.placeholders import is_placeholder, literal
from rules.lib.kube.versions import strict_version
from rules.lib.openapi.names import label
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import FieldPath, dig, mappings_at, string_at
from rules.olm.catalog.channels import Channel, package_properties
from rules.olm.catalog.packages import Package


def _fault(blob: Blob, field: FieldPath, message: str, error: str, advice: str = "") -> Finding:
    return Finding(blob, field, message, error=error, advice=advice, key=error)


def object_faults(package: Package) -> Iterator[Finding]:
    """Those that show without the rest of the package."""
    if package.instead:
        for blob in package.blobs[:1]:
            message = f"No package here is called {code(package.name)}. The file defines {code(package.instead)}."
            yield _fault(blob, ("package",), message, f'unknown package "{package.name}"')
        return
    for blob in package.of(PACKAGE):
        if literal(blob.name) and label(blob.name):
            message = f"The package's name {code(blob.name)} is not a DNS label."
            yield _fault(blob, ("name",), message, f'invalid package name "{blob.name}"')
    for bundle in package.of(BUNDLE):
        if bundle.in_template:
            message = "A template's bundle has only an image: opm renders the rest."
            yield _fault(bundle, ("package",), message, "unexpected fields present in basic template bundle")
        elif "properties" in bundle.data:
            yield from _bundle(bundle)
    if package.is_fully_read:
        yield from _repeated(package)


def _bundle(bundle: Blob) -> Iterator[Finding]:
    name, properties = code(bundle.name), package_properties(bundle)
    if len(properties) != 1:
        error = f'must have exactly 1 "olm.package" property, found {len(properties)}'
        yield _fault(bundle, ("name",), f"Bundle {name} needs exactly one `olm.package` property.", error)
    for at in properties[:1]:
        owner, version = (dig(bundle.data, *at, key) for key in ("packageName", "version"))
        if owner != bundle.package and not is_placeholder(owner):
            error = f'package "{bundle.package}" does not match "olm.package" property "{owner}"'
            yield _fault(bundle, (*at, "packageName"), f"Bundle {name} names two different packages.", error)
        if not is_placeholder(version) and not strict_version(literal(version)):
            error = f'error parsing bundle "{bundle.name}" version "{version}"'
            yield _fault(bundle, (*at, "version"), f"Bundle {name} has no full semantic version.", error)
    for field in ("image",), *((*at, "image") for at, _ in mappings_at(bundle.data, "relatedImages")):
        if (image := literal(dig(bundle.data, *field))) and not is_image(image):
            yield _fault(
                bundle, field, f"{code(image)} is not an image reference.", f'invalid image pull spec "{image}"'
            )


def _repeated(package: Package) -> Iterator[Finding]:
    seen: set[tuple[str, str]] = set()
    versions: dict[tuple[str, str], str] = {}
    for blob in package.blobs:
        what = blob.kind.removeprefix("olm.")
        if (blob.kind, blob.name) in seen and not is_placeholder(blob.name):
            is_named = blob.kind != DEPRECATIONS
            error = (
                f'duplicate {what} "{blob.name}"' if is_named else "expected a maximum of one deprecation per package"
            )
            message = f"The catalog defines the {what} {code(blob.name or package.name)} twice."
            yield _fault(blob, ("name" if is_named else "package",), message, error, "Merge the two, or delete one.")
        seen.add((blob.kind, blob.name))
        for at in package_properties(blob)[:1] if blob.kind == BUNDLE else ():
            version = literal(dig(blob.data, *at, "version"))
            first = versions.setdefault((version, string_at(blob.data, *at, "release")), blob.name)
            if version and first != blob.name:
                message = f"Bundle {code(blob.name)} has the version {code(version)}, as {code(first)} has."
                error = f"duplicate versions found in bundles: [{{{version}: [{first}, {blob.name}]}}]"
                yield _fault(blob, (*at, "version"), message, error)


def reference_faults(package: Package, channels: list[Channel], old_channels: Collection[str]) -> Iterator[Finding]:
    """For a package that is seen whole."""
    names = [channel.name for channel in channels]
    if any(map(is_placeholder, names)) or not all(channel.is_known for channel in channels):
        return
    yield from _default_channel(package.of(PACKAGE)[0], names, old_channels)
    listed = {node.name for channel in channels for node in channel.nodes}
    # A template names its bundles only by image.
    bundles = listed if package.is_template else {bundle.name for bundle in package.of(BUNDLE)}
    if any(map(is_placeholder, bundles)):
        return
    missing = {node.name: (channel, node) for channel in channels for node in channel.nodes if node.name not in bundles}
    unlisted = [bundle for bundle in package.of(BUNDLE) if bundle.name not in listed and not package.is_template]
    for channel, node in missing.values():
        yield _fault(
            channel.blob,
            channel.field(node, "name"),
            f"Channel {code(channel.name)} lists {code(node.name)}, but the package has no such bundle.",
            f'no olm.bundle blobs found in package "{package.name}" for olm.channel entries [{node.name}]',
            f"It has {code(unlisted[0].name)}, which is in no channel." if unlisted else "Add it with `opm render`.",
        )
    for bundle in unlisted if not missing else ():
        error = f'package "{package.name}", bundle "{bundle.name}" not found in any channel entries'
        yield _fault(bundle, ("name",), f"Bundle {code(bundle.name)} is in no channel.", error, "Give it an entry.")
    for blob in package.of(DEPRECATIONS):
        yield from _deprecations(blob, {BUNDLE: bundles, CHANNEL: set(names), PACKAGE: {""}})


def _default_channel(blob: Blob, names: list[str], old_names: Collection[str]) -> Iterator[Finding]:
    default = dig(blob.data, "defaultChannel")
    if not default:
        yield _fault(
            blob, ("name",), f"Package {code(blob.name)} has no default channel.", "default channel must be set"
        )
    elif literal(default) and default not in names:
        # Following a channel that was renamed would strand its subscribers.
        edits = [Set(("defaultChannel",), names[0])] if len(names) == 1 and default not in old_names else []
        yield _fault(
            blob,
            ("defaultChannel",),
            f"The default channel of {code(blob.name)} is {code(default)}, which the package does not have.",
            f'invalid channel "{default}": channel must contain at least one bundle',
            f"It has {', '.join(map(code, names[:6]))}.",
        ).but(fix=unsafe(edits, condition=f"Only if {code(names[0])} is meant."))


def _deprecations(blob: Blob, known: dict[str, set[str]]) -> Iterator[Finding]:
    for at, entry in mappings_at(blob.data, "entries"):
        schema, name = (string_at(entry, "reference", key) for key in ("schema", "name"))
        what = schema.removeprefix("olm.")
        if schema not in known:
            yield _fault(blob, (*at, "reference"), f"{code(schema)} cannot be deprecated.", "object schema unknown")
        elif name not in known[schema] and schema == PACKAGE:
            error = "package name must be empty for deprecated package"
            yield _fault(blob, (*at, "reference", "name"), "A reference to the package has no name.", error)
        elif name not in known[schema]:
            error = f'cannot deprecate {what} "{name}" for package "{blob.package}": {what} not found'
            yield _fault(
                blob, (*at, "reference", "name"), f"The deprecated {what} {code(name)} is not in the package.", error
            )
        elif not entry.get("message"):
            yield _fault(blob, (*at, "reference"), "This deprecation has no message.", "message must be set")
