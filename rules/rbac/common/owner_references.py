"""What a controller's source says of the owner references that it sets."""

import posixpath
import re
from collections.abc import Callable
from functools import cache

from rules.engine.snapshot import Snapshot

MOST_SOURCE_FILES = 300
_SUFFIXES = (".go", ".java", ".kt", ".rs", ".py", ".ts", ".cs")
_NO_CONTROLLER = r"(?i)_test\.go$|zz_generated|\.pb\.go$|(^|/)(generated|clientset|informers|listers)/"
_SAYS_FALSE = r"(?i)block_?owner_?deletion[\"']?\s*[(:=]\s*(?:[&\w.]+\(\s*|Boolean\.)?false\b"
# Helpers of controller-runtime, apimachinery and kopf that set the flag without naming it.
_MAY_BLOCK = r"(?i)block_?owner_?deletion|SetControllerReference|NewControllerRef|kopf\.(adopt|append_owner_reference)"
_SETS_OWNER = r"SetOwnerReference\(|OwnerReference(Builder)?\s*[({]|[aA]ddOwnerReference\("


def never_blocks_deletion(snapshot: Snapshot, near: str) -> bool:
    """Whether the project sets owner references, and none with `blockOwnerDeletion`. All of its source must be read."""
    return snapshot.shared(_by_project)(snapshot.repository.project(near))


def _by_project(snapshot: Snapshot) -> Callable[[str], bool]:
    repository = snapshot.repository

    @cache
    def never_blocks(project: str) -> bool:
        paths = [
            path
            for path in repository.below(project)
            if path.endswith(_SUFFIXES)
            and not re.search(_NO_CONTROLLER, path)
            and snapshot.settings(path).standing == "installed"
        ]
        # Ansible and Helm operators have their owner references set for them.
        if len(paths) > MOST_SOURCE_FILES or posixpath.join(project, "watches.yaml") in repository.paths:
            return False
        texts = [file.text for file in repository.files(paths)]
        if len(texts) < len(paths) or any(re.search(_MAY_BLOCK, re.sub(_SAYS_FALSE, "", text)) for text in texts):
            return False
        return any(re.search(_SAYS_FALSE, text) or re.search(_SETS_OWNER, text) for text in texts)

    return never_blocks
