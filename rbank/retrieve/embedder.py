"""What every embedder offers, and which one an `--embedder` value means."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from rbank.errors import RbankError
from rbank.retrieve.word_vectors import StaticEmbedder

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

ONNX = "onnx:"
BUILT_IN = StaticEmbedder()


class Embedder(Protocol):
    # Differs whenever the vectors would, since it names the index.
    name: str
    # The share of a score that comes from the vectors. The rest comes from shared words.
    share: float

    def floor(self, query: str) -> float:
        """The lowest score that counts as relevant to this query, among 200 texts."""

    def embed(self, texts: Sequence[str]) -> list[Sequence[float]]:
        """A vector, of any length, for each of a query's few texts."""

    def embed_many(self, texts: Sequence[str]) -> "Iterator[Matrix]":
        """The same for a whole pool, in batches."""


def choose_embedder(name: str | None, base_url: str | None = None) -> Embedder:
    """The name alone decides, so that no folder in a cloned repository can stand in for a hosted model."""
    if not name:
        return BUILT_IN
    if "://" in name:
        raise RbankError("an embedder is named by its model; give its endpoint as the base URL")
    is_folder = name.startswith((".", "~")) or os.path.isabs(name)
    # None of OpenAI's own models has a slash in its name.
    is_on_hub = "/" in name and not base_url
    if name.startswith(ONNX) or is_folder or is_on_hub:
        from rbank.retrieve.onnx_embedder import from_onnx

        return from_onnx(name.removeprefix(ONNX))
    from rbank.retrieve.endpoint_embedder import at_endpoint

    return at_endpoint(name, base_url)
