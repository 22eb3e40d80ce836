"""A pattern is a graph with choices in it. Its variants stay near the form that a pass rewrites.

A pass gives up at the first thing that it does not expect, so a graph that departs in many ways tests nothing.
"""

import importlib
import pkgutil
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from kernelgate_engine.smoke.graph.generate import families
from kernelgate_engine.smoke.graph.generate.builder import Builder, Choice
from kernelgate_engine.smoke.graph.generate.draft import Draft
from kernelgate_engine.smoke.graph.generate.twists import twists

T = TypeVar("T")
Write = Callable[[Builder], str | Sequence[str]]
Picks = dict[str, int]

OPSETS = (17, 11, 19, 21, 23)
FLOATS = ("float32", "float64", "float16")
NUMBERS = (*FLOATS, "int32", "int64")


class Variant(NamedTuple):
    label: str
    draft: Draft


class _Built(NamedTuple):
    picks: Picks
    choices: dict[str, Choice]
    variant: Variant


@dataclass(frozen=True)
class Pattern:
    write: Write
    opsets: Sequence[int]
    types: Sequence[str]
    pairs: int
    """How many variants depart in two of the pattern's own choices."""
    twisted: int
    """How many have a twist, or another opset, type or kind of dimension."""

    @property
    def name(self) -> str:
        return self.write.__name__.replace("_", "-")

    def variants(self) -> list[Variant]:
        forms = list(self._forms({}))
        singles = [self._build(picks) for form in forms for picks in _departures(form, "vary")]
        pairs = {frozenset(p.items()): p for single in singles for p in _departures(single, "vary")}
        chosen = [built.variant for built in (*forms, *singles)]
        chosen += [self._build(picks).variant for picks in self._sample(list(pairs.values()), self.pairs)]
        settings = [self._build(picks).variant for form in forms for picks in _departures(form, "setting")]
        twisted = [
            Variant(", ".join(filter(None, (form.variant.label, label))), draft)
            for form in forms
            for label, draft in twists(form.variant.draft)
        ]
        chosen += self._sample(settings, self.twisted // 3) + self._sample(twisted, self.twisted)
        return list({variant.label: variant for variant in chosen}.values())

    def _forms(self, picks: Picks) -> Iterator[_Built]:
        built = self._build(picks)
        for name, choice in built.choices.items():
            if choice.kind == "each" and name not in picks:
                for index in range(len(choice.values)):
                    yield from self._forms(picks | {name: index})
                return
        yield built

    def _build(self, picks: Picks) -> _Built:
        builder = Builder(picks, self.opsets, self.types)
        results = self.write(builder)
        draft = builder.draft([results] if isinstance(results, str) else results)
        label = ", ".join(
            f"{name}={choice.values[min(picks.get(name, 0), len(choice.values) - 1)]}"
            for name, choice in builder.choices.items()
            if name in picks or choice.kind == "each"
        )
        return _Built(picks, builder.choices, Variant(label, draft))

    def _sample(self, population: list[T], count: int) -> list[T]:
        places = random.Random(self.name).sample(range(len(population)), min(count, len(population)))
        return [population[place] for place in sorted(places)]


def pattern(
    opsets: Sequence[int] = OPSETS, types: Sequence[str] = FLOATS, pairs: int = 20, twisted: int = 36
) -> Callable[[Write], Pattern]:
    return lambda write: Pattern(write, opsets, types, pairs, twisted)


def all_patterns() -> dict[str, Pattern]:
    modules = [
        importlib.import_module(f"{families.__name__}.{module.name}")
        for module in pkgutil.iter_modules(families.__path__)
    ]
    return {
        item.name: item for module in modules for item in vars(module).values() if isinstance(item, Pattern)
    }


def _departures(built: _Built, kind: str) -> Iterator[Picks]:
    for name, choice in built.choices.items():
        if choice.kind == kind and name not in built.picks:
            yield from (built.picks | {name: index} for index in range(1, len(choice.values)))
