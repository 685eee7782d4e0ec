"""Scores every arm's hypotheses on an NVIDIA GPU in one launch, with a thread for each hypothesis."""

import numpy as np

from clavicle.core.arms.ransac import score
from clavicle.core.gpu import Launcher, cuda

_score = cuda.jit(device=True)(score)


@cuda.jit
def score_each(pixels: np.ndarray, hypotheses: np.ndarray, count: int, scores: np.ndarray) -> None:
    thread, each = cuda.grid(1), hypotheses.shape[1]
    if thread < count:
        scores[thread] = _score(pixels, hypotheses, thread // each, thread % each)


class CudaScorer:
    """Stands in for `ransac.score_all`. It adds in another order, so the last digits differ."""

    def __init__(self) -> None:
        self._launch = Launcher(score_each, [], ())

    def __call__(self, pixels: np.ndarray, hypotheses: np.ndarray) -> np.ndarray:
        arms, each = hypotheses.shape[:2]
        return self._launch((pixels, hypotheses), arms * each).reshape(arms, each)
