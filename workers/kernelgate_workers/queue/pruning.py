"""Keeps the database and this machine's folders within the operator's limits."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from kernelgate_bot.store import Store
from kernelgate_bot.store.retention import prune_rows
from kernelgate_config.folders import cache_folder
from kernelgate_config.settings import Settings
from kernelgate_engine.smoke import environments
from kernelgate_workers.mirror_folder import MirrorFolder, mirror_folders

_DAY_SECONDS = 86400
_GB = 10**9
# Only what the cache wrote, since its folder may be one that holds other things too.
_CACHE_FILES = f"*/{'[0-9a-f]' * 32}*"

log = logging.getLogger(__name__)


class _Kept(NamedTuple):
    last_used: float
    size: int
    path: Path


def prune(settings: Settings, store: Store) -> dict[str, int]:
    """How many of each thing went. Files go first, since a full disk stops the database."""
    unused_since = _days_ago(settings.keep_unused_days)
    removed = {
        "mirrors": _shrink(_mirrors(settings), unused_since, settings.max_mirrors_gb, _remove_mirror),
        "cache_files": _shrink(_cache_files(), unused_since, settings.max_cache_gb, _remove_file),
        "runtimes": len(environments.prune(timedelta(days=settings.keep_unused_days))),
    }
    removed |= prune_rows(
        store.database, _days_ago(settings.keep_deliveries_days), _days_ago(settings.keep_reviews_days)
    )
    if any(removed.values()):
        log.info("pruned %s", ", ".join(f"{count} of {name}" for name, count in removed.items() if count))
    return removed


def _days_ago(days: float) -> float:
    return time.time() - days * _DAY_SECONDS


def _shrink(
    things: Iterable[_Kept], unused_since: float, limit_gb: float, remove: Callable[[Path], bool]
) -> int:
    oldest_first = sorted(things)
    excess = sum(thing.size for thing in oldest_first) - limit_gb * _GB
    count = 0
    for thing in oldest_first:
        if (excess > 0 or thing.last_used < unused_since) and remove(thing.path):
            excess -= thing.size
            count += 1
    return count


def _mirrors(settings: Settings) -> Iterator[_Kept]:
    for folder in mirror_folders(settings):
        with suppress(FileNotFoundError):  # Another worker is changing it.
            yield _Kept(folder.last_used, folder.size, folder.path)


def _remove_mirror(path: Path) -> bool:
    return MirrorFolder(path).remove()


def _cache_files() -> Iterator[_Kept]:
    for file in cache_folder().glob(_CACHE_FILES):
        with suppress(FileNotFoundError):
            if file.is_file():
                status = file.stat()
                yield _Kept(status.st_mtime, status.st_size, file)


def _remove_file(file: Path) -> bool:
    file.unlink(missing_ok=True)
    return True
