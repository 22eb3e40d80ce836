"""The two suites, as the service knows them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from kernelgate_config.policy import Policy
from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.graph import suite as graph
from kernelgate_engine.smoke.suite import Suite
from kernelgate_engine.smoke.training import suite as training

SuiteName = Literal["graph", "training"]


class Offered(NamedTuple):
    suite: Suite
    concerns: Callable[[Change], bool]
    is_enabled: Callable[[Policy], bool]
    needs_release: Callable[[Change], bool] = lambda change: True


SUITES: dict[SuiteName, Offered] = {
    "graph": Offered(graph.SUITE, graph.concerns, lambda policy: policy.smoke.graph, graph.needs_release),
    "training": Offered(training.SUITE, training.concerns, lambda policy: policy.training.enabled),
}


def check_name(suite: SuiteName) -> str:
    return f"kernelgate / {suite}"
