"""A probe is one function that uses the runtime and raises if the result is wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

Case = TypeVar("Case")


class NotApplicable(Exception):
    """The probe has nothing to test here. The message says why."""


@dataclass
class Bench:
    """What a probe is given, and where it leaves what the report shows even if it fails."""

    folder: Path
    """Empty, and the current folder."""
    inherited: Mapping[str, bytes] = field(default_factory=dict)
    """The files that the base saved."""
    saved: dict[str, bytes] = field(default_factory=dict)
    losses: list[float] = field(default_factory=list)
    operators: set[str] = field(default_factory=set)
    """The operators of the gradient graphs that ran."""

    def save(self, *names: str) -> None:
        self.saved |= {name: (self.folder / name).read_bytes() for name in names}

    def inherit(self) -> None:
        if not self.inherited:
            raise NotApplicable("the base wrote no checkpoint")
        for name, content in self.inherited.items():
            (self.folder / Path(name).name).write_bytes(content)


@dataclass(frozen=True)
class Probe:
    name: str
    subject: str
    run: Callable[[Bench], None]
    essential: bool = False
    """If the base cannot even run this, its Python does not fit the wheel."""
    inherits: bool = False
    """It opens what the base saved, so it runs last, and only where there is a base."""
    fixed_after: str = ""
    """The last release that has this fault. The probe then tests only changes and later builds."""


class Probes(list[Probe]):
    """The probes of one check, in the order of their definition."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def add(self, subject: str, **traits: Any) -> Callable[[Callable[[Bench], None]], None]:
        return lambda run: self.append(Probe(self.name, subject, run, **traits))

    def each(self, cases: Mapping[str, object]) -> Callable[[Callable[[Bench, Any], None]], None]:
        """One probe for each subject, which is given its case."""

        def add(run: Callable[[Bench, Any], None]) -> None:
            self.extend(self.of(subject, run, case) for subject, case in cases.items())

        return add

    def of(self, subject: str, run: Callable[[Bench, Case], None], case: Case) -> Probe:
        return Probe(self.name, subject, lambda bench: run(bench, case))

    def first_is_essential(self) -> None:
        self[0] = replace(self[0], essential=True)
