"""Trees that need no repository."""

from kernelgate_engine.source.tree import Tree


class _NoBlobs:
    def fetch_blobs(self, blob_ids):
        assert not list(blob_ids)

    def blobs(self, blob_ids, limit):
        assert not blob_ids
        return iter(())


def memory_tree(files):
    """Each value is text or bytes."""
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return Tree({}, _NoBlobs()).with_files(contents)
