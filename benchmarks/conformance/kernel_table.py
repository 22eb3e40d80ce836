"""The kernel table against the one that ONNX Runtime's build made: today, and once a quarter since 2023."""

from collections.abc import Iterator

from benchmarks.conformance.outcome import Outcome, clone
from kernelgate_config.errors import Incomplete
from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.expected.table import PATH
from kernelgate_engine.expected.table_text import parse_blocks, providers_in
from kernelgate_engine.expected.update import regenerated
from kernelgate_engine.report.wording import provider_name
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository

TODAY = "cc8e901ecc"
QUARTERS = [f"{year}-{month:02}-01" for year in range(2023, 2027) for month in (1, 4, 7, 10)][:-1]


def run() -> Iterator[Outcome]:
    with Repository(clone("ORT_REPO")) as repository:
        blind, theirs = _hidden(repository, TODAY)
        unread = tuple(f"unread {each.path}:{each.line}: {each.reason}" for each in blind.unread)
        yield _compared(f"{TODAY} rows, byte for byte, nothing unread", blind, theirs, unread)
        for day in QUARTERS:
            commit = repository.git.rev_list("-1", "--first-parent", f"--before={day}T00:00Z", TODAY)
            yield _compared(f"{day} {commit[:10]} rows, byte for byte", *_hidden(repository, commit))


def _hidden(repository: Repository, revision: str) -> tuple[Snapshot, bytes]:
    tree = repository.tree(revision)
    return Snapshot(tree.with_files({PATH: None}), Policy(), Cache.default()), tree.read(PATH)


def _compared(subject: str, blind: Snapshot, theirs: bytes, faults: tuple[str, ...] = ()) -> Outcome:
    their_rows = _rows(theirs)
    try:
        ours = regenerated(blind)[PATH] or b""
    except Incomplete as error:
        return Outcome(subject, 0, len(their_rows), (str(error),))
    our_rows = _rows(ours)
    differences = [
        f"only {owner}: {' '.join(row)}"
        for owner, rows in (("theirs", their_rows - our_rows), ("ours", our_rows - their_rows))
        for row in sorted(rows)
    ]
    if ours != theirs and not differences:
        differences.append("the rows agree, but the bytes do not")
    by_provider = ", ".join(
        f"{provider_name(provider)} {sum(row[0] == provider for row in their_rows & our_rows)}"
        for provider in sorted(providers_in(theirs.decode()))
    )
    subject = f"{subject} ({by_provider})"
    return Outcome(subject, len(their_rows & our_rows), len(their_rows), (*faults, *differences))


def _rows(table: bytes) -> set[tuple[str, ...]]:
    return {
        (key.provider, key.domain, key.op, row.opsets, row.types, block.parameters)
        for key, block in parse_blocks(table.decode()).items()
        for row in block.rows
    }
