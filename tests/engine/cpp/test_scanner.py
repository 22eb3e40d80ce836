import pytest

from kernelgate_engine.cpp.scanner import SourceFile


@pytest.mark.parametrize(
    ("text", "macros"),
    [
        ("int a;\n\n#define A\nint b;\n#define B", ["A", "B"]),
        ("int a; // #define A\n#define B", ["B"]),
        ("int a;\n// one \\\n#define A\n#define B", ["B"]),
        ('int a;\nauto s = "one \\\n#define A";\n#define B', ["B"]),
        ("int a;\n/* one\n#define A\n*/\n#define B", ["B"]),
        ('int a;\nauto s = R"x(\n#define A\n)x";\n#define B', ["B"]),
        ("int a;\nauto s = \"/*\"; char c = '#';\n#define B\n// */", ["B"]),
    ],
)
def test_a_directive_in_a_comment_or_a_literal_is_text(text, macros):
    file = SourceFile("a.h", text, 1)
    assert (list(file.macros), file.fault) == (macros, None)
