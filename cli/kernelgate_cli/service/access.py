"""What each admin command starts from: the settings and the store, with failures as one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import SQLAlchemyError

from kernelgate_bot.logs import hide_settings
from kernelgate_bot.store import Store, open_store, tables
from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_config.settings import Settings, load_settings


@contextmanager
def admin_access() -> Iterator[tuple[Settings, Store]]:
    settings = load_settings()
    hide_settings(settings)
    with open_store(settings) as store, plain_errors():
        if store.revision() is None:
            store.migrate()
        require_current_schema(store)
        yield settings, store


def require_current_schema(store: Store) -> None:
    if (revision := store.revision()) != tables.REVISION:
        raise KernelgateError(
            f"the schema of {store.database.name} is {revision or 'missing'}, and this kernelgate needs "
            f"{tables.REVISION}: run `kernelgate admin migrate`"
        )


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # These take a third of a second, and most commands never reach GitHub.
        from github import GithubException

        from kernelgate_workers.queue.failures import can_pass, cause_of

        if can_pass(error) and not isinstance(error, BrokenPipeError):
            raise Incomplete(cause_of(error)) from None
        if isinstance(error, GithubException | SQLAlchemyError):
            raise KernelgateError(cause_of(error)) from None
        raise
