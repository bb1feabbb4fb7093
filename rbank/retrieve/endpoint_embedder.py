"""An embedding model at an OpenAI-compatible endpoint."""

from typing import TYPE_CHECKING

import numpy as np

from rbank.errors import RbankError
from rbank.llm.backends import DEFAULT_TIMEOUT
from rbank.llm.endpoint import Endpoint, RefusedError
from rbank.llm.model import ModelError
from rbank.retrieve.model_embedders import BATCH, LearnedEmbedder, prefix_for

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

# How servers refuse too many texts, or too long a one.
TOO_LARGE = (400, 413, 422)
# Every model reads a text of this length, so its refusal has another cause.
SHORT_TEXT = 200


def at_endpoint(model: str, base_url: str | None) -> LearnedEmbedder:
    endpoint = Endpoint(model, base_url, DEFAULT_TIMEOUT)
    return LearnedEmbedder(endpoint.name, _Encoder(endpoint).encode, prefix_for(model))


class _Encoder:
    """Servers do not state their limits, so a request that is refused as too large is halved."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._batch = BATCH

    def encode(self, texts: list[str]) -> "Matrix":
        try:
            rows = self._encode_all(texts)
        except ModelError as error:
            raise RbankError(f"the embedder {error}") from error
        if len({len(row) for row in rows}) > 1:
            raise RbankError(f"the embedder {self._endpoint.name} gave vectors of several lengths")
        return np.array(rows)

    def _encode_all(self, texts: list[str]) -> "list[Matrix]":
        rows: list[Matrix] = []
        while len(rows) < len(texts):
            rows += self._encode_batch(texts[len(rows) : len(rows) + self._batch])
        return rows

    def _encode_batch(self, texts: list[str]) -> "list[Matrix]":
        try:
            return list(self._request(texts))
        except RefusedError as error:
            if not _may_be_too_large(error):
                raise
            if len(texts) == 1:
                if len(texts[0]) <= SHORT_TEXT:
                    raise
                return self._encode_batch([texts[0][: len(texts[0]) // 2]])
        half = (len(texts) + 1) // 2
        # With a long text in it, the batch may have been refused for that text alone.
        if max(map(len, texts)) <= SHORT_TEXT:
            self._batch = min(self._batch, half)
        return self._encode_all(texts[:half]) + self._encode_all(texts[half:])

    def _request(self, texts: list[str]) -> "Matrix":
        name = self._endpoint.name
        reply = self._endpoint.post("/embeddings", input=texts, encoding_format="float")
        try:
            rows = sorted(reply["data"], key=lambda row: row.get("index") or 0)
            vectors = np.array([row["embedding"] for row in rows], np.float32)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{name} did not answer as an embeddings endpoint does") from error
        if vectors.shape[:-1] != (len(texts),) or not vectors.size or not np.isfinite(vectors).all():
            raise ModelError(f"{name} did not give one vector for each text")
        return vectors


def _may_be_too_large(error: RefusedError) -> bool:
    # llama.cpp gives 500 for a text that is too long.
    return error.status in TOO_LARGE or "too large" in str(error)
