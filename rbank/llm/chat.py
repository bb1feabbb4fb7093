"""A model at an OpenAI-compatible chat endpoint."""

import math
from typing import Any

from rbank.llm.endpoint import Endpoint
from rbank.llm.envelopes import is_cut_off, visible_text
from rbank.llm.model import Answer, ModelError, brief
from rbank.text.plain import one_line

# No tokenizer gets near this on prose or code, so a higher ratio means that the server dropped text.
MOST_CHARACTERS_PER_TOKEN = 10
# Ollama cuts a prompt to its context length or to half of it, give or take a few tokens.
# Such lengths are powers of two, so a count close to one is suspect at a lower ratio.
MOST_CHARACTERS_PER_TOKEN_AT_A_LIMIT = 5
NEAR_A_LIMIT = 8
LEAST_CONTEXT = 1000


class ChatModel:
    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        self._endpoint = Endpoint(model, base_url, timeout)
        self.name = self._endpoint.name

    def ask(self, prompt: str) -> Answer:
        # No temperature or token limit: reasoning models refuse them.
        reply = self._endpoint.post("/chat/completions", messages=[{"role": "user", "content": prompt}])
        try:
            return self._read(reply, prompt)
        except (AttributeError, LookupError, TypeError) as error:
            raise ModelError(f"{self.name} did not answer as a chat endpoint does") from error

    def stop(self) -> None:
        self._endpoint.stop()

    def _read(self, reply: Any, prompt: str) -> Answer:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message, reason = choice.get("message") or {}, choice.get("finish_reason")
        text = visible_text(message.get("content") or "")
        if reason == "error":
            raise ModelError(f"{self.name} failed while it was writing its reply")
        if message.get("refusal"):
            raise ModelError(f"{self.name} refused: {brief(str(message['refusal']))}")
        if _was_truncated(prompt, read := usage.get("prompt_tokens") or 0):
            raise ModelError(f"{self.name} read only {read} tokens of the prompt; raise its context length")
        if not text.strip():
            if is_cut_off(reason):
                raise ModelError(f"{self.name} was cut off before it replied ({brief(str(reason))})")
            raise ModelError(f"{self.name} gave an empty reply")
        tokens = usage.get("total_tokens")
        return Answer(text, is_cut_off(reason), tokens if isinstance(tokens, int) else None)


def _was_truncated(prompt: str, tokens_read: int) -> bool:
    if tokens_read < LEAST_CONTEXT:
        return False
    ratio = len(one_line(prompt)) / tokens_read
    power_of_two = 2 ** round(math.log2(tokens_read))
    if abs(tokens_read - power_of_two) <= NEAR_A_LIMIT:
        return ratio > MOST_CHARACTERS_PER_TOKEN_AT_A_LIMIT
    return ratio > MOST_CHARACTERS_PER_TOKEN
