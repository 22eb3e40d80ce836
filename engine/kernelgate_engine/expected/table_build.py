"""How a tree's build scripts make its kernel table: the flags, the providers and the introduction."""

import re

from kernelgate_config.profiles import Flags
from kernelgate_engine.expected.table_text import CONTENTS_HEADING
from kernelgate_engine.source.tree import Tree

GENERATOR = "tools/python/gen_opkernel_doc.py"
OPTIONS = "cmake/CMakeLists.txt"
DIRECTML = "cmake/external/dml.cmake"
FLAG_FILES = (OPTIONS, DIRECTML)
BUILD_SCRIPT = "tools/ci_build/build.py"

# The table's build names none of these options, so each has the default of its day.
_FLAG_BY_OPTION = {
    "USE_CUDA_NHWC_OPS": "ENABLE_CUDA_NHWC_OPS",
    "USE_FP8_KV_CACHE": "USE_FP8_KV_CACHE",
    "USE_INT4_KV_CACHE": "USE_INT4_KV_CACHE",
}
# What the pinned package's header sets. The later ones are as new as any condition asks for.
_TARGET_BY_DIRECTML = {"1.11": 0x6000, "1.12": 0x6100, "1.13": 0x6200, "1.14": 0x6300}
_DIRECTML_PACKAGE = re.compile(r"/Microsoft\.AI\.DirectML\.(\d+\.\d+)")
_OPTION = re.compile(rf'option\(onnxruntime_({"|".join(_FLAG_BY_OPTION)})\s+"[^"\n]*"\s+(ON|OFF)')
_PROVIDERS = re.compile(r"""gen_opkernel_doc\.py[^\]]{0,400}?--providers["'],([^\]]{0,400})""")
_MAX_GENERATOR_BYTES = 256 << 10


def table_flags(tree: Tree) -> Flags:
    """Where the table's build differs from the full one."""
    options, directml = (tree.text(path) if path in tree else "" for path in FLAG_FILES)
    defaults: dict[str, int | None] = {
        _FLAG_BY_OPTION[option]: 1 if value == "ON" else None for option, value in _OPTION.findall(options)
    }
    if (package := _DIRECTML_PACKAGE.search(directml)) and package[1] in _TARGET_BY_DIRECTML:
        defaults["DML_TARGET_VERSION"] = _TARGET_BY_DIRECTML[package[1]]
    return {"ENABLE_TRAINING_OPS": None, **defaults}


def asked_providers(tree: Tree) -> list[str]:
    """As the build names them to the generator, such as `DML`."""
    asked = _PROVIDERS.search(tree.text(BUILD_SCRIPT)) if BUILD_SCRIPT in tree else None
    return re.findall(r"\w+", asked[1]) if asked else ["CPU", "CUDA", "DML"]


def generated_introduction(tree: Tree) -> str | None:
    """The constant text that the generator writes before the contents. It is parsed, never run."""
    import ast

    if GENERATOR not in tree:
        return None
    try:
        module = ast.parse(tree.read(GENERATOR, _MAX_GENERATOR_BYTES))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    written = []
    for node in ast.walk(module):
        match node:
            case ast.Call(func=ast.Attribute(attr="write"), args=[ast.Constant(value=str(text))]):
                written.append((node.lineno, text))
    introduction, heading, _ = "".join(text for _, text in sorted(written)).partition(CONTENTS_HEADING)
    return introduction.encode(errors="replace").decode() if heading else None
