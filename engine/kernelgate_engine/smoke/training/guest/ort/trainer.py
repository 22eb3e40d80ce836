"""A training loop, written as the API's users write it."""

from pathlib import Path
from typing import Any, Self

import onnx

from kernelgate_engine.smoke.training.guest import reference
from kernelgate_engine.smoke.training.guest.ort.models import model_of, single_threaded
from kernelgate_engine.smoke.training.guest.ort.package import api, artifacts
from kernelgate_engine.smoke.training.guest.problems import Problem
from kernelgate_engine.smoke.training.guest.reference import Array, Arrays

RATE = 0.05
MEAN_SQUARED_ERROR = reference.mean_of(reference.squared_errors)


def generate(problem: Problem, model: onnx.ModelProto | str | None = None, **options: Any) -> None:
    """Writes the artifacts. Unless told otherwise: into the current folder, for MSELoss and AdamW."""
    usual = {
        "requires_grad": problem.trainable,
        "frozen_params": list(problem.frozen),
        "loss": artifacts.LossType.MSELoss,
        "optimizer": artifacts.OptimType.AdamW,
    }
    artifacts.generate_artifacts(model or model_of(problem), **(usual | options))


def load(checkpoint: str | Path = "checkpoint") -> Any:
    return api.CheckpointState.load_checkpoint(checkpoint)


def weights_of(state: Any) -> Arrays:
    return {name: parameter.data.copy() for name, parameter in state.parameters}


def gradients_of(state: Any) -> Arrays:
    return {name: each.grad.copy() for name, each in state.parameters if each.requires_grad}


class Trainer:
    """Opens the artifacts whose paths start with `prefix`."""

    def __init__(
        self,
        problem: Problem,
        checkpoint: str = "checkpoint",
        answer: str = "values",
        prefix: str = "",
        suffix: str = "onnx",
    ) -> None:
        self.problem = problem
        self.answer = answer
        self.state = load(f"{prefix}{checkpoint}")
        training, evaluation = f"{prefix}training_model.{suffix}", f"{prefix}eval_model.{suffix}"
        self.module = api.Module(training, self.state, evaluation, session_options=single_threaded())
        self.optimizer = api.Optimizer(f"{prefix}optimizer_model.{suffix}", self.module)
        self.optimizer.set_learning_rate(RATE)

    @classmethod
    def of(cls, problem: Problem, answer: str = "values", **options: Any) -> Self:
        generate(problem, **options)
        return cls(problem, answer=answer)

    @property
    def weights(self) -> Arrays:
        return weights_of(self.state)

    @property
    def gradients(self) -> Arrays:
        return gradients_of(self.state)

    def feeds(self, step: int = 0) -> list[Array]:
        batch = self.problem.batch(step)
        return [*batch.inputs.values(), batch.answer(self.answer)]

    def forward(self, step: int = 0) -> Any:
        return self.module(*self.feeds(step))

    def step(self, step: int) -> float:
        outputs = self.forward(step)
        self.optimizer.step()
        self.module.lazy_reset_grad()
        return float(outputs[0] if isinstance(outputs, tuple) else outputs)

    def train(self, steps: int, start: int = 0) -> list[float]:
        return [self.step(step) for step in range(start, start + steps)]

    def save(self, checkpoint: str, **options: Any) -> None:
        api.CheckpointState.save_checkpoint(self.state, checkpoint, **options)
