"""A pattern is a graph with choices in it. Its variants stay near the form that a pass rewrites.

A pass gives up at the first thing that it does not expect, so a graph with many departures tests nothing.
"""

import importlib
import pkgutil
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple, TypeVar

from kernelgate_engine.smoke.graph.generate import families
from kernelgate_engine.smoke.graph.generate.builder import Builder, Choice
from kernelgate_engine.smoke.graph.generate.draft import Draft
from kernelgate_engine.smoke.graph.generate.twists import twists

T = TypeVar("T")
Write = Callable[[Builder], str | Sequence[str]]
Picks = dict[str, int]

# A large graph has the most twists, and each of them costs the most.
MOST_TWISTED_NODES = 900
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
    """How many twists the forms after the first share among them, and how many other types."""

    @property
    def name(self) -> str:
        return self.write.__name__.replace("_", "-")

    def variants(self) -> list[Variant]:
        """Every form, every single departure from one, the first form's twists, and samples of the rest."""
        first, *others = forms = list(self._forms({}))
        singles = [self._build(picks) for picks in _departures(forms, "vary")]
        picks = [
            *_departures([first], "setting", "type"),
            *self._sample(_departures(others, "type"), self.twisted),
            *self._sample(_departures(others, "setting"), self.twisted // 2),
            *self._sample(_departures(singles, "vary"), self.pairs),
            *self._sample(_departures(singles, "setting", "type"), self.pairs // 5),
        ]
        chosen = [built.variant for built in (*forms, *singles, *map(self._build, picks))]
        chosen += self._sample(
            _twisted([first]), MOST_TWISTED_NODES // len(first.variant.draft.nodes)
        ) + self._sample(_twisted(others), self.twisted)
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
    opsets: Sequence[int] = OPSETS, types: Sequence[str] = FLOATS, pairs: int = 20, twisted: int = 14
) -> Callable[[Write], Pattern]:
    return lambda write: Pattern(write, opsets, types, pairs, twisted)


def patterns_by_family() -> dict[ModuleType, list[Pattern]]:
    names = (f"{families.__name__}.{module.name}" for module in pkgutil.iter_modules(families.__path__))
    return {
        module: [item for item in vars(module).values() if isinstance(item, Pattern)]
        for module in map(importlib.import_module, names)
    }


def all_patterns() -> dict[str, Pattern]:
    return {item.name: item for family in patterns_by_family().values() for item in family}


def _departures(origins: Sequence[_Built], *kinds: str) -> list[Picks]:
    found = (
        origin.picks | {name: index}
        for origin in origins
        for name, choice in origin.choices.items()
        if choice.kind in kinds and name not in origin.picks
        for index in range(1, len(choice.values))
    )
    return list({frozenset(picks.items()): picks for picks in found}.values())


def _twisted(forms: Sequence[_Built]) -> list[Variant]:
    return [
        Variant(", ".join(filter(None, (form.variant.label, label))), draft)
        for form in forms
        for label, draft in twists(form.variant.draft)
    ]
