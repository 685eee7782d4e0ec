"""Table I of the second paper: how many of each part's pixels one stage and two stages label rightly.

    python -m clavicle.models.experiments.forest_table WORK [--mocap DIR] [--images 30000]

WORK keeps the sampled images and each finished tree, so a run that is stopped goes on where it was.
As in the paper, the forests read only depth differences on the silhouette of one person.
"""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from tqdm import tqdm, trange

from clavicle.core.errors import ClavicleError
from clavicle.core.forest.trees import EVERY_PIXEL, MAPS, UPPER_ENOUGH, Forest, Trees
from clavicle.core.observations import Observations
from clavicle.core.segmentation.samples import BACKGROUND, Samples, sample_people
from clavicle.core.skeleton import LOWER_BODY, PARTS, UPPER_JOINTS
from clavicle.models.experiments.cache import Cache, markdown, resamples
from clavicle.models.synthesis import Recipe, photograph
from clavicle.models.synthesis.mocap import load_mocap
from clavicle.models.synthesis.poses import Posture
from clavicle.models.synthesis.rooms import compose
from clavicle.models.synthesis.scene import XTION
from clavicle.models.training.forest import Stage, first_stage, gather, second_stage, single_stage, true_parts
from clavicle.models.training.forest_growth import Growth, Pixels, grow_tree, join

LONE_PERSON = Recipe(
    camera=XTION.resized(320, 240), theatre=0, overhead=0, still_life=0, people=1, clutter=0, turn=math.pi / 3
)
POSTURES: tuple[Posture, ...] = ("standing", "sitting")
TRAINING_BODIES, TEST_BODIES = range(38), range(38, 48)
TRAINING_SEED, TEST_SEED = 20_000_000, 2_000_000
NEAREST, FARTHEST = 1.0, 4.0  # metres
CHUNKS = 30
# The share of each class's samples to train on: about 10 of each part in an image, and 30 of the lower body.
KEEP = np.array([0.08, 0.04, 0.25, 0.25, 0.38, 0.38, 0.16, 0.16, 0.06])

FIRST = Growth(trees=5, depth=18, reach=1.0, features=200, smallest=20, purity=0.99)
SECOND = replace(FIRST, depth=22, reach=0.55)
SINGLE = replace(FIRST, depth=22, reach=0.7)

# In the order of PARTS.
PAPER = {
    ("standing", "single stage"): (0.862, 0.901, 0.819, 0.796, 0.584, 0.682, 0.892, 0.857),
    ("standing", "two stages"): (0.871, 0.929, 0.738, 0.763, 0.613, 0.565, 0.869, 0.763),
    ("sitting", "single stage"): (0.662, 0.684, 0.640, 0.526, 0.404, 0.494, 0.303, 0.211),
    ("sitting", "two stages"): (0.868, 0.907, 0.684, 0.536, 0.670, 0.598, 0.592, 0.507),
}


@dataclass(frozen=True)
class Experiment:
    work: Path
    images: int
    test_images: int
    mocap: Path | None

    def run(self) -> str:
        """The table, in Markdown."""
        third = CHUNKS // 3
        forests = {
            "single stage": Forest(EVERY_PIXEL, self._forest("single", single_stage, SINGLE, range(CHUNKS))),
            "two stages": Forest(
                self._forest("first", first_stage, FIRST, range(third)),
                self._forest("second", second_stage, SECOND, range(third, CHUNKS)),
            ),
        }
        tallies: dict[tuple[Posture, str], np.ndarray] = {}
        for posture in POSTURES:
            test = Pixels(**self._kept(f"test-{posture}", partial(self._test_set, posture)))
            tallies |= {(posture, name): tally(forest, test) for name, forest in forests.items()}
        return tabulate(tallies, self.images)

    def _kept(self, name: str, make: Callable[[], Pixels | Trees]) -> dict[str, np.ndarray]:
        results = Cache(self.work, images=self.images, test_images=self.test_images, mocap=bool(self.mocap))
        return results.kept(name, lambda: vars(make()))

    def _recipe(self, posture: Posture, test: bool) -> Recipe:
        mocap = None if self.mocap is None else {POSTURES[0]: split_mocap(self.mocap)[test]}
        return replace(
            LONE_PERSON, posture=posture, bodies=TEST_BODIES if test else TRAINING_BODIES, mocap=mocap
        )

    def _test_set(self, posture: Posture) -> Pixels:
        recipe, first = self._recipe(posture, test=True), POSTURES.index(posture) * self.test_images
        images = trange(first, first + self.test_images, desc=posture, disable=None, leave=False)
        return gather([silhouette(TEST_SEED + image, recipe) for image in images])

    def _chunk(self, chunk: int) -> Pixels:
        recipes, size = [self._recipe(posture, test=False) for posture in POSTURES], self.images // CHUNKS
        rng, images = np.random.default_rng(chunk), range(chunk * size, (chunk + 1) * size)
        return gather([thin(silhouette(TRAINING_SEED + i, recipes[i % 2]), rng) for i in images])

    def _forest(self, name: str, stage: Callable[[Pixels], Stage], growth: Growth, chunks: range) -> Trees:
        @cache
        def training_set() -> Stage:
            bar = tqdm(chunks, desc="images", disable=None, leave=False)
            return stage(gather([Pixels(**self._kept(f"images-{c}", partial(self._chunk, c))) for c in bar]))

        def grow(tree: int) -> Trees:
            return grow_tree(*training_set(), growth, (0, tree))

        trees = trange(growth.trees, desc=f"{name} stage", unit="tree", disable=None, leave=False)
        return join([Trees(**self._kept(f"{name}-{tree}", partial(grow, tree))) for tree in trees])


