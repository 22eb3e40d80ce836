"""How strict each rule is, and which single findings are excused."""

import datetime
from typing import Annotated, Literal

from msgspec import Meta

from kernelgate_config.policy.section import Section

Level = Literal["error", "warning", "note", "off"]


class Waiver(Section, frozen=True):
    """Excuses the findings of one rule that match every key given."""

    rule: Annotated[str, Meta(description="The rule's id.")]
    reason: Annotated[str, Meta(min_length=1, description="Why the finding may stay.")]
    op: Annotated[str, Meta(description="The operator. A waiver needs this or `path`.")] = ""
    provider: Annotated[str, Meta(description="The provider, as `CUDA` or `CUDAExecutionProvider`.")] = ""
    domain: Annotated[str, Meta(description="The operator's domain.")] = ""
    since: Annotated[int | None, Meta(description="The first opset of the kernel's range.")] = None
    path: Annotated[str, Meta(description="The file that the finding points at.")] = ""
    expires: Annotated[datetime.date | None, Meta(description="The last day on which it holds.")] = None

    def __post_init__(self) -> None:
        if not (self.op or self.path):
            raise ValueError("a waiver needs `op` or `path`; to silence a whole rule, set its level to `off`")


Levels = Annotated[
    dict[str, Level], Meta(description="The level of each rule's findings, by rule id. Only errors block.")
]
Waivers = Annotated[
    tuple[Waiver, ...],
    Meta(description="Single findings that are excused, each as `{rule: ID, op: NAME, reason: TEXT}`."),
]
