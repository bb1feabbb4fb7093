"""Has git merge a pool through rbank. It all goes inside `.git`, since git never clones a merge driver."""

import re
import shlex
import subprocess
from pathlib import Path

from rbank.errors import RbankError
from rbank.system.files import replace_file
from rbank.system.program import rbank_command, require_lasting_installation

SETTING = "merge.rbank.driver"


def set_up_git(pool: Path, *, remove: bool = False, dry_run: bool = False) -> bool:
    """Returns whether anything needed a change."""
    if not remove:
        require_lasting_installation()
    pool = pool.resolve()
    folder = next(parent for parent in pool.parents if parent.is_dir())
    top = Path(run_git(folder, "rev-parse", "--show-toplevel"))
    attributes, exclude = (
        folder / run_git(folder, "rev-parse", "--git-path", f"info/{name}")
        for name in ("attributes", "exclude")
    )
    pattern = re.sub(r"([*?\[\\])", r"\\\1", pool.relative_to(top.resolve()).as_posix())
    rule = f"/{pattern.replace(' ', '[[:space:]]')} merge=rbank"
    changed = _set_line(attributes, rule, present=not remove, dry_run=dry_run)
    _set_line(exclude, f".{pool.name}.lock", present=not remove, dry_run=dry_run)
    # Another pool of this repository may still need the driver.
    needed = not remove or any(line.endswith(" merge=rbank") and line != rule for line in _lines(attributes))
    wanted = _driver() if needed else ""
    differs = run_git(folder, "config", "--local", "--default", "", "--get", SETTING) != wanted
    if differs and not dry_run:
        run_git(folder, "config", "--local", *((SETTING, wanted) if wanted else ("--unset", SETTING)))
    return differs or changed


def is_in_history(version: Path, path: str) -> bool:
    """Whether the file at `path` has had this content on the current branch. In a cherry-pick it has not."""
    here = Path.cwd()
    blob = run_git(here, "hash-object", f"--path={path}", str(version))
    search = ("log", "-1", "-m", "--full-history", "--format=%H", f"--find-object={blob}")
    return bool(run_git(here, *search, "HEAD", "--", f":(top,literal){path}"))


def _driver() -> str:
    merge = shlex.join([*rbank_command(), "merge-driver"]).replace("%", "%%")
    # If rbank cannot merge, git must show a conflict with both sides in it, not ours alone.
    return f"{merge} %O %A %B %P || {{ git merge-file -L ours -L base -L theirs %A %O %B; exit 1; }}"


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", "surrogateescape").splitlines() if path.exists() else []


def _set_line(path: Path, line: str, *, present: bool, dry_run: bool) -> bool:
    lines = _lines(path)
    if (line in lines) == present:
        return False
    lines = [*lines, line] if present else [each for each in lines if each != line]
    if not dry_run:
        path.parent.mkdir(exist_ok=True)
        replace_file(path, "".join(f"{each}\n" for each in lines).encode("utf-8", "surrogateescape"))
    return True


def run_git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="surrogateescape"
        )
    except FileNotFoundError as error:
        raise RbankError("git is not installed") from error
    if done.returncode:
        raise RbankError(f"{folder}: git says: {done.stderr.strip()}")
    return done.stdout.strip()
