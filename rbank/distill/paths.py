"""Lists of files in a briefing: in full where there is room, else grouped by folder."""

import re
from collections.abc import Sequence

LEFT_OUT_PATTERN = r"\(\+(\d{1,9}) more\)"


def list_files(
    heading: str, paths: Sequence[str], room: int, left_out: int = 0, *, grouped: bool = False
) -> str:
    """The section within `room`. The paths come oldest first, and the oldest are the first to be left out."""
    if not paths:
        text = f"## {heading}\n{more_line(left_out)}" if left_out else ""
        return text if len(text) <= room else ""
    # No path takes fewer characters than this, so the rest need not be looked at.
    most = min(len(paths), room // 3)
    if most == len(paths) and not grouped:
        text = f"## {heading}\n" + "".join(f"- {path}\n" for path in sorted(paths)) + more_line(left_out)
        if len(text) <= room:
            return text

    def newest(count: int) -> str:
        return _grouped(heading, paths[len(paths) - count :]) + more_line(left_out + len(paths) - count)

    if len(text := newest(most)) <= room:
        return text
    fits, too_many = 0, most
    while too_many - fits > 1:
        middle = (fits + too_many) // 2
        if len(newest(middle)) <= room:
            fits = middle
        else:
            too_many = middle
    text = newest(fits)
    return text if len(text) <= room else ""


def read_files(heading: str, entries: Sequence[str]) -> tuple[list[str], int]:
    """The paths in such a section, and how many it left out."""
    root = heading.partition(" (under ")[2].removesuffix(")")
    paths, left_out = [], 0
    for entry in entries:
        folder, brace, names = entry.rpartition("{")
        if count := re.fullmatch(LEFT_OUT_PATTERN, entry):
            left_out += int(count[1])
        elif brace and names.endswith("}") and ", " in names:
            paths += [root + folder + name for name in names[:-1].split(", ")]
        else:
            paths.append(root + entry)
    return paths, left_out


def _grouped(heading: str, paths: Sequence[str]) -> str:
    root = _shared_folder(paths) if len(paths) > 1 else ""
    if len(root) < 12 or root in paths:
        root = ""
    folders: dict[str, list[str]] = {}
    lines = []
    for path in sorted(paths):
        folder, name = _split(path.removeprefix(root))
        if name and not re.search("[{},]", name):
            folders.setdefault(folder, []).append(name)
        else:
            lines.append(folder + name)
    for folder, names in folders.items():
        if len(names) == 1:
            lines.append(folder + names[0])
        else:
            lines.append(folder + "{" + ", ".join(names) + "}")
    if root:
        heading += f" (under {root})"
    return f"## {heading}\n" + "".join(f"- {line}\n" for line in sorted(lines))


def _shared_folder(paths: Sequence[str]) -> str:
    # What the first and the last in order share, all between them share.
    folder, last = _split(min(paths))[0], max(paths)
    while not last.startswith(folder):
        folder = _split(folder[:-1])[0]
    return folder


def _split(path: str) -> tuple[str, str]:
    place = max(path.rfind("/"), path.rfind("\\")) + 1
    return path[:place], path[place:]


def more_line(left_out: int) -> str:
    return f"- (+{left_out} more)\n" if left_out else ""
