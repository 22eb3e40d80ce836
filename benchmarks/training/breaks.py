"""One small break for each training check, in the code that it guards."""

from typing import NamedTuple

from kernelgate_engine.source.tree import Tree

ORT = "orttraining/orttraining/python/training/"
MXNET = "python/mxnet/"


class Break(NamedTuple):
    check: str
    what: str
    path: str
    old: str
    new: str

    def applied_to(self, tree: Tree) -> Tree:
        source = tree.text(self.path)
        if self.old not in source:
            raise LookupError(f"{self.path} does not hold {self.old!r}")
        return tree.with_files({self.path: source.replace(self.old, self.new, 1).encode()})


ON_DEVICE = (
    Break(
        "gradients",
        "the gradient of the wrong output is accumulated",
        f"{ORT}onnxblock/_training_graph_utils.py",
        "[grad_accumulation_buffer_name, grad_name, lazy",
        "[grad_accumulation_buffer_name, grad_accumulation_buffer_name, lazy",
    ),
    Break(
        "learning",
        "gradients are never reset",
        f"{ORT}api/module.py",
        "return self._model.lazy_reset_grad()",
        "return None",
    ),
    Break(
        "learning",
        "each 50th step is skipped",
        f"{ORT}api/optimizer.py",
        "self._optimizer.optimizer_step()",
        "self.n = getattr(self, 'n', 0) + 1; self.n % 50 and self._optimizer.optimizer_step()",
    ),
    Break(
        "learning",
        "the rate is off by less than NumPy can show",
        f"{ORT}api/optimizer.py",
        "set_learning_rate(learning_rate)",
        "set_learning_rate(learning_rate * 1.00002)",
    ),
    Break("loss", "errors are cubed", f"{ORT}onnxblock/loss/loss.py", "Pow(2.0)", "Pow(3.0)"),
    Break(
        "checkpoint",
        "an int property comes back as a float",
        f"{ORT}api/checkpoint_state.py",
        "add_property(name, value)",
        "add_property(name, value if isinstance(value, str) else float(value))",
    ),
    Break(
        "resume",
        "optimiser state is not saved",
        f"{ORT}api/checkpoint_state.py",
        "os.fspath(checkpoint_uri), include_optimizer_state)",
        "os.fspath(checkpoint_uri), False)",
    ),
    Break(
        "export",
        "only the first output is exported",
        f"{ORT}api/module.py",
        "os.fspath(inference_model_uri), graph_output_names)",
        "os.fspath(inference_model_uri), graph_output_names[:1])",
    ),
    Break("module", "eval does not switch", f"{ORT}api/module.py", "self.train(False)", "self.train(True)"),
    Break("artifacts", "the prefix is lost", f"{ORT}artifacts.py", '"{prefix}checkpoint"', '"checkpoint"'),
    Break("blocks", "Neg is Abs", f"{ORT}onnxblock/blocks.py", '__init__("Neg")', '__init__("Abs")'),
    Break("schedule", "the scale triples", f"{ORT}amp/loss_scaler.py", "loss_scale * 2", "loss_scale * 3"),
    Break("syntax", "a file that needs torch", f"{ORT}utils/ptable.py", "class PTable:", "class PTable"),
    Break("import", "a wrong name", f"{ORT}api/__init__.py", "import Optimizer", "import Optimiser"),
)

ORTMODULE = (
    Break(
        "skipcheck",
        "the first build of the graph is skipped too",
        f"{ORT}ortmodule/_training_manager.py",
        "SKIP_CHECK_EXECUTION_AGENT) is False\n                or not self._execution_agent",
        "SKIP_CHECK_EXECUTION_AGENT) is False",
    ),
    Break(
        "skipcheck",
        "a disabled policy skips all the same",
        f"{ORT}ortmodule/options.py",
        "not _SkipCheck.is_disabled(self) and check in self",
        "_SkipCheck.is_disabled(self) or check in self",
    ),
    Break(
        "ortmodule",
        "loaded weights are dropped",
        f"{ORT}ortmodule/_torch_module_ort.py",
        "return self._original_module.load_state_dict(state_dict, strict=strict)",
        "return None",
    ),
)

GLUON = (
    Break(
        "learning", "the batch size is ignored", f"{MXNET}gluon/trainer.py", "_scale / batch_size", "_scale"
    ),
    Break(
        "gradients",
        "zero_grad does nothing",
        f"{MXNET}gluon/parameter.py",
        "if len(arrays) == 0:",
        "if True:",
    ),
    Break("loss", "L2 is not halved", f"{MXNET}gluon/loss.py", "self._weight / 2", "self._weight"),
    Break(
        "checkpoint",
        "parameters are saved at half precision",
        f"{MXNET}gluon/block.py",
        "{key: val._reduce() for",
        "{key: val._reduce().astype('float16').astype('float32') for",
    ),
    Break(
        "resume",
        "the count of updates is not saved",
        f"{MXNET}gluon/trainer.py",
        "get_states(dump_optimizer=True)",
        "get_states(dump_optimizer=False)",
    ),
    Break(
        "export",
        "exported parameters are doubled",
        f"{MXNET}gluon/block.py",
        "arg_dict['arg:{}'.format(name)] = param._reduce()",
        "arg_dict['arg:{}'.format(name)] = param._reduce() * 2",
    ),
)
