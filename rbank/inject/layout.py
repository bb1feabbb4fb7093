"""How a lesson reads in a block. All of its text is redacted and made safe here."""

from functools import lru_cache

from rbank.llm.templates import render
from rbank.pool.items import StoredLesson
from rbank.pool.lessons import title_for
from rbank.text.memory_tag import TAG, label
from rbank.text.plain import defuse, folded, one_line, printable
from rbank.text.redact import redact


def prompt(name: str) -> str:
    """The wording in `prompts/<name>.j2`, with its newline."""
    return defuse(render(name), TAG) + "\n"


def as_section(lesson: StoredLesson) -> str:
    """A task lesson, under its title."""
    title, content = title_and_content(lesson)
    if not title or title == title_for(content):
        return defuse(f"\n{content}\n", TAG)
    return defuse(f"\n### {title}\n{content}\n", TAG)


def as_heading(project: str, topic: str) -> str:
    words = one_line(redact(printable(": ".join(filter(None, (project, topic))))))
    return defuse(f"\n### {words}\n", TAG) if words else ""


def as_line(lesson: StoredLesson, *, show_key: bool = False) -> str:
    """A lesson as an item of a list. Its own line breaks stay, since a command may need them."""
    title, content = title_and_content(lesson)
    # What rbank wrote itself stands without its title.
    if lesson.found != "offline" and folded(title).rstrip("…") not in folded(content):
        content = f"{title.rstrip('.:')}: {content}"
    key = f" [{one_line(redact(lesson.key))}]" if show_key else ""
    return defuse(f"- {content}{key}\n", TAG)


@lru_cache(1024)
def shown_id(memory_id: str) -> str:
    return redact(memory_id)


@lru_cache(1024)
def label_size(memory_id: str, key: str) -> int:
    """What a lesson adds to the opening tag."""
    return len(label(shown_id(memory_id), key)) + 1


@lru_cache(1024)
def title_and_content(lesson: StoredLesson) -> tuple[str, str]:
    # Invisible characters go first, since one could hide a secret's shape.
    title = redact(printable(one_line(lesson.title))).strip()
    return title, redact(printable(lesson.content)).strip()
