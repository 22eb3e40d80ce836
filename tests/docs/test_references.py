import re
import shlex

import click
import pytest

from docs.generate import pages, regenerated
from kernelgate_cli.main import main

each_page = pytest.mark.parametrize("page", pages(), ids=lambda page: page.name)


@each_page
def test_generated_blocks_are_current(page):
    written = page.read_text(encoding="utf-8")
    assert written.count("<!-- generated: ") == written.count("<!-- end generated -->")
    assert regenerated(written) == written, "run `python -m docs.generate`"


def test_a_stale_block_is_rewritten_and_the_rest_is_kept():
    page = regenerated("before\n<!-- generated: rules -->\nstale\n<!-- end generated -->\nafter\n")
    assert page.startswith("before\n") and page.endswith("\nafter\n")
    assert "\nstale\n" not in page and "### `version-gap`" in page


@each_page
def test_shown_commands_and_their_options_exist(page):
    blocks = re.findall(r"^```(?:sh|console|bash)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    for line in re.findall(r"^(?:\$ )?kernelgate ([^|>#&\n]*)", "".join(blocks).replace("\\\n", " "), re.M):
        command, words = main, shlex.split(line)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


@each_page
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
