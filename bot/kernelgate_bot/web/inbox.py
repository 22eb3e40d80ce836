"""Stores deliveries as they arrive, and has a worker woken without making GitHub wait for the broker."""

import logging
import threading
import time
from concurrent.futures import Future
from queue import SimpleQueue

from sqlalchemy.exc import SQLAlchemyError

from kernelgate_bot.doorbell import Doorbell
from kernelgate_bot.store import Store
from kernelgate_bot.store.database import describe
from kernelgate_bot.store.records import Delivery

_BETWEEN_RINGS_SECONDS = 0.05

log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, store: Store, doorbell: Doorbell) -> None:
        self._store = store
        self._doorbell = doorbell
        self._arrivals: SimpleQueue[tuple[Delivery, Future[None]]] = SimpleQueue()
        self._stored = threading.Event()
        for loop in (self._write, self._ring):
            threading.Thread(target=loop, daemon=True).start()

    def add(self, delivery: Delivery) -> None:
        """Returns once it is on disk."""
        written: Future[None] = Future()
        self._arrivals.put((delivery, written))
        written.result()

    def _write(self) -> None:
        """All that arrive during one commit share the next, and so its wait for the disk."""
        while True:
            self._commit([self._arrivals.get() for _ in range(max(self._arrivals.qsize(), 1))])

    def _commit(self, batch: list[tuple[Delivery, Future[None]]]) -> None:
        try:
            self._store.deliveries.add(delivery for delivery, _ in batch)
        except Exception as error:
            for _, written in batch:
                written.set_exception(error)
        else:
            self._stored.set()
            for _, written in batch:
                written.set_result(None)

    def _ring(self) -> None:
        while self._stored.wait():
            self._stored.clear()
            try:
                self._doorbell.ring("main")
            except SQLAlchemyError as error:
                log.warning("no worker was woken: %s", describe(error))
            time.sleep(_BETWEEN_RINGS_SECONDS)
