"""GitHub never sends a webhook again by itself, so the service asks for those that it missed."""

import logging
import time
from collections.abc import Iterator
from datetime import datetime

import msgspec

from kernelgate_bot.store import Store
from kernelgate_config.settings import Settings
from kernelgate_workers.github.app import App, app_of
from kernelgate_workers.github.client import optional, pages

_KEPT_SECONDS = 3 * 86400
# GitHub lists a delivery some minutes late, so each look goes back past the one before.
_OVERLAP_SECONDS = 900
_MOST_A_TURN = 500
_COMPLETE_UNTIL = "deliveries complete until"

log = logging.getLogger(__name__)


class _Attempt(msgspec.Struct, frozen=True):
    id: int
    guid: str
    delivered_at: datetime
    status_code: int


def recover_in_turn(settings: Settings, store: Store) -> None:
    if store.marks.take_turn("recovery", settings.recovery_seconds * 0.9):
        recover(settings, store)


def recover(settings: Settings, store: Store) -> list[str]:
    """Asks GitHub to send again each delivery that failed and is not stored, and returns their ids."""
    app, now = app_of(settings), time.time()
    since = max((store.marks.get(_COMPLETE_UNTIL) or 0) - _OVERLAP_SECONDS, now - _KEPT_SECONDS)
    # The list is newest first, so this keeps the first attempt of each.
    failed = {each.guid: each for each in _attempts(app, since) if not 200 <= each.status_code < 300}
    missed = [each for each in failed.values() if store.deliveries.get(each.guid) is None]
    missed.sort(key=lambda each: (each.delivered_at, each.id))
    for attempt in missed[:_MOST_A_TURN]:
        with optional(f"to send {attempt.guid} again"):
            app.requester.requestJsonAndCheck("POST", f"/app/hook/deliveries/{attempt.id}/attempts")
            log.info("asked GitHub for the missed delivery %s", attempt.guid)
    # An attempt that fails again is listed anew, so only those that were not asked for hold the mark back.
    unasked = missed[_MOST_A_TURN:]
    store.marks.set(_COMPLETE_UNTIL, unasked[0].delivered_at.timestamp() if unasked else now)
    return [attempt.guid for attempt in missed[:_MOST_A_TURN]]


def _attempts(app: App, since: float) -> Iterator[_Attempt]:
    for attempt in pages(app.requester.requestJsonAndCheck, "/app/hook/deliveries", _Attempt):
        if attempt.delivered_at.timestamp() < since:
            return
        yield attempt
