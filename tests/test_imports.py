"""import-linter holds the layers. This holds the modules within them."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_leads_back_to_its_module():
    """Imports in functions, and those only for types, count too. A `CycleError` lists the modules."""
    graph = grimp.build_graph("bot", "rules", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("rules.engine.change") < order.index("bot.cli.main")
