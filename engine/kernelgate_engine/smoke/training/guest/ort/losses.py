"""Each loss block and option: its value and its gradients."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ort.blocks import built
from kernelgate_engine.smoke.training.guest.ort.models import inferred, model_of, parsed
from kernelgate_engine.smoke.training.guest.ort.package import artifacts, onnxblock
from kernelgate_engine.smoke.training.guest.ort.trainer import Trainer
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import LINEAR
from kernelgate_engine.smoke.training.guest.reference import (
    Array,
    Loss,
    absolute_errors,
    binary_cross_entropies,
    cross_entropies,
    mean_of,
    squared_errors,
    sum_of,
)

PROBES = Probes("loss")
WEIGHT = np.array([0.5, 2.0, 1.25], np.float32)
POSITIVE_WEIGHT = np.array([3.0, 0.25, 1.5], np.float32)


class Kind(NamedTuple):
    terms: Callable[[Array, Array], Array]
    answer: str = "values"
    input_name: str = "target"


KINDS = {
    "MSELoss": Kind(squared_errors),
    "L1Loss": Kind(absolute_errors),
    "CrossEntropyLoss": Kind(cross_entropies, "labels", "labels"),
    "BCEWithLogitsLoss": Kind(binary_cross_entropies, "bits"),
}


def _agrees(loss: Any, expected: Loss, kind: Kind) -> None:
    trainer = Trainer.of(LINEAR, kind.answer, loss=loss)
    expect.equal("the list of inputs", trainer.module.input_names(), ["x", kind.input_name])
    value = expected(LINEAR.scores(), LINEAR.batch(0).answer(kind.answer))
    expect.close("the loss", trainer.forward(), value)
    expect.all_close("the gradient of {}", trainer.gradients, LINEAR.gradients(expected, kind.answer))
    trainer.module.eval()
    expect.close("the loss in evaluation", trainer.forward(), value)


@PROBES.each({f"LossType.{name}": name for name in KINDS})
def by_enum(_: Bench, name: str) -> None:
    _agrees(artifacts.LossType[name], mean_of(KINDS[name].terms), KINDS[name])


@PROBES.each({f"{name}(reduction='sum')": name for name in KINDS})
def summed(_: Bench, name: str) -> None:
    _agrees(getattr(onnxblock.loss, name)(reduction="sum"), sum_of(KINDS[name].terms), KINDS[name])


@PROBES.each(
    {
        "BCEWithLogitsLoss(weight)": {"weight": WEIGHT},
        "BCEWithLogitsLoss(pos_weight)": {"pos_weight": POSITIVE_WEIGHT},
        "BCEWithLogitsLoss(weight, pos_weight)": {"weight": WEIGHT, "pos_weight": POSITIVE_WEIGHT},
    }
)
def weighted(_: Bench, options: dict[str, Array]) -> None:
    weight, positive = options.get("weight", 1.0), options.get("pos_weight", 1.0)
    expected = mean_of(lambda scores, bits: weight * binary_cross_entropies(scores, bits, positive))
    _agrees(onnxblock.loss.BCEWithLogitsLoss(**options), expected, KINDS["BCEWithLogitsLoss"])


@PROBES.each({f"CrossEntropyLoss(ignore_index={label})": label for label in (0, 1)})
def ignoring(_: Bench, label: int) -> None:
    expected = mean_of(lambda scores, labels: cross_entropies(scores, labels)[labels != label])
    _agrees(onnxblock.loss.CrossEntropyLoss(ignore_index=label), expected, KINDS["CrossEntropyLoss"])


@PROBES.add("CrossEntropyLoss(reduction='none')")
def unreduced(_: Bench) -> None:
    model = built(model_of(LINEAR), lambda: onnxblock.loss.CrossEntropyLoss(reduction="none")("scores"))
    labels = LINEAR.batch(0).answer("labels")
    [losses] = inferred(model, LINEAR.batch(0).inputs | {"labels": labels}).values()
    expect.close("the loss", losses, cross_entropies(LINEAR.scores(), labels))


@PROBES.each({f"{name} with a target of the user's": name for name in KINDS})
def own_target(_: Bench, name: str) -> None:
    kind, block = KINDS[name], getattr(onnxblock.loss, name)
    answer = LINEAR.batch(0).answer(kind.answer)
    expected = kind.terms(LINEAR.scores(), answer).mean()
    named = built(model_of(LINEAR), lambda: block()("scores", "wanted"))
    [loss] = inferred(named, LINEAR.batch(0).inputs | {"wanted": answer}).values()
    expect.close("with a new input, the loss", loss, expected)
    declared = "int64[N]" if kind.answer == "labels" else "float[N, 3]"
    graph = f"(float[N, 3] x, {declared} given) => (float[N, 3] y) {{ y = Identity(x) z = Identity(given) }}"
    for names in [("y", "z"), ("y", "given")]:
        computed = built(parsed(graph), partial(block(), *names))
        [loss] = inferred(computed, {"x": LINEAR.scores().astype(np.float32), "given": answer}).values()
        expect.close(f"with the graph's `{names[1]}`, the loss", loss, expected)


@PROBES.add("an unknown reduction is refused")
def unknown_reduction(_: Bench) -> None:
    for name in KINDS:
        block = getattr(onnxblock.loss, name)
        expect.refused(f"`{name}(reduction='median')`", partial(block, reduction="median"))


@PROBES.add("CrossEntropyLoss of a value that is no output", fixed_after="1.19.2")
def inner_scores(_: Bench) -> None:
    graph = """(float[N, 4] x) => (float[N, 3] chances) <float[N, 3] scores> {
        scores = Gemm<transB=1>(x, weight, bias)
        chances = Softmax(scores)
    }"""
    loss, model = artifacts.LossType.CrossEntropyLoss, parsed(graph, LINEAR.weights)
    trainer = Trainer.of(LINEAR, "labels", model=model, loss=loss, loss_input_names=["scores"])
    labels = LINEAR.batch(0).answer("labels")
    expect.close("the loss", trainer.forward(), cross_entropies(LINEAR.scores(), labels).mean())


@PROBES.add("CrossEntropyLoss of a sequence, and of the graph's input", fixed_after="1.19.2")
def sequence(_: Bench) -> None:
    graph = "(float[N, 3, 3] x) => (float[N, 3, 3] y) { y = Neg(x) }"
    model = built(parsed(graph), lambda: onnxblock.loss.CrossEntropyLoss()("x"))
    rows, labels = LINEAR.scores()[:6].astype(np.float32), LINEAR.batch(0).answer("labels")[:6]
    # The operator wants the classes on the second axis.
    [loss] = inferred(
        model, {"x": rows.reshape(2, 3, 3).swapaxes(1, 2), "labels": labels.reshape(2, 3)}
    ).values()
    expect.close("the loss", loss, cross_entropies(rows, labels).mean())
