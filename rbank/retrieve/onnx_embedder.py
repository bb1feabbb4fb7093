"""An ONNX embedding model that runs on this machine."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rbank.errors import RbankError
from rbank.retrieve.model_embedders import LearnedEmbedder, prefix_for

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

MOST_TOKENS = 256
# In order of preference. The first is a quarter of the size and about as good.
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
# Where a sentence-transformers model says how its tokens' vectors become one.
POOLING = "1_Pooling/config.json"
# An output that the model has pooled itself.
POOLED = "sentence_embedding"


def from_onnx(model: str) -> LearnedEmbedder:
    """`model` is a folder, or the name of a model on the Hugging Face hub."""
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        folder, weights = _model_files(model)
        session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        outputs = [each.name for each in session.get_outputs()]
        pooling = POOLED if POOLED in outputs else _pooling(folder, model)
    except ImportError as error:
        raise RbankError('an ONNX embedder needs `pip install ".[onnx]"` in the rbank checkout') from error
    except Exception as error:  # None of these libraries has a common base for its errors.
        cause = str(error).partition("\n")[0]
        raise RbankError(f"the ONNX model {model} cannot be loaded: {cause}") from error
    inputs = [each.name for each in session.get_inputs()]
    output = POOLED if POOLED in outputs else outputs[0]

    def encode_one(text: str) -> "Matrix":
        tokens = tokenizer.encode(text, padding=None, truncation=Truncation(MOST_TOKENS))
        known = _inputs_for(tokens.ids)
        try:
            vectors: Matrix = session.run([output], {name: known[name] for name in inputs})[0][0]
        except Exception as error:
            raise RbankError(f"the ONNX model {model} is not a text embedder: {error}") from error
        return _pool(vectors, pooling)

    def encode(texts: list[str]) -> "Matrix":
        # One text a call: a quantised model's vectors depend on what else is in the batch.
        return np.array([encode_one(text) for text in texts])

    state = weights.stat()
    name = f"{weights.resolve()} ({state.st_size} bytes, {state.st_mtime_ns}, {pooling})"
    return LearnedEmbedder(name, encode, prefix_for(Path(model).name))


def _inputs_for(token_ids: list[int]) -> "dict[str, Matrix]":
    ids = np.array([token_ids], np.int64)
    return {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
        "position_ids": np.array([range(len(token_ids))], np.int64),
    }


def _pooling(folder: Path, model: str) -> str:
    if not (folder / POOLING).is_file():
        # Conversions to ONNX often leave that file out.
        return "cls" if re.search(r"(?i)\bbge-", Path(model).name) else "mean"
    settings = json.loads((folder / POOLING).read_bytes())
    if settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls":
        return "cls"
    if settings.get("pooling_mode_lasttoken") or settings.get("pooling_mode") == "lasttoken":
        return "last"
    return "mean"


def _pool(vectors: "Matrix", pooling: str) -> "Matrix":
    if vectors.ndim == 1:
        return vectors
    if pooling == "cls":
        vectors = vectors[:1]
    elif pooling == "last":
        vectors = vectors[-1:]
    pooled: Matrix = vectors.mean(axis=0)
    return pooled


def _model_files(model: str) -> tuple[Path, Path]:
    """The model's folder, and its weights."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        folder = _download(model)
    for name in ONNX_FILES:
        if (folder / name).is_file():
            return folder, folder / name
    raise FileNotFoundError("no model.onnx was found; name a folder or a hub model that has one")


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    # The tokenizer comes last, so with it in the cache the hub need not be asked.
    if isinstance(cached := try_to_load_from_cache(model, TOKENIZER), str):
        folder = Path(cached).parent
        if any((folder / name).is_file() for name in ONNX_FILES):
            return folder

    def fetch(name: str) -> bool:
        # A mirror of the hub may report a missing file as a failure to reach it, which this covers too.
        with suppress(EntryNotFoundError):
            hf_hub_download(model, name)
            return True
        return False

    for name in ONNX_FILES:
        if fetch(name):
            # A large model keeps its weights in a second file.
            fetch(f"{name}_data")
            break
    fetch(POOLING)
    return Path(hf_hub_download(model, TOKENIZER)).parent
