"""Compares the installers of both trees: what to render, what cannot be, and which paths now lead nowhere."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import partial

from bot.config import Config
from bot.render.installers.orders import Named, Order
from bot.render.installers.overlays import default_namespace, plain_files, post_render
from bot.render.installers.search import MOST_READ, Found
from bot.render.installers.side import Side
from bot.render.installers.sources import exists, own_repositories
from bot.render.installers.values import in_place_of_placeholders, merged, with_layers
from bot.render.installs import Install, Installs
from bot.render.rendering import Request
from bot.trees.workspace import Workspace
from rules.engine.unit import DeadEnd, Gap, Unit
from rules.lib.helm.values import Given, leaves
from rules.lib.helm.versions import differ_but_in_versions
from rules.lib.kube.kustomization import joined
from rules.lib.kube.placeholders import holds_encrypted
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code

_NOT_ALL_READ = f"only {MOST_READ:,} files were searched for Argo CD's and Flux's objects, so some may be missed"
_RELEASE = lazy_pattern(r"(?=.{1,53}$)[a-z0-9]([-a-z0-9.]*[a-z0-9])?")


def compare(request: Request, found: Found) -> Installs:
    old, new = (_side(workspace, found, request.config) for workspace in (request.old, request.new))
    own = own_repositories((side.workspace, side.first_orders) for side in (old, new))
    for side in old, new:
        side.follow(own)
    before, after = _by_variant(old.orders, new.orders)
    touched = request.touched
    gaps = [Gap(min(touched), _NOT_ALL_READ)] if found.is_cut else []
    changed, dead_ends = set(), list[DeadEnd]()
    for key, order in after.items():
        earlier = before.get(key)
        if not touched.isdisjoint(_inputs(order)) and (not earlier or _settings(earlier) != _settings(order)):
            changed.add(key)
        sides = (it for it in (order, earlier) if it)
        if touched.isdisjoint(path for it in sides for path in (*_inputs(it), *(named.path for named in it.paths))):
            continue
        if new.is_chart(order) and (not new.is_here(order.target) or order.target.path in request.new.entries):
            gaps += _unrendered(order, _given(order, new), _given(earlier, old) if earlier else [], touched)
    earlier_by_label = defaultdict(list)
    for order in old.orders:
        earlier_by_label[order.label].append(order)
    for order in new.orders:
        dead_ends += _dead_ends(order, new, earlier_by_label[order.label], old, touched)
    was, now = (
        tuple(_install(order, side, key, key in changed) for key, order in orders.items() if side.has_folder(order))
        for side, orders in ((old, before), (new, after))
    )
    read = {named.path for order in new.orders for named in order.paths if new.is_here(named)}
    read.update(path for order in new.orders for path in order.inputs)
    return Installs(was, now, tuple(gaps), tuple(dict.fromkeys(dead_ends)), frozenset(read))


def _side(workspace: Workspace, found: Found, config: Config) -> Side:
    """The old tree is asked about again for each round of patches, and for what added files descend from."""
    holding, searched = (frozenset(filter(workspace.entries.__contains__, it)) for it in (found.paths, found.searched))
    return workspace.cache.memo.kept((Side, workspace, holding, searched), lambda: Side(workspace, found, config))


def _by_variant(*sides: list[Order]) -> list[dict[tuple[str, str], Order]]:
    """By folder and name. Namesakes, such as one for each cluster, are told apart by where they are built."""

    def place(order: Order) -> tuple[str, str]:
        return order.target.path, order.label

    shared = {key for orders in sides for key, count in Counter(map(place, orders)).items() if count > 1}
    named = []
    for orders in sides:
        found: dict[tuple[str, str], Order] = {}
        seen: Counter[tuple[str, str]] = Counter()
        for order in orders:
            folder, variant = place(order)
            variant += f" in {order.declared.home or '.'}" * ((folder, variant) in shared)
            seen[folder, variant] += 1
            found[folder, variant + f" ({seen[folder, variant]})" * (seen[folder, variant] > 1)] = order
        named.append(found)
    return named


def _inputs(order: Order) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*order.declared.inputs, *order.inputs)))


def _settings(order: Order) -> object:
    """What decides the objects that a folder comes to."""
    variables = order.variables and {name: each.value for name, each in order.variables.known.items()}
    return {key: each.value for key, each in order.settings.items()}, order.namespace, variables


def _given(order: Order, side: Side) -> list[Given]:
    files = {it.path: side.workspace.file(it.path) for it in order.paths[1:] if side.is_here(it)}
    values = with_layers(order.values)
    layers = (it if isinstance(it, Given) else (file := files.get(it.path)) and Given(file) for it in values)
    return [layer for layer in layers if layer and not (layer.document is None and holds_encrypted(layer.text))]


def _install(order: Order, side: Side, key: tuple[str, str], is_changed: bool) -> Install:
    folder, variant = key
    install = Install(
        variant, "plain", folder, order.installer, _inputs(order), is_changed, prunes=order.prunes, forces=order.forces
    )
    if top := side.top_of(order):
        return install._replace(kind="kustomization", top=top, afterwards=partial(_after_build, order))
    if not side.is_chart(order):
        return install._replace(files=plain_files(side.workspace, folder, order.directory and order.directory.value))
    given = _given(order, side)
    read = {layer.file.path for layer in given}
    for named in order.paths[1:]:
        is_absent = named.is_optional and side.is_here(named) and not exists(side.workspace, named.path)
        if named.path not in read and not is_absent:
            order.lacks(named.located, f"{code(named.path)}, which is encrypted or not in the repository")
    if defaults := side.workspace.file(joined(folder, "values.yaml")):
        given += in_place_of_placeholders(given, Given(defaults))
    return install._replace(
        kind="chart",
        given=tuple(given),
        release=order.release if _RELEASE.fullmatch(order.release) else "",
        namespace=order.namespace,
        unseen=tuple(order.unseen),
        afterwards=partial(post_render, order.layers),
    )


def _after_build(order: Order, unit: Unit) -> None:
    if order.variables:
        order.variables.fill_in(unit)
    default_namespace(order.namespace, unit)


def _unrendered(order: Order, now: list[Given], was: list[Given], touched: Collection[str]) -> Iterator[Gap]:
    """The touched files that give a remote chart other values."""
    before, after = (dict(leaves(merged(layers))) for layers in (was, now))
    differing = {
        keys
        for keys in before.keys() | after.keys()
        if keys not in before or keys not in after or differ_but_in_versions(keys[-1], before[keys], after[keys])
    }
    givers = [it.file.path for it in (*now, *was) if differing.intersection(keys for keys, _ in leaves(it.merged))]
    paths = [path for path in givers if path in touched] or [path for path in _inputs(order) if path in touched][:1]
    where = "packed" if order.target.path.endswith(".tgz") else "remote, and is never fetched"
    reason = f"the values of {order.declared.kind} {code(order.declared.name)}: its chart is {where}"
    return (Gap(path, reason) for path in dict.fromkeys(paths) if differing)


def _dead_ends(order: Order, new: Side, earlier: list[Order], old: Side, touched: Collection[str]) -> Iterator[DeadEnd]:
    def lost(order: Order, side: Side) -> list[Named]:
        needed = (named for named in order.paths if side.is_here(named) and not named.is_optional)
        return [named for named in needed if not exists(side.workspace, named.path)]

    was_lost = {named.path for each in earlier for named in lost(each, old)}
    # Another branch may hold other folders.
    sources = {named.source for each in earlier for named in each.paths if named.path not in was_lost}
    for named in [each for each in lost(order, new) if each.source in sources][:1]:
        causes = (named.path, *old.workspace.below(named.path), *_inputs(order))
        if named.path not in was_lost and any(path in touched for path in causes):
            yield DeadEnd(named.located.location, order.declared.kind, order.declared.name, named.path)
