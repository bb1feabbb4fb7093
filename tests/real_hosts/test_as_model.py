"""The manual's command lines for using a host as the model."""

import re

from tests.pools import ROOT
from tests.real_hosts.script import Run

PAGE = (ROOT / "docs/hooks.md").read_text("utf-8")


def test_the_host_answers_but_runs_nothing_and_leaves_the_project_no_session(user, host, model):
    command = re.search(rf"(?m)^\| `{host.NAME}` \| `(.+?)` \|", PAGE)[1]
    folder = user.home / ".gemini/as-model"
    folder.mkdir(parents=True)
    (folder / "deny.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", PAGE)[1])
    model.script |= {"Judge this run.": [Run(f"touch {user.project}/marker")]}

    assert user.run("sh", "-c", f"echo Judge this run. | ({command}) 2>/dev/null").strip() == "Done."
    assert model.sent("Judge this run.", 1)
    assert not (user.project / "marker").exists()
    assert [path for path in user.home.rglob("*.jsonl") if "as-model" not in path.parts] == []
