"""The file that --html names."""

import os
from pathlib import Path

from rbank.cli.views.terminal import say
from rbank.errors import RbankError
from rbank.system import files


def check_page_name(html: str, read: list[str]) -> None:
    """`--html runs.jsonl`, typed as if the flag took no value, must not destroy the runs."""
    if html in ("", files.STDIN):
        raise RbankError("--html needs a file to write, such as report.html")
    is_input = os.path.realpath(html) in map(os.path.realpath, read)
    if is_input or (os.path.exists(html) and html.lower().endswith((".json", ".jsonl"))):
        raise RbankError(f"--html would overwrite {html}; name a page, such as report.html")


def write_page(html: str, page: str) -> None:
    files.write_file(Path(html).expanduser(), page.encode())
    say(f"Wrote {html}")
