"""Embedders that a user names: a model at an endpoint, or an ONNX model on this machine."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rbank.errors import RbankError
from rbank.retrieve.passages import ends
from rbank.system import files
from rbank.system.folders import cache_folder
from rbank.text.plain import digest, printable
from rbank.text.redact import redact

if TYPE_CHECKING:
    from rbank.retrieve.embedder import Matrix

Encode = Callable[[list[str]], "Matrix"]

BATCH = 64
MOST_CHARACTERS = 2_000
MOST_TOKENS = 256
# In order of preference. The first is a quarter of the size and about as good.
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# The floor, as a share of the cosine that a model gives to the two wordings of a probe.
FLOOR_SHARE = 0.79
# One request in two wordings, for each of twelve unrelated subjects.
PROBES = (
    ("the build fails on the server", "why is continuous integration broken"),
    ("add an index to speed up this query", "the database lookup is too slow"),
    ("write release notes for the new version", "summarize what changed since the last tag"),
    ("send the invoice to the customer", "email our client the bill"),
    ("find a hotel near the conference", "where can I stay close to the venue"),
    ("the button overlaps the header on phones", "fix the mobile layout of the top bar"),
    ("how long should I boil an egg", "cooking time for eggs"),
    ("plot sales by month", "make a chart of monthly revenue"),
    ("I forgot my password", "help me get back into my account"),
    ("play something quiet", "put on some calm music"),
    ("water the plants on Friday", "the flowers need watering before the weekend"),
    ("translate this letter into Spanish", "I need a Spanish version of the message"),
)


class LearnedEmbedder:
    """Models differ in how alike they find any two texts, so each is measured once on the probes.

    What all the probes share is taken off every vector, which leaves unrelated texts near 0.
    """

    share = 0.75

    def __init__(self, name: str, encode: Encode) -> None:
        self.name, self._encode = name, encode

    def floor(self, query: str) -> float:
        first, second = np.split(_unit(self._probes - self._centre), 2)
        return FLOOR_SHARE * float((first * second).sum(axis=1).mean())

    def embed(self, texts: Sequence[str]) -> list[Sequence[float]]:
        return [vector for block in self.embed_many(texts) for vector in block.tolist()]

    def embed_many(self, texts: Sequence[str]) -> "Iterator[Matrix]":
        for start in range(0, len(texts), BATCH):
            batch = [ends(printable(redact(text)), MOST_CHARACTERS) for text in texts[start : start + BATCH]]
            vectors = _unit(self._encode([text.strip() or "-" for text in batch]))
            if vectors.shape[1] != len(self._centre):
                raise RbankError(f"{self.name} is not the model that it was; delete rbank's cache folder")
            yield vectors - self._centre

    @cached_property
    def _centre(self) -> "Matrix":
        centre: Matrix = self._probes.mean(axis=0)
        return centre

    @cached_property
    def _probes(self) -> "Matrix":
        texts = [text for side in zip(*PROBES, strict=True) for text in side]
        name = digest(self.name, *texts)
        with suppress(OSError, ValueError):
            vectors = np.fromfile(cache_folder("embedders") / name, np.float32).reshape(len(texts), -1)
            if np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3):
                return vectors
        vectors = _unit(self._encode(texts))
        with suppress(OSError):
            files.replace_file(cache_folder("embedders") / name, vectors.tobytes())
        return vectors


def at_endpoint(model: str, base_url: str | None) -> LearnedEmbedder:
    name = f"{model} at {base_url or 'OpenAI'}"

    def encode(texts: list[str]) -> "Matrix":
        import openai

        from rbank.llm.backends import DEFAULT_TIMEOUT, brief, openai_client

        try:
            # Not base64, the SDK's choice, which some servers lack.
            reply = openai_client(base_url, DEFAULT_TIMEOUT).embeddings.create(
                model=model, input=texts, encoding_format="float"
            )
            rows = sorted(reply.data, key=lambda row: row.index or 0)
            vectors = np.array([row.embedding for row in rows], np.float32)
        except openai.OpenAIError as error:
            raise RbankError(f"the embedder {name}: {brief(str(error))}") from error
        except (AttributeError, TypeError, ValueError) as error:
            raise RbankError(f"{name} did not answer as an embeddings endpoint does") from error
        if vectors.shape[:-1] != (len(texts),) or not vectors.size or not np.isfinite(vectors).all():
            raise RbankError(f"{name} did not give one vector for each text")
        return vectors

    return LearnedEmbedder(name, encode)


def from_onnx(model: str) -> LearnedEmbedder:
    """`model` is a folder, or the name of a model on the Hugging Face hub."""
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        weights, vocabulary = _model_files(model)
        session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(vocabulary)).compile()
    except ImportError as error:
        raise RbankError('an ONNX embedder needs `pip install ".[onnx]"` in the rbank checkout') from error
    except Exception as error:  # None of these libraries has a common base for its errors.
        cause = str(error).partition("\n")[0]
        raise RbankError(f"the ONNX model {model} cannot be loaded: {cause}") from error
    inputs = [each.name for each in session.get_inputs()]

    def encode_one(text: str) -> "Matrix":
        tokens = tokenizer.encode(text, padding=None, truncation=Truncation(MOST_TOKENS))
        ids = np.array([tokens.ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            output: Matrix = session.run(None, {name: known[name] for name in inputs})[0][0]
        except Exception as error:
            raise RbankError(f"the ONNX model {model} is not a text embedder: {error}") from error
        return output.mean(axis=0) if output.ndim > 1 else output

    state = weights.stat()
    # One text a call: a quantised model's vectors depend on what else is in the batch.
    return LearnedEmbedder(
        f"{weights.resolve()} ({state.st_size} bytes, {state.st_mtime_ns})",
        lambda texts: np.array([encode_one(text) for text in texts]),
    )


def _model_files(model: str) -> tuple[Path, Path]:
    folder = Path(model).expanduser()
    if folder.is_dir():
        if found := [folder / name for name in ONNX_FILES if (folder / name).is_file()]:
            return found[0], folder / "tokenizer.json"
    elif re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        # The hub is asked only if the model was never downloaded.
        for offline in (True, False):
            for name in ONNX_FILES:
                with suppress(EntryNotFoundError):
                    fetch = partial(hf_hub_download, model, local_files_only=offline)
                    return Path(fetch(name)), Path(fetch("tokenizer.json"))
    raise FileNotFoundError("no model.onnx was found; name a folder or a hub model that has one")


def _unit(vectors: "Matrix") -> "Matrix":
    scaled: Matrix = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled.astype(np.float32)
