"""A checkpoint keeps what was put in it, and training goes on from it as if it had never stopped."""

from pathlib import Path

import numpy as np
import onnx

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ort.models import model_of
from kernelgate_engine.smoke.training.guest.ort.package import api, artifacts, onnxblock
from kernelgate_engine.smoke.training.guest.ort.trainer import (
    MEAN_SQUARED_ERROR,
    RATE,
    Trainer,
    generate,
    load,
    weights_of,
)
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import BATCHES, LINEAR, MIXED
from kernelgate_engine.smoke.training.guest.reference import Adam

PROBES = Probes("checkpoint")
RESUMING = Probes("resume")
STEPS = 2 * BATCHES
EXACT = 0.0

Property = int | float | str
PROPERTIES: dict[str, dict[str, Property]] = {
    "int": {"epoch": 3, "zero": 0, "negative": -7, "beyond a double": 2**53 + 1},
    "float": {"best": 0.123456789, "whole": 2.0, "nothing": 0.0, "tiny": -3e-20},
    "str": {"Run Name": " Größe 学習\n", "digits": "123", "decimal": "1.5", "empty": "", "long": "ab" * 600},
}
ALL_PROPERTIES = {name: value for group in PROPERTIES.values() for name, value in group.items()}


def _has_properties(checkpoint: str, properties: dict[str, Property]) -> None:
    loaded = load(checkpoint).properties
    stored = {name: float(np.float32(v)) if isinstance(v, float) else v for name, v in properties.items()}
    for name, value in stored.items():
        expect.true(name in loaded, f"the property `{name}` is lost")
        actual = loaded[name]
        # A float is stored as float32 today, and keeping more of it would be no fault.
        expect.equal(
            f"the property `{name}`", actual, properties[name] if actual == properties[name] else value
        )
        expect.equal(f"in iteration, the property `{name}`", dict(iter(loaded)).get(name), actual)
    expect.equal("the number of properties", len(loaded), len(properties))


@PROBES.add("parameters")
def parameters(_: Bench) -> None:
    trainer = Trainer.of(MIXED)
    expect.all_close("in the first checkpoint, {}", trainer.weights, MIXED.weights, EXACT)
    trainer.save("saved")
    trainer.train(STEPS)
    before = trainer.weights
    trainer.save("saved")
    expect.all_close("after saving, {}", trainer.weights, before, EXACT)
    state = load(Path("saved"))
    expect.all_close("after loading, {}", weights_of(state), before, EXACT)
    expect.equal("the number of parameters", len(state.parameters), len(before))
    for name in before:
        parameter = state.parameters[name]
        expect.equal("a parameter's name", parameter.name, name)
        expect.equal(f"the type of `{name}`", parameter.data.dtype.name, "float32")
        expect.equal(f"`requires_grad` of `{name}`", parameter.requires_grad, name in MIXED.trainable)
        expect.close(f"by name, `{name}`", parameter.data, before[name], EXACT)
    expect.true(trainer.state.parameters["gain"].grad is None, "a frozen parameter has a gradient")
    expect.all_close("loaded again, the first checkpoint's {}", weights_of(load()), MIXED.weights, EXACT)


@PROBES.add("parameters that the user sets")
def assigned(_: Bench) -> None:
    trainer = Trainer.of(MIXED)
    changed = {name: value / 3 + 0.5 for name, value in MIXED.weights.items()}
    for name in ("inner", "table", "gain"):
        trainer.state.parameters[name] = changed[name]
    for name in ("outer", "bias"):
        trainer.state.parameters[name].data = changed[name]
    expected = MEAN_SQUARED_ERROR(MIXED.scores(0, changed), MIXED.batch(0).target)
    expect.close("the loss", trainer.forward(), expected)
    trainer.save("saved")
    expect.all_close("after loading, {}", weights_of(load("saved")), changed, EXACT)


@PROBES.each({f"{kind} properties": properties for kind, properties in PROPERTIES.items()})
def properties(_: Bench, values: dict[str, Property]) -> None:
    generate(LINEAR)
    state = load()
    for name, value in values.items():
        state.properties[name] = value + value  # type: ignore[operator]
        state.properties[name] = value
    for with_optimiser in (False, True):
        api.CheckpointState.save_checkpoint(state, f"saved-{with_optimiser}", with_optimiser)
        _has_properties(f"saved-{with_optimiser}", values)


@PROBES.add("unknown names")
def unknown_names(_: Bench) -> None:
    generate(LINEAR)
    state = load()
    expect.true("absent" not in state.parameters, "an unknown parameter is said to exist")
    expect.true("weight" not in state.properties, "an unknown property is said to exist")
    expect.refused("reading an unknown parameter", lambda: state.parameters["absent"], KeyError)
    expect.refused("reading an unknown property", lambda: state.properties["absent"], KeyError)
    value = LINEAR.weights["bias"]
    expect.refused(
        "setting an unknown parameter", lambda: state.parameters.__setitem__("no", value), KeyError
    )


@PROBES.add("optimiser state is left out unless asked for")
def without_optimiser(_: Bench) -> None:
    first = Trainer.of(LINEAR)
    first.train(STEPS)
    first.save("saved")
    expected, _weights = LINEAR.trained(MEAN_SQUARED_ERROR, Adam(), [RATE] * STEPS, weights=first.weights)
    expect.follows("a fresh optimiser's", Trainer(LINEAR, "saved").train(STEPS), expected)


@PROBES.add("load_checkpoint_to_model")
def into_model(_: Bench) -> None:
    trainer = Trainer.of(MIXED)
    trainer.train(STEPS)
    trainer.save("saved")
    model = model_of(MIXED)
    onnxblock.load_checkpoint_to_model("saved", model)
    loaded = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    expect.all_close("in the model, {}", loaded, trainer.weights, EXACT)


@RESUMING.each(
    {f"N steps, save, load and N more equal 2N steps of {name}": name for name in ("AdamW", "SGD")}
)
def resumes(bench: Bench, optimiser: str) -> None:
    unbroken = Trainer.of(MIXED, optimizer=artifacts.OptimType[optimiser])
    expected = unbroken.train(2 * STEPS)
    first = Trainer(MIXED)
    bench.losses = first.train(STEPS)
    first.save("saved", include_optimizer_state=True)
    second = Trainer(MIXED, "saved")
    bench.losses += second.train(STEPS, start=STEPS)
    expect.follows("the unbroken run's", bench.losses, expected, EXACT)
    expect.all_close("after resuming, {}", second.weights, unbroken.weights, EXACT)


@RESUMING.add("optimiser state, against NumPy")
def optimiser_state(bench: Bench) -> None:
    trainer = Trainer.of(LINEAR)
    trainer.train(STEPS)
    for name, value in ALL_PROPERTIES.items():
        trainer.state.properties[name] = value
    trainer.save("saved", include_optimizer_state=True)
    _goes_on_from("saved")
    bench.save("saved")


@RESUMING.add("a checkpoint written by the base", inherits=True)
def from_base(bench: Bench) -> None:
    bench.inherit()
    generate(LINEAR)
    _goes_on_from("saved")


def _goes_on_from(checkpoint: str) -> None:
    losses, weights = LINEAR.trained(MEAN_SQUARED_ERROR, Adam(), [RATE] * 2 * STEPS)
    trainer = Trainer(LINEAR, checkpoint)
    expect.follows("NumPy's", losses[:STEPS] + trainer.train(STEPS, start=STEPS), losses)
    expect.all_close("after resuming, {}", trainer.weights, weights)
    _has_properties(checkpoint, ALL_PROPERTIES)
