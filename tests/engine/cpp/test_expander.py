import random
import re
import subprocess

import pytest

from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.cpp.code import readable
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.program import Program, source_ids
from kernelgate_engine.cpp.view import View
from tests.support.memory_tree import memory_tree

PATH = "onnxruntime/core/a.cc"
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\w+|\S')


def expanded(directives, code, flags=None):
    tree = memory_tree({PATH: f"{directives}\n{code}\n"})
    view = View.open(Program(tree, ONNX_RUNTIME, flags or {}, source_ids(tree, ONNX_RUNTIME)), PATH)
    return tokens(readable(view.code(len(directives), len(view.file.text))))


def tokens(text):
    """Spaces in a string that `#` made are left out: no registration depends on them."""
    return [token.replace(" ", "") for token in TOKEN.findall(text)]


@pytest.mark.parametrize(
    ("directives", "code", "expected"),
    [
        ("#define A B\n#define B 1", "A + B", "1 + 1"),
        ("#define A 1\n#define AB 2", "A; AB; A; A;", "1; 2; 1; 1;"),
        ("#define F(x) G\n#define G(y) [y]", "F(1); F(1)(2); F(1); F; F(1)", "G; [2]; G; F; G"),
        ("#define F(x) x x", "F(F(a))", "a a a a"),
        ("#define F(x) [x]", "F + F(1)", "F + [1]"),
        ("#define A A + B\n#define B A", "A", "A + A"),
        ("#define CAT(a, b) a##b\n#define X 1\n#define XY 2", "CAT(X, Y) CAT(, X) CAT(v, 13)", "2 1 v13"),
        ("#define S(x) #x\n#define T(x) S(x)\n#define X 1", 'S(X) T(X) S("a")', r'"X" "1" "\"a\""'),
        ("#define V(a, ...) f(a, ##__VA_ARGS__)", "V(1) V(1, 2, 3)", "f(1) f(1, 2, 3)"),
        ("#define V(a, rest...) rest a", "V(1, 2, 3)", "2, 3 1"),
        ("#define V(a, ...) a __VA_OPT__(+) __VA_ARGS__", "V(1) V(1, 2)", "1 1 + 2"),
        ("#define G(x) <x>\n#define F G\n#define H() F", "F(1) H()(2)", "<1> <2>"),
        ("#define F(x) x", 'F("F(1), )") /* F( */ F((a, b))', '"F(1), )" (a, b)'),
        ("#define F(x) a \\\n  x /* one\n two */ b // c", "F(1)", "a 1 b"),
        ("#define A 1\n#undef A\n#define A 2", "A", "2"),
        ("#define F (x)", "F(1)", "(x)(1)"),
        ("#define F(x) x", 'F(R"(a ) " b)")', r'"a ) \" b"'),
    ],
)
def test_replaces_as_the_standard_says(directives, code, expected):
    assert expanded(directives, code) == tokens(expected)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("defined(ON) && !defined OFF", True),
        ("UNKNOWN", False),
        ("VERSION >= 0x10 && VERSION < 020 + 1", True),
        ("-7 / 2 == -3 && -7 % 2 == -1", True),
        ("ON ? 0 : 1", False),
        ("AT_LEAST(17) || __has_include(x)", False),
        ("1 << 4 == VERSION || 1 / 0", True),
    ],
)
def test_conditions(condition, holds):
    directives = "#define VERSION 16\n#define AT_LEAST(v) (VERSION >= v)"
    code = f"#if {condition}\nyes\n#else\nno\n#endif"
    assert expanded(directives, code, {"ON": 1, "OFF": None}) == ["yes" if holds else "no"]


def test_an_optional_part_in_a_macro_with_no_arguments():
    assert expanded("#define A 1 __VA_OPT__()", "A") == ["1"]


def test_a_wrong_count_of_arguments_is_named():
    with pytest.raises(NotUnderstood, match="F takes 2 arguments, and is given 1"):
        expanded("#define F(a, b) a", "F(1)")


class Generator:
    """Macros that call one another, themselves included, with `#`, `##` and variable arguments."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.arity = {f"M{index}": self.random.choice([None, 1, 1, 2, 2, "..."]) for index in range(6)}

    def items(self, parameters, depth):
        return " ".join(self.item(parameters, depth) for _ in range(self.random.randint(1, 3)))

    def item(self, parameters, depth):
        choose = self.random.choice
        kind = choose(["word", "call", "call", *["parameter", "parameter", "string"] * bool(parameters)])
        if kind == "call" and depth:
            name = choose(list(self.arity))
            count = self.random.randint(2, 3) if self.arity[name] == "..." else self.arity[name]
            return (
                f"{name}({', '.join(self.items(parameters, depth - 1) for _ in range(count))})"
                if count
                else name
            )
        if kind == "parameter":
            name = choose(parameters)
            return f"({name})" if name == "__VA_ARGS__" else name
        if kind == "string":
            return f"#{choose(parameters)}"
        return choose(["a", "b7", "13", '"s, ("', "(c, d)", "CAT(k, 1)", "CAT(O, BJ)", "<", "."])

    def program(self):
        lines = ["#define CAT(a, b) a ## b", "#define OBJ pasted"]
        for name, arity in self.arity.items():
            parameters = ["p", "__VA_ARGS__"] if arity == "..." else ["p", "q"][: arity or 0]
            head = f"({', '.join(parameters).replace('__VA_ARGS__', '...')})" if arity else ""
            lines.append(f"#define {name}{head} {self.items(parameters, 1)}")
        return "\n".join(lines), self.items([], 2)

    def condition(self, depth):
        if not depth:
            return self.random.choice(["0", "1", "2", "7", "0x10", "N", "U", "defined(N)", "defined U"])
        sign = self.random.choice(["+", "-", "*", "&&", "||", "<", ">=", "==", "!=", "&", "|", "^", ">"])
        text = f"{self.condition(depth - 1)} {sign} {self.condition(self.random.randrange(depth))}"
        return self.random.choice(["{}", "({})", "!({})", "-({})"]).format(text)


def by_gcc(directives, code):
    done = subprocess.run(
        ["gcc", "-E", "-P", "-x", "c++", "-"], input=f"{directives}\n{code}\n", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return tokens(done.stdout)


@pytest.mark.full
def test_generated_macros_expand_as_in_gcc():
    for seed in range(300):
        directives, code = Generator(seed).program()
        assert expanded(directives, code) == by_gcc(directives, code), f"{directives}\n{code}"


@pytest.mark.full
def test_generated_conditions_hold_as_in_gcc():
    generator = Generator(0)
    code = "\n".join(
        f"#if {generator.condition(3)}\nfirst\n#elif {generator.condition(2)}\nsecond\n#else\nthird\n#endif"
        for _ in range(500)
    )
    assert expanded("#define N 3", code) == by_gcc("#define N 3", code)
