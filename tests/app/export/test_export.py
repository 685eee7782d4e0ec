"""Each format, checked with a reader that is not ours."""

import json
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from trc import TRCData

from clavicle.app.palette import id_color
from clavicle.devices import Gap

WALK = [{1: (index / 10, 3), 2: (-1, 4)} for index in range(5)] + [{}, {2: (-1, 4)}]


@pytest.fixture
def log(stage, tmp_path):
    return stage.write_log(tmp_path / "log.jsonl", WALK)


@pytest.fixture
def export(command, tmp_path):
    def run(log, name, *options):
        done = command("export", log, tmp_path / name, *options)
        assert done.status == 0, done.err
        return tmp_path / name

    return run


def test_csv(export, log):
    table = pd.read_csv(export(log, "out.csv"), parse_dates=["utc"])
    assert table[["frame", "id"]].values.tolist()[-3:] == [[4, 1], [4, 2], [6, 2]]
    assert (len(table), table.id.dtype, table.head_visible.dtype) == (11, np.int64, np.int64)
    row = table.iloc[2]
    assert (row.source, row.utc, row.time) == ("ward.oni", pd.Timestamp("2026-03-04 05:06:07.1Z"), 0.1)
    assert (row.head_x, row.head_y, row.head_z, row.head_room_z, row.head_v) == (0.1, -0.45, 3, 1.65, 38.5)
    assert (row.left_elbow_angle, row.left_hip_angle) == (90, 180)
    assert (row.left_wrist_visible, row.right_wrist_visible, row.right_wrist_x) == (1, 0, -0.1)


def test_csv_leaves_the_unknown_empty(export, stage, tmp_path):
    log = stage.write_log(tmp_path / "log.jsonl", [stage.result(0, {1: (0, 3)}, room=None)])
    row = pd.read_csv(export(log, "out.csv"), keep_default_na=False).iloc[0]
    assert {row.right_elbow_angle, row.left_knee_angle, row.left_ankle_x, row.head_room_z} == {""}


@pytest.mark.parametrize(
    ("name", "cell"), [('Zoë, "A"\n', 'Zoë, "A"\n'), ("=1+1", "'=1+1"), ("@home", "'@home")]
)
def test_a_name_stays_text_in_a_spreadsheet(export, stage, tmp_path, name, cell):
    log = stage.write_log(tmp_path / "log.jsonl", WALK, replace(stage.info, name=name))
    assert set(pd.read_csv(export(log, "out.csv")).source) == {cell}


def test_options_pick_and_strip(export, log):
    path = export(log, "out.csv", "--ids", "1", "--start", 0.1, "--end", 0.3, "--anonymous", "--raw")
    assert pd.read_csv(path)[["frame", "id", "head_z"]].values.tolist() == [
        [frame, 1, 3.01] for frame in (1, 2, 3)
    ]
    assert b"ward" not in path.read_bytes() and b"2026" not in path.read_bytes()


def test_coco_scores_perfectly_against_the_truth(export, log, stage):
    labels = []
    for frame, places in enumerate(WALK):
        for xy, box in zip(stage.people(places).xy, stage.people(places).box, strict=True):
            keypoints = np.column_stack([xy[:10], np.full(10, 2)]).ravel().tolist()
            labels.append(
                {
                    "id": len(labels) + 1,
                    "image_id": frame,
                    "category_id": 1,
                    "iscrowd": 0,
                    "num_keypoints": 10,
                }
                | {"keypoints": keypoints, "bbox": box.tolist(), "area": box[2] * box[3]}
            )
    truth = COCO()
    images = [{"id": frame} for frame in range(len(WALK))]
    truth.dataset = {"info": {}, "images": images, "annotations": labels, "categories": [{"id": 1}]}
    truth.createIndex()
    for kind in ("keypoints", "bbox"):
        scorer = COCOeval(truth, truth.loadRes(str(export(log, f"{kind}.json", "--upper-body"))), kind)
        scorer.params.kpt_oks_sigmas = np.full(10, 0.01)
        scorer.evaluate(), scorer.accumulate(), scorer.summarize()
        assert scorer.stats[0] == pytest.approx(1)
    first = json.loads(export(log, "whole.json").read_text())[0]
    assert first["keypoints"][2::3] == [2] * 9 + [1, 2, 2, 0, 0]


def read_trc(path):
    data = TRCData()
    data.load(str(path))
    return data


