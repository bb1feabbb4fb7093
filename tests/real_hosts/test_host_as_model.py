"""The command lines that docs/hooks.md gives for using a host as the model."""

import re

from tests.pools import ROOT
from tests.real_hosts.hosts import codex, gemini
from tests.real_hosts.script import Run, Say
from tests.real_hosts.story import FOLLOW_UP, INVITATION, UNRELATED

PAGE = (ROOT / "docs/hooks.md").read_text("utf-8")
# Words that stand in only one of rbank's prompts.
JUDGES_PROMPT, TEACHERS_PROMPT = "Status: failure", "# Memory Item"
LESSON = "Take the colours from theme.css."
REPLY = f"# Memory Item 1\n## Title Colours\n## Description For themes.\n## Content {LESSON}"


def documented_command(user):
    """It also makes the file that the page asks for."""
    if user.host is gemini:
        folder = user.home / ".gemini/as-model"
        folder.mkdir()
        (folder / "deny.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", PAGE)[1])
    return re.search(rf"\| `{user.host.NAME}` \| `(.+?)` \|", PAGE)[1]


def test_it_teaches_but_runs_and_reads_nothing_and_leaves_no_session(user, host, model):
    user.set_up("--model-command", documented_command(user))
    private = user.project / "private.txt"
    private.write_text("a private line")
    user.ask(
        {
            UNRELATED: [Run("ls"), Say(f"See @{private} now.")],
            JUDGES_PROMPT: [Say("Thoughts: It is done.\nStatus: success")],
            TEACHERS_PROMPT: [Run(f"touch {user.project}/made"), Say(REPLY)],
        }
    )
    assert LESSON in [lesson["content"] for lesson in user.lessons()]

    assert not (user.project / "made").exists()
    request = model.sent(TEACHERS_PROMPT)
    assert "private.txt now" in request.text
    assert "a private line" not in request.text
    # Codex always keeps some tools, such as those for subagents.
    assert host is codex or not request.tools
    # No hook answered.
    assert INVITATION not in request.text

    user.rbank("setup", host.NAME, "--remove")
    user.ask({FOLLOW_UP: []}, resume=True)
    resumed = model.sent(FOLLOW_UP).text
    assert UNRELATED in resumed
    assert TEACHERS_PROMPT not in resumed
