import json

import cv2
import numpy as np
import pytest

from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, open_source, open_writer

CAMERA = {"fx": 9.0, "fy": 9.5, "cx": 3.5, "cy": 2.5, "width": 8, "height": 6, "fps": 10, "sequence": True}


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1])


@pytest.fixture
def make(tmp_path):
    """A folder in which each depth picture holds 1000 plus its place in the list; colour, 20 times it."""

    def make(depths, colors=(), camera=CAMERA):
        root = tmp_path / "salle d’opération 2"
        for index, name in enumerate(depths):
            save(root / name, np.full((6, 8), 1000 + index, np.uint16))
        for index, name in enumerate(colors):
            save(root / name, np.full((12, 16, 3), (0, 0, 20 * index), np.uint8))
        if camera is not None:
            (root / "Camera.JSON").write_bytes(
                camera if isinstance(camera, bytes) else json.dumps(camera).encode()
            )
        return root

    return make


def contents(source):
    return [(f.depth[0, 0] - 1000, None if f.color is None else round(f.color[0, 0, 0] / 20)) for f in source]


@pytest.mark.parametrize(
    ("depth", "color"),
    [
        ("depth/{:06}.png", "color/{:06}.jpg"),
        ("Depth/{}.PNG", "RGB/{}.JPEG"),
        ("DEPTH/depth_{}.png", "Colour/img{:04}.png"),
        ("depth/cam1_{}_d2.png", "rgb/cam1_{}_c1.jpg"),
        ("depth/{}.pgm", "rgb/{}.ppm"),
        ("depth/Frame ({}).tiff", "rgb/frame ({}).bmp"),
    ],
)
def test_frames_come_in_natural_order_with_their_own_colour(make, depth, color):
    root = make(
        [depth.format(n) for n in (1, 2, 9, 10, 100)], [color.format(n) for n in (1, 9, 10, 100, 101)]
    )
    with open_source(root) as source:
        assert contents(source) == [(0, 0), (1, None), (2, 1), (3, 2), (4, 3)]
        assert [frame.index for frame in source] == [0, 1, 2, 3, 4]
        assert source.times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
        assert (source.info.name, source.info.assumed, source.info.notes) == (root.name, (), ())


def test_stray_files_are_left_out(make):
    strays = ["preview.png", "1 copy.png", "1 (1).png", "2 - Copy.png", "._0.png", "2.jpg", "old.png/0.png"]
    root = make([f"depth/{name}" for name in ["0.png", "1.png", "2.png", *strays]])
    save(root / "depth/Screenshot 2026-01-02.png", np.zeros((9, 9, 3), np.uint8))
    for name in ("Thumbs.db", ".DS_Store", "notes 1.txt"):
        (root / "depth" / name).write_text("stray")
    with open_source(root) as source:
        assert source.info.frames == 3
        assert contents(source) == [(0, None), (1, None), (2, None)]
        assert "and 5 more" in source.info.notes[0]


def test_stills_may_have_any_names(make):
    names = ["hall", "lab 1", "lab 2", "ward2", "ward10", "yard"]
    camera = CAMERA | {"fps": None, "sequence": False}
    with open_source(
        make([f"depth/{n}.png" for n in names], [f"rgb/{n}.jpg" for n in names], camera)
    ) as source:
        assert contents(source) == [(index, index) for index in range(6)]
        assert (source.info.fps, source.read(1).sequence, source.info.notes) == (None, False, ())


def test_the_depth_folder_itself_can_be_named(make):
    with open_source(make(["depth/0.png"], ["rgb/0.png"]) / "depth") as source:
        assert (source.info.camera.fx, source.info.has_color) == (9, True)


def test_depth_and_colour_may_share_one_folder(make):
    root = make([f"frame-{n:06}.depth.png" for n in range(3)], [f"frame-{n:06}.color.png" for n in range(3)])
    with open_source(root) as source:
        assert contents(source) == [(0, 0), (1, 1), (2, 2)]


def test_timestamp_names_give_times_pairs_and_the_date(make):
    depths = [
        f"depth/{stamp}.png" for stamp in ("1305031102.16", "1305031102.2", "1305031102.235", "1305031103")
    ]
    root = make(depths, [f"rgb/1305031102.{stamp}.png" for stamp in ("100", "175", "211", "243")], None)
    with open_source(root) as source:
        assert contents(source) == [(0, 1), (1, 2), (2, 3), (3, None)]
        assert source.times == pytest.approx([0, 0.04, 0.075, 0.84], abs=1e-6)
        assert (source.info.captured.year, source.info.depth_scale) == (2011, 0.001)
    (root / "depth.txt").write_text("# depth maps\n# file: 'rgbd_dataset_freiburg1_xyz.bag'\n")
    with open_source(root) as source:
        assert source.info.depth_scale == 0.0002
        assert "Assumed 0.2 mm" in source.info.notes[-1]


