"""A Gluon model resumes from saved parameters and trainer state, and its export agrees with it."""

from mxnet import gluon
from mxnet.lr_scheduler import FactorScheduler

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.gluon.learning import ADAM_EPSILON, L2_LOSS, MODES
from kernelgate_engine.smoke.training.guest.gluon.models import RATE, Learner
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import BATCHES, MIXED
from kernelgate_engine.smoke.training.guest.reference import Adam

CHECKPOINTS = Probes("checkpoint")
RESUMING = Probes("resume")
EXPORTING = Probes("export")
STEPS = 2 * BATCHES


def _saved(hybridised: bool) -> tuple[Learner, list[float]]:
    learner = Learner(MIXED, hybridised)
    losses = learner.train(STEPS)
    learner.net.save_parameters("parameters")
    learner.trainer.save_states("states")
    return learner, losses


def _loaded(hybridised: bool) -> Learner:
    learner = Learner(MIXED, hybridised)
    learner.net.load_parameters("parameters")
    learner.trainer.load_states("states")
    return learner


@CHECKPOINTS.add("parameters")
def parameters(bench: Bench) -> None:
    first, _ = _saved(hybridised=False)
    expect.all_close("after loading, {}", _loaded(hybridised=False).weights, first.weights, 0.0)
    bench.save("parameters", "states")


@RESUMING.each({f"N steps, save, load and N more equal 2N steps, {mode}": on for mode, on in MODES.items()})
def resumes(bench: Bench, hybridised: bool) -> None:
    unbroken = Learner(MIXED, hybridised)
    expected = unbroken.train(2 * STEPS)
    _, bench.losses = _saved(hybridised)
    second = _loaded(hybridised)
    bench.losses += second.train(STEPS, start=STEPS)
    expect.follows("the unbroken run's", bench.losses, expected, 1e-6)
    expect.all_close("after resuming, {}", second.weights, unbroken.weights, 1e-6)


@RESUMING.add("momentum and a schedule go on where they stopped")
def with_schedule(bench: Bench) -> None:
    def learner() -> Learner:
        return Learner(MIXED, optimiser="sgd", momentum=0.8, lr_scheduler=FactorScheduler(STEPS - 2, 0.5))

    first, second = learner(), learner()
    bench.losses = first.train(STEPS)
    first.net.save_parameters("parameters")
    first.trainer.save_states("states")
    second.net.load_parameters("parameters")
    second.trainer.load_states("states")
    bench.losses += second.train(STEPS, start=STEPS)
    expect.follows("the unbroken run's", bench.losses, learner().train(2 * STEPS), 1e-6)


@RESUMING.add("a checkpoint written by the base", inherits=True)
def from_base(bench: Bench) -> None:
    bench.inherit()
    losses, _ = MIXED.trained(L2_LOSS, Adam(eps=ADAM_EPSILON), [RATE] * 2 * STEPS)
    expect.follows("NumPy's", losses[:STEPS] + _loaded(hybridised=False).train(STEPS, start=STEPS), losses)


@EXPORTING.add("the exported symbol agrees with the block")
def exported(_: Bench) -> None:
    learner = Learner(MIXED, hybridised=True)
    learner.train(STEPS)
    learner.net.export("model")
    imported = gluon.SymbolBlock.imports(
        "model-symbol.json", ["data0", "data1", "data2"], "model-0000.params"
    )
    expect.close("the output", imported(*learner.inputs()).asnumpy(), MIXED.scores(0, learner.weights))
