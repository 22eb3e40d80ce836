import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kernelgate_engine.report import markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"`*_[]()<>!|#@&\\~-+=:\n 1.a", "```", "<b>", "](x)", "http://x.y", "\r", "    "]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def kinds(source):
    blocks = PARSER.parse(source)
    return {token.type for block in blocks for token in block.children or [block]}


@given(hostile)
def test_text_stays_one_paragraph_of_text(untrusted):
    assert kinds(markdown.text(untrusted)) <= {"paragraph_open", "text", "paragraph_close"}


@given(hostile)
def test_prose_holds_only_text_and_code(untrusted):
    assert kinds(markdown.prose(untrusted)) <= {"paragraph_open", "text", "code_inline", "paragraph_close"}


@given(hostile)
def test_nothing_ends_a_block_early(untrusted):
    assert [token.type for token in PARSER.parse(markdown.block(untrusted))] == ["fence"]


@given(hostile)
def test_nothing_adds_a_cell_to_a_table(untrusted):
    table = markdown.table(["a", "b"], [[markdown.prose(untrusted), "last"]])
    cells = [token.content for token in PARSER.parse(table) if token.type == "inline"]
    assert len(cells) == 4 and cells[-1] == "last"


@pytest.mark.parametrize("linked", ["@octocat", "#12", "GH-12", "https://example.com", "www.example.com"])
def test_what_github_would_link_is_broken_up(linked):
    assert linked not in PARSER.render(markdown.text(f"see {linked}"))


def test_control_characters_do_not_reach_a_terminal():
    assert markdown.printable("a\x1b[2Jb\u202ec\r\nd") == "a\ufffd[2Jb\ufffdc\nd"
