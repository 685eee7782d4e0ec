from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.structures import KINDS, Pairwise, best_pose, weight_limits
from clavicle.core.templates.grid import LEVELS, NOTHING, PITCH, Appearance, Grid, Pyramid, fill_holes
from clavicle.core.templates.model import Templates, nodes_of, reach_of
from clavicle.core.templates.search import search

APPEARANCE = Appearance(("dhog",))
CAMERA = Camera(160, 120, 135.0, 135.0, 79.5, 59.5)


def random_problem(seed, kind, shape=(9, 11)):
    rng = np.random.default_rng(seed)
    features = rng.integers(0, 60, (shape[0] + 4, shape[1] + 4, APPEARANCE.channels), np.uint8)
    features[rng.random(features.shape[:2]) < 0.4] = 0
    features[..., -1] = 255 * (rng.random(features.shape[:2]) < 0.3)
    depth = np.where(rng.random(shape) < 0.8, rng.uniform(1.6, 2.6, shape), 0).astype(np.float32)
    grid = Grid(features, depth, Camera(shape[1], shape[0], 2 / PITCH, 2 / PITCH, 5, 4), 2.0)
    springs = np.minimum(rng.normal(-1, 2, (3, 2, 1, len(KINDS[kind]))), weight_limits(kind, 0.5))
    anchors, bias = rng.normal(0, 0.2, (3, 2, 6)), rng.normal(0, 0.3, (3, 2, 2))
    pairwise = Pairwise(kind, np.array([-1, 0, 1]), anchors, springs, bias, reach_of(kind))
    filters = rng.normal(0, 0.1, (3, 2, 5, 5, APPEARANCE.channels)).astype(np.float32)
    return Templates(APPEARANCE, filters, rng.normal(size=(3, 2)).astype(np.float32), pairwise), grid


def test_scores_are_the_filters_correlations():
    templates, grid = random_problem(0, "2d")
    scores = templates.scores(grid)
    for row, column in np.ndindex(grid.depth.shape):
        patch = grid.features[row : row + 5, column : column + 5] / 255
        expected = np.tensordot(templates.filters, patch, 3) + templates.bias
        expected[0] = expected[0] if grid.roots[row, column] else -np.inf
        np.testing.assert_allclose(scores[:, :, row, column], expected, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_pruning_changes_no_answer(kind, seed):
    templates, grid = random_problem(seed, kind)
    scores = templates.scores(grid)
    exact = best_pose(nodes_of(grid, scores, np.isfinite(scores)), templates.pairwise).score
    assert templates.best(grid, scores).score == pytest.approx(exact, abs=1e-4)
    assert templates.best(grid, scores, exact - 0.01).score == pytest.approx(exact, abs=1e-4)
    assert templates.best(grid, scores, exact + 0.01) is None


@pytest.mark.parametrize("kind", ["2d", "3d1", "3d4"])
def test_the_search_equals_solving_everything_again_after_each_person(kind, monkeypatch):
    monkeypatch.setattr("clavicle.core.templates.search.TILE", 4)
    templates, grid = random_problem(7, kind)
    grids, radii = (
        [grid, random_problem(8, kind)[1]],
        np.array([[0.3, 0.1, -1], [-1, 0.15, 0.1], [-1, 0.1, 0.15]]),
    )
    found = search(templates, [(grid, templates.scores(grid)) for grid in grids], -np.inf, radii, most=6)
    left = [templates.scores(grid) for grid in grids]
    assert len(found) == 6
    for person in found:
        layers = (
            nodes_of(grid, scores, np.isfinite(scores)) for grid, scores in zip(grids, left, strict=True)
        )
        assert person.match.score == pytest.approx(
            max(best_pose(n, templates.pairwise).score for n in layers), abs=1e-4
        )
        for grid, scores in zip(grids, left, strict=True):
            gaps = np.linalg.norm(
                grid.points(grid.cells)[:, :, None] - person.grid.points(person.match.cells), axis=3
            )
            for part in range(3):
                scores[part, :, (gaps <= radii[part]).any(axis=2)] = -np.inf


def test_a_model_survives_its_arrays():
    templates, grid = random_problem(1, "3d2")
    again = Templates.from_arrays(templates.arrays())
    assert again.appearance == APPEARANCE
    first, second = (model.best(grid, model.scores(grid)) for model in (templates, again))
    assert second.score == pytest.approx(first.score, abs=0.01)


def test_narrow_holes_take_their_farther_side_and_wide_ones_stay_empty():
    depth = np.array([[2, 0, 0, 3, 0, 0, 0, 0, 0, 2, 0]], np.float32)
    assert fill_holes(depth, 100.0).tolist() == [[2, 3, 3, 3, *[NOTHING] * 5, 2, NOTHING]]


@pytest.mark.parametrize("level", [3, 5, 7])
def test_a_board_covers_the_same_cells_at_any_distance(level):
    uv = np.indices((120, 160))[::-1].transpose(1, 2, 0)
    points = CAMERA.back_project(uv, np.full((120, 160), LEVELS[level]))
    depth = np.where((np.abs(points[..., :2]) < 0.4).all(axis=2), 1000 * LEVELS[level], 0).astype(np.uint16)
    (grid,) = Pyramid(Frame(depth, CAMERA), Appearance()).grids()
    board = grid.points(grid.cells[grid.roots])
    assert grid.distance == LEVELS[level]
    np.testing.assert_allclose([-board.min(axis=0)[:2], board.max(axis=0)[:2]], 0.4, atol=0.75 * PITCH)


def test_a_window_holds_what_the_whole_level_does():
    rng = np.random.default_rng(0)
    frame = Frame(
        rng.integers(1500, 2500, (120, 160), np.uint16),
        CAMERA,
        color=rng.integers(0, 255, (120, 160, 3), np.uint8),
    )
    pyramid = Pyramid(frame, Appearance(("hdd", "honv")))
    whole, window = (
        pyramid.grid(LEVELS[4], np.array(low), np.array(high))
        for low, high in [((0, 0), (20, 20)), ((3, 5), (9, 12))]
    )
    part = whole.crop(slice(5, 12), slice(3, 9))
    assert (part.features == window.features).all()
    np.testing.assert_allclose(part.points(part.cells), window.points(window.cells))


def test_templates_on_colour_say_when_a_frame_has_none():
    with pytest.raises(ClavicleError, match="colour"):
        Pyramid(Frame(np.ones((120, 160), np.uint16), CAMERA), replace(APPEARANCE, descriptors=("ihog",)))
