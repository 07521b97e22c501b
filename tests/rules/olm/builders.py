"""Releases of one operator, as bundles and as a catalog."""

from tests.rules.manifests import bundle, csv, text

CATALOG = "catalog/cache/catalog.yaml"


def name(version):
    return f"cache.v{version}"


def release(number, after=None, *, span=None, folder="bundle", channels="stable", default=None, label=None, **fields):
    """`after` is the version that it replaces, and `span` its skip range."""
    fields = {"name": name(number), "version": number, **({"replaces": name(after)} if after else {}), **fields}
    files = bundle(csv(annotations=span and {"olm.skipRange": span}, **fields), folder=folder)
    path = f"{folder}/metadata/annotations.yaml"
    files[path] = files[path].replace("stable", channels)
    files[path] += f"  operators.operatorframework.io.bundle.channel.default.v1: {default}\n" if default else ""
    files[path] += f"  com.redhat.openshift.versions: {label}\n" if label else ""
    return files


def shelved(number, after=None, **fields):
    return release(number, after, folder=f"operators/cache/{number}", **fields)


def entry(version, after=None, *skips, **fields):
    edges = {"replaces": after and name(after), "skips": [*map(name, skips)]}
    return {"name": name(version), **{key: value for key, value in edges.items() if value}, **fields}


def channel(*entries, called="stable"):
    return {"schema": "olm.channel", "package": "cache", "name": called, "entries": list(entries)}


def package(default="stable"):
    return {"schema": "olm.package", "name": "cache", "defaultChannel": default}


def bundle_blob(number, *properties, **value):
    own = {"type": "olm.package", "value": {"packageName": "cache", "version": number, **value}}
    fields = {"image": f"example.com/cache:{number}", "properties": [own, *properties]}
    return {"schema": "olm.bundle", "package": "cache", "name": name(number), **fields}


def blobs(*entries):
    versions = dict.fromkeys(each["name"].removeprefix("cache.v") for each in entries)
    return [package(), channel(*entries), *map(bundle_blob, versions)]


def catalog(*objects):
    return {CATALOG: text(*objects)}


def line_of(files, finding):
    return files[finding.location.path].splitlines()[finding.location.line - 1].strip()
