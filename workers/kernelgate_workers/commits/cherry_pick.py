"""A change carried to another branch, file by file."""

from pathlib import PurePosixPath
from typing import NamedTuple

from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import Entry, Tree, blob_id_of


class Picked(NamedTuple):
    tree: Tree
    """A file in conflict stays as the branch has it."""
    conflicts: list[str]


def cherry_pick(repository: Repository, before: Tree, after: Tree, onto: Tree) -> Picked:
    paths = [
        path for path in after.changed_since(before) if onto.entries.get(path) != after.entries.get(path)
    ]
    contested = [path for path in paths if onto.entries.get(path) != before.entries.get(path)]
    entries = {path: after.entries.get(path) for path in set(paths).difference(contested)}
    sides = (onto, before, after)
    for side in sides:
        side.prefetch(contested)
    blobs, conflicts = {}, []
    for path in contested:
        if (content := repository.merge_file(path, sides)) is None:
            conflicts.append(path)
        else:
            ours, old, new = (side.entries[path].mode for side in sides)
            entries[path] = Entry(ours if new == old else new, blob_id_of(content))
            blobs[blob_id_of(content)] = content
    tree = onto.with_entries(entries, blobs)
    return Picked(tree, sorted({*conflicts, *_both_file_and_folder(tree)}))


def _both_file_and_folder(tree: Tree) -> set[str]:
    folders = {path.rpartition("/")[0] for path in tree.entries}
    above = {str(parent) for folder in folders for parent in PurePosixPath(folder).parents}
    return (folders | above) & tree.entries.keys()
