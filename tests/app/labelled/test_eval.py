import gzip
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from clavicle.app.labelled.folders import label_files, shoots
from clavicle.devices import open_source


@pytest.fixture
def figures(command):
    def run(*words):
        result = command("eval", *words, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return run


@pytest.fixture
def logs(tmp_path, examples, write_log):
    write_log(tmp_path / "logs/monday.jsonl", [example.labels for example in examples[:5]])
    write_log(tmp_path / "logs/tuesday.jsonl", [example.labels[:0] for example in examples[5:]])
    return tmp_path / "logs"


@pytest.mark.parametrize("protocol", ["clavicle", "paper"])
def test_a_log_its_gzip_and_its_coco_export_score_alike(days, logs, figures, command, protocol):
    log = logs / "monday.jsonl"
    assert command("export", log, logs / "coco.json").status == 0
    for name in ("monday.jsonl", "coco.json"):
        (logs / f"{name}.gz").write_bytes(gzip.compress((logs / name).read_bytes()))
        for path in (logs / name, logs / f"{name}.gz"):
            scores = figures(days / "monday", path, "--protocol", protocol)
            assert (scores["frames"], scores["pck"], scores["pck_wrist"]) == (5, 100, 100)


def test_a_folder_of_sets_is_scored_set_by_set_and_pooled(days, logs, figures, command):
    scores = figures(days, logs)
    monday, tuesday = scores["sets"].values()
    assert (monday["recall"], monday["within_10cm"], tuesday["recall"]) == (100, 100, 0)
    assert scores["recall"] == pytest.approx(100 * monday["people"] / scores["people"], abs=0.05)
    assert [line.split()[0] for line in command("eval", days, logs).out.splitlines()[1:]] == [
        "monday",
        "tuesday",
        "all",
    ]


def test_frames_are_found_by_file_name_whatever_the_ids(days, logs, figures):
    path = days / "monday/labels.json"
    file = json.loads(path.read_text())
    for entry in file["images"] + file["annotations"]:
        entry["image_id" if "image_id" in entry else "id"] += 1
    path.write_text(json.dumps(file))
    assert figures(path, logs / "monday.jsonl")["pck"] == 100


@pytest.mark.slow
def test_the_plot_is_drawn_and_not_replaced_unasked(days, logs, command, tmp_path):
    words = "eval", days, logs, "--plot", tmp_path / "curve.png"
    assert command(*words).status == 0
    with Image.open(tmp_path / "curve.png") as picture:
        assert len(picture.convert("RGB").getcolors(2**24)) > 10
    assert "--overwrite" in command(*words).err


@pytest.mark.parametrize(
    ("labels", "predictions", "message"),
    [
        ("days/monday", "logs/tuesday.jsonl", "image 3 (depth/000003.png) is frame 3"),
        ("days", "logs/monday.jsonl", "holds 2 labelled folders"),
        ("days", "days", "no monday.jsonl"),
        ("logs", "logs", "no labels.json"),
        ("days/monday", "absent.json", "Cannot read"),
        ("days/monday", "days/monday/camera.json", 'no "annotations"'),
        ("logs/monday.jsonl", "days/monday/labels.json", "not valid JSON"),
    ],
)
def test_files_that_do_not_belong_together(days, logs, command, tmp_path, labels, predictions, message):
    result = command("eval", tmp_path / labels, tmp_path / predictions)
    assert (result.status, result.out) == (1, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ("rtpose_kps", {"pck": 73.8, "pck_head": 91.0, "pck_hip": 56.4, "pck_wrist": 58.1}),
        ("openpose_kps", {"pck": 57.1, "pck_shoulder": 69.9, "pck_elbow": 57.6}),
        ("faster_rcnn_bbox", {"ap": 50.5, "ap50": 75.7}),
    ],
)
def test_mvors_published_figures(data, figures, results, expected):
    scores = figures(
        data / "mvor/camma_mvor_2018.json.gz", data / f"mvor/{results}.json.gz", "--protocol", "mvor"
    )
    assert {name: scores[name] for name in expected} == expected


def spoiled(labels, rng):
    """Labels as a poor tracker would report them: moved, missed, doubled and renamed."""
    labels = labels[np.repeat(np.arange(len(labels)), rng.choice(3, len(labels), p=[0.1, 0.8, 0.1]))]
    centres = labels.box[:, None, :2] + labels.box[:, None, 2:] / 2
    xy = np.where(np.isnan(labels.xy), centres, labels.xy)
    xy += rng.normal(0, 0.09, xy.shape) * labels.box[:, None, 3:]
    xy[rng.random(xy.shape[:2]) < 0.05] = np.nan
    ids = np.maximum(labels.ids, 1) + (rng.random(len(labels)) < 0.1)
    return replace(labels, ids=ids, xy=xy, xyz=labels.xyz + rng.normal(0, 0.06, labels.xyz.shape))


def test_the_clavicle_protocol_agrees_with_the_reference_scorer(data, write_log, figures, tmp_path):
    sets, rng = data / "evaluation/sets", np.random.default_rng(0)
    for file in label_files(sets):
        (shoot,), info = shoots(file), open_source(file.path.parent).info
        known = dict(zip(shoot.frames(), shoot.pictures, strict=True))
        nobody = shoot.pictures[0].labels[:0]
        found = [
            spoiled(known[frame].labels, rng) if frame in known else nobody for frame in range(info.frames)
        ]
        write_log(tmp_path / f"{shoot.name}.jsonl", found, info.camera, info.sequence)
    line = [sys.executable, data / "tools/score.py", sets, tmp_path]
    reference = json.loads(subprocess.run(line, capture_output=True, check=True).stdout)
    assert reference["tracks"]["id_switches"] > 0
    for group, expected in reference.items():
        (tmp_path / group).mkdir()
        for folder in sets.glob(f"{group}-*"):
            (tmp_path / group / folder.name).symlink_to(folder)
        ours = figures(tmp_path / group, tmp_path)
        assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=0.051)
