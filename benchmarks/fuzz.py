"""Fuzzes the reader of C++: `python -m benchmarks.fuzz [CORPUS] [libFuzzer's options]`. Needs atheris.

Any file must give a manifest, whatever of it is unread. An exception or a hang is a fault.
"""

import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["kernelgate_engine"]):
    from tests.support.runtime_tree import KERNELS, manifest_of

# The mark at the start has the file read, whatever else it holds.
PREFIX = b"// KernelRegistry\n"
WORDS = (
    *("#if ", "#ifdef A\n", "#else\n", "#elif ", "#endif\n", "#define A(x, ...) ", "#undef ", "#include "),
    *("##", "__VA_ARGS__", "__VA_OPT__(", "defined(", 'R"x(', ')x"', "/*", "*/", "\\\n", "..."),
    *("template <typename T> ", "using ", "struct ", "enum class ", "namespace ", "return ", "auto ", "new "),
    *("for (", "while (", "if (", "else ", "do ", "try ", "switch (", "[]() {", "std::vector<", "mp_append<"),
    *("registry.Register(", ".Build()", ".SinceVersion(", ".Alias(", ".push_back(", "std::nullopt"),
)


def read(data: bytes) -> None:
    manifest_of({KERNELS: PREFIX + data})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        seeds = Path(folder, "seeds")
        seeds.mkdir()
        for file in Path(str(files("kernelgate_cli")), "sample/base/onnxruntime").rglob("*.cc"):
            (seeds / file.name).write_bytes(file.read_bytes())
        dictionary = Path(folder, "words")
        dictionary.write_text("".join(f'"{_escaped(word)}"\n' for word in WORDS))
        atheris.Setup([*sys.argv, str(seeds), f"-dict={dictionary}", "-max_len=2000", "-timeout=30"], read)
        atheris.Fuzz()


def _escaped(word: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in word.encode())


if __name__ == "__main__":
    main()
