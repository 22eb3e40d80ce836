import time


class Stopwatch:
    """The seconds that each step of a review took, for the dashboard."""

    def __init__(self) -> None:
        self.steps: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, step: str) -> None:
        now = time.perf_counter()
        self.steps[step], self._last = now - self._last, now
