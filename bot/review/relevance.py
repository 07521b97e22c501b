"""Whether a file's path alone says that it matters to a review. Others may too, where a unit reads them."""

import re

from bot.trees.workspace import has_manifest_suffix

_INPUT = r"""(?ix)
    (^|/) (docker|container)file [^/]* $
    | \. (dockerfile|containerfile|tpl|gotmpl|tgz|env|properties|helmignore) $
    | (^|/) (kustomization|chart\.lock) $
    | ^ (?> (.*?/)?? (charts?|helm) / ) (.*/)? (templates|files) /
    | (^|/) manifests / \. [^/]+ $
    """


def may_matter(path: str) -> bool:
    """Manifests, Dockerfiles, and what charts and kustomizations usually read."""
    return has_manifest_suffix(path) or bool(re.search(_INPUT, path))
