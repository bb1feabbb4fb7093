"""What the user answered when the agent asked them something through a tool."""

import re
from typing import NamedTuple

from rbank.pool.items import as_text
from rbank.transcripts.records import as_record, as_records, at, embedded
from rbank.transcripts.step import Step
from rbank.transcripts.transcript import Transcript


class Answer(NamedTuple):
    # Empty if it is not known which question this answers.
    question: str
    text: str


def answers_in(step: Step, transcript: Transcript) -> list[Answer]:
    """The answers in the result of a step that asks. Not yet redacted."""
    if step.result is None or not step.worked:
        return []
    output = step.result.text
    texts = _answers_as_data(output)
    if texts is None:
        texts = [found for pattern in transcript.wording.answers for found in re.findall(pattern, output)]
        # A host words its own tool's result, even if nobody answered. Any other tool returns what was said.
        if not texts and step.tool not in transcript.tools:
            texts = [output]
    questions = _questions(step)
    if len(questions) != len(texts):
        questions = [""] * len(texts)
    answers = [Answer(question, _chosen(text)) for question, text in zip(questions, texts, strict=True)]
    return [answer for answer in answers if answer.text]


def _answers_as_data(output: str) -> list[str] | None:
    """Codex and Gemini CLI give JSON, with a text or a list of texts for each question."""
    answers = at(embedded(output), "answers")
    if not isinstance(answers, dict):
        return None
    texts = []
    for answer in answers.values():
        given = as_record(answer).get("answers", answer)
        parts = given if isinstance(given, list) else [given]
        texts.append("\n".join(_chosen(as_text(part)).removeprefix("user_note: ") for part in parts))
    return texts


def _questions(step: Step) -> list[str]:
    asked = as_records(step.call.input.get("questions")) or [step.call.input]
    return [as_text(each.get("question")) for each in asked]


def _chosen(text: str) -> str:
    """The agent marks the option that it prefers, and the mark comes back with the user's choice."""
    return text.strip().removesuffix("(Recommended)").strip()
