"""Random furnished rooms with people in them."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from clavicle.core.frame import Frame
from clavicle.core.skeleton import HEAD, HIPS, NECK
from clavicle.models.synthesis import bodies, furniture
from clavicle.models.synthesis.beds import Bed, empty_bed
from clavicle.models.synthesis.figures import Actor, Figure, as_child, dress, proportioned, stage
from clavicle.models.synthesis.geometry import Y, Z, turn
from clavicle.models.synthesis.low_poses import SUPINE, crouching_pose, falling_pose, lying_pose, random_roll
from clavicle.models.synthesis.poses import Posture, aim_arms, pose_of, random_arms, random_stance
from clavicle.models.synthesis.scene import POSTURE_SHARES, Backdrop, Recipe, Scene, Viewpoint, walls
from clavicle.models.synthesis.shapes import Cloth, Prop, Shape

HEAD_COUNT_SHARES = (0.03, 0.2, 0.19, 0.17, 0.15, 0.11, 0.09, 0.06)  # of rooms with 0 to 7 people
MOCAP_SHARES = {"standing": 0.45, "crouching": 0.55, "fallen": 0.25, "falling": 0.4}  # where there is any
BACKGROUND_SHARE, EMPTY_BACKGROUND_SHARE = 0.12, 0.45  # of scenes with people, and without
CLOSE_UP_SHARES = {"still life": 0.35, "ward": 0.1}  # seen from just above the furniture
EMPTY_BED_SHARE = 0.2  # of wards
ON_FOOT_SHARE = 0.8  # of people in a hall, at the least
HALL_DEPTH = 9.3  # metres to the farthest person


def compose(rng: Generator, recipe: Recipe) -> Scene:
    still_life = rng.random() < recipe.still_life
    shares = np.cumsum([recipe.theatre, recipe.ward, recipe.hall])
    kind = ("theatre", "ward", "hall", "room")[shares.searchsorted(rng.random(), "right")]
    room = _Room(rng, recipe, kind, still_life)
    if recipe.people is not None:
        count = recipe.people
    elif kind == "room":
        count = rng.choice(len(HEAD_COUNT_SHARES), p=HEAD_COUNT_SHARES)
    else:
        count = int(rng.choice([1, 1, 1, 2, 3]) if kind == "ward" else rng.integers(4, 8))
    is_vacant = kind == "ward" and (still_life or (recipe.people is None and rng.random() < EMPTY_BED_SHARE))
    if is_vacant or (still_life and room.close_up and rng.random() < 0.5):
        room.add_empty_bed()
    for _ in range(0 if still_life else count):
        room.add_person()
    for _ in range((rng.integers(recipe.clutter + 1) + 6 * still_life) // (2 if room.overhead else 1)):
        room.add_furniture(close=still_life and rng.random() < 0.6)
    scene = room.scene
    if recipe.backgrounds and rng.random() < (BACKGROUND_SHARE if scene.actors else EMPTY_BACKGROUND_SHARE):
        return _against(recipe.backgrounds[int(rng.integers(len(recipe.backgrounds)))], scene, rng)
    return scene


def _against(background: Frame, scene: Scene, rng: Generator) -> Scene:
    """The scene with a real room for its walls: pushed back, shrunk, shifted, turned and mirrored."""
    depth, camera = background.metres(), background.camera
    distance = rng.uniform(3.5, 8) if scene.actors else rng.uniform(1.2, 7)
    push = max(distance / np.median(depth[depth > 0]), 0.8) if depth.any() else 1.0
    angle = rng.uniform(0, math.tau) if rng.random() < 0.3 else rng.normal(0, 0.1)
    lens = camera.fx * push ** rng.random() * turn(Z, angle)[:2] * (rng.choice([-1, 1]), 1, 1)
    lens[:, 2] = rng.uniform(0.3, 0.7, 2) * (camera.width, camera.height)
    shell, *furnishings = scene.props
    floor = [replace(shell, shapes=shell.shapes[:1])] * (rng.random() < 0.5)
    props = floor + furnishings if scene.actors else floor
    return replace(scene, props=props, backdrop=Backdrop(depth * np.float32(push), lens))


class _Room:
    """A scene being filled, and the floor that is still free."""

    def __init__(self, rng: Generator, recipe: Recipe, kind: str, still_life: bool) -> None:
        self.rng, self.recipe, self.kind = rng, recipe, kind
        self.overhead = rng.random() < (max(recipe.overhead, 0.5) if kind == "ward" else recipe.overhead)
        self.reach = 1.0  # under 1, it draws a steep view's people in
        self.close_up = rng.random() < CLOSE_UP_SHARES.get("still life" if still_life else kind, 0)
        if self.close_up:
            self.overhead, height, pitch = True, rng.uniform(1.3, 2.1), rng.uniform(0.5, 1.4)
        elif self.overhead:
            height = rng.uniform(2.3, 3.4) if kind == "ward" else rng.uniform(2.4, 4.2)
            pitch = min(rng.uniform(0.9, 1.8), math.pi / 2)
        else:
            high = rng.random() < (0.75 if kind == "ward" else 0.35)
            height = rng.uniform(1.9, 3) if high else rng.uniform(0.6, 1.9)
            self.reach = 0.45 if height > 2.3 and kind != "hall" and rng.random() < 0.2 else 1.0
            aim = rng.uniform(3, 9) if kind == "hall" else rng.uniform(1.8, 4) * self.reach
            level = 0.6 if kind == "ward" or recipe.posture == "fallen" else rng.uniform(0.7, 1.2)
            pitch = math.atan2(height - level, aim) + rng.normal(0, 0.1) + still_life * rng.uniform(0, 0.4)
        roll = rng.normal(0, 0.04)
        if rng.random() < recipe.rolled:
            roll = rng.choice([-1, 1]) * rng.uniform(*recipe.roll)
        self.far, self.yaw = rng.uniform(*((7, 13) if kind == "hall" else (2.5, 9))), rng.normal(0, 0.5)
        self.left, self.right = rng.uniform(0.8, 5, 2) + self.overhead + 2 * (kind == "hall")
        shell = walls(self.left, self.right, self.far, max(height + 0.2, rng.uniform(2.5, 3.5)), self.yaw)
        self.scene = Scene(Viewpoint(height, pitch, roll), [shell])
        self.taken: list[np.ndarray] = []
        self.bedside: list[tuple[np.ndarray, np.ndarray]] = []  # free places round a bed, with a facing

    def _free_spot(
        self, nearest: float, farthest: float, clearance: float, breadth: float = 1.0
    ) -> np.ndarray | None:
        """A point on the floor. A `breadth` under 1 keeps it to the middle of the view."""
        rng, view = self.rng, self.scene.viewpoint
        for _ in range(8):
            if self.taken and rng.random() < 0.3:
                point = self.taken[rng.integers(len(self.taken))] + rng.normal(0, 0.55, 3) * (1, 0, 1)
            elif self.overhead:
                drop = view.height - 0.8
                point = np.array([rng.uniform(-0.65, 0.65), 0, rng.uniform(-0.5, 0.6)]) * drop * breadth
                point[2] += drop / math.tan(view.pitch)
            else:
                distance = rng.uniform(nearest, farthest)
                point = np.array([rng.uniform(-0.7, 0.7) * breadth, 0, self.reach]) * distance
            x, _, z = turn(Y, -self.yaw) @ point
            inside = z < self.far - 0.2 and -self.right + 0.2 < x < self.left - 0.2
            ahead = self.overhead or point[2] > nearest * self.reach
            if inside and ahead and all(math.dist(point, other) > clearance for other in self.taken):
                return point
        return None

    def _claim(self, origin: np.ndarray, facing: np.ndarray, lengthwise: bool) -> None:
        self.taken += [origin + along * facing[:, 2] for along in ((0, -0.6, 0.6) if lengthwise else (0,))]

    def _random_posture(self) -> Posture:
        postures = self.recipe.posture
        if isinstance(postures, str):
            return postures
        if self.kind == "hall" and self.rng.random() < ON_FOOT_SHARE:
            return "standing"
        shares = np.array([POSTURE_SHARES[posture] for posture in postures])
        return postures[self.rng.choice(len(postures), p=shares / shares.sum())]

    def add_person(self) -> None:
        rng = self.rng
        patient = self.kind in ("theatre", "ward") and not self.taken
        posture = "lying" if patient else self._random_posture()
        farthest = min(self.far + 0.5, HALL_DEPTH if self.kind == "hall" else 7.5)
        span = 0.8 if rng.random() < 0.12 else 1.6, rng.uniform(2.9, farthest)
        if self.kind == "hall":
            span = span[0], farthest
        elif posture in ("lying", "fallen"):
            span = 2.0, max(span[1], 3.5)
        elif not self.taken and rng.random() < 0.08:  # as if at the camera's own desk
            span = 0.5, 1.5
        origin = self._free_spot(*span, clearance=0.45, breadth=0.5 if patient else 1.0)
        facing = turn(Y, rng.normal(math.pi, 0.5) if rng.random() < 0.35 else rng.uniform(0, math.tau))
        if self.recipe.turn is not None:
            facing = turn(Y, math.pi + rng.uniform(-1, 1) * self.recipe.turn)
        if self.bedside and rng.random() < 0.8:
            posture, (origin, facing) = "standing", self.bedside.pop(rng.integers(len(self.bedside)))
        if origin is None:
            return
        self._claim(origin, facing, posture in ("lying", "fallen"))
        figure = self._random_figure(adult=self.kind == "theatre")
        if posture == "lying":
            self._add_in_bed(figure, facing, origin, patient)
            return
        pose, lying = self._random_pose(posture, figure.body)
        actor = self._add_actor(figure, pose, facing, origin, lying)
        if posture == "sitting":
            seat = furniture.seat(
                rng, actor.joints[HIPS, 1].mean() - 0.14 * figure.proportions[bodies.PELVIS]
            )
            self.scene.props.append(Prop(seat, facing, origin))
        if rng.random() < {"sitting": 0.45, "standing": 0.12}.get(posture, 0):
            self.scene.props.append(Prop(furniture.table(rng), facing, origin + facing @ (0, 0, 0.75)))

    def _random_figure(self, adult: bool) -> Figure:
        rng, recipe = self.rng, self.recipe
        figure = dress(rng, recipe.bodies[int(rng.integers(len(recipe.bodies)))])
        if not adult and rng.random() < recipe.children:
            return as_child(figure, recipe.stature * rng.uniform(*recipe.child_height))
        head, arms, legs = rng.normal(1, (0.04, 0.02, 0.02))
        return proportioned(figure, head, arms, legs, recipe.stature * rng.uniform(0.94, 1.04))

    def _random_pose(self, posture: Posture, body: int) -> tuple[np.ndarray, bool]:
        """Bone rotations, and whether the torso rests on the floor."""
        rng, mocap = self.rng, self.recipe.mocap
        captured = () if mocap is None else mocap.get(posture, ())
        if len(captured) and rng.random() < MOCAP_SHARES[posture]:
            pose = captured[rng.integers(len(captured))].astype(float)
            if posture == "standing" and rng.random() < 0.35:
                aim_arms(pose, body, random_arms(rng))
            return pose, posture == "fallen"
        if posture == "fallen":
            return lying_pose(rng, body, random_roll(rng)), True
        if posture in ("crouching", "falling"):
            return (crouching_pose if posture == "crouching" else falling_pose)(rng, body), False
        return pose_of(random_stance(rng, posture == "sitting"), body), False

    def _add_actor(
        self, figure: Figure, pose: np.ndarray, facing: np.ndarray, origin: np.ndarray, lying: bool
    ) -> Actor:
        self.scene.actors.append(stage(figure, pose, facing, origin, len(self.scene.actors) + 1, lying))
        return self.scene.actors[-1]

    def _add_in_bed(self, figure: Figure, facing: np.ndarray, origin: np.ndarray, patient: bool) -> None:
        rng, surgery = self.rng, patient and self.kind == "theatre"
        bed = Bed.operating_table(rng) if surgery else Bed.random(rng)
        flat_on_back = bed.backrest > 0.4 or (surgery and rng.random() < 0.85)
        roll = rng.normal(SUPINE, 0.06) if flat_on_back else random_roll(rng)
        sunk = rng.uniform(-0.03, 0.02) if surgery else rng.uniform(0, 0.1)
        room_to_move = bed.half_width - 0.27
        place = rng.uniform(-1, 1) * room_to_move * 0.7, bed.height - sunk, rng.normal(0, 0.05)
        askew = turn(Y, rng.normal(0, 0.03 + 0.25 * room_to_move))
        pose = lying_pose(rng, figure.body, roll, bed.backrest)
        actor = self._add_actor(figure, pose, facing @ askew, origin + facing @ place, lying=True)

        joints, body = ((points - origin) @ facing for points in (actor.joints, actor.vertices))
        pieces: list[Shape | Cloth] = [*bed.frame(rng)]
        if rng.random() < (0.25 if surgery else 0.75):
            pieces.append(bed.pillow(rng, joints[HEAD, 0] / 2, joints[HEAD, 2] - rng.uniform(0, 0.06)))
        if rng.random() < (0.6 if surgery else 0.7):
            to_the_neck = rng.random() < 0.6
            top = joints[NECK, 2] + (rng.uniform(-0.08, 0.1) if to_the_neck else rng.uniform(0.1, 0.8))
            if rng.random() < 0.3:  # the arms lie on top
                body = body[~np.isin(bodies.load_bodies().skin_bones[:, 0], bodies.ARM_BONES)]
            pieces.append(bed.cover(rng, body, top))
        self.scene.props.append(Prop(pieces, facing, origin))
        if patient:
            self._free_bedside(bed.half_width, facing, origin)

    def _free_bedside(self, half_width: float, facing: np.ndarray, origin: np.ndarray) -> None:
        rng = self.rng
        self.bedside = [
            (
                origin + facing @ (side * (half_width + rng.uniform(0.18, 0.32)), 0, rng.normal(along, 0.05)),
                facing @ turn(Y, -side * math.pi / 2 + rng.normal(0, 0.4)),
            )
            for side in (-1, 1)
            for along in (-0.6, 0, 0.6)
        ]

    def add_empty_bed(self) -> None:
        facing = turn(Y, self.rng.uniform(0, math.tau))
        if (origin := self._free_spot(1.5, 4, clearance=0, breadth=0.6)) is not None:
            self._claim(origin, facing, lengthwise=True)
            self.scene.props.append(Prop(empty_bed(self.rng), facing, origin))

    def add_furniture(self, close: bool) -> None:
        rng = self.rng
        span = (0.6, 2.5) if close else (rng.uniform(1.3, 3.4), self.far + 1)
        if (origin := self._free_spot(*span, clearance=0.9 if self.kind == "ward" else 0.65)) is not None:
            yaw = self.yaw + rng.integers(4) * math.pi / 2 + rng.normal(0, 0.4) * (rng.random() < 0.5)
            self.scene.props.append(Prop(furniture.any_piece(rng), turn(Y, yaw), origin))
