"""One Celery worker process, which runs jobs whenever its queue's doorbell rings.

The pool is `solo`, and there is one such process for each job that may run at once. In Celery's prefork
pool, a child that is killed while idle leaves a lock held, and the others never get a task again.
"""

import gc
import logging
import os
import signal
import threading

from sqlalchemy.exc import SQLAlchemyError

from kernelgate_bot.doorbell import TASK, Doorbell, celery_app, queue_name
from kernelgate_bot.store import open_store
from kernelgate_bot.store.records import Queue
from kernelgate_config.settings import Settings
from kernelgate_workers.queue.catalog import Catalog
from kernelgate_workers.queue.failures import cause_of
from kernelgate_workers.queue.runner import Runner, process_name

log = logging.getLogger(__name__)

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def consume(settings: Settings, catalog: Catalog, queue: Queue) -> None:
    app, store = celery_app(settings), open_store(settings)
    runner = Runner(settings, store, catalog, Doorbell(app, store))
    working = threading.Lock()

    def end_if_drained() -> None:
        # All that matters is in the database. Celery's own shutdown would wait for the broker.
        if runner.is_draining and not working.locked():
            os._exit(0)

    def stop(*_: object) -> None:
        runner.drain()
        end_if_drained()

    def work() -> None:
        with working:
            try:
                runner.work(queue)
            except SQLAlchemyError as error:
                log.warning("%s; the sweep will try again", cause_of(error))
        end_if_drained()

    # A review makes a few hundred thousand objects, and by default would search them for cycles many times.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 2, 2)
    signal.signal(signal.SIGTERM, stop)
    app.set_default()
    app.task(name=TASK, shared=False)(work)
    app.WorkController(
        hostname=f"{queue}@{process_name()}",
        queues=[queue_name(queue)],
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
