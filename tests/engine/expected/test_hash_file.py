import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_engine.expected.hash_file import Entry, parse_hash_file
from kernelgate_engine.expected.saved_text import read_saved
from tests.support.memory_tree import memory_tree

ABS, RELU, TANH = (f"{op} ai.onnx CPUExecutionProvider" for op in ("Abs", "Relu", "Tanh"))
PAIRS = [[ABS, 16], [TANH, 18446744073709551608], [TANH, 8]]

FORMS = {
    "upstream": lambda pairs: (json.dumps(pairs, indent=4) + "\n").encode(),
    "no last newline": lambda pairs: json.dumps(pairs, indent=4).encode(),
    "crlf": lambda pairs: json.dumps(pairs, indent=4).replace("\n", "\r\n").encode(),
    "bom": lambda pairs: json.dumps(pairs, indent=2).encode("utf-8-sig"),
    "tabs": lambda pairs: json.dumps(pairs, indent="\t").encode(),
    "one line": lambda pairs: json.dumps(pairs, separators=(",", ":")).encode(),
}


def parsed(content):
    return parse_hash_file(read_saved(memory_tree({"a.json": content}), "a.json"))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_edit_keeps_the_files_form_and_order(form):
    file = parsed(form(PAIRS))
    assert file.damage is None and file.edited({}, []) == form(PAIRS)
    edited = file.edited({file.rows[0]: Entry(ABS, 24), file.rows[2]: None}, [Entry(RELU, 32)])
    assert edited == form([[ABS, 24], [RELU, 32], PAIRS[1]])


def test_a_row_knows_the_line_of_its_hash():
    assert [row.line for row in parsed(FORMS["crlf"](PAIRS)).rows] == [4, 8, 12]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "is empty"),
        (FORMS["upstream"](PAIRS)[:120], "is not valid JSON"),
        (f'[["{ABS}", 16],]', "is not valid JSON"),
        (f'[["{ABS}", "16"]]', "is not a list of"),
        (f'[["{ABS}", -8]]', "is not a list of"),
        (f'[[["{ABS}", 16]]]', "is not a list of"),
        ('[["Abs", 16]]', "is not a list of"),
        ("{}", "is not a list of"),
        ("[" * 100_000, "is not a list of"),
        ("9" * 10_000, "is not a list of"),
        (json.dumps(PAIRS).encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_damage_is_named_and_the_rewritten_file_is_sound(content, problem):
    file = parsed(content)
    assert problem in file.damage.problem
    assert [RELU, 32] in json.loads(file.edited({}, [Entry(RELU, 32)]))


@pytest.mark.parametrize(
    "conflict",
    [
        "<<<<<<< HEAD\n\t\t16\n=======\n\t\t40\n>>>>>>> topic\n",
        "<<<<<<< HEAD\n\t\t16\n||||||| base\n\t\t0\n=======\n\t\t40\n>>>>>>> topic\n",
        "<<<<<<<<<<<< HEAD\n\t\t16\n============\n\t\t40\n>>>>>>>>>>>> topic\n",
        "<<<<<<< HEAD\n\t\t16\n||||||| bases\n<<<<<<<<< one\n\t\t0\n=========\n\t\t1\n>>>>>>>>> two\n"
        "=======\n\t\t40\n>>>>>>> topic\n",
    ],
    ids=["merge", "diff3", "longer markers", "nested"],
)
def test_a_conflict_keeps_both_sides_and_the_layout(conflict):
    file = parsed(FORMS["tabs"](PAIRS).replace(b"\t\t16\n", conflict.encode()))
    assert (file.damage.line, "conflict markers" in file.damage.problem) == (4, True)
    assert file.edited({}, []) == FORMS["tabs"]([PAIRS[0], [ABS, 40], *PAIRS[1:]])


@pytest.mark.parametrize("marker", ["<<<<<<< HEAD", "=======", ">>>>>>> topic"])
def test_a_marker_that_was_left_behind_costs_no_entry(marker):
    clean = FORMS["tabs"](PAIRS)
    file = parsed(clean.replace(b"],\n", f"],\n{marker}\n".encode(), 1))
    assert "conflict markers" in file.damage.problem and file.edited({}, []) == clean


@given(
    st.lists(st.sampled_from(["[", "]", ",", " ", "\n", f'["{ABS}", 8]', '"', "1", "=======\n"]), max_size=12)
)
def test_any_text_becomes_a_valid_file_with_what_could_be_read(pieces):
    file = parsed("".join(pieces))
    assert json.loads(file.edited({}, [])) == [[row.entry.name, row.entry.hash] for row in file.rows]
