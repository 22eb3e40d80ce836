import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_workers.commands.framework import Refusal, all_commands, command_named
from kernelgate_workers.commands.framework.parser import Line, addressed_lines


@pytest.mark.parametrize(
    "comment",
    [
        "/kernelgate recheck",
        "/KernelGate   recheck  ",
        "   /kernelgate\trecheck",
        "/kernelgate\u00a0recheck",
        "\ufeff/kernelgate recheck",
        "Fixed.\r\n/kernelgate recheck\r\nThanks!\r\n",
        "Fixed.\r/kernelgate recheck",
        "Fixed.  \n/kernelgate recheck",
        "> quoted\n\n/kernelgate recheck",
        "```\ncode\n```\n/kernelgate recheck",
        "One ` tick\n/kernelgate recheck",
        "<blockquote>quoted</blockquote>\n\n/kernelgate recheck",
        "/kernelgate recheck\n---",
        "/kernelgate recheck <!-- why -->",
        "/kernelgate recheck\n/kernelgate  recheck",
    ],
)
def test_a_command_is_found(comment):
    assert addressed_lines(comment) == [Line("", "recheck")]


@pytest.mark.parametrize(
    "comment",
    [
        "",
        "Try /kernelgate recheck",
        "/kernelgates recheck",
        "/kernelgate/docs is the folder",
        "> /kernelgate recheck",
        "> She wrote:\n/kernelgate recheck",
        "`/kernelgate recheck`",
        "Type `this:\n/kernelgate recheck\n` and wait",
        "```\n/kernelgate recheck\n```",
        "````\n```\n/kernelgate recheck\n```\n````",
        "~~~sh\r\n/kernelgate recheck\r\n~~~",
        "```\n/kernelgate recheck",
        "    /kernelgate recheck",
        "- ```\n  /kernelgate recheck\n  ```",
        "# /kernelgate recheck",
        "<!--\n/kernelgate recheck\n-->",
        "Hidden <!--\n/kernelgate recheck\n-->",
        "<pre>\n\n/kernelgate recheck\n\n</pre>",
        "<blockquote>\n\n/kernelgate recheck\n\n</blockquote>",
        "See <code>\n/kernelgate recheck\n</code>",
        "\\/kernelgate recheck",
    ],
)
def test_quotes_and_code_hold_no_command(comment):
    assert addressed_lines(comment) == []


@pytest.mark.parametrize("start", ["@kernelgate", "@KernelGate[bot]", "@kernelgate:", "@kernelgate,"])
def test_a_mention_works_like_the_slash(start):
    assert addressed_lines(f"{start} run ci [all]") == [Line("kernelgate", "run ci [all]")]


@pytest.mark.parametrize(
    "argument", ["rel/_1_*2*", "see `T1` & [this](http://x.invalid)", "vector<int> is \\*"]
)
def test_an_argument_stays_as_it_was_typed(argument):
    assert addressed_lines(f"/kernelgate accept {argument}") == [Line("", f"accept {argument}")]


@pytest.mark.parametrize(
    ("words", "name", "argument"),
    [
        ("", "help", ""),
        ("RUN CI[a, B]", "run ci", "[a, B]"),
        ("run-ci all", "run ci", "all"),
        ("update hashes", "update-hashes", ""),
        ("Update_Hashes.", "update-hashes", ""),
        ("accept: It is Meant", "accept", "It is Meant"),
    ],
)
def test_a_name_is_read_however_it_is_spelt(words, name, argument):
    command, rest = command_named(words)
    assert (command.name, rest) == (name, argument)


@pytest.mark.parametrize("words", ["accepted by me", "accept-not", "rechecks"])
def test_a_longer_word_is_not_a_command(words):
    with pytest.raises(Refusal, match="unknown command"):
        command_named(words)


@pytest.mark.parametrize("filler", ["\r ", "` ", ">", "a <!--", "- ", "["])
def test_the_longest_comment_is_read(filler):
    comment = filler * (65_000 // len(filler)) + "\n\n/kernelgate help"
    assert addressed_lines(comment) == [Line("", "help")]


def test_each_example_is_a_use_of_its_command():
    for command in all_commands():
        assert command_named(command.example or command.name)[0] is command


@given(
    st.lists(st.sampled_from(["/kernelgate accept x", "`", "```", ">", "<pre>", "-->", "\n", "\r", " ", "a"]))
)
def test_nothing_in_a_quoted_reply_is_a_command(pieces):
    quoted = "".join(f"> {line}\n" for line in "".join(pieces).splitlines())
    assert addressed_lines(quoted) == []