def test_trc_has_a_file_for_each_person_with_y_up(export, log):
    folder = export(log, "out.trc").parent
    assert sorted(path.name for path in folder.iterdir()) == ["log.jsonl", "out-1.trc", "out-2.trc"]
    data = read_trc(folder / "out-1.trc")
    assert (data["NumFrames"], data["NumMarkers"], data["DataRate"], data["Units"]) == (5, 14, 10, "m")
    np.testing.assert_allclose(data["head"], [(frame / 10, 1.65, -3) for frame in range(5)])
    assert np.isnan(data["left_ankle"]).all()


def test_trc_is_evenly_sampled_and_bridges_only_short_absences(export, stage, tmp_path):
    times = np.cumsum(np.random.default_rng(0).uniform(0.03, 0.2, 600))
    times[300:] += 2
    results = [stage.result(index, {1: (time / 10, 3)}, time=time) for index, time in enumerate(times)]
    export(stage.write_log(tmp_path / "log.jsonl", results), "out.trc", "--rate", 25)
    data = read_trc(tmp_path / "out-1.trc")
    at, x = np.array(data["Time"]), np.array(data["head"])[:, 0]
    np.testing.assert_allclose(at, np.arange(times[0], times[-1], 0.04), atol=1e-5)
    np.testing.assert_allclose(x, np.where((times[299] < at) & (at < times[300]), np.nan, at / 10), atol=2e-4)


def read_video(path):
    """RGB pictures, and their times."""
    video, pictures, times = cv2.VideoCapture(str(path)), [], []
    while (read := video.read())[0]:
        pictures.append(read[1][..., ::-1].astype(int))
        times.append(video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
    return pictures, times


@pytest.mark.parametrize("long_log", [0, 10**9])
def test_video_keeps_every_frame_and_its_time(export, stage, tmp_path, monkeypatch, long_log):
    monkeypatch.setattr("clavicle.app.export.video.LONG_LOG", long_log)
    odd = replace(stage.info, camera=replace(stage.camera, width=161))
    log = stage.write_log(tmp_path / "log.jsonl", [{1: (0, 2)}, Gap("dropped", 1, ""), {}, {2: (0, 2)}], odd)
    pictures, times = read_video(export(log, "out.mp4"))
    assert times == pytest.approx([0, 0.2, 0.3])
    u, v = stage.camera.project(np.array([0.2, 0.5, 2])).round().astype(int)  # on the left thigh
    for picture, color in zip(pictures, [id_color(1), (24, 24, 24), id_color(2)], strict=True):
        assert np.abs(picture[v, u] - color).max() < 60


def test_video_over_the_depth(command, export, stage, wall_pipeline, tmp_path):
    recording, log = stage.write_recording(tmp_path / "wall", [1000, 5000]), tmp_path / "log.jsonl"
    command(recording, "--no-gui", "--log", log, "--rotate", 90, "--loop", "--frames", 3)
    pictures, _ = read_video(export(log, "out.mp4", "--recording", recording))
    assert pictures[0].shape == (160, 120, 3)
    assert [picture[2, 2].mean() > 128 for picture in pictures] == [True, False, True]

    other = stage.write_recording(tmp_path / "other" / "wall", [2000, 5000])
    assert "not the recording" in command("export", log, tmp_path / "wrong.mp4", "--recording", other).err


@pytest.mark.parametrize("suffix", [".csv", ".json", ".trc", ".mp4"])
@pytest.mark.parametrize(("options", "message"), [(["--ids", "1,9"], "id 9"), (["--start", 60], "no frames")])
def test_a_failed_export_leaves_things_as_they_were(command, log, suffix, options, message):
    (out := log.with_name(f"out{suffix}")).write_text("precious")
    done = command("export", log, out, "--overwrite", *options)
    assert done.status == 1 and message in done.err
    assert out.read_text() == "precious" and len(list(log.parent.iterdir())) == 2


@pytest.mark.parametrize(("out", "existing"), [("out.csv", "out.csv"), ("out.trc", "out-2.trc")])
def test_nothing_is_replaced_unless_asked(command, log, out, existing):
    log.with_name(existing).write_text("precious")
    assert "--overwrite" in command("export", log, log.with_name(out)).err
    assert log.with_name(existing).read_text() == "precious" and len(list(log.parent.iterdir())) == 2


@pytest.mark.parametrize("suffix", [".csv", ".json", ".trc"])
def test_memory_does_not_grow_with_the_log(export, stage, tmp_path, suffix):
    result, peaks = stage.result(0, {1: (0, 3)}), []
    for length in (600, 2400):
        results = (replace(result, frame=stage.frame(index)) for index in range(length))
        log = stage.write_log(tmp_path / f"{length}.jsonl", results)
        tracemalloc.start()
        export(log, f"{length}{suffix}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]
