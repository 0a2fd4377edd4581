"""Active learning (4.5): fit a quick classifier to the labels so far, and ask for the most useful next ones."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.errors import SpyhopError
from spyhop_training.annotation.patches import contours
from spyhop_training.annotation.project import UNSURE, Project, clean_label

UNCERTAIN, LIKELY, MISSED, NEW = "uncertain", "likely", "likely miss", "unlike the rest"
TURNS = (UNCERTAIN, LIKELY, MISSED, UNCERTAIN, LIKELY, UNCERTAIN, LIKELY, MISSED, UNCERTAIN, NEW)
PLAIN = 300  # unlabelled candidates, at most, that stand in for the background
NEAR_CALLS = 25  # call lengths from a known call, within which another is likely
COMPARED = 2000  # labelled candidates that the new are measured against


class Pool:
    """A project's candidates, as the classifier sees them."""

    def __init__(self, project: Project) -> None:
        candidates, call_s = project.candidates(), project.scope.call_s
        # In call lengths, and far apart for different recordings.
        self.times = np.array([1e9 * each.recording + each.start_s / call_s for each in candidates])
        raw = contours(project.patches()[: len(candidates)])
        self._mean, self._spread = raw.mean(axis=0), raw.std(axis=0) + 1e-3
        self.features = self.scaled(raw)

    def scaled(self, raw: Floats) -> Floats:
        return (raw - self._mean) / self._spread


def fit(features: Floats, answers: Mapping[int, bool | None]) -> tuple[NDArray, float] | None:
    """Weights and bias of a logistic regression. None until both kinds have been seen; unsure is neither."""
    from sklearn.linear_model import LogisticRegression

    sure = {number: answer for number, answer in answers.items() if answer is not None}
    if len(set(sure.values())) < 2:
        return None
    model, numbers, truths = (
        LogisticRegression(alpha=20, max_iter=500),
        list(sure),
        np.array(list(sure.values())),
    )
    weights = len(truths) / 2 / np.bincount(truths)[truths.astype(int)]
    model.fit(features[numbers], truths, weights)
    # Offers are odd sounds, so the labelled others say little of the plain sea. What the first fit turns down
    # stands in for it, with half of their weight.
    plain = np.setdiff1d(np.flatnonzero(model.decision_function(features) < 0), list(answers))
    if len(plain := plain[:: len(plain) // PLAIN + 1]):
        weights = np.r_[
            np.where(truths, weights, weights / 2), np.full(len(plain), len(truths) / 4 / len(plain))
        ]
        model.fit(features[[*numbers, *plain]], np.r_[truths, np.zeros(len(plain), bool)], weights)
    return model.coef_[0], float(model.intercept_[0])


def offer(
    pool: Pool, answers: Mapping[int, bool | None], logits: NDArray | None, count: int
) -> dict[int, str]:
    """Unlabelled candidates, each with the reason for asking."""
    from sklearn.metrics import pairwise_distances_argmin_min

    free = np.ones(len(pool.features), bool)
    free[list(answers)] = False
    seen = pool.features[list(answers)[:: len(answers) // COMPARED + 1]] if answers else pool.features[:1] * 0
    unlike = pairwise_distances_argmin_min(pool.features, seen)[1] ** 2
    squares = np.einsum("ij,ij->i", pool.features, pool.features)
    queues: dict[str, Iterator[int]] = {}
    if logits is not None:
        # A model that learns only from its own finds narrows. Whales call in bouts, so its misses are sought
        # among what it turns down beside known calls.
        calls = [number for number, answer in answers.items() if answer]
        missed = np.flatnonzero((logits < 0) & _near(pool.times, pool.times[calls].tolist()))
        queues = {
            UNCERTAIN: iter(np.argsort(np.abs(logits))),
            LIKELY: iter(np.argsort(-logits)),
            MISSED: iter(missed[np.argsort(-logits[missed])]),
        }
    offers: dict[int, str] = {}
    for reason in cycle(TURNS if queues else [NEW]):
        if len(offers) == count or not free.any():
            break
        if reason == NEW:
            chosen: int | None = int(np.where(free, unlike, -np.inf).argmax())
        else:
            chosen = next((int(number) for number in queues[reason] if free[number]), None)
        if chosen is not None:
            offers[chosen], free[chosen] = reason, False
            unlike = np.minimum(
                unlike, squares + squares[chosen] - 2 * (pool.features @ pool.features[chosen])
            )
    return offers


def _near(times: NDArray, known: Sequence[float]) -> NDArray[np.bool_]:
    ordered = np.sort(known)
    return np.searchsorted(ordered, times + NEAR_CALLS) > np.searchsorted(ordered, times - NEAR_CALLS)


def learn(project: Project, pool: Pool, label: str, count: int) -> tuple[dict[int, str], str]:
    """One round. Keeps its scores and offers in the project, and also gives a sentence on what it knew."""
    labels, wanted = project.labels(), clean_label(label).casefold()
    if wanted == UNSURE:
        raise SpyhopError("unsure teaches nothing; name the label of the sound that you are looking for")
    answers = {
        number: None if name == UNSURE else name.casefold() == wanted
        for number, name in labels.items()
        if number < len(pool.features)
    }
    logits = pool.features @ model[0] + model[1] if (model := fit(pool.features, answers)) else None
    offers = offer(pool, answers, logits, count)
    scores = [] if logits is None else (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
    project.replace("scores", enumerate(scores))
    project.replace("offers", ((rank, *each) for rank, each in enumerate(offers.items())))
    known = f"{sum(map(bool, answers.values())):,} labelled {label} and {list(answers.values()).count(False):,} others"
    if logits is None:
        return offers, f"With {known}, there is nothing to learn from yet, so the offers are simply varied."
    more = int(np.delete(logits > 0, list(answers)).sum())
    return offers, f"Learnt from {known}; {more:,} of the unlabelled look like {label}."
