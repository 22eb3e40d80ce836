import re

import pytest

from docs.generate import ROOT, pages, regenerated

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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in pages() if f"{page.name})" not in readme] == ["README.md"]
