"""GitHub's own record of the App's webhooks."""

from collections.abc import Iterator
from datetime import datetime

from kernelgate_workers.github.app import App
from kernelgate_workers.github.records import Record


class Attempt(Record, frozen=True):
    id: int
    guid: str
    delivered_at: datetime
    status: str
    status_code: int
    redelivery: bool

    @property
    def failed(self) -> bool:
        """GitHub's own `status=failure` leaves out those that got no answer at all."""
        return not 200 <= self.status_code < 300


def attempts(app: App) -> Iterator[Attempt]:
    """Newest first."""
    return app.api.each("/app/hook/deliveries", Attempt)


def send_again(app: App, attempt: Attempt) -> None:
    app.api.send("POST", f"/app/hook/deliveries/{attempt.id}/attempts")
