"""Lays candidates out so that like sounds lie together, and names the clusters (4.4)."""

import inspect
import warnings
from typing import Any, Literal
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from spyhop.errors import SpyhopError
from spyhop.progress import progress
from spyhop_training.annotation.patches import quantiles
from spyhop_training.annotation.project import Project

Features = Literal["quantiles", "clicks", "autoencoder"]
NEIGHBOURS = 15
FEWEST = NEIGHBOURS + 5
MAPPED = 12_000  # UMAP lays out at most so many, and the rest join their neighbours among those
JOINED = 5


def features_of(project: Project, by: Features, steps: int, seed: int) -> NDArray:
    if by == "quantiles":
        return quantiles(project.patches())
    if by == "autoencoder":
        from spyhop_training.annotation.autoencoder import embeddings

        return embeddings(project.patches(), steps, seed)
    measures = [candidate.measures for candidate in project.candidates()]
    if "interval_s" not in measures[0]:
        raise SpyhopError(
            f"{project.folder}: holds no click trains; `spyhop annotate find trains` finds them"
        )
    # Twice the interval counts as much as a third of an octave, or as half of the range of regularity.
    return np.array(
        [(np.log2(m["interval_s"]), 3 * np.log2(m["centroid_hz"]), 2 * m["regularity"]) for m in measures]
    )


def _umap() -> Any:
    """Its import would spend a minute compiling kernels for layouts and searches that we never run.

    Without their signatures, numba compiles each only when it is first called.
    """
    import numba

    njit: Any = numba.njit

    def lazily(*given: Any, **options: Any) -> Any:
        return njit(*(each for each in given if inspect.isfunction(each)), **options)

    with patch.object(numba, "njit", lazily):
        from umap import UMAP
    return UMAP


def sample_of(features: NDArray, count: int, seed: int) -> NDArray[np.intp]:
    """Half of each one's chance comes from how far out it lies, so that a rare sound keeps its own cluster."""
    if len(features) <= count:
        return np.arange(len(features))
    far = np.square(features - features.mean(axis=0)).sum(axis=1, dtype=float)
    chances = (far / far.sum() + 1 / len(far)) / 2
    return np.sort(np.random.default_rng(seed).choice(len(far), count, replace=False, p=chances))


def map_of(features: NDArray, seed: int) -> NDArray:
    """(candidates, 2). An exact search for neighbours is quicker here than compiling UMAP's own."""
    from sklearn.neighbors import NearestNeighbors

    features, mapped = features.astype(np.float32), sample_of(features, MAPPED, seed)
    distances, nearest = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(features[mapped]).kneighbors(features)
    umap = _umap()(
        NEIGHBOURS,
        min_dist=0,
        init="pca",
        random_state=seed,
        n_jobs=1,
        compatibility_layout=True,
        precomputed_knn=(nearest[mapped].astype(np.int32), distances[mapped].astype(np.float32)),
        force_approximation_algorithm=True,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn")  # that `transform` will not work
        laid = umap.fit_transform(features[mapped])
    places = np.median(laid[nearest[:, :JOINED]], axis=1)  # a mean would fall between clusters
    places[mapped] = laid
    return places


def clusters_of(places: NDArray, radius: float, smallest: int) -> NDArray[np.intp]:
    """Numbered from 1, largest first. 0 is for those in none."""
    from sklearn.cluster import DBSCAN

    # DBSCAN lists every point's neighbours, so points that nearly coincide are first merged.
    cells, cell, weights = np.unique(
        (places / radius * 8).round(), axis=0, return_inverse=True, return_counts=True
    )
    found = DBSCAN(eps=8, min_samples=smallest).fit_predict(cells, sample_weight=weights)[cell] + 1
    by_size = np.argsort(-np.bincount(found)[1:], kind="stable")
    return np.concatenate([[0], np.argsort(by_size) + 1])[found]


def group(
    project: Project,
    by: Features,
    *,
    radius: float = 0.5,
    smallest: int = 10,
    steps: int = 600,
    seed: int = 0,
) -> NDArray[np.intp]:
    if len(project) < FEWEST:
        raise SpyhopError(f"{project.folder}: grouping needs {FEWEST} candidates, and it has {len(project)}")
    features = features_of(project, by, steps, seed)
    if not np.ptp(features, axis=0).any():
        raise SpyhopError(f"{project.folder}: its candidates are all alike, so there is nothing to group")
    with progress("Mapping (after an install, UMAP first compiles)", 1):
        places = map_of(features, seed)
    clusters = clusters_of(places, radius, smallest)
    project.replace("places", zip(range(len(places)), *places.T.tolist(), clusters.tolist(), strict=True))
    return clusters
