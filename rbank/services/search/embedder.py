"""What every embedder offers, and which one an `--embedder` value means."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from rbank.services.search.static import StaticEmbedder

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Matrix = NDArray[Any]

BUILT_IN = StaticEmbedder()


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Differs whenever the vectors would, since it names the index."""

    @property
    def floor(self) -> float:
        """The lowest score that counts as relevant."""

    def embed(self, texts: Sequence[str]) -> list[Sequence[float]]:
        """A vector, of any length, for each of a query's few texts."""

    def embed_many(self, texts: Sequence[str]) -> "Iterator[Matrix]":
        """The same for a whole pool, in batches."""


def choose_embedder(name: str | None, base_url: str | None = None) -> Embedder:
    return BUILT_IN
