"""What passes between the guest that prepares a case, the host, and the guest that runs it."""

from collections.abc import Collection
from typing import Literal

import msgspec

from kernelgate_engine.report.wording import listed, quoted

Level = Literal["disabled", "basic", "extended", "all"]
LEVELS: tuple[Level, ...] = ("disabled", "basic", "extended", "all")

MODEL = "model"
FUSION = "fusion"
NODE_TEST = "node-test"


class Expectation(msgspec.Struct, frozen=True):
    """The operator types that an optimised graph must and must not hold."""

    present: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    level: Level = "extended"

    def unmet_by(self, ops: Collection[str]) -> str:
        missing, left = [op for op in self.present if op not in ops], [op for op in self.absent if op in ops]
        parts = (("has no", missing), ("still has", left))
        return ", and ".join(f"{verb} {listed(quoted(names))}" for verb, names in parts if names)


class Case(msgspec.Struct, frozen=True):
    name: str
    key: str
    """Tells it from the others of its name."""
    subject: str
    bundle: str
    """The model, its inputs and the expected outputs. Only guests open it."""
    no_reference: str = ""
    """Why there are no expected outputs, if there are none."""
    expectation: Expectation | None = None

    @property
    def id(self) -> str:
        return f"{self.name}/{self.key}"


class Problem(msgspec.Struct, frozen=True):
    level: Level
    kind: Literal["difference", "exception", "refusal", "unsupported", "memory", "crash", "hang"]
    """An `exception` comes while the model is loaded unoptimised, and a `refusal` at any time after that."""
    message: str
    confirmed: bool = False
    """`onnx.reference` agrees with the unoptimised run."""

    @property
    def is_fatal(self) -> bool:
        return self.kind in ("crash", "hang")


class Step(msgspec.Struct, frozen=True):
    """A node, as much of it as a picture shows."""

    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: str = ""


class Outline(msgspec.Struct, frozen=True):
    inputs: tuple[str, ...]
    steps: tuple[Step, ...]
    outputs: tuple[str, ...]


class Prepared(msgspec.Struct, frozen=True):
    """A given model. `refusal` says why it has no bundle or, if it has one, why that has no reference."""

    bundle: str = ""
    refusal: str = ""
    ops: tuple[str, ...] = ()
