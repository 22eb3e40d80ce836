import subprocess
import sys

COMPARISON = """
import sys
from kernelgate_engine.cache import Cache
from kernelgate_engine.schemas.standard import load_standard

standard = load_standard(Cache(None))
assert "numpy" not in sys.modules

import onnx

schemas = onnx.defs.get_all_schemas_with_history()
known = {(each.domain or "ai.onnx", each.name, each.since_version) for each in schemas}
assert known == {(each.domain, each.op, each.since) for each in standard.schemas}
assert [row[2] for row in onnx.helper.VERSION_TABLE] == [each.opsets["ai.onnx"] for each in standard.releases]
onnx.checker.check_node(onnx.helper.make_node("Relu", ["x"], ["y"]))
"""


def test_what_is_read_without_importing_onnx_is_what_its_interface_gives():
    subprocess.run([sys.executable, "-c", COMPARISON], check=True)
