"""The options of `generate_artifacts`."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx

from kernelgate_engine.smoke.training.guest import expect, problems
from kernelgate_engine.smoke.training.guest.ort.blocks import block_of
from kernelgate_engine.smoke.training.guest.ort.models import model_of, model_with_two_outputs, parsed
from kernelgate_engine.smoke.training.guest.ort.package import api, artifacts, onnxblock
from kernelgate_engine.smoke.training.guest.ort.trainer import (
    MEAN_SQUARED_ERROR,
    RATE,
    Trainer,
    generate,
    load,
)
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import LINEAR, MIXED
from kernelgate_engine.smoke.training.guest.reference import Adam, cross_entropies

PROBES = Probes("artifacts")
FILES = ["checkpoint", "eval_model.onnx", "optimizer_model.onnx", "training_model.onnx"]


def _learns(trainer: Trainer) -> None:
    expected, _ = trainer.problem.trained(MEAN_SQUARED_ERROR, Adam(), [RATE] * 3)
    expect.follows("NumPy's", trainer.train(3), expected)


def _written(folder: str = ".") -> list[str]:
    return sorted(path.name for path in Path(folder).iterdir())


@PROBES.add("a folder and a prefix")
def placed(_: Bench) -> None:
    Path("out").mkdir()
    generate(LINEAR, artifact_directory="out", prefix="my_")
    expect.equal("the list of files", _written("out"), [f"my_{name}" for name in FILES])
    _learns(Trainer(LINEAR, prefix="out/my_"))


@PROBES.add("older artifacts are replaced, and the model is not changed")
def replaced(_: Bench) -> None:
    generate(MIXED, loss=artifacts.LossType.L1Loss, optimizer=artifacts.OptimType.SGD)
    model = model_of(LINEAR)
    trainer = Trainer.of(LINEAR, model=model)
    expect.true(model == model_of(LINEAR), "the caller's model is changed")
    trainer.module.eval()
    expect.close(
        "in evaluation, the loss",
        trainer.forward(),
        MEAN_SQUARED_ERROR(LINEAR.scores(), LINEAR.batch(0).target),
    )
    trainer.module.train()
    _learns(trainer)


@PROBES.add("no optimiser")
def no_optimiser(_: Bench) -> None:
    generate(LINEAR, optimizer=None)
    expect.equal("the list of files", _written(), [name for name in FILES if "optimizer" not in name])


@PROBES.add("an initializer that is not listed stays a constant")
def unlisted(_: Bench) -> None:
    trainer = Trainer.of(MIXED, frozen_params=None)
    expect.equal("the set of parameters", set(trainer.weights), set(MIXED.trainable))
    _learns(trainer)


@PROBES.add("a loss block of the user's, with two outputs")
def own_loss(_: Bench) -> None:
    def build(scores: str, hidden: str) -> Any:
        return onnxblock.loss.MSELoss()(scores), onnxblock.blocks.Neg()(hidden)

    loss = block_of(onnxblock.Block, build)
    trainer = Trainer.of(MIXED, model=model_with_two_outputs(), loss=loss, additional_output_names=["scores"])
    _loss, negated, scores = trainer.forward()
    expect.close("the second output", negated, -problems.hidden_layer(MIXED.weights | MIXED.batch(0).inputs))
    expect.close("the additional output", scores, MIXED.scores())
    expect.all_close("the gradient of {}", trainer.gradients, MIXED.gradients(MEAN_SQUARED_ERROR))


@PROBES.add("the optimiser has the model's opset")
def opset(_: Bench) -> None:
    model = model_of(LINEAR, opset=15)
    model.opset_import.reverse()
    generate(LINEAR, model)
    imports = {entry.domain: entry.version for entry in onnx.load("optimizer_model.onnx").opset_import}
    expect.equal("the optimiser's opset", imports.get(""), 15)


@PROBES.add("a nominal checkpoint")
def nominal(_: Bench) -> None:
    full = Trainer.of(LINEAR, nominal_checkpoint=True)
    sizes = [Path(name).stat().st_size for name in ("nominal_checkpoint", "checkpoint")]
    expect.true(sizes[0] < sizes[1], "the nominal checkpoint is as large as the full one")
    module = api.Module("training_model.onnx", load("nominal_checkpoint"))
    module.copy_buffer_to_parameters(full.module.get_contiguous_parameters(), False)
    expect.close("the loss", module(*full.feeds()), full.forward())


@PROBES.add("ORT format")
def ort_format(_: Bench) -> None:
    generate(LINEAR, ort_format=True)
    _learns(Trainer(LINEAR, suffix="ort"))


@PROBES.add("wrong arguments are refused")
def refusals(_: Bench) -> None:
    expect.refused("a parameter both frozen and trainable", lambda: generate(LINEAR, frozen_params=["bias"]))
    expect.refused("a loss that is no block", lambda: generate(LINEAR, loss="MSELoss"))
    expect.refused("an optimiser that is no block", lambda: generate(LINEAR, optimizer="AdamW"))


def _from_path(loss: Any, answer: Any) -> tuple[Any, Any]:
    """The loss of a model whose weight is large enough to be stored outside it, and its scores."""
    random = np.random.default_rng(5)
    weight, x = (random.standard_normal(shape).astype(np.float32) / 4 for shape in [(128, 3), (8, 128)])
    model = parsed("(float[N, 128] x) => (float[N, 3] scores) { scores = MatMul(x, w) }", {"w": weight})
    onnx.save(model, "model.onnx", save_as_external_data=True, location="model.data")
    artifacts.generate_artifacts("model.onnx", requires_grad=["w"], loss=loss)
    return api.Module("training_model.onnx", load())(x, answer), x @ weight


@PROBES.add("a model's path, with external data and CrossEntropyLoss")
def path_with_one_block(_: Bench) -> None:
    labels = LINEAR.batch(0).answer("labels")
    loss, scores = _from_path(artifacts.LossType.CrossEntropyLoss, labels)
    expect.close("the loss", loss, cross_entropies(scores, labels).mean())


@PROBES.add("a model's path, with external data and MSELoss", fixed_after="1.19.2")
def path_with_nested_blocks(_: Bench) -> None:
    loss, scores = _from_path(artifacts.LossType.MSELoss, LINEAR.batch(0).target)
    expect.close("the loss", loss, MEAN_SQUARED_ERROR(scores, LINEAR.batch(0).target))
