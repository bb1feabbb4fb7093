"""Which of the hosts' sessions are this project's."""

import gzip
import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from rbank.learn.sessions import find_sessions
from rbank.system.projects import current_project
from tests.histories import claude_session, codex_session, gemini_session, git, make_repository, write_lines
from tests.pools import load


@pytest.fixture(autouse=True)
def repository(project):
    make_repository(project)


def found():
    return set(map(Path, find_sessions(current_project())))


def test_subfolders_worktrees_and_subagents_count_and_lookalikes_do_not(project, tmp_path):
    git("worktree", "add", "--detach", tmp_path / "coupons")
    (tmp_path / "link").symlink_to(project)
    places = [project, project / "deleted/since", tmp_path / "coupons", tmp_path / "link"]
    ours = {claude_session(f"s{number}", place) for number, place in enumerate(places)}
    subagent = claude_session("agent-1", project)
    (subagent.parent / "s0/subagents").mkdir(parents=True)
    ours.add(subagent.rename(subagent.parent / "s0/subagents" / subagent.name))
    # Claude Code files this with the sessions of project/deleted/since.
    claude_session("sibling", make_repository(tmp_path / "project-deleted-since"))
    claude_session("nested", make_repository(project / "vendor/other") / "src")
    claude_session("above", tmp_path)
    assert found() == ours
    # Now from the cache.
    assert found() == ours


def test_a_removed_worktree_is_known_by_its_remote_and_not_by_its_name(project, tmp_path):
    git("remote", "add", "origin", "git@example.com:acme/shop.git")
    gone = tmp_path / "home/.codex/worktrees/1a2b/project"
    ours = codex_session("ours", gone, remote="https://example.com/acme/shop")
    codex_session("namesake", gone, remote="https://example.com/other/shop")
    codex_session("unknown", gone)
    codex_session("once-nested", project / "vendor/gone", remote="https://example.com/other/library")
    assert found() == {ours}


def test_a_repository_in_the_place_of_a_deleted_worktree_is_another_project(tmp_path):
    git("worktree", "add", "--detach", tmp_path / "spare")
    session = claude_session("s", tmp_path / "spare")
    shutil.rmtree(tmp_path / "spare")
    assert found() == {session}
    make_repository(tmp_path / "spare")
    assert found() == set()


def test_compressed_and_old_rollouts_are_found(rbank, project):
    plain = codex_session("packed", project)
    packed = plain.with_suffix(".jsonl.gz")
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    assert rbank("learn", "--json").json["runs"] == 1
    text = f"<environment_context><cwd>{project}</cwd></environment_context>"
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    old = write_lines(packed.with_name("rollout-old.jsonl"), [{"id": "old"}, message])
    assert found() == {packed, old}


def test_gemini_is_found_by_its_marker_its_registry_or_its_hash(rbank, project, tmp_path):
    marked, other = gemini_session("a", "project-1"), gemini_session("b", "project")
    (marked.parents[1] / ".project_root").write_text(str(project))
    (other.parents[1] / ".project_root").write_text(str(tmp_path / "elsewhere/project"))
    registry = {"projects": {str(project / "web"): "web"}}
    (Path.home() / ".gemini/projects.json").write_text(json.dumps(registry))
    hashed = gemini_session("c", sha256(str(project).encode()).hexdigest())
    assert found() == {marked, hashed} and (listed := gemini_session("d", "web")) in found()
    assert rbank("learn", "--json").json["runs"] == len({marked, hashed, listed})
    assert {episode["task_type"] for episode in load()["episodes"]} == {"project"}


def test_the_hosts_variables_move_their_folders(project, tmp_path, monkeypatch):
    claude_session("at-home", project)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    assert found() == set()
    ours = {
        claude_session("a", project, home=tmp_path / "CLAUDE_CONFIG_DIR"),
        codex_session("b", project, home=tmp_path / "CODEX_HOME"),
        gemini_session("c", sha256(str(project).encode()).hexdigest(), home=tmp_path / "GEMINI_CLI_HOME"),
    }
    assert found() == ours


def test_a_moved_project_keeps_its_history_under_one_name(rbank, project, tmp_path, monkeypatch):
    rbank("setup", "claude-code")
    claude_session("learned", project)
    rbank("learn")
    claude_session("before", project)
    monkeypatch.chdir(project.rename(tmp_path / "store"))
    claude_session("after", tmp_path / "store", day=2)
    assert rbank("learn", "--json").json == {"runs": 2, "added": 0, "proposed": 0}


def test_junk_in_a_hosts_folder_is_passed_over(rbank, project):
    session = claude_session("s", project)
    (session.parent / "empty.jsonl").write_text("")
    (session.parent / "binary.jsonl").write_bytes(b"\x1f\x8bcwd\xff")
    write_lines(session.parent / "odd.jsonl", [["cwd"], {"cwd": 3}, {"cwd": "a\0b"}])
    assert rbank("learn", "--json")[::2] == (0, "")
    assert found() == {session}
