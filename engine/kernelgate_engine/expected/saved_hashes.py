"""Which kernel a hash in a saved `.ort` model leads to."""

from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.snapshot import Snapshot

TABLE = "UpdateHashForBackwardsCompatibility"

_TABLE_FILES = (
    "onnxruntime/core/framework/kernel_def_hash_helpers.cc",
    "onnxruntime/core/framework/session_state_flatbuffers_utils.cc",
)


class SavedHashes:
    def __init__(self, snapshot: Snapshot) -> None:
        manifest = snapshot.manifest
        self.kernels = {kernel.hash: kernel for kernel in manifest.kernels}
        self.inactive = {kernel.hash: kernel for kernel in manifest.inactive}
        # As in an `unordered_map`'s initialiser, the first entry for a hash holds.
        self.replacements = {
            each.replaces: each for each in reversed(manifest.hash_references) if each.replaces is not None
        }

    def replaced(self, saved: int) -> int:
        """The runtime looks a hash up once, so entries do not chain."""
        return self.replacements[saved].hash if saved in self.replacements else saved

    def kernel_for(self, saved: int) -> Kernel | None:
        return self.kernels.get(self.replaced(saved))

    def in_any_build(self, value: int) -> Kernel | None:
        return self.kernels.get(value) or self.inactive.get(value)


def table_path(snapshot: Snapshot) -> str | None:
    """Where the old-to-new table is. An empty one is looked for where ONNX Runtime has had it."""
    tree = snapshot.tree
    of_entries = (
        each.place.path for each in snapshot.registrations.hash_references if each.replaces is not None
    )
    usual = (path for path in _TABLE_FILES if path in tree and TABLE in tree.text(path))
    return next(of_entries, None) or next(usual, None)


def successor(old: Kernel, snapshot: Snapshot) -> Kernel | None:
    """The kernel that has taken over the nodes of `old`, even under another type token or range."""
    rivals = [
        new
        for new in snapshot.operator(old.op).kernels
        if (new.provider, new.domain) == (old.provider, old.domain)
        and new.since <= old.since <= (new.until or new.since)
    ]
    namesakes = (new for new in rivals if (new.since, new.type_token) == (old.since, old.type_token))
    return next(namesakes, None) or next((new for new in rivals if serves_types(new, old)), None)


def serves_types(new: Kernel, old: Kernel) -> bool:
    """Whatever its constraints are called, since mending a name is the usual reason for a new hash."""
    offered = {each for constraint in new.constraints for each in constraint.types}
    return not offered or all(offered.issuperset(constraint.types) for constraint in old.constraints)