@pytest.mark.parametrize("step", [0.033, 33, 33_000, 33_000_000])
def test_names_may_count_time_in_any_unit(make, step):
    names = [
        f"depth/{step * (1000 + index + (index > 2)):{'.3f' if step < 1 else 'd'}}.png" for index in range(6)
    ]
    with open_source(make(names, camera=CAMERA | {"fps": None})) as source:
        assert source.times == pytest.approx(0.033 * np.array([0, 1, 2, 4, 5, 6]))


def test_every_thirtieth_frame_is_not_taken_for_milliseconds(make):
    with open_source(
        make([f"depth/{30 * index}.png" for index in range(4)], camera=CAMERA | {"fps": 1})
    ) as source:
        assert source.times.tolist() == [0, 1, 2, 3]


def test_a_given_rate_replaces_a_recordings_own_times(tmp_path, record, events_of):
    for path in record(tmp_path / "folder"), record(tmp_path / "file.oni"):
        assert [frame.time for frame in events_of(path, fps=4)] == [index / 4 for index in range(8)]


def test_mirror_images_are_flipped_back_with_their_lens(tmp_path, record, frames, events_of):
    frame = events_of(record(tmp_path / "folder"), mirrored=True)[0]
    assert (frame.depth == frames[0].depth[:, ::-1]).all() and frame.camera.cx == 63 - frames[0].camera.cx


def test_what_is_unknown_is_assumed_aloud_or_taken_from_options(make):
    root = make(["depth/0.png", "depth/1.png"], camera=None)
    with open_source(root) as source:
        assert source.info.assumed == ("fx", "fy", "cx", "cy", "depth_scale")
        assert all(option in " ".join(source.info.notes) for option in ("--fx", "--depth-scale", "--fps"))
    with open_source(root, fx=9, fy=9, cx=4, cy=3, depth_scale=0.0001, fps=5) as source:
        assert (source.info.assumed, source.info.notes, source.times[1]) == ((), (), 0.2)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CAMERA).encode("utf-8-sig"),
        json.dumps(CAMERA, indent=2).replace("\n", "\r\n").encode("utf-16"),
        json.dumps({key.upper(): str(value) for key, value in CAMERA.items()} | {"note": "é"}).encode(),
    ],
)
def test_camera_json_as_editors_save_it(make, text):
    with open_source(make(["depth/0.png"], camera=text)) as source:
        assert (source.info.camera.fy, source.info.fps, source.info.sequence) == (9.5, 10, True)


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (b'{"fx": 9,}', "not valid JSON.*line 1"),
        (b"[9]", "one JSON object"),
        (CAMERA | {"fx": "9,5"}, '"fx".*number'),
        (CAMERA | {"fy": float("nan")}, '"fy".*number'),
        (CAMERA | {"fx": -9}, "fit no lens"),
        (CAMERA | {"fps": 0}, '"fps"'),
        (CAMERA | {"sequence": "maybe"}, "true or false"),
        (CAMERA | {"depth_scale": 1}, "no depth unit"),
        (CAMERA | {"width": 16, "height": 12}, "16x12 pixels, but the depth pictures have 8x6"),
    ],
)
def test_a_wrong_camera_json_is_explained(make, camera, cause):
    with pytest.raises(ClavicleError, match=cause):
        open_source(make(["depth/0.png"], camera=camera))


@pytest.mark.parametrize(("name", "shape"), [("0.png", (6, 8)), ("0.png", (6, 8, 3)), ("0.jpg", (6, 8))])
def test_pictures_of_depth_are_refused(tmp_path, name, shape):
    save(tmp_path / "depth" / name, np.zeros(shape, np.uint8))
    with pytest.raises(ClavicleError, match=r"8-bit.*does not hold the distances"):
        open_source(tmp_path)


def test_each_bad_picture_is_one_gap(make, events_of, capfd):
    root = make([f"depth/{n}.png" for n in range(7)], camera=None)
    save(root / "depth/0.png", np.zeros((3, 4), np.uint16))
    save(root / "depth/2.png", np.zeros((6, 8), np.uint8))
    (root / "depth/3.png").write_bytes((root / "depth/3.png").read_bytes()[:-20])
    (root / "depth/5.png").write_bytes(b"")
    events = events_of(root)
    assert [event.index for event in events if not isinstance(event, Gap)] == [1, 4, 6]
    assert "4x3 pixels instead of 8x6 (0.png)" in events[0].message
    assert capfd.readouterr().err == ""


def test_overwriting_spares_pictures_that_are_not_a_recordings(make, info):
    root = make(["depth/holiday.png"])
    with pytest.raises(ClavicleError, match=r"holiday\.png"):
        open_writer(root, info, overwrite=True)


def test_a_recording_keeps_its_times_when_frames_are_deleted(tmp_path, record):
    (record(tmp_path / "a") / "depth/000001.png").unlink()
    with open_source(tmp_path / "a") as source:
        assert source.times[[1, -1]] == pytest.approx([0.067, 0.533])
