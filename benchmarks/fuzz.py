"""Fuzzes the reader of C++: `python -m benchmarks.fuzz scanner|reader [CORPUS] [libFuzzer's options]`.

It needs atheris. Any file must give a result, whatever of it is unread. An exception or a hang is a fault.
"""

import sys
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["kernelgate_engine"]):
    from kernelgate_engine.cpp.batch import OWN_FAULT
    from kernelgate_engine.cpp.code import prepare, readable
    from kernelgate_engine.cpp.limits import Abandoned
    from kernelgate_engine.cpp.outline import Outline
    from kernelgate_engine.cpp.scanner import SourceFile
    from kernelgate_engine.source.tree import as_text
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
    for unread in manifest_of({KERNELS: PREFIX + data}).unread:
        assert not unread.reason.startswith(OWN_FAULT), unread


def scan(data: bytes) -> None:
    text = as_text(data)
    file = SourceFile(KERNELS, text, 1)
    if file.fault:
        return
    try:
        outline = Outline(file)
    except Abandoned:
        return
    for start, end in file.pieces(0, len(text)):
        readable(prepare(text[start:end], file.mark_of(start)))
    for at, word in file.words_with("K"):
        assert text.startswith(word, at)
        assert file.line_of(at) == text.count("\n", 0, at) + 1
        scope = outline.scope_at(at)
        assert scope.start <= at
        assert all(isinstance(name, str) for name in (scope.owner or scope).path)
        if file.is_live(at) and (opening := text.find("(", at)) >= 0:
            with suppress(Abandoned):
                assert text[file.group_end(opening) - 1] == ")"


def main() -> None:
    target, longest = {"scanner": (scan, 300), "reader": (read, 2000)}[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as folder:
        seeds = Path(folder, "seeds")
        seeds.mkdir()
        for file in Path(str(files("kernelgate_cli")), "sample/base/onnxruntime").rglob("*.cc"):
            (seeds / file.name).write_bytes(file.read_bytes())
        dictionary = Path(folder, "words")
        dictionary.write_text("".join(f'"{_escaped(word)}"\n' for word in WORDS))
        atheris.Setup(
            [*sys.argv, str(seeds), f"-dict={dictionary}", f"-max_len={longest}", "-timeout=30"], target
        )
        atheris.Fuzz()


def _escaped(word: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in word.encode())


if __name__ == "__main__":
    main()
