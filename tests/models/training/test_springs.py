from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from clavicle.core.skeleton import BONES, LEFT_WRIST, J
from clavicle.models.training import springs


def test_the_partition_function_and_marginals_match_enumeration():
    rng = np.random.default_rng(0)
    scores, pairs = rng.normal(size=(1, J, 1, 2)), rng.normal(size=(1, J, 1, 2, 1, 2))
    states, (parents, joints) = np.array(list(product((0, 1), repeat=J))), BONES.T
    totals = scores[0, range(J), 0, states].sum(axis=1) + pairs[
        0, joints, 0, states[:, joints], 0, states[:, parents]
    ].sum(axis=1)
    log_partition, edges = springs._marginals(scores, pairs)
    assert log_partition[0] == pytest.approx(logsumexp(totals))
    shares = np.exp(totals - logsumexp(totals))
    assert edges[0, :, 0, 1].sum(axis=(1, 2)) == pytest.approx(shares @ states)


def test_springs_stiffen_only_where_they_tell_candidates_apart():
    rng = np.random.default_rng(0)
    truth = rng.normal((0, 0, 3), 0.2, (J, 3)) + rng.normal(0, 0.01, (300, J, 3))
    nodes = truth[:, :, None].repeat(2, axis=2)
    nodes[:, LEFT_WRIST, 1] *= 1.2  # on something behind, and as likely by its looks
    misses = np.linalg.norm(nodes - truth[:, :, None], axis=3)
    learned = springs.learn_springs(nodes, 0 * misses, np.zeros((300, J, 2)), misses, np.ones((300, J), bool))
    stiffness = -learned["weights"][:, 0, 0, 0]
    assert stiffness[LEFT_WRIST] > 5 and np.abs(np.delete(stiffness, LEFT_WRIST)).max() < 1
