"""Fits a multinomial logit: the chance that each of an item's candidates is the right one, or that none is."""

import numpy as np


def fit_logit(
    features: np.ndarray, right: np.ndarray, importance: np.ndarray, prior: np.ndarray, pull: np.ndarray | float = 1.0
) -> np.ndarray:
    """The weights under which the right candidates are likeliest, each drawn towards its `prior` by `pull`.

    `features` is items x candidates x weights, and `right` items x candidates. "None of them" is a candidate whose
    features are all zero, and a bias is a feature that is 1 for all others. `importance` weighs the items.
    """
    pull = np.broadcast_to(pull, prior.shape)
    flat, weights = features.reshape(-1, len(prior)), prior.astype(float)
    for _ in range(100):
        logits = features @ weights
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances = odds / odds.sum(axis=1, keepdims=True)
        among_right = odds * right / (odds * right).sum(axis=1, keepdims=True)
        gradient = ((among_right - chances) * importance[:, None]).ravel() @ flat - pull * (weights - prior)
        means = np.einsum("ea,eak->ek", chances, features)
        curvature = (flat.T * (chances * importance[:, None]).ravel()) @ flat - (means.T * importance) @ means
        step = np.linalg.solve(curvature + np.diag(pull), gradient)
        weights += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return weights
