import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_engine.smoke.training.curves import figure, parting_step

CURVES = st.lists(st.none() | st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=200)


@pytest.mark.parametrize(
    ("head", "step"),
    [
        ([4.0, 2.0, 1.0], None),
        ([4.0, 2.000001, 1.0], None),
        ([4.0, 2.0], None),
        ([4.0, 2.1, 1.5], 2),
        ([4.0, 2.0, None], 3),
        ([0.0, 2.0, 1.0], 1),
    ],
)
def test_the_first_step_at_which_curves_part(head, step):
    assert parting_step([4.0, 2.0, 1.0], head, 1e-5) == step


def test_the_sparklines_share_a_scale_and_mark_the_step():
    drawn = figure([7.0, 3.0, 0.0], [7.0, 7.0, None], 2)
    assert drawn.title == "Loss: the head parts from the base at step 2"
    assert drawn.text.splitlines() == ["base  █▄▁  7 to 0", "head  ██!  7 to not finite", "       ^ step 2"]


def test_the_chart_has_a_line_for_each_side_that_ends_where_the_loss_does():
    lines = figure([2.0, 1e-7, 0.5], [2.0, None, 1.0], 2).mermaid.splitlines()
    assert lines[1:] == [
        "xychart-beta",
        '  title "base in grey, head in blue"',
        '  x-axis "step" [1, 2, 3]',
        '  y-axis "loss"',
        "  line [2.000000, 0.000000, 0.500000]",
        "  line [2.000000]",
    ]


def test_without_a_base_nothing_is_said_of_one():
    drawn = figure([], [2.0, 1.0], None)
    assert "base" not in drawn.title + drawn.text + drawn.mermaid


@given(CURVES, CURVES)
def test_any_curves_that_a_guest_reports_can_be_drawn(base, head):
    drawn = figure(base, head, parting_step(base, head, 1e-5))
    assert drawn.text.startswith("base  ")
    for line in re.findall(r"line \[(.*)\]", drawn.mermaid):
        assert re.fullmatch(r"-?\d+\.\d+(, -?\d+\.\d+)*", line)
