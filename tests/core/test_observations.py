from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.skeleton import J


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda n: {"xyz": np.zeros((n, 10, 3))}, "xyz has the shape"),
        (lambda n: {"visible": np.ones((n + 1, J))}, "visible has the shape"),
        (lambda n: {"score": np.full(n, 2.5)}, "from 0 to 1"),
        (lambda n: {"error_along": np.full((n, J), np.nan)}, "needs errors"),
        (lambda n: {"owner": np.full((2, 2), n)}, "image of rows"),
    ],
)
def test_wrong_observations_are_refused_when_made(crowd, change, cause):
    with pytest.raises(ValueError, match=cause):
        replace(crowd[1], **change(len(crowd[1])))
