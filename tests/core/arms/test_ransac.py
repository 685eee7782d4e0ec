import numpy as np
import pytest

from clavicle.core.arms import ransac as r
from clavicle.core.arms.coverage import cover

ERROR = np.array([0.03, 0.1, 0.1])


def lengths(arm):
    return np.linalg.norm(np.diff(arm, axis=0), axis=1)


def left_arm(arm):
    fingertip = arm[1] + 1.6 * (arm[2] - arm[1])
    return (arm[0], arm[1], {r.UPPER_ARM: 1}), (arm[1], fingertip, {r.FOREARM: 1})


def run(pixels, prior, length=0.235, complementary=r.COMPLEMENTARY):
    scored = np.zeros((1, 2, 5, r.SCORED_PIXELS), np.float32)
    hypotheses = np.empty((1, r.HYPOTHESES, 3, 3), np.float32)
    r.propose(*pixels, 0, prior, length, complementary, scored[0], hypotheses[0])
    return hypotheses[0], r.score_all(scored, hypotheses)[0]


def equation_3(points, maps, arm, complementary):
    """Over every pixel, with a true Gaussian."""
    points = points * (1 + r.ARM_THICKNESS / np.linalg.norm(points, axis=1, keepdims=True))
    bones = (
        (r.UPPER_ARM, r.UPPER_ARM_CENTRE, r.UPPER_ARM_LENGTH),
        (r.FOREARM, r.FOREARM_CENTRE, r.FOREARM_LENGTH),
    )
    total = 0
    for (part, centre, extent), start, end, length in zip(bones, arm, arm[1:], lengths(arm), strict=False):
        offset = points - (start + centre * (end - start))
        along = offset @ (end - start) / length
        q = (along / (extent * length)) ** 2 + ((offset**2).sum(axis=1) - along**2) / r.TEMPLATE_WIDTH**2
        total += np.exp(-q / 2) @ maps[:, part]
    return total + complementary * np.sum((q < r.REGION) * (1 - maps[:, : r.FOREARM].sum(axis=1)))


@pytest.mark.parametrize("complementary", [0.0, 1.0])
def test_scores_follow_equation_3(arm, paint, complementary):
    upper, (elbow, fingertip, _) = left_arm(arm)
    pixels = paint(upper, (elbow, fingertip, {r.FOREARM: 0.6, r.FOREARM + 1: 0.3, 1: 0.1}))
    hypotheses, scores = run(pixels, arm, complementary=complementary)
    expected = [equation_3(*pixels, hypothesis, complementary) for hypothesis in hypotheses]
    np.testing.assert_allclose(scores, expected, rtol=0.12, atol=2.5)
    assert np.corrcoef(scores, expected)[0, 1] > 0.995


def test_hypotheses_are_step_2s_arm_and_then_forearm_pixels(arm, paint):
    prior = arm + 0.1
    hypotheses, _ = run(paint(*left_arm(arm)), prior)
    assert len(hypotheses) == 1000
    np.testing.assert_allclose(hypotheses[0], prior, atol=1e-6)
    drawn = hypotheses[np.arange(1000) % r.KEEP_ELBOW > 0]
    off_axis = np.linalg.norm(np.cross(drawn[:, 1] - arm[1], arm[2] - arm[1]), axis=1) / lengths(arm)[1]
    assert off_axis.max() < 0.021
    np.testing.assert_allclose(np.linalg.norm(drawn[:, 2] - drawn[:, 1], axis=1), 0.235, atol=1e-5)


def test_the_winner_mends_a_gross_error(arm, paint):
    prior = arm + np.array([[0, 0, 0], [0.05, 0, 0.1], [0.2, 0.25, 0.1]])
    hypotheses, scores = run(paint(*left_arm(arm)), prior)
    winner = hypotheses[r.choose(scores, hypotheses, ERROR, lengths(arm)[0])]
    assert np.linalg.norm(winner - arm, axis=1).max() < 0.04


def test_without_pixels_step_2s_arm_stands(arm, paint):
    hypotheses, scores = run(paint(), arm)
    assert r.choose(scores, hypotheses, ERROR, 0.26) == 0


def test_the_complementary_term_carries_a_forearm_across_the_other(arm, paint):
    """Most of the forearm is taken for the right one, and some stray pixels are taken for the left."""
    upper, (elbow, fingertip, _) = left_arm(arm)
    crossing, stray = elbow + 0.3 * (fingertip - elbow), elbow + np.array([0.0, 0.2, 0])
    pixels = paint(
        upper,
        (elbow, crossing, {r.FOREARM: 1}),
        (crossing, fingertip, {r.FOREARM: 0.05, r.FOREARM + 1: 0.95}),
        (elbow, stray, {r.FOREARM: 0.8, 1: 0.2}),
    )
    errors = []
    for complementary in (0.0, 1.0):
        hypotheses, scores = run(pixels, arm, complementary=complementary)
        errors.append(np.linalg.norm(hypotheses[scores.argmax(), 2] - arm[2]))
    assert errors[1] < 0.06 < 0.15 < errors[0]


def test_coverage_draws_an_arm_on_to_its_pixels(arm, paint):
    prior = arm + np.array([[0, 0, 0], [0.03, 0.02, 0.04], [0, 0.04, -0.04]])
    fitted = prior.copy()
    cover(*paint(*left_arm(arm)), 0, fitted, prior, ERROR, lengths(arm))
    assert np.linalg.norm(fitted - arm, axis=1).max() < 0.01


def test_coverage_ignores_the_other_arms_pixels(arm, paint):
    prior = arm + 0.03
    fitted = prior.copy()
    cover(*paint(*left_arm(arm)), 1, fitted, prior, ERROR, lengths(arm))
    np.testing.assert_allclose(fitted, prior, atol=1e-6)
