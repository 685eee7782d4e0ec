"""Several people in a frame: the best first, and then the best of what they leave."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.distance import cdist

from clavicle.core.templates.grid import BODY, Grid
from clavicle.core.templates.model import Match, Templates

TILE = 16  # cells: the side of a square of roots that are solved together
MOST_PEOPLE = 20


@dataclass(frozen=True, eq=False)
class Found:
    """A match, with the grid and the appearance scores that it came from."""

    grid: Grid
    scores: np.ndarray
    match: Match


@dataclass(order=True)
class _Tile:
    """A square of roots. Its best score is at most -`priority`, and exactly that once it has a `match`."""

    priority: float
    grid: Grid = field(compare=False)
    scores: np.ndarray = field(compare=False)
    bounds: np.ndarray = field(compare=False)
    cells: np.ndarray = field(compare=False)
    match: Match | None = field(default=None, compare=False)


def search(
    templates: Templates,
    evidence: Iterable[tuple[Grid, np.ndarray]],
    threshold: float,
    radii: np.ndarray,
    most: int = MOST_PEOPLE,
) -> list[Found]:
    """Up to `most` people who score more than a threshold, best first, with no part used twice.

    A person's part q takes, on all levels, the places of part p within `radii[p, q]` metres; none if that is
    negative. Taking places only lowers scores, so a tile is solved only when its last bound is the highest.
    """
    queue = [tile for level in evidence for tile in _tiles(templates, *level, threshold)]
    heapq.heapify(queue)
    people: list[Found] = []
    taken = np.zeros((0, len(radii), 3))
    while queue and len(people) < most:
        tile = heapq.heappop(queue)
        grid, match = tile.grid, tile.match
        if match and not _taken(grid.points(match.cells), taken, radii).diagonal().any():
            people.append(Found(grid, tile.scores, match))
            taken = np.concatenate([taken, grid.points(match.cells)[None]])
        free = ~_taken(grid.points(tile.cells), taken, radii)[0]
        if free.any():
            tile.cells, tile.bounds, tile.match = tile.cells[free], tile.bounds[free], None
            if tile.bounds.max() < -tile.priority:
                tile.priority = -tile.bounds.max()
            elif match := _solve(templates, tile, taken, radii, threshold):
                tile.priority, tile.match = -match.score, match
            else:
                continue
            heapq.heappush(queue, tile)
    return people


def _tiles(templates: Templates, grid: Grid, scores: np.ndarray, threshold: float) -> list[_Tile]:
    bounds = templates.upper_bounds(grid, scores)
    cells, bounds = grid.cells[bounds > threshold], bounds[bounds > threshold]
    squares = cells // TILE @ (1, grid.depth.shape[1])
    members = (squares == square for square in np.unique(squares))
    return [_Tile(-bounds[own].max(), grid, scores, bounds[own], cells[own]) for own in members]


def _solve(
    templates: Templates, tile: _Tile, taken: np.ndarray, radii: np.ndarray, floor: float
) -> Match | None:
    """The best pose with its root in a tile, and its parts in free places within `BODY` cells of that."""
    low, high = np.maximum(tile.cells.min(axis=0) - BODY, 0), tile.cells.max(axis=0) + BODY + 1
    rows, columns = slice(low[1], high[1]), slice(low[0], high[0])
    grid = tile.grid.crop(rows, columns)
    barred = _taken(grid.points(grid.cells).reshape(-1, 3), taken, radii).reshape(-1, *grid.depth.shape)
    barred[0] = True
    barred[0, *(tile.cells - low).T[::-1]] = False
    match = templates.best(grid, np.where(barred[:, None], -np.inf, tile.scores[..., rows, columns]), floor)
    return match and replace(match, cells=match.cells + low)


def _taken(points: np.ndarray, taken: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Whether each part may not lie at each point (P, K), given people's parts (N, P, 3)."""
    if not len(taken):
        return np.zeros((len(radii), len(points)), bool)
    nearest = cdist(taken.reshape(-1, 3), points).reshape(len(taken), len(radii), -1).min(axis=0)
    return (nearest <= radii[..., None]).any(axis=1)
