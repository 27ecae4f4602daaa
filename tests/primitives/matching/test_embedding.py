import os
import subprocess
import sys

import numpy as np
import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.matching import embedding
from harmolog.primitives.matching.embedding import cache_folder, load_embedder


@pytest.fixture
def embedder():
    return load_embedder() or pytest.skip("the embedding model is off or cannot be fetched")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARMOLOG_CACHE", str(tmp_path))
    monkeypatch.delenv("HARMOLOG_EMBEDDINGS", raising=False)
    return tmp_path


def test_near_meanings_have_near_vectors_of_length_one(embedder):
    kidney, renal, income = vectors = embedder.embed(["kidney cancer", "renal carcinoma", "household income"])
    assert kidney @ renal > kidney @ income + 0.3
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_no_texts_and_odd_texts_are_embedded(embedder):
    assert len(embedder.embed([])) == 0
    assert np.isfinite(embedder.embed(["", "\ud800", "word " * 5000])).all()


def test_a_list_is_kept_on_disk_and_a_damaged_copy_is_replaced(embedder, empty_cache):
    vectors = embedder.embed_cached(["left", "right"])
    (stored,) = (empty_cache / "indexes").iterdir()
    stored.write_bytes(stored.read_bytes()[:200])
    assert np.array_equal(embedder.embed_cached(["left", "right"]), vectors)
    assert np.array_equal(np.load(stored), vectors)


def test_a_cache_that_cannot_be_written_is_no_fault(embedder, empty_cache):
    (empty_cache / "indexes").write_text("a file in the folder's place")
    assert len(embedder.embed_cached(["left"])) == 1


def test_a_warm_run_does_not_import_the_hub_client(embedder):
    code = f"import sys, {embedding.__name__} as e; e.load_embedder().embed(['a'])\n"
    code += "print('huggingface_hub' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_failed_fetch_is_tried_again_only_after_a_while(empty_cache, monkeypatch):
    tries = []

    def offline(folder):
        tries.append(folder)
        raise ConnectionError("no network")

    monkeypatch.setattr(embedding, "_download", offline)
    assert (load_embedder(), load_embedder(), len(tries)) == (None, None, 1)
    os.utime(tries[0] / "fetch-failed", (0, 0))
    assert (load_embedder(), len(tries)) == (None, 2)


def test_a_named_folder_serves_as_the_model(embedder, monkeypatch):
    folder = os.environ.get("HARMOLOG_EMBEDDINGS") or next((cache_folder() / "models").glob("*/tokenizer.json")).parent
    monkeypatch.setenv("HARMOLOG_EMBEDDINGS", str(folder))
    assert "sha256" in load_embedder().name
    assert np.array_equal(load_embedder().embed(["lung"]), embedder.embed(["lung"]))


def test_a_folder_without_a_model_or_with_a_broken_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HARMOLOG_EMBEDDINGS", str(tmp_path))
    with pytest.raises(InputError, match="does not hold"):
        load_embedder()
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("broken")
    with pytest.raises(InputError, match="cannot be loaded"):
        load_embedder().embed(["lung"])
