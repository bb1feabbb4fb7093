"""A session's project is its repository, whichever worktree or folder it ran in."""

import shutil
import subprocess

import pytest

from rbank.system.repositories import checkout_of
from rbank.transcripts.project import locate
from tests.transcript_samples import TASK, Lines, claude, codex, codex_says, one, user


def git(folder, *arguments):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def place_of_session(folder):
    run = one(Lines([claude("1", None, user(TASK), cwd=str(folder))]))
    return run.task_type, run.root


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path.resolve() / "shop"
    (folder / "web" / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def test_a_subfolder_and_a_worktree_are_the_same_project(shop):
    worktree = shop.parent / "coupons"
    git(shop, "worktree", "add", str(worktree))
    (worktree / "web").mkdir()
    assert place_of_session(shop / "web" / "src") == ("shop", str(shop))
    assert place_of_session(worktree / "web") == ("shop", str(worktree))
    assert checkout_of(worktree / "web") == (worktree, shop)


def test_a_worktree_inside_the_checkout_keeps_its_root_once_removed(shop):
    worktree = shop / ".worktrees" / "coupons"
    git(shop, "worktree", "add", str(worktree))
    assert place_of_session(worktree) == ("shop", str(worktree))
    shutil.rmtree(worktree)
    assert place_of_session(worktree) == ("shop", str(worktree))


def test_a_worktree_of_a_bare_repository(shop):
    git(shop.parent, "clone", "--bare", "shop", "store.git")
    git(shop.parent / "store.git", "worktree", "add", "../next")
    assert place_of_session(shop.parent / "next") == ("store", str(shop.parent / "next"))


def test_a_folder_that_only_claims_to_be_a_worktree_is_its_own_project(shop):
    git(shop, "worktree", "add", "../coupons")
    copy = shutil.copytree(shop.parent / "coupons", shop.parent / "download")
    assert checkout_of(copy) == (copy, copy)


def test_a_repository_of_dotfiles_is_not_the_project_of_every_folder(shop, monkeypatch):
    monkeypatch.setenv("HOME", str(shop))
    monkeypatch.setenv("USERPROFILE", str(shop))
    assert place_of_session(shop / "web") == ("web", str(shop / "web"))


@pytest.mark.parametrize(
    ("cwd", "git_facts", "project", "root"),
    [
        ("/gone/shop/", {}, "shop", "/gone/shop/"),
        ("/gone/shop/.worktrees/2/web", {}, "shop", "/gone/shop/.worktrees/2"),
        ("/gone/shop/.worktrees/ann/a/web", {"branch": "ann/a"}, "shop", "/gone/shop/.worktrees/ann/a"),
        ("/gone/shop/.claude/worktrees/a/web", {}, "shop", "/gone/shop/.claude/worktrees/a"),
        ("/gone/.codex/worktrees/9f3c/shop/web", {}, "shop", "/gone/.codex/worktrees/9f3c/shop"),
        (r"Q:\gone\shop\.worktrees\2\web", {}, "shop", r"Q:\gone\shop\.worktrees\2"),
        ("/gone/shop/web", {"remote": "git@example.com:acme/Shop.git"}, "shop", "/gone/shop"),
        ("/gone/shop-fix", {"remote": "https://example.com/acme/Shop.git"}, "shop", "/gone/shop-fix"),
        ("/gone/fix", {"remote": "https://example.com/acme/shop/"}, "shop", "/gone/fix"),
        ("/gone/a\0b/shop", {}, "shop", "/gone/a\0b/shop"),
    ],
)
def test_a_folder_that_is_not_on_this_machine(cwd, git_facts, project, root):
    assert locate(cwd, **git_facts) == (project, root)


def test_codex_names_its_remote():
    header = codex(
        "session_meta", id="s", cwd="/gone/shop/web", git={"repository_url": "example.com:shop.git"}
    )
    run = one(Lines([header, codex_says("user", TASK)]))
    assert (run.task_type, run.root) == ("shop", "/gone/shop")
