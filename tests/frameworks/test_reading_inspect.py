from collections import Counter
from pathlib import Path

import pytest

from rbank import Bank, RbankError
from rbank.transcripts.read import read_messages
from rbank.transcripts.requests import first_request
from tests.frameworks import story

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.log import read_eval_log  # noqa: E402
from inspect_ai.model import (  # noqa: E402
    ChatMessageAssistant,
    ChatMessageUser,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import Score, mean, model_graded_qa, scorer  # noqa: E402
from inspect_ai.solver import generate, prompt_template, system_message, use_tools  # noqa: E402
from inspect_ai.tool import ToolDef, ToolError  # noqa: E402

KEY = "the-secret-answer"


def counted(output):
    output.usage = ModelUsage(
        input_tokens=story.SENT - 40,
        input_tokens_cache_read=40,
        output_tokens=story.RECEIVED,
        total_tokens=110,
    )
    return output


def reply(messages, tools, tool_choice, config):
    done = sum(message.role == "tool" for message in messages)
    if KEY in messages[-1].text:
        return counted(ModelOutput.from_content("scripted", f"It should be {KEY}. GRADE: C"))
    if done < len(story.CALLS):
        return counted(ModelOutput.for_tool_call("scripted", *story.CALLS[done]))
    return counted(ModelOutput.from_content("scripted", story.ANSWER))


def checked(tool, value):
    try:
        return tool(value)
    except ValueError as error:
        raise ToolError(str(error)) from error


async def refund(order: str):
    return checked(story.refund, order)


async def notify(channel: str):
    return checked(story.notify, channel)


@scorer(metrics=[mean()])
def by_epoch(values):
    async def score(state, target):
        return Score(value=values[state.epoch - 1], explanation=f"Wanted {target.text}")

    return score


def evaluate(grader, *, given=story.TASK, before=(), **options):
    tools = [ToolDef(refund, description="Refund", parameters={"order": "Its id"})]
    tools.append(ToolDef(notify, description="Tell", parameters={"channel": "How"}))
    task = inspect_ai.Task(
        [Sample(given, target=KEY, id="a", metadata={"solution": KEY})],
        solver=[*before, system_message(story.INSTRUCTIONS), use_tools(tools), generate()],
        scorer=grader,
        name="shop",
    )
    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    (log,) = inspect_ai.eval(task, model, log_dir="logs", display="none", ctl_server=False, **options)
    assert log.status == "success", log.error
    return log


def episodes(run):
    return [episode for each in Bank("pool.json").extract(run).experiences for episode in each.episodes]


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_a_log_and_its_file_are_one_episode_without_the_graders_tokens(log_format):
    log = evaluate(model_graded_qa(), log_format=log_format)
    found = story.check(log)
    assert story.check(Path(log.location)) == story.check([log]) == story.check(Path("logs")) == found
    labels = [found[key] for key in ("task_id", "task_type", "agent", "outcome")]
    assert labels == ["inspect/shop/a", "shop", "mockllm/model", "success"]
    alone = story.check(log.samples[0])
    assert (alone["id"], alone["outcome"]) == (found["id"], "success")
    story.check(log.samples[0].messages, tokens=None)


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_the_answer_key_reaches_no_prompt_lesson_or_briefing(rbank, log_format):
    log = evaluate(model_graded_qa(), log_format=log_format)
    assert KEY not in repr(read_messages(log))
    for command in (["extract", "--print-prompt"], ["extract", "--json"], ["distill"]):
        code, out, _ = rbank(*command, log.location)
        assert code == 0 and "Refund order" in out and KEY not in out


def test_each_epoch_is_a_trial_with_its_own_score():
    found = episodes(evaluate(by_epoch(["C", "I", "P", "N", 1, False]), epochs=6).location)
    assert Counter(each["outcome"] for each in found) == {"success": 2, "failure": 3, "partial": 1}
    assert len({each["id"] for each in found}) == 6
    assert {each["task_id"] for each in found} == {"inspect/shop/a"}


def test_marks_out_of_ten_are_no_outcome():
    assert [each["outcome"] for each in episodes(evaluate(by_epoch([1, 7]), epochs=2))] == ["unknown"] * 2


def test_the_task_is_the_samples_input_without_template_or_demonstrations():
    shown = [ChatMessageUser(content="Refund order 7"), ChatMessageAssistant(content="Done.")]
    logs = (
        evaluate(by_epoch("C"), before=[prompt_template("Think it through.\n\n{prompt}")]),
        evaluate(by_epoch("C"), given=[*shown, ChatMessageUser(content=story.TASK)]),
    )
    assert [first_request(read_messages(log)[0]) for log in logs] == [story.TASK] * 2


def test_a_log_without_samples_or_cut_short_is_refused():
    path = Path(evaluate(by_epoch("C")).location)
    with pytest.raises(RbankError, match="holds no samples"):
        episodes(read_eval_log(path, header_only=True))
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(RbankError, match="damaged or cut short"):
        episodes(path)
