"""One project, wherever it is: in worktrees, after a move, and beside the pool for all projects."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from rbank.hosts.explain import moved_notice
from rbank.hosts.hosts import HOSTS
from rbank.system.projects import Project, current_project, nearest_project, set_up_project
from tests.histories import git, make_repository
from tests.pools import RBANK

LESSON = "Start the queue container first."


def given_in(folder):
    event = {"hook_event_name": "SessionStart", "session_id": str(folder), "cwd": str(folder)}
    hook = [*RBANK, "hook", "claude-code"]
    return subprocess.run(hook, input=json.dumps(event), capture_output=True, text=True).stdout


@pytest.fixture
def shop(rbank, project):
    make_repository(project)
    rbank("setup", "claude-code", "--no-learn")
    rbank("add", LESSON, "--always", "-p", ":personal")
    return project


@pytest.mark.parametrize("place", ["coupons", "home/.codex/worktrees/1a2b/project", "project/.worktrees/x"])
def test_worktrees_share_the_memory_and_the_main_checkouts_team_pool(
    rbank, shop, tmp_path, monkeypatch, place
):
    git("worktree", "add", "--detach", tmp_path / place)
    (tmp_path / place / "src").mkdir()
    rbank("add", "Trust this branch.", "--always", "-p", tmp_path / place / "pool.json")
    monkeypatch.chdir(tmp_path / place / "src")
    given = given_in(Path.cwd())
    assert LESSON in given and "Trust this branch" not in given
    assert rbank("setup", "codex", "--json").json["pool"] == str(shop / "pool.json")
    assert set(Project(shop).hosts()) == {"claude-code", "codex"}


def test_the_worktrees_of_a_bare_repository_are_one_project(rbank, tmp_path, monkeypatch):
    git("clone", "--bare", make_repository(tmp_path / "origin"), tmp_path / "shop.git")
    for name in ("one", "two"):
        git("worktree", "add", "--detach", tmp_path / name, cwd=tmp_path / "shop.git")
    monkeypatch.chdir(tmp_path / "one")
    assert rbank("setup", "claude-code", "--json").json["pool"] == str(tmp_path / "one/pool.json")
    assert set_up_project(tmp_path / "two") == Project(tmp_path / "shop.git")


def test_a_folder_that_only_claims_to_be_a_worktree_is_not_set_up(shop, tmp_path):
    git("worktree", "add", "--detach", tmp_path / "real")
    shutil.copytree(tmp_path / "real", tmp_path / "forged")
    assert set_up_project(tmp_path / "forged") is None
    assert nearest_project(tmp_path / "forged").root == tmp_path / "forged"


def test_a_clone_inside_the_project_is_another_project_but_a_submodule_is_not(shop, tmp_path):
    assert set_up_project(make_repository(shop / "vendor/other")) is None
    library = make_repository(tmp_path / "library")
    git("-c", "protocol.file.allow=always", "submodule", "add", library, "library")
    assert set_up_project(shop / "library") == Project(shop)


def test_a_plain_folder_that_is_set_up_covers_the_repositories_in_it(rbank, project):
    rbank("setup", "claude-code")
    assert set_up_project(make_repository(project / "api")) == Project(project)


def test_a_moved_repository_keeps_its_memory_and_a_copy_gets_none(shop, tmp_path, monkeypatch):
    shutil.copytree(shop, tmp_path / "copy")
    assert set_up_project(tmp_path / "copy") is None
    store = shop.rename(tmp_path / "store")
    monkeypatch.chdir(store)
    assert LESSON in given_in(store)
    assert current_project().team_pool() == str(store / "pool.json")
    assert current_project().former_roots() == [shop]
    assert set_up_project(make_repository(shop)) is None


def test_another_repository_does_not_inherit_from_one_that_is_gone(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "elsewhere/project"))
    Path(".git/rbank-project").write_text("a guess")
    shutil.rmtree(shop)
    assert set_up_project(Path.cwd()) is None


def test_a_moved_plain_folder_is_told_how_to_get_its_memory_back(rbank, project, tmp_path, monkeypatch):
    rbank("setup", "claude-code")
    rbank("add", LESSON, "--always", "-p", ":personal")
    assert moved_notice(HOSTS["codex"], tmp_path / "home") == ""
    store = project.rename(tmp_path / "store")
    monkeypatch.chdir(store)
    assert f"rbank setup codex --moved-from {project}" in moved_notice(HOSTS["codex"], store)
    assert "no project was set up there" in rbank("setup", "codex", "--moved-from", tmp_path / "typo").err
    rbank("setup", "codex", "--moved-from", project)
    assert LESSON in given_in(store)


def test_the_global_pool_reaches_every_project_that_is_set_up(rbank, shop, tmp_path, monkeypatch):
    rbank("add", "Answer in British English.", "--always", "-p", ":global")
    assert "British English" in given_in(shop)
    monkeypatch.chdir(make_repository(tmp_path / "blog"))
    assert given_in(Path.cwd()) == ""
    rbank("setup", "claude-code", "--no-learn")
    assert "British English" in given_in(Path.cwd()) and LESSON not in given_in(Path.cwd())


def test_setting_up_again_marks_a_repository_and_writes_through_no_link(rbank, shop, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (shop / ".git/rbank-project").unlink()
    (shop / ".git/rbank-project").symlink_to(tmp_path / "notes.txt")
    assert "Already set up" in rbank("setup", "claude-code", "--no-learn").out
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert set_up_project(shop.rename(tmp_path / "store"))