@cache
def split_mocap(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Poses for training from the first files, and for testing from the last, with a gap between."""
    both_ways = load_mocap(folder)["standing"].reshape(2, -1, 19, 3, 3)  # as captured, and mirrored
    count = both_ways.shape[1]
    return np.concatenate(both_ways[:, : count * 3 // 4]), np.concatenate(both_ways[:, count * 4 // 5 :])


def silhouette(seed: int, recipe: Recipe) -> Pixels:
    """Every sample of a person whose upper body is wholly in the picture, cut out by their true outline."""
    rng, camera = np.random.default_rng(seed), recipe.camera
    while True:
        scene = compose(rng, recipe)
        if not scene.actors:
            continue
        joints = scene.viewpoint.to_camera(scene.actors[0].joints[UPPER_JOINTS])
        xy, z = camera.project(joints), joints[:, 2]
        if not (
            np.all((xy > 0) & (xy < (camera.width, camera.height))) and np.all((z > NEAREST) & (z < FARTHEST))
        ):
            continue
        example = photograph(scene, recipe, seed, rng)
        labels = example.labels
        people = Observations.with_error(
            example.frame, np.ones(len(labels)), labels.xyz, np.zeros(labels.visible.shape), labels.visible
        )
        samples = sample_people(people, np.where(example.owner > 0, 9, -9))
        if len(samples.place):
            break
    # The true joints only placed the patch. Let nothing of them through: no context, and no depth.
    body = samples.patches != BACKGROUND
    centred = samples.patches - np.median(samples.patches[body])
    patches = np.where(body, centred.clip(-BACKGROUND, BACKGROUND - 1), BACKGROUND).astype(np.int8)
    label = true_parts(example, samples, labels.ids)
    return Pixels(
        patches, samples.place, np.zeros((len(label), 1), np.int8), label, np.ones(len(label), np.float32)
    )


def thin(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Keep about as many pixels of a small part as of a large one."""
    kept = rng.random(len(pixels.label)) < KEEP[pixels.label]
    return Pixels(
        pixels.patches, pixels.place[kept], pixels.context[kept], pixels.label[kept], pixels.weight[kept]
    )


def tally(forest: Forest, test: Pixels) -> np.ndarray:
    """For each image and class (images, 9, 2): the pixels labelled rightly, and all of them."""
    rows, probability = forest.probabilities(
        Samples(test.patches, test.place, test.context, *[np.empty(0)] * 2)
    )
    label = np.full(len(test.label), LOWER_BODY)
    label[rows] = np.where(probability.sum(axis=1) >= UPPER_ENOUGH, probability.argmax(axis=1), LOWER_BODY)
    counts = np.zeros((len(test.patches), MAPS + 1, 2))
    np.add.at(counts, (test.place[:, 0], test.label), np.c_[label == test.label, np.ones(len(label))])
    return counts


def tabulate(tallies: dict[tuple[Posture, str], np.ndarray], images: int) -> str:
    """Accuracies, with 95% intervals from resampling the test images."""
    names = [part.replace("_", " ") for part in PARTS]
    lines, means, widest = [], {}, 0.0
    for (posture, name), counts in tallies.items():
        resampled = np.tensordot(resamples(len(counts)), counts[:, :MAPS], 1)
        resampled = resampled[..., 0] / resampled[..., 1].clip(min=1)
        means[posture, name], widest = resampled.mean(axis=1), max(widest, 1.96 * resampled.std(axis=0).max())
        *parts, lower = counts[..., 0].sum(axis=0) / counts[..., 1].sum(axis=0).clip(min=1)
        mean = f"**{np.mean(parts):.3f}** ± {1.96 * means[posture, name].std():.3f}"
        lines.append([posture, name, *(f"{part:.3f}" for part in parts), mean, f"{lower:.3f}"])
        paper = PAPER[posture, name]
        lines.append(["", "in the paper", *(f"{part:.3f}" for part in paper), f"{np.mean(paper):.3f}", ""])
    notes = [f"Trained on {images // 3:,} + {images - images // 3:,} images, against {images:,}."]
    for posture in POSTURES:
        counts, lead = (
            tallies[posture, "two stages"],
            means[posture, "two stages"] - means[posture, "single stage"],
        )
        notes.append(
            f"{posture.capitalize()}: {len(counts):,} test images and {counts[:, :MAPS, 1].sum():,.0f} "
            f"upper-body pixels; two stages less one is {lead.mean():+.3f} ± {1.96 * lead.std():.3f}."
        )
    notes.append(
        f"Intervals are 95%, from resampling the test images; no part's is wider than ± {widest:.3f}."
    )
    return "\n".join([markdown(["poses", "forest", *names, "mean", "lower body"], lines), "", *notes])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path, help="a folder for the images and trees")
    parser.add_argument("--mocap", type=Path, help="BVH files, for 45%% of the standing poses")
    parser.add_argument("--images", type=int, default=30_000, help="for training; a multiple of 30")
    parser.add_argument("--test-images", type=int, default=1000, help="of each posture")
    arguments = parser.parse_args()
    if arguments.images <= 0 or arguments.images % CHUNKS or arguments.test_images <= 0:
        parser.error(f"--images must be a positive multiple of {CHUNKS}, and --test-images positive")
    try:
        print(Experiment(**vars(arguments)).run())
    except (ClavicleError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
