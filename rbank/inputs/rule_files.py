"""Which files hold a person's own rules for an agent."""

import re
from pathlib import Path

# What coding agents load, in lower case.
NAMES = (
    *("agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "memory.md"),
    *("copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules"),
)
SUFFIXES = (".mdc", ".instructions.md")
MARKDOWN = (".md", ".markdown")
# Full of commands, and not meant for an agent.
PROJECT_PAPERS = ("changelog", "license", "licence", "todo")
MEMORY_INDEX = "MEMORY.md"
# In a file's name or a heading.
ABOUT_RULES = re.compile(
    r"(?i)(?<![a-z])(?:rule|lesson|learning|convention|guideline|instruction|principle|standard|preference"
    r"|practice|gotcha|memor(?:y|ie))s?(?![a-z])"
)
# A line that tells its reader what to do.
DIRECTIVE = re.compile(
    r"(?im)\b(?:always|never|must|should|don['’]t|do not|avoid|prefer|instead of)\b"
    r"|^[^a-z\n]*+(?:use|run|keep|write|add|check|make|follow|put|ask|set|read|call|pin|update|ensure) "
)
# A model that has gone on with its task tells what it did or will do.
REPORT = re.compile(
    r"(?im)\A\W*+(?:summary|sure|sorry|here(?:['’]s| is| are))\b"
    r"|(?:^|[.!] )(?:now,? )?(?:I(?:['’](?:ve|ll)| have| will| \w+[^e ]ed"
    r"| ran| made| found| can(?:not|['’]t))|let me(?! know))\b"
)


def is_rules_file(path: Path) -> bool:
    """By the name or the place that an agent loads it from, whatever it says."""
    name = path.name.lower()
    if name in NAMES or name.endswith(SUFFIXES):
        return True
    return path.suffix == ".md" and path.parent.name in ("rules", ".clinerules")


def is_memory_note(path: Path, text: str) -> bool:
    """One of the files that a MEMORY.md is the index of."""
    return path.suffix == ".md" and text.startswith("---\n") and path.with_name(MEMORY_INDEX).is_file()


def is_playbook(text: str) -> bool:
    """cass-memory's, as YAML or JSON."""
    keys = (r'(?m)(?:^|")schema_version"?:', r'(?m)(?:^|")bullets"?:')
    return all(re.search(key, text) for key in keys)


def reads_as_rules(path: Path, text: str, alone: bool) -> bool:
    """For Markdown under any other name. A wrong rule would be given to every session, so doubt says no."""
    if path.suffix.lower() not in MARKDOWN or path.stem.lower() in PROJECT_PAPERS or REPORT.search(text):
        return False
    if ABOUT_RULES.search(path.stem):
        return True
    title = text.lstrip().partition("\n")[0]
    has_rules = (title.startswith("#") and ABOUT_RULES.search(title)) or DIRECTIVE.search(text)
    # Among others it may only be what a `*` swept in.
    return alone and bool(has_rules)
