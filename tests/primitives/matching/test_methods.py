from types import SimpleNamespace

import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.embedding import load_embedder
from harmolog.primitives.matching.methods import METHOD_NAMES, checked_scores, resolve_method


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_each_built_in_method_prefers_the_like_text(name):
    if name == "embedding" and not load_embedder():
        pytest.skip("the embedding model is off or cannot be fetched")
    scores = checked_scores(resolve_method(name), ["tumor grade"], ["country", "tumour grade"])
    assert scores.argmax() == 1


def test_without_the_model_mix_falls_back_and_embedding_is_refused(monkeypatch):
    monkeypatch.setenv("HARMOLOG_EMBEDDINGS", "off")
    assert resolve_method("mix").name == "lexical"
    with pytest.raises(InputError, match="needs the embedding model"):
        resolve_method("embedding")


def test_an_object_that_is_no_method_is_refused():
    with pytest.raises(InputError, match="needs `name`"):
        resolve_method(len)


@pytest.mark.parametrize("scores", [[[0.5]], [[0.5, 80]], [[0.5, float("nan")]]])
def test_scores_of_the_wrong_shape_or_scale_are_refused(scores):
    method = SimpleNamespace(name="own", version="1", score=lambda sources, targets: scores)
    with pytest.raises(InputError, match="'own' gave scores"):
        checked_scores(method, ["a"], ["b", "c"])
