import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group, spearmanr
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.manifold import Isomap, LocallyLinearEmbedding
from sklearn.utils.estimator_checks import check_estimator

from notestat import MLLE, InputError
from notestat.manifold.linear import whitening
from notestat.manifold.neighbours import Geodesics


def cloud(n, d, seed=0):
    """Off centre, and with unequal spreads, as word vectors are."""
    return np.random.default_rng(seed).normal(size=(n, d)) * np.linspace(2, 0.5, d) + 1


def oracle(k, n_components, reg=1e-3):
    return LocallyLinearEmbedding(
        n_neighbors=k, n_components=n_components, reg=reg, method="modified", eigen_solver="dense"
    )


def assert_same_products(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("n", "d", "k", "n_components", "reg"),
    [
        (150, 20, 50, 20, 1e-3),
        (150, 20, 21, 20, 1e-3),
        (150, 20, 149, 20, 1e-3),
        (150, 20, 50, 8, 1e-3),
        (150, 20, 50, 19, 0.1),
        (150, 40, 25, 8, 1e-3),
        (150, 40, 40, 8, 1e-3),
        (150, 40, 25, 8, 1e-9),
    ],
)
def test_it_equals_scikit_learn(n, d, k, n_components, reg):
    points, new = cloud(n, d), cloud(140, d, seed=1)
    ours, theirs = MLLE(n_neighbors=k, n_components=n_components, reg=reg).fit(points), oracle(k, n_components, reg)
    assert_same_products(ours.embedding_, theirs.fit(points).embedding_)
    both = np.vstack([new, points[:10]])
    assert_same_products(ours.transform(both), theirs.transform(both), 1e-7)


@given(st.integers(0, 10**6), st.integers(2, 9), st.integers(0, 7), st.integers(2, 12))
def test_it_equals_scikit_learn_where_the_median_is_a_points_own(seed, d, fewer, more):
    points, n_components = cloud(41, d, seed), max(1, d - fewer)
    ours = MLLE(n_neighbors=d + more + 3, n_components=n_components).fit(points)
    assert_same_products(ours.embedding_, oracle(d + more + 3, n_components).fit(points).embedding_, 1e-6)


@pytest.mark.parametrize("options", [{}, {"distance": "geodesic"}, {"placement": "multiple"}])
def test_it_unrolls_a_swiss_roll(options):
    points, along = make_swiss_roll(1000, random_state=0)
    model = MLLE(n_neighbors=12, n_components=2, **options).fit(points[:800])
    flat = model.transform(points[800:])
    assert abs(spearmanr(flat[:, 0], along[800:])[0]) > 0.99
    assert abs(spearmanr(flat[:, 1], points[800:, 1])[0]) > 0.95


def test_copies_of_points_change_nothing():
    points, copied = cloud(80, 6), [3] * 30 + [7]
    plain = MLLE(n_neighbors=15).fit(points)
    with_copies = MLLE(n_neighbors=15).fit(np.vstack([points, points[copied]]))
    np.testing.assert_allclose(with_copies.embedding_, plain.embedding_[[*range(80), *copied]], atol=1e-10)
    np.testing.assert_allclose(with_copies.transform(points), plain.transform(points), atol=1e-10)


def test_points_in_a_subspace_are_embedded_as_they_are_within_it():
    flat = cloud(90, 5)
    points = flat @ ortho_group.rvs(9, random_state=0)[:5]
    for n_components, kept in ((5, 5), (9, 5)):  # the linear directions come first
        found = MLLE(n_neighbors=30, n_components=n_components).fit(points).embedding_[:, :kept]
        assert_same_products(found, oracle(30, 5).fit(flat).embedding_)


@given(st.integers(0, 10**6), st.floats(1e-3, 1e3), st.floats(-100, 100))
def test_turning_scaling_and_moving_the_points_changes_nothing(seed, scale, shift):
    points = cloud(40, 4, seed)
    moved = points @ ortho_group.rvs(4, random_state=seed) * scale + shift
    assert_same_products(MLLE(n_neighbors=12).fit_transform(moved), MLLE(n_neighbors=12).fit_transform(points), 1e-7)


def test_multiple_weights_are_the_papers_equations_2_5_and_6():
    points, new, k = cloud(70, 5), cloud(6, 5, seed=2), 14
    model = MLLE(n_neighbors=k, placement="multiple").fit(points)
    for x, found in zip(new, model.transform(new), strict=True):
        near = np.argsort(cdist([x], points)[0])[:k]
        G = points[near] - x
        w = np.linalg.solve(G @ G.T + 1e-3 * np.sum(G**2) * np.eye(k), np.ones(k))
        V = null_space(G.T)
        s = V.shape[1]
        alpha = np.linalg.norm(V.sum(axis=0)) / np.sqrt(s)
        h = alpha - V.sum(axis=0)
        W = (1 - alpha) * (w / w.sum())[:, None] + V @ (np.eye(s) - 2 * np.outer(h, h) / (h @ h))
        y = np.linalg.lstsq(np.ones((s, 1)), W.T @ model.embedding_[near], rcond=None)[0][0]
        np.testing.assert_allclose(found, y, atol=1e-9)


def test_geodesic_neighbours_follow_equation_3():
    points, new = cloud(60, 3), cloud(5, 3, seed=1)
    isomap = Isomap(n_neighbors=10).fit(points)
    f, mean = isomap.dist_matrix_, isomap.dist_matrix_.sum(axis=1) / 59
    geodesics = Geodesics.among(cdist(points, points, "sqeuclidean"), 20)
    assert (geodesics.between_fitted().argsort() == (f / np.sqrt(np.outer(mean, mean))).argsort()).all()
    steps, entries = isomap.nbrs_.kneighbors(new)
    from_new = (steps[:, :, None] + f[entries]).min(axis=1) / np.sqrt(mean)
    assert (geodesics.from_new(cdist(new, points, "sqeuclidean")).argsort() == from_new.argsort()).all()


def test_geodesics_reach_between_far_clusters():
    points = np.vstack([cloud(20, 2), cloud(20, 2, seed=1) + 100])
    paths = Geodesics.among(cdist(points, points, "sqeuclidean"), 25).paths
    assert np.all(paths >= cdist(points, points) - 1e-9)
    assert paths.max() < 170


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 4}, "no whole number above n_components"),
        ({"n_neighbors": 20}, "there are 20 distinct points"),
        ({"n_neighbors": 9, "n_components": 5}, "adds no dimensions"),
        ({"n_neighbors": 9, "reg": 0}, "above 0"),
        ({"n_neighbors": 9, "distance": "cosine"}, "'euclidean' or 'geodesic'"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        MLLE(**options).fit(np.tile(cloud(20, 4), (2, 1)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_scikit_learns_checks_of_an_estimator():
    results = check_estimator(MLLE(n_neighbors=3, n_components=1), on_fail=None)
    assert len(results) > 30
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_full_whitening_is_scikit_learns_and_half_whitening_its_root():
    window, points = cloud(50, 6), cloud(9, 6, seed=1)
    pca = PCA(4, whiten=True).fit(window)
    assert_same_products(whitening(window, 4, 1).transform(points), pca.transform(points))
    halfway = whitening(window, 4, 0.5).transform(points)
    assert_same_products(halfway, pca.transform(points) * pca.explained_variance_**0.25)
    with pytest.raises(InputError, match="span 3 dimensions"):
        whitening(window[:4], 4, 0.5)
