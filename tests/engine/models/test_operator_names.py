import subprocess
import sys

import pytest

from kernelgate_engine.cache import Cache
from kernelgate_engine.models.operator_names import models_naming
from kernelgate_engine.source.tree import Tree
from tests.support.memory_tree import memory_tree
from tests.support.models import onnx_model, ort_model, unary

# Its length is the byte that also tags a node's operator.
LONG = "L" * 0x22
MODELS = {
    "abs.onnx": unary("Abs"),
    "abs.ort": ort_model("Abs", 13, 1),
    "long.onnx": unary(LONG),
    "named.onnx": onnx_model("(float[2] Abs_input) => (float[2] y) { y = Neg(Abs_input) }"),
}


class NothingToRead:
    def fetch_blobs(self, blob_ids):
        assert not list(blob_ids)

    def blobs(self, blob_ids, limit):
        return iter(())


@pytest.mark.parametrize(
    ("op", "expected"),
    [("Abs", ["abs.onnx", "abs.ort"]), (LONG, ["long.onnx"]), ("Sin", []), ("a.b", list(MODELS))],
)
def test_once_read_the_models_answer_for_any_operator(tmp_path, op, expected):
    tree, cache = memory_tree(MODELS), Cache(tmp_path)
    assert models_naming(["Neg"], tree, list(MODELS), cache) == ["named.onnx"]
    assert models_naming([op], Tree(tree.entries, NothingToRead()), list(MODELS), cache) == expected


def test_what_cannot_be_told_may_hold_any():
    files = {"lfs.onnx": "version https://git-lfs.github.com/spec/v1\n"}
    files["words.onnx"] = "".join(f'"\x08w{number:07}' for number in range(10_000))
    assert models_naming(["Abs"], memory_tree(files), list(files), Cache(None)) == list(files)


@pytest.mark.parametrize("length", [2, 47, 48, 65, 127, 200])
def test_a_name_of_any_length_is_found_whatever_stands_before_it(length):
    op = "N" * length
    files = {
        "m.ort": b"\0\0\0\0ORTM\2\0\0\0ab" + length.to_bytes(4, "little") + op.encode(),
        "m.onnx": unary(op),
    }
    assert models_naming([op], memory_tree(files), list(files), Cache(None)) == list(files)


def test_the_guest_imports_numpy_only_if_something_uses_it():
    program = f"""
import sys
from kernelgate_engine.models import guest
import onnx
for content in {[MODELS["abs.onnx"], MODELS["abs.ort"]]}:
    assert guest._parsed(content, True, [])["nodes"]
assert "numpy.linalg" not in sys.modules
assert onnx.numpy_helper.to_array(onnx.helper.make_tensor("t", 1, [1], [2.5])).tolist() == [2.5]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
