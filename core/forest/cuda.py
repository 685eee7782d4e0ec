"""Both stages of the forest on an NVIDIA GPU: one launch for everyone, with a thread for each sample."""

import numpy as np

from clavicle.core.forest.trees import CERTAIN, MAPS, UPPER_ENOUGH, Forest, Trees, descend
from clavicle.core.gpu import Launcher, cuda
from clavicle.core.segmentation.samples import Samples

_descend = cuda.jit(device=True)(descend)


@cuda.jit
def label(
    first_roots: np.ndarray,
    first_nodes: np.ndarray,
    first_leaves: np.ndarray,
    second_roots: np.ndarray,
    second_nodes: np.ndarray,
    second_leaves: np.ndarray,
    patches: np.ndarray,
    place: np.ndarray,
    context: np.ndarray,
    count: int,
    probability: np.ndarray,
) -> None:
    sample = cuda.grid(1)
    if sample >= count:
        return
    upper = np.float32(0)
    for tree in range(len(first_roots)):
        node = first_roots[tree]
        while node >= 0:
            node = _descend(first_nodes, node, patches, place, context, sample)
        upper += np.float32(first_leaves[~node, 0])
    upper *= np.float32(1 / (CERTAIN * len(first_roots)))

    votes = cuda.local.array(MAPS, np.float32)
    for part in range(MAPS):
        votes[part] = 0
    for tree in range(len(second_roots) if upper >= UPPER_ENOUGH else 0):
        node = second_roots[tree]
        while node >= 0:
            node = _descend(second_nodes, node, patches, place, context, sample)
        for part in range(MAPS):
            votes[part] += np.float32(second_leaves[~node, part])
    for part in range(MAPS):
        probability[sample, part] = votes[part] * np.float32(1 / (CERTAIN * len(second_roots))) * upper


class CudaForest(Forest):
    """Gives the same maps as `Forest`, bit for bit."""

    def __init__(self, first: Trees, second: Trees) -> None:
        super().__init__(first, second)
        arrays = [array for trees in (first, second) for array in (trees.roots, trees.nodes, trees.leaves)]
        self._launch = Launcher(label, arrays, (MAPS,))

    def probabilities(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Every row; those that fail the first stage are zero."""
        count = len(samples.place)
        return np.arange(count), self._launch((samples.patches, samples.place, samples.context), count)
