"""GitHub never sends a webhook again by itself, so the service asks for those that it missed."""

import logging
import time
from itertools import takewhile

from kernelgate_bot.store import Store
from kernelgate_config.settings import Settings
from kernelgate_workers.github import deliveries
from kernelgate_workers.github.app import app_of
from kernelgate_workers.github.client import optional

_KEPT_SECONDS = 3 * 86400
# GitHub lists a delivery some minutes late, so each look goes back past the one before.
_OVERLAP_SECONDS = 900
_MOST_A_TURN = 500
_COMPLETE_UNTIL = "deliveries complete until"

log = logging.getLogger(__name__)


def recover(settings: Settings, store: Store) -> list[str]:
    """Asks GitHub to send again each delivery that failed and is not stored, and returns their ids."""
    app, now = app_of(settings), time.time()
    since = max((store.marks.get(_COMPLETE_UNTIL) or 0) - _OVERLAP_SECONDS, now - _KEPT_SECONDS)
    attempts = list(takewhile(lambda each: each.delivered_at.timestamp() >= since, deliveries.attempts(app)))
    # The list is newest first, so this keeps the first attempt of each.
    failed = {each.guid: each for each in attempts if each.failed}
    missed = [each for each in failed.values() if store.deliveries.get(each.guid) is None]
    missed.sort(key=lambda each: (each.delivered_at, each.id))
    # While the webhook is still broken, asking for all would only use up the App's rate limit.
    is_broken = any(each.redelivery for each in takewhile(lambda each: each.failed, attempts))
    asked, unasked = (
        (missed[-1:], missed[:-1]) if is_broken else (missed[:_MOST_A_TURN], missed[_MOST_A_TURN:])
    )
    for attempt in asked:
        with optional(f"to send {attempt.guid} again"):
            deliveries.send_again(app, attempt)
            log.info("asked GitHub for the missed delivery %s", attempt.guid)
    # An attempt that fails again is listed anew, so only those that were not asked for hold the mark back.
    store.marks.set(_COMPLETE_UNTIL, unasked[0].delivered_at.timestamp() if unasked else now)
    return [attempt.guid for attempt in asked]
