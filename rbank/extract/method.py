"""The ReasoningBank method: judge a run, then ask what it teaches."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from rbank.bank.model_lessons import Evidence
from rbank.bank.replies import lessons_of_reply
from rbank.errors import NoLessonError
from rbank.extract.prompts import RunExcerpt, judge_prompt, lessons_prompt
from rbank.extract.runs import Result, Task, file_lessons
from rbank.extract.settings import Settings
from rbank.llm.asking import Asker, SkippedError
from rbank.llm.model import Answer, ModelError
from rbank.pool.lessons import Lesson
from rbank.replies.parse import Reply, parse_reply, read_verdict
from rbank.transcripts.customer import Customer

TOO_LONG = r"(?i)context.(?:size|length|window)|too long|too many tokens|maximum number of tokens"
REQUEST_NUMBER = r"(?i) ?[(\[]request ?#?(\d{1,6})[)\]]"


def judge(study: RunExcerpt, asker: Asker, settings: Settings) -> tuple[RunExcerpt, Result]:
    """The run with its outcome, and what went wrong in getting that."""
    if settings.labels.outcome or study.outcome != "unknown" or not study.agent_acted:
        return study, Result()
    prompt, again = judge_prompt(study, settings), judge_prompt(study, settings, again=True)
    try:
        outcome = asker.ask(prompt, _verdict, again=again)
    except NoLessonError:
        return study, Result(note=f"{study.name}: no readable verdict in two tries; the outcome is unknown")
    except ModelError as error:
        return study, _failed(study, error)
    return study._replace(episode={**study.episode, "outcome": outcome}), Result()


def ask_lessons(
    studies: Sequence[RunExcerpt], asker: Asker, settings: Settings
) -> tuple[list[Lesson], Result]:
    """The lessons of one run, or of several set side by side, and what went wrong in getting them."""
    if not any(study.agent_acted for study in studies):
        return [], Result()
    try:
        reply = asker.ask(lessons_prompt(studies, settings), _reply, is_whole=lambda reply: not reply.cut_off)
    except (ModelError, NoLessonError) as error:
        return [], _failed(studies[0], error)
    runs = [Evidence(study.episode, study.trusts_user, study.failed_steps) for study in studies]
    lessons = lessons_of_reply(reply, runs)[: settings.most_lessons(len(studies))]
    for study in studies:
        lessons = [_without_details(lesson, study.customer) for lesson in lessons]
    if reply.cut_off:
        return lessons, Result(note=f"{studies[0].name}: the reply was cut off; its whole lessons are kept")
    return lessons, Result()


def teach(study: RunExcerpt, verdict: Result, asker: Asker, settings: Settings) -> Result:
    """One call for the whole of a judged run, however many requests it holds."""
    lessons, result = ([], verdict) if verdict.failure else ask_lessons([study], asker, settings)
    taught: dict[Task, list[Lesson]] = defaultdict(list)
    taught[study.tasks[0]] += study.stated
    for lesson in lessons:
        taught[study.tasks[_request_of(lesson, study)]].append(_unmarked(lesson))
    experiences = file_lessons(study.episode, study.tasks[0], taught)
    return result._replace(experiences=experiences, note=result.note or verdict.note)


def _without_details(lesson: Lesson, customer: Customer) -> Lesson:
    title, description, content = map(customer.hide, lesson[:3])
    return lesson._replace(title=title, description=description, content=content)


def _verdict(answer: Answer) -> str:
    if answer.cut_off:
        raise NoLessonError("the reply was cut off")
    if verdict := read_verdict(answer.text):
        return verdict
    raise NoLessonError("the reply has no `Status:` line")


def _reply(answer: Answer) -> Reply:
    return parse_reply(answer.text, cut_off=answer.cut_off)


def _failed(study: RunExcerpt, error: Exception) -> Result:
    remedy = "; a lower budget makes the prompt shorter" if re.search(TOO_LONG, str(error)) else ""
    return Result(failure=f"{study.name}: {error}{remedy}", skipped=isinstance(error, SkippedError))


def _request_of(lesson: Lesson, study: RunExcerpt) -> int:
    """The request that the model named, else the one whose turns share most of the lesson's rare words."""
    text = f"{lesson.title} {lesson.description} {lesson.content}"
    if (named := re.search(REQUEST_NUMBER, text)) and 1 <= int(named[1]) <= len(study.tasks):
        return int(named[1]) - 1
    wanted = _words(text)
    shared: list[set[str]] = [set() for _ in study.tasks]
    for part in study.excerpt.parts:
        shared[part.request] |= wanted & _words(part.text)
    spread = Counter(word for words in shared for word in words)
    # A long word says more than "the" does.
    scores = [sum(len(word) / spread[word] ** 2 for word in sorted(words)) for words in shared]
    return scores.index(max(scores))


def _unmarked(lesson: Lesson) -> Lesson:
    title, description, content = (re.sub(REQUEST_NUMBER, "", text).strip() or text for text in lesson[:3])
    return lesson._replace(title=title, description=description, content=content)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\u3040-\u9fff]{2}|\w{3,}", text.casefold()))
