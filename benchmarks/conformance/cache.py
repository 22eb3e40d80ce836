"""Along real history, a manifest that starts from the cache equals one that is read afresh."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.conformance.outcome import Outcome, clone
from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository

LAST = "cc8e901ecc"
COMMITS = 100


def run() -> Iterator[Outcome]:
    faults = []
    with Repository(clone("ORT_REPO")) as repository, tempfile.TemporaryDirectory() as folder:
        commits = repository.git.rev_list("--topo-order", f"--max-count={COMMITS}", "--reverse", LAST).split()
        for commit in commits:
            tree = repository.tree(commit)
            cached, fresh = (Snapshot(tree, Policy(), Cache(each)) for each in (Path(folder), None))
            if cached.manifest != fresh.manifest or cached.schemas.changed_since(fresh.schemas):
                faults.append(f"{commit[:10]} differs")
    yield Outcome("cached and uncached", len(commits) - len(faults), len(commits), tuple(faults))
