"""A person's own rules, from the files in which they keep them: one standing lesson each."""

import re
from pathlib import Path
from typing import Any

from rbank.bank.markdown_rules import split_rules, under
from rbank.errors import RbankError
from rbank.inputs.records import Records
from rbank.inputs.rule_files import MEMORY_INDEX, NAMES, is_memory_note, is_playbook
from rbank.pool.items import ALWAYS, RULES_FILE, USERS_RULE, as_text
from rbank.pool.lessons import Experience, Lesson, title_for
from rbank.system import files
from rbank.text.marked_section import find_section
from rbank.text.redact import redact

FRONT_MATTER = r"(?s)\A---[ \t]*+\n(?=[\w-]++:)(.*?)\n---[ \t]*+(?:\n|\Z)"
# The keys that tie a file to some paths, in Cursor, Claude Code and Copilot.
PATH_KEYS = ("globs", "paths", "applyTo")
INDEX_LINE = r"(?m)^[-*] \[[^\]\n]*+\]\(([^/\\)\n]+\.md)\).*+$"


def read_rules(text: str, path: str) -> Records:
    file, name = Path(path), files.display_name(path)
    try:
        rules = _from_playbook(text) if is_playbook(text) else _from_markdown(text, file)
    except RbankError as error:
        raise RbankError(f"{name}: {error}") from error
    tags: dict[str, Any] = {ALWAYS: True, USERS_RULE: True, "found": "imported"}
    if path != files.STDIN:
        tags[RULES_FILE] = file.name
    lessons = [Lesson(title_for(rule), "", rule, tags) for rule in map(redact, rules)]
    notes = [] if lessons else [f"{name}: it holds no rule"]
    records = Records([Experience("", "", "unknown", [lesson]) for lesson in lessons], notes=notes)
    # A pipe has a name too, under which anything may come next time.
    if path != files.STDIN and file.is_file():
        records.rule_files[file.resolve()] = lessons
    return records


def _from_markdown(text: str, file: Path) -> list[str]:
    if is_memory_note(file, text) and file.name != MEMORY_INDEX:
        return _from_note(text)
    if section := find_section(text):
        text = text[: section[0]] + "\n\n" + text[section[1] :]
    settings, body = _front_matter(text)
    notes: list[str] = []
    if file.name == MEMORY_INDEX:
        body, notes = _follow_index(body, file.parent)
    rules = split_rules(body, whole_project=file.name.lower() in NAMES)
    return [under(_scope(settings), rule) for rule in rules] + notes


def _from_note(text: str) -> list[str]:
    """A note is one memory, with its reason and how to apply it."""
    body = _front_matter(text)[1].strip()
    return [body] if body else []


def _follow_index(index: str, folder: Path) -> tuple[str, list[str]]:
    """The index without the lines that point to a note beside it, and those notes."""
    notes: list[str] = []

    def take(line: re.Match[str]) -> str:
        note = folder / line[1]
        # A link could bring in any file on the machine.
        if note.is_symlink() or not note.is_file():
            return line[0]
        notes.extend(_from_note(files.read_text(note)))
        return ""

    return re.sub(INDEX_LINE, take, index), notes


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """Not read as YAML: Cursor writes `globs: *.ts`, which is none."""
    front = re.match(FRONT_MATTER, text)
    if not front:
        return {}, text
    settings = {}
    for key, value in re.findall(r"(?m)^(\w++):(.*+(?:\n[ -].*+)*+)", front[1]):
        parts = (part.strip().removeprefix("- ").strip("[]").replace('"', "") for part in value.split("\n"))
        separator = ", " if key in PATH_KEYS else " "
        settings[key] = separator.join(part.strip("'") for part in parts if part not in ("", ">", ">-", "|"))
    return settings, text[front.end() :]


def _scope(settings: dict[str, str]) -> str:
    """When the agent would have loaded the file. A rule for some work only must say so."""
    always = settings.get("alwaysApply", "").lower()
    if always == "true":
        return ""
    for key in PATH_KEYS:
        if settings.get(key, "") not in ("", "*", "**", "**/*"):
            return f"For files matching {settings[key]}"
    return settings.get("description", "").rstrip(".") if always == "false" else ""


def _from_playbook(text: str) -> list[str]:
    import yaml

    try:
        playbook = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise RbankError(f"{place}not YAML ({error.problem})") from error
    except (yaml.YAMLError, ValueError) as error:
        raise RbankError(f"not YAML ({error})") from error
    bullets = (playbook.get("bullets") or []) if isinstance(playbook, dict) else None
    if not isinstance(bullets, list):
        raise RbankError("a playbook's bullets must be a list")
    for index, bullet in enumerate(bullets):
        if not isinstance(bullet, dict) or not as_text(bullet.get("content")).strip():
            raise RbankError(f"bullets[{index}] has no content")
    return [_from_bullet(bullet) for bullet in bullets if not _is_retired(bullet)]


def _is_retired(bullet: dict[str, Any]) -> bool:
    signs = {"state": "retired", "maturity": "deprecated", "deprecated": "true"}
    return any(str(bullet.get(key)).strip().lower() == sign for key, sign in signs.items())


def _from_bullet(bullet: dict[str, Any]) -> str:
    rule = as_text(bullet["content"]).strip()
    is_warning = bullet.get("isNegative") is True or bullet.get("type") == "anti-pattern"
    if is_warning and not re.search(r"(?i)\b(?:avoid|never|not|don['’]t)\b", rule):
        rule = under("Anti-pattern", rule)
    scope = as_text(bullet.get("scopeKey") or bullet.get("workspace"))
    return under(f"In {scope}", rule) if scope else rule
