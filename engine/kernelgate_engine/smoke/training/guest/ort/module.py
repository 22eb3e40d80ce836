"""`Module`: its two modes, its inputs and outputs, its parameter buffer and its inference model."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ort.models import inferred, model_with_two_outputs, parsed
from kernelgate_engine.smoke.training.guest.ort.package import api
from kernelgate_engine.smoke.training.guest.ort.trainer import MEAN_SQUARED_ERROR, Trainer, generate, load
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import LINEAR, MIXED, hidden_layer

PROBES = Probes("module")
EXPORTING = Probes("export")
WITH_DROPOUT = """(float[N, 4] x) => (float[N, 3] scores) {
    full = Gemm<transB=1>(x, weight, bias)
    ratio = Constant<value=float {0.5}>()
    on = Constant<value=bool {1}>()
    scores, kept = Dropout(full, ratio, on)
}"""
WITH_BATCH_NORMALISATION = """(float[N, 4] x) => (float[N, 3] scores) {
    full = Gemm<transB=1>(x, weight)
    scores, mean, variance = BatchNormalization<training_mode=1>(full, ones, bias, means, variances)
}"""
LINEAR_LOSS = MEAN_SQUARED_ERROR(LINEAR.scores(), LINEAR.batch(0).target)


def _with_outputs(*names: str) -> Trainer:
    model = model_with_two_outputs()
    return Trainer.of(MIXED, model=model, loss_input_names=["scores"], additional_output_names=list(names))


@PROBES.add("dropout is on in training and off in evaluation")
def modes(_: Bench) -> None:
    trainer = Trainer.of(LINEAR, model=parsed(WITH_DROPOUT, LINEAR.weights))
    module = trainer.module
    switches = [
        ("at first", lambda: module, True),
        ("after `eval()`", module.eval, False),
        ("after `train()`", module.train, True),
        ("after `train(False)`", lambda: module.train(False), False),
    ]
    for when, switch, training in switches:
        expect.true(switch() is module, f"{when}, the module is not returned")
        expect.equal(f"{when}, `training`", module.training, training)
        losses = [float(trainer.forward()) for _ in range(4)]
        if training:
            expect.true(len(set(losses)) > 1, f"{when}, dropout is off")
        else:
            expect.close(f"{when}, the loss", losses, [LINEAR_LOSS] * 4)


@PROBES.add("batch normalisation learns its statistics only in training")
def batch_normalisation(_: Bench) -> None:
    constants = {
        name: np.full(3, value, np.float32) for value, name in enumerate(("means", "ones", "variances"))
    }
    generate(LINEAR, parsed(WITH_BATCH_NORMALISATION, LINEAR.weights | constants))
    [node] = [n for n in onnx.load("eval_model.onnx").graph.node if n.op_type == "BatchNormalization"]
    modes = [attribute.i for attribute in node.attribute if attribute.name == "training_mode"]
    expect.true(not any(modes), "`training_mode` is on in the evaluation model")
    rows = LINEAR.scores() - LINEAR.weights["bias"]
    scores = (rows - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0) + 1e-5) + LINEAR.weights["bias"]
    loss = api.Module("training_model.onnx", load())(*LINEAR.batch(0).inputs.values(), LINEAR.batch(0).target)
    expect.close("in training, the loss", loss, MEAN_SQUARED_ERROR(scores, LINEAR.batch(0).target))


@PROBES.each({"NumPy arrays in and out": False, "OrtValues in and out": True})
def values(_: Bench, wrapped: bool) -> None:
    def called(trainer: Trainer) -> Any:
        if not wrapped:
            return trainer.forward()
        arrays = trainer.feeds()
        outputs = trainer.module(*map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays))
        return tuple(each.numpy() for each in outputs) if isinstance(outputs, tuple) else outputs.numpy()

    single, several = Trainer.of(LINEAR), _with_outputs("hidden", "scores")
    for mode in ("training", "evaluation"):
        expect.close(f"in {mode}, the only output", called(single), LINEAR_LOSS)
        loss, hidden, scores = called(several)
        expect.close(f"in {mode}, the loss", loss, MEAN_SQUARED_ERROR(MIXED.scores(), MIXED.batch(0).target))
        expect.close(f"in {mode}, `hidden`", hidden, hidden_layer(MIXED.weights | MIXED.batch(0).inputs))
        expect.close(f"in {mode}, `scores`", scores, MIXED.scores())
        expect.all_close(
            f"after {mode}, the gradient of {{}}", single.gradients, LINEAR.gradients(MEAN_SQUARED_ERROR)
        )
        single.module.eval()
        several.module.eval()


@PROBES.add("input and output names follow the mode")
def names(_: Bench) -> None:
    generate(LINEAR, prefix="other_")
    other = parsed(WITH_DROPOUT.replace(" x)", " rows)").replace("(x,", "(rows,"), LINEAR.weights)
    generate(LINEAR, other, additional_output_names=["scores"])
    module = api.Module("other_training_model.onnx", load(), "eval_model.onnx")
    expect.equal("in training, the list of inputs", module.input_names(), ["x", "target"])
    expect.equal("in training, the list of outputs after the loss", module.output_names()[1:], [])
    module.eval()
    expect.equal("in evaluation, the list of inputs", module.input_names(), ["rows", "target"])
    expect.equal("in evaluation, the list of outputs after the loss", module.output_names()[1:], ["scores"])


@PROBES.add("session options reach the session")
def session_options(_: Bench) -> None:
    generate(LINEAR)
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = "optimised.onnx"
    api.Module(Path("training_model.onnx"), load(), device="cpu:0", session_options=options)
    expect.true(Path("optimised.onnx").exists(), "`optimized_model_filepath` is not written")


@PROBES.each({"the buffer of trainable parameters": True, "the buffer of all parameters": False})
def buffer(_: Bench, trainable_only: bool) -> None:
    source, copy = Trainer.of(MIXED), Trainer(MIXED)
    changed = {name: value + 1 for name, value in MIXED.weights.items()}
    for name, value in changed.items():
        source.state.parameters[name] = value
    moved = {name: changed[name] for name in (MIXED.trainable if trainable_only else changed)}
    flat = np.concatenate([value.ravel() for value in moved.values()])
    # Each call leaves out the argument where its default is the one wanted.
    of_all = () if trainable_only else (False,)
    expect.equal("the size", source.module.get_parameters_size(*of_all), flat.size)
    contiguous = source.module.get_contiguous_parameters(*((True,) if trainable_only else ()))
    expect.close("sorted, the buffer", np.sort(contiguous.numpy()), np.sort(flat), 0.0)
    copy.module.copy_buffer_to_parameters(contiguous, *of_all)
    expect.all_close("after the copy, {}", copy.weights, MIXED.weights | moved, 0.0)


@EXPORTING.each(
    {
        "one output": ["scores"],
        "an inner output alone": ["hidden"],
        "two outputs": ["scores", "hidden"],
        "two outputs, the other way round": ["hidden", "scores"],
    }
)
def exported(_: Bench, outputs: list[str]) -> None:
    trainer = _with_outputs("hidden", "scores")
    trainer.train(6)
    trainer.module.eval()
    _loss, hidden, scores = trainer.forward()
    expect.close("in evaluation, `scores`", scores, MIXED.scores(0, trainer.weights))
    trainer.module.export_model_for_inferencing(Path("inference.onnx"), outputs)
    actual = inferred("inference.onnx", MIXED.batch(0).inputs)
    expect.equal("the list of outputs", list(actual), outputs)
    evaluated = {"hidden": hidden, "scores": scores}
    expect.all_close("the output {}", actual, {name: evaluated[name] for name in outputs})


@EXPORTING.add("dropout is off, also when exported during training")
def exported_without_dropout(_: Bench) -> None:
    trainer = Trainer.of(LINEAR, model=parsed(WITH_DROPOUT, LINEAR.weights))
    trainer.train(3)
    trainer.module.export_model_for_inferencing("inference.onnx", ["scores"])
    scores = inferred("inference.onnx", LINEAR.batch(0).inputs)["scores"]
    expect.close("the output", scores, LINEAR.scores(0, trainer.weights))
