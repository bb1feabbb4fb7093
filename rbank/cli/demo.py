"""`rbank demo`"""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument

from rbank.cli.views.terminal import print_text, say
from rbank.errors import RbankError
from rbank.system.folders import shipped
from rbank.system.program import rbank_command

TOUR = {
    "In a session, an agent met a failing command and was corrected by its user.": [
        "rbank learn sample_pools/runs/session.jsonl"
    ],
    "The next session is told both, whatever its task.": ['rbank inject "add a dark theme"'],
    "If the error comes again, so does its remedy.": [
        "rbank inject --error \"ModuleNotFoundError: No module named 'billing'\""
    ],
    "A model's reply becomes a lesson for tasks like its own.": [
        'rbank extract sample_pools/replies/flaky-login.txt -q "fix the flaky login test" --outcome failure'
        " | rbank bank",
        'rbank inject --no-standing "the login test is flaky again"',
    ],
    "The pool is plain JSON, which you can list and CI can check.": ["rbank list", "rbank validate"],
}


def command(
    folder: Annotated[
        Path | None, Argument(help="A new folder in which to keep the samples and the pool, to go on from.")
    ] = None,
) -> None:
    """Watch rbank at work, on made-up samples. It runs offline, in a temporary folder.

    Example: `rbank demo`
    """
    if folder and folder.exists():
        raise RbankError(f"{folder}: exists already; name a new folder")
    with tempfile.TemporaryDirectory(prefix="rbank-") as scratch:
        place = folder or Path(scratch, "demo")
        shutil.copytree(shipped("sample_pools"), place / "sample_pools")
        # The user's own pool, model, cache and projects stay out of it.
        settings = {name: value for name, value in os.environ.items() if not name.startswith("RBANK_")}
        settings["RBANK_CACHE_DIR"] = str(Path(scratch, "cache"))
        settings["RBANK_DATA_DIR"] = str(Path(scratch, "data"))
        for heading, lines in TOUR.items():
            print_text(f"# {heading}\n")
            for line in lines:
                print_text(f"$ {line}\n")
                _run_pipeline(line, place, settings)
            print_text("\n")
    say(
        f"The samples and the pool are in {folder}."
        if folder
        else "`rbank demo FOLDER` keeps these files to try."
    )


def _run_pipeline(line: str, place: Path, settings: dict[str, str]) -> None:
    stages, piped = line.split(" | "), b""
    for stage in stages:
        done = subprocess.run(
            [*rbank_command(), *shlex.split(stage)[1:]],
            input=piped,
            stdout=None if stage == stages[-1] else subprocess.PIPE,
            cwd=place,
            env=settings,
        )
        if done.returncode:
            raise RbankError(f"`{stage}` exited with {done.returncode}")
        piped = done.stdout
