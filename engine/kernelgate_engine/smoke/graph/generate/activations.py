"""The activations that a pass may fuse into the node before them."""

from kernelgate_engine.smoke.graph.generate.builder import Builder

ACTIVATIONS = ("Relu", "Clip", "LeakyRelu", "HardSigmoid", "Sigmoid", "Tanh", "HardSwish")
RARE_ACTIVATIONS = ("Elu", "Selu", "Softplus", "Softsign", "ThresholdedRelu")


def activation(g: Builder, op: str, x: str) -> str:
    if op == "Clip":
        low = g.input([]) if g.flag("min_at_run_time") else g.vary("min", -0.5, None, 0.3)
        return g.Clip(x, low, g.vary("max", 0.8, None, -0.7))
    if op == "HardSigmoid":
        return g.HardSigmoid(x, alpha=(0.3, None), beta=(0.4, None))
    if op == "Selu":
        return g.Selu(x, alpha=(1.2, None), gamma=(0.7, None))
    if op in ("LeakyRelu", "Elu", "ThresholdedRelu"):
        return g.node(op, x, alpha=(0.3, None))
    return g.node(op, x) if op else x
