"""Sentence embeddings on the CPU, from a small ONNX model that is fetched once."""

import hashlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.errors import InputError

Vectors = NDArray[np.float32]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER = "tokenizer.json"
WEIGHTS = "onnx/model_quantized.onnx"
MAX_TOKENS = 64
CONNECT_SECONDS = 3
RETRY_SECONDS = 3600
LEXICAL_NOTE = (
    "Matched by spelling alone, because the embedding model is turned off or could not be fetched. "
    "To match by meaning too, go online or name the model's folder in HARMOLOG_EMBEDDINGS."
)


class Embedder:
    """Turns texts into vectors of length 1, whose dot product says how near their meanings are."""

    def __init__(self, name: str, tokenizer: Path, weights: Path) -> None:
        self.name = name
        self._tokenizer_path, self._weights = tokenizer, weights
        self._vector = lru_cache(maxsize=20_000)(self._compute)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""
        if not texts:
            return self._vector("")[None][:0]
        return np.stack([self._vector(text) for text in texts])

    def embed_cached(self, texts: Sequence[str]) -> Vectors:
        """As `embed`, kept on disk. Only for a standard's fixed lists: nothing from patient data belongs in a cache."""
        digest = hashlib.sha256(repr((self.name, MAX_TOKENS, list(texts))).encode()).hexdigest()
        path = cache_folder() / "indexes" / f"{digest[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):
            stored: Vectors = np.load(path)
            if len(stored) == len(texts):
                return stored
        vectors = self.embed(texts)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                np.save(Path(folder) / path.name, vectors)
                (Path(folder) / path.name).replace(path)
        return vectors

    def _compute(self, text: str) -> Vectors:
        # One text at a time: a quantised model scales by the batch, so a text's vector would depend on its neighbours.
        tokenizer, session = self._model
        ids = np.array([tokenizer.encode(text[:2000].encode(errors="replace").decode()).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, {each.name: feed[each.name] for each in session.get_inputs()})[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            tokenizer = Tokenizer.from_file(str(self._tokenizer_path))
            session = onnxruntime.InferenceSession(str(self._weights), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Both libraries raise plain Exception.
            raise InputError(
                f"The embedding model in {self._tokenizer_path.parent} cannot be loaded ({error}). "
                "Replace or remove that folder, or set HARMOLOG_EMBEDDINGS=off."
            ) from error
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        return tokenizer, session


def cache_folder() -> Path:
    """Where models and indexes are kept."""
    if named := os.environ.get("HARMOLOG_CACHE"):
        return Path(named).expanduser()
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual) / "harmolog"


def load_embedder() -> Embedder | None:
    """The embedder, or None where it is off or cannot be fetched. The caller then reports `LEXICAL_NOTE`."""
    setting = os.environ.get("HARMOLOG_EMBEDDINGS", "")
    if setting.casefold() == "off":
        return None
    if setting:
        return _own_embedder(Path(setting).expanduser())
    folder = cache_folder() / "models" / f"{REPOSITORY.replace('/', '--')}-{REVISION[:12]}"
    present = all((folder / name).is_file() for name in (TOKENIZER, WEIGHTS))
    return _pinned_embedder(folder) if present or _fetch(folder) else None


@cache
def _pinned_embedder(folder: Path) -> Embedder:
    return Embedder(f"{REPOSITORY}@{REVISION[:12]}", folder / TOKENIZER, folder / WEIGHTS)


@cache
def _own_embedder(folder: Path) -> Embedder:
    places = (WEIGHTS, "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
    weights = next((folder / place for place in places if (folder / place).is_file()), None)
    if weights is None or not (folder / TOKENIZER).is_file():
        raise InputError(
            f"HARMOLOG_EMBEDDINGS names {folder}, which does not hold {TOKENIZER} and model.onnx (or {WEIGHTS}). "
            "Name a folder that does, or set it to 'off'."
        )
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Embedder(f"{folder.name}@sha256:{digest[:12]}", folder / TOKENIZER, weights)


def _fetch(folder: Path) -> bool:
    """Whether the model is now in `folder`. A failure is remembered for a while, so that offline runs do not wait."""
    failed = folder / "fetch-failed"
    try:
        if failed.exists() and time.time() - failed.stat().st_mtime < RETRY_SECONDS:
            return False
        folder.mkdir(parents=True, exist_ok=True)
        _download(folder)
    except Exception as error:  # The hub's client raises its own HTTP library's errors, which change between releases.
        with suppress(OSError):
            failed.write_text(f"{error}\nRemove this file to try again at once.\n")
        return False
    return True


def _download(folder: Path) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    # A download retries for a long time; this probe does not.
    get_hf_file_metadata(hf_hub_url(REPOSITORY, TOKENIZER, revision=REVISION), token=False, timeout=CONNECT_SECONDS)
    print(f"Fetching the embedding model {REPOSITORY} (24 MB), once, into {folder}", file=sys.stderr)
    for name in (TOKENIZER, WEIGHTS):
        hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder, token=False)
