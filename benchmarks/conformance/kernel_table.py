"""The kernel table against the one that ONNX Runtime's build made: today, and once a quarter since 2023."""

from collections.abc import Iterator
from itertools import zip_longest

from benchmarks.conformance.outcome import Outcome, clone
from kernelgate_config.errors import Incomplete
from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.expected.table import PATH, KernelTable
from kernelgate_engine.expected.table_text import Block, Key, parse_blocks
from kernelgate_engine.expected.update import regenerated
from kernelgate_engine.report.wording import provider_name
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository

TODAY = "cc8e901ecc"
QUARTERS = [f"{year}-{month:02}-01" for year in range(2023, 2027) for month in (1, 4, 7, 10)][:-1]
LATER_TABLES = 10


def run() -> Iterator[Outcome]:
    with Repository(clone("ORT_REPO")) as repository:
        yield from _today(repository)
        for day in QUARTERS:
            commit = repository.git.log(
                "-1", "--first-parent", f"--before={day}T00:00Z", "--abbrev=10", "--format=%h", TODAY
            )
            yield _quarter(repository, day, commit)


def _today(repository: Repository) -> Iterator[Outcome]:
    theirs, ours = _written(repository, TODAY), _computed(repository, TODAY)
    for provider in sorted({key.provider for key in theirs.keys() | ours.keys()}):
        keys = sorted(key for key in theirs.keys() | ours.keys() if key.provider == provider)
        faults = tuple(_difference(key, theirs, ours) for key in keys if not _agree(key, theirs, ours))
        yield Outcome(f"{TODAY} {provider_name(provider)} rows", *_counts(keys, theirs, ours), faults)
    blind = _blind(repository, TODAY)
    unread = tuple(f"unread {each.path}:{each.line}: {each.reason}" for each in blind.manifest.unread)
    is_same = _is_identical(repository, TODAY)
    yield Outcome(
        f"{TODAY} byte for byte, nothing unread",
        int(is_same),
        1,
        unread + (() if is_same else ("it differs",)),
    )


def _quarter(repository: Repository, day: str, commit: str) -> Outcome:
    theirs, ours = _written(repository, commit), _computed(repository, commit)
    keys = sorted(theirs.keys() | ours.keys())
    faults, remarks = [], []
    for key in (key for key in keys if not _agree(key, theirs, ours)):
        if mended := _caught_up(repository, commit, key, ours):
            remarks.append(f"{_name(key)}: their drift, for {mended} makes it ours")
        else:
            faults.append(_difference(key, theirs, ours))
    is_same = _is_identical(repository, commit)
    if not (is_same or faults or remarks):
        faults.append("the rows agree, but the file does not")
    subject = f"{day} {commit} rows{', byte for byte' if is_same else ''}"
    return Outcome(subject, *_counts(keys, theirs, ours), tuple(faults), tuple(remarks))


def _caught_up(repository: Repository, commit: str, key: Key, ours: dict[Key, Block]) -> str | None:
    """A later commit whose table says what we did, with no change to those kernels or to the build."""
    log = repository.git.log(
        "--first-parent", "--reverse", "--abbrev=10", "--format=%h", f"{commit}..{TODAY}", "--", PATH
    )
    later = next(
        (each for each in log.split()[:LATER_TABLES] if _agree(key, _written(repository, each), ours)), None
    )
    if later is None or repository.git.diff_tree("--name-only", f"{later}^", later, "--", "cmake"):
        return None
    return later if _agree(key, _computed(repository, f"{later}^"), ours) else None


def _blind(repository: Repository, revision: str) -> Snapshot:
    return Snapshot(repository.tree(revision).with_files({PATH: None}), Policy(), Cache.default())


def _written(repository: Repository, revision: str) -> dict[Key, Block]:
    return parse_blocks(repository.tree(revision).text(PATH))


def _computed(repository: Repository, revision: str) -> dict[Key, Block]:
    table = KernelTable(_blind(repository, revision))
    return {key: block for key, block in table.wanted(table.build(), {}).items() if block.rows}


def _is_identical(repository: Repository, revision: str) -> bool:
    try:
        return regenerated(_blind(repository, revision))[PATH] == repository.tree(revision).read(PATH)
    except Incomplete:
        return False


def _lines(key: Key, blocks: dict[Key, Block]) -> list[str]:
    return blocks[key].text(key.op).splitlines() if key in blocks else []


def _agree(key: Key, theirs: dict[Key, Block], ours: dict[Key, Block]) -> bool:
    return _lines(key, theirs) == _lines(key, ours)


def _counts(keys: list[Key], theirs: dict[Key, Block], ours: dict[Key, Block]) -> tuple[int, int]:
    found = [line in _lines(key, ours) for key in keys for line in _lines(key, theirs)]
    return sum(found), len(found)


def _name(key: Key) -> str:
    return f"{provider_name(key.provider)} {key.domain} {key.op}"


def _difference(key: Key, theirs: dict[Key, Block], ours: dict[Key, Block]) -> str:
    pairs = zip_longest(_lines(key, theirs), _lines(key, ours), fillvalue="no row")
    their_row, our_row = next(pair for pair in pairs if pair[0] != pair[1])
    return f"{_name(key)}: theirs {their_row}, ours {our_row}"
