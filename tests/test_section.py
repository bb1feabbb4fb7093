"""`inject --into` never harms the file that it shares with the user."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from rbank.text.marked_section import END, START
from tests.pools import line

AGENTS = Path("AGENTS.md")


def into(rbank, *flags):
    return rbank("inject", "--all", "--into", AGENTS, *flags)


@pytest.mark.parametrize("flag", ["--pool", "--also"])
def test_a_mistyped_pool_leaves_the_section(rbank, flag):
    rbank("bank", stdin=line("t", "Pin it."))
    into(rbank)
    before = AGENTS.read_text()
    result = into(rbank, flag, "pol.json")
    assert result.code == 2
    assert "pol.json: no such pool" in result.err
    assert AGENTS.read_text() == before


def test_a_new_bank_is_no_error_where_nothing_can_be_lost(rbank):
    AGENTS.write_text(f"{START}\n{END}\n")
    assert into(rbank).code == 0


@pytest.mark.parametrize(
    "opener",
    ["```sh", "~~~~", "  ```", "<!-- note", "see <!-- this", "<pre>", "<script>", "<?php", "```a\n~~~b"],
)
def test_no_lesson_reaches_the_text_below(rbank, opener):
    rbank("bank", stdin=line("t", f"Run this:\n\n{opener}\nmake"))
    AGENTS.write_text(f"{START}\n{END}\n\n# Mine\n")
    assert into(rbank).code == 0
    page = MarkdownIt().render(AGENTS.read_text())
    assert page.endswith(f"{END}\n<h1>Mine</h1>\n")
    assert AGENTS.read_text().count("<!--") == 2


def test_a_closed_fence_and_comment_are_kept(rbank):
    content = "Run this:\n\n```sh\nmake\n```\n<!-- twice -->"
    rbank("bank", stdin=line("t", content))
    into(rbank)
    assert content in AGENTS.read_text()


def test_markers_in_a_fenced_example_are_not_the_section(rbank):
    rbank("bank", stdin=line("t", "Pin it."))
    example = f"Like so:\n\n```\n{START}\nlessons\n{END}\n```\n"
    AGENTS.write_text(example)
    into(rbank)
    assert "unchanged" in into(rbank).err
    assert AGENTS.read_text().startswith(f"{example}\n{START}\n<rbank-memory")


def test_a_section_with_an_open_fence_is_replaced(rbank):
    rbank("bank", stdin=line("t", "Pin it."))
    AGENTS.write_text(f"{START}\n```\nold\n{END}\nmine\n")
    assert into(rbank).code == 0
    assert "```" not in AGENTS.read_text()


def test_nothing_is_appended_to_the_users_open_fence(rbank):
    rbank("bank", stdin=line("t", "Pin it."))
    AGENTS.write_text("# Mine\n```\n")
    assert "AGENTS.md: line 2" in into(rbank).err
    assert AGENTS.read_text() == "# Mine\n```\n"
