"""Gradients of whole models, against finite differences of their NumPy versions."""

from kernelgate_engine.smoke.training.guest import expect, problems
from kernelgate_engine.smoke.training.guest.ort.trainer import MEAN_SQUARED_ERROR, Trainer
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import LINEAR, Problem

PROBES = Probes("gradients")


@PROBES.each(problems.MODELS)
def agree_with_finite_differences(_: Bench, problem: Problem) -> None:
    trainer = Trainer.of(problem)
    trainer.forward()
    expect.equal("the set of parameters with a gradient", set(trainer.gradients), set(problem.trainable))
    expect.all_close("the gradient of {}", trainer.gradients, problem.gradients(MEAN_SQUARED_ERROR))


@PROBES.add("add up until they are reset")
def accumulate(_: Bench) -> None:
    trainer = Trainer.of(LINEAR)
    first, second, third = (LINEAR.gradients(MEAN_SQUARED_ERROR, step=step) for step in range(3))
    trainer.forward(0)
    trainer.forward(1)
    both = {name: first[name] + second[name] for name in first}
    expect.all_close("after two batches, the gradient of {}", trainer.gradients, both)
    trainer.module.lazy_reset_grad()
    trainer.forward(2)
    expect.all_close("after `lazy_reset_grad`, the gradient of {}", trainer.gradients, third)


@PROBES.add("are kept by an optimiser step and by evaluation")
def survive(_: Bench) -> None:
    trainer = Trainer.of(LINEAR)
    trainer.forward(0)
    trainer.module.eval()
    trainer.forward(1)
    trainer.optimizer.step()
    trainer.module.train()
    first = LINEAR.gradients(MEAN_SQUARED_ERROR)
    second = LINEAR.gradients(MEAN_SQUARED_ERROR, step=2, weights=trainer.weights)
    trainer.forward(2)
    both = {name: first[name] + second[name] for name in first}
    expect.all_close("with no reset, the gradient of {}", trainer.gradients, both)
