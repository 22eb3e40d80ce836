"""`onnxblock` used directly: its contexts, the user's own blocks, and what they leave behind."""

from pathlib import Path
from typing import Any

import onnx
import onnxruntime

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ort.blocks import TWO_INPUTS, A, B, block_of, blocks, built
from kernelgate_engine.smoke.training.guest.ort.models import inferred, model_of, parsed
from kernelgate_engine.smoke.training.guest.ort.package import onnxblock
from kernelgate_engine.smoke.training.guest.ort.trainer import MEAN_SQUARED_ERROR, RATE, Trainer, generate
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import FAINT, LINEAR, MIXED, Problem
from kernelgate_engine.smoke.training.guest.reference import Adam

PROBES = Probes("blocks")
STEPS = 12


def _training_block(problem: Problem) -> Any:
    block = block_of(onnxblock.TrainingBlock, lambda scores: onnxblock.loss.MSELoss()(loss_input_name=scores))
    for name in problem.shapes:
        block.requires_grad(name, name in problem.trainable)
    return block


@PROBES.each({"artifacts built block by block": MIXED, "the same, with tiny gradients": FAINT})
def by_hand(bench: Bench, problem: Problem) -> None:
    block = _training_block(problem)
    with onnxblock.base(model_of(problem)) as accessor:
        loss = block(scores="scores")
        training, evaluation = block.to_model_proto()
        expect.true(accessor.model == training, "the context's model is not the training model")
    accumulated = [f"{name}_grad.accumulation.out" for name in problem.trainable]
    expect.equal(
        "the list of outputs", [output.name for output in training.graph.output], [loss, *accumulated]
    )
    optimiser = onnxblock.optim.AdamW()
    optimiser._adamw = onnxblock.optim.optim.AdamWOptimizer()  # It has defaults of its own.
    with onnxblock.empty_base(opset_version=17) as accessor:
        optimiser(parameters=block.parameters())
        expect.true(accessor.model == optimiser.to_model_proto(), "the context's model is not the optimiser")
    for name, model in [("training", training), ("eval", evaluation), ("optimizer", accessor.model)]:
        onnx.save(model, f"{name}_model.onnx")
    onnxblock.save_checkpoint(block.parameters(), "checkpoint")
    bench.losses = Trainer(problem).train(STEPS)
    expect.follows("NumPy's", bench.losses, problem.trained(MEAN_SQUARED_ERROR, Adam(), [RATE] * STEPS)[0])


@PROBES.add("a block with two outputs")
def two_outputs(_: Bench) -> None:
    model = built(parsed(TWO_INPUTS), lambda: (blocks.Neg()("b"), "y"))
    expect.close("the list of outputs", list(inferred(model, {"a": A, "b": B}).values()), [-B, A])


@PROBES.add("the last word on requires_grad holds")
def requires_grad(_: Bench) -> None:
    block = block_of(onnxblock.TrainingBlock, lambda scores: onnxblock.loss.MSELoss()(scores))
    for name, wanted in [("inner", True), ("outer", False), ("outer", True), ("bias", True), ("bias", False)]:
        block.requires_grad(name, wanted)
    with onnxblock.base(model_of(MIXED)):
        block("scores")
    trainable, frozen = ({tensor.name for tensor in tensors} for tensors in block.parameters())
    expect.equal("the set of trainable parameters", trainable, {"inner", "outer"})
    expect.equal("the set of frozen parameters", frozen, {"bias"})


@PROBES.add("a base model is copied, and released after an error")
def base_context(_: Bench) -> None:
    def nest() -> None:
        with onnxblock.base(model), onnxblock.base(model):
            pass

    model = parsed(TWO_INPUTS)
    expect.refused("a base inside a base", nest)
    built(model, lambda: blocks.Neg()("a"))
    expect.true(model == parsed(TWO_INPUTS), "building on a model changes the caller's copy")


@PROBES.each({"a block that breaks the model is refused": None, "the same, for a model's path": "model.onnx"})
def refuses(_: Bench, path: str | None) -> None:
    def add_mismatched_types() -> None:
        with onnxblock.base(parsed(TWO_INPUTS), *([path] if path else [])):
            blocks.Add()("a", blocks.Cast(onnx.TensorProto.INT64)("b"))

    expect.refused("adding integers to floats", add_mismatched_types)


@PROBES.add("a block gives no model before it is built")
def unbuilt(_: Bench) -> None:
    training = _training_block(LINEAR)
    for action in (onnxblock.optim.SGD().to_model_proto, training.to_model_proto, training.parameters):
        expect.refused(f"`{action.__name__}`", action, RuntimeError)


@PROBES.add("a model's path is kept, and temporary files are removed")
def with_path(_: Bench) -> None:
    with onnxblock.base(parsed(TWO_INPUTS)) as accessor:
        expect.equal("without a path, `has_path`", accessor.has_path, False)
    with onnxblock.base(parsed(TWO_INPUTS, {"large": A.repeat(100)}), "model.onnx") as accessor:
        expect.equal("the path", accessor.path, "model.onnx")
        block = blocks.Neg()
        block("a")
        expect.true(len(list(Path().iterdir())) > 1, "the weights are not kept outside the model")
    del block
    expect.equal("the list of files left", [path.name for path in Path().iterdir()], [])


@PROBES.add("a library of custom operators is loaded, and released")
def custom_operators(_: Bench) -> None:
    def enter(library: str) -> None:
        with onnxblock.custom_op_library(library):
            pass

    no_library = str(onnxruntime.__file__)
    enter(no_library)
    expect.refused("a library that does not exist", lambda: enter("absent.so"))
    expect.refused("a file that is no library", lambda: generate(LINEAR, custom_op_library=no_library))
    generate(LINEAR)
