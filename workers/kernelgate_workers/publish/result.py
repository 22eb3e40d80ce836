"""What a finished check run shows."""

from typing import Literal

import msgspec

from kernelgate_engine.report.annotations import Annotation

Conclusion = Literal["success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required"]


class Action(msgspec.Struct, frozen=True):
    """A button. GitHub allows 20 characters for the first two fields, and 40 for the last."""

    label: str
    identifier: str
    description: str


class Result(msgspec.Struct, frozen=True):
    conclusion: Conclusion
    title: str
    summary: str
    text: str = ""
    annotations: tuple[Annotation, ...] = ()
    actions: tuple[Action, ...] = ()
    details_url: str = ""
