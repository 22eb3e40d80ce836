"""The open pull requests, and what the workers remember of each."""

import time
from typing import TypeVar

import msgspec
from sqlalchemy import ColumnElement, delete, select, update

from kernelgate_bot.store.database import Database, as_record, is_about, target_values
from kernelgate_bot.store.records import OpenPull, Target
from kernelgate_bot.store.tables import open_pulls, pull_states

State = TypeVar("State")


class Pulls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, pull: OpenPull) -> None:
        self._database.put(
            open_pulls,
            **target_values(pull.target),
            base_branch=pull.base_branch,
            head_sha=pull.head_sha,
            changes_kernels=pull.changes_kernels,
        )

    def close(self, target: Target) -> None:
        with self._database.write() as connection:
            connection.execute(delete(open_pulls).where(is_about(open_pulls, target)))
            # Pruning counts from the closing, however long the pull request had been quiet.
            connection.execute(
                update(pull_states).where(is_about(pull_states, target)), {"updated_at": time.time()}
            )

    def get(self, target: Target) -> OpenPull | None:
        return next(iter(self._open(target.repository, open_pulls.c.number == (target.number or 0))), None)

    def on_base(self, repository: str, branch: str) -> list[OpenPull]:
        return self._open(repository, open_pulls.c.base_branch == branch)

    def with_head(self, repository: str, sha: str) -> list[OpenPull]:
        return self._open(repository, open_pulls.c.head_sha == sha)

    def state(self, target: Target, name: str, shape: type[State]) -> State | None:
        """None too if another version of kernelgate wrote it in another shape."""
        query = select(pull_states.c.value).where(is_about(pull_states, target), pull_states.c.name == name)
        value = self._database.value(query)
        try:
            return None if value in (None, b"null") else msgspec.json.decode(value, type=shape)
        except msgspec.ValidationError:
            return None

    def set_state(self, target: Target, name: str, value: object) -> None:
        encoded = msgspec.json.encode(value)
        self._database.put(
            pull_states, **target_values(target), name=name, value=encoded, updated_at=time.time()
        )

    def _open(self, repository: str, condition: ColumnElement[bool]) -> list[OpenPull]:
        query = select(open_pulls).where(open_pulls.c.repository == repository, condition)
        return [as_record(OpenPull, row) for row in self._database.rows(query.order_by(open_pulls.c.number))]
