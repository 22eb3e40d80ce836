"""Turns stored deliveries into jobs."""

import logging
from collections.abc import Sequence

import msgspec

from kernelgate_bot.logs import log_fields
from kernelgate_bot.store import Store
from kernelgate_bot.store.deliveries import Routed
from kernelgate_bot.store.records import Delivery, JobRequest
from kernelgate_workers.github.events import Event
from kernelgate_workers.queue.catalog import Catalog
from kernelgate_workers.queue.failures import can_pass, cause_of

# One transaction holds SQLite's only write lock, for which webhooks wait.
_BATCH = 10
_LARGEST_NUMBER = 2**63 - 1
_LONGEST_NAME = 600

log = logging.getLogger(__name__)


def route_pending(store: Store, catalog: Catalog, batches: int = 20) -> None:
    """Stops after so many batches, so that a flood of deliveries does not keep jobs from running."""
    for _ in range(batches):
        batch = [_routed(store, catalog, delivery) for delivery in store.deliveries.pending(_BATCH)]
        if not batch or not store.deliveries.mark_routed(batch):
            return


def _routed(store: Store, catalog: Catalog, delivery: Delivery) -> Routed:
    with log_fields(delivery=delivery.id):
        try:
            return Routed(delivery.id, delivery.event, _requests(store, catalog, delivery))
        except msgspec.DecodeError as error:
            cause = f"the payload is not one of `{delivery.event}`: {error}"
            log.warning("dead letter: %s", cause)
        except Exception as error:
            if can_pass(error):
                raise
            cause = cause_of(error)
            log.exception("dead letter: %s", cause)
        return Routed(delivery.id, delivery.event, error=cause)


def _requests(store: Store, catalog: Catalog, delivery: Delivery) -> list[JobRequest]:
    routes = [
        route
        for route in catalog.routes
        if route.event == delivery.event and (not route.actions or delivery.action in route.actions)
    ]
    if routes:
        _follow_repository(store, msgspec.json.decode(delivery.body, type=Event))
    requests = [
        request
        for route in routes
        for request in route.requests(msgspec.json.decode(delivery.body, type=route.shape), store)
    ]
    for request in requests:
        target = request.target
        _require_storable((target.installation_id, target.number or 0), (request.lane, request.key))
    return requests


def _follow_repository(store: Store, event: Event) -> None:
    if event.repository and event.repository.id and (place := event.target()):
        _require_storable((event.repository.id, place.installation_id), (place.repository,))
        store.repositories.follow(event.repository.id, place)


def _require_storable(numbers: Sequence[int], names: Sequence[str | None]) -> None:
    """What the database would refuse must not reach it, or this delivery would block all behind it."""
    if max(map(abs, numbers)) > _LARGEST_NUMBER:
        raise msgspec.ValidationError("an id is out of range")
    if max(len(name or "") for name in names) > _LONGEST_NAME:
        raise msgspec.ValidationError("a name is too long")
