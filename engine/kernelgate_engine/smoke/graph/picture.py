"""A graph as a Mermaid chart and as text. Names come from untrusted models."""

import re

from kernelgate_engine.smoke.graph.records import Outline, Step
from kernelgate_engine.smoke.records import Figure

MAX_STEPS = 30
MAX_LABEL = 100
MAX_EDGES_OF_A_STEP = 8


def figure(title: str, outline: Outline) -> Figure:
    steps = outline.steps[:MAX_STEPS]
    if len(steps) < len(outline.steps):
        title += f" (the first {MAX_STEPS} of {len(outline.steps)} nodes)"
    return Figure(title, _chart(outline, steps), "\n".join(map(_line, steps)) or "no nodes")


def _line(step: Step) -> str:
    outputs, inputs = (", ".join(names)[:MAX_LABEL] for names in (step.outputs, step.inputs))
    return " ".join(f"{outputs} = {step.op[:MAX_LABEL]}({inputs}) {step.attributes}".split())


def _chart(outline: Outline, steps: tuple[Step, ...]) -> str:
    used = {name for step in steps for name in step.inputs[:MAX_EDGES_OF_A_STEP]}
    sources = {name: f"i{index}" for index, name in enumerate(outline.inputs) if name in used}
    lines = [f'{box}(["{_label(name)}"])' for name, box in sources.items()]
    sources |= {name: f"n{index}" for index, step in enumerate(steps) for name in step.outputs if name}
    for index, step in enumerate(steps):
        lines.append(f'n{index}["{_label(f"{step.op} {step.attributes}")}"]')
        lines += [
            f"{sources[name]} --> n{index}" for name in step.inputs[:MAX_EDGES_OF_A_STEP] if name in sources
        ]
    for index, name in enumerate(outline.outputs[:MAX_STEPS]):
        if name in sources:
            lines.append(f'{sources[name]} --> o{index}(["{_label(name)}"])')
    return "\n  ".join(["flowchart TD", *lines])


def _label(untrusted: str) -> str:
    return re.sub(r"[^A-Za-z0-9_ =,.\[\]-]", "_", untrusted.strip()[:MAX_LABEL]) or "_"
