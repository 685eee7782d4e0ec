import json

import pytest


@pytest.fixture(scope="session")
def calibration():
    """An Azure Kinect's, with round numbers."""

    def camera(purpose, size, parameters):
        return {
            "Purpose": f"CALIBRATION_CameraPurpose{purpose}",
            "SensorWidth": size[0],
            "SensorHeight": size[1],
            "Intrinsics": {"ModelParameters": parameters + [0] * (14 - len(parameters))},
            "Rt": {"Rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "Translation": [0, 0, 0]},
        }

    cameras = [
        camera("Depth", (1024, 1024), [0.5, 0.5, 0.5, 0.5, -0.3]),
        camera("PhotoVideo", (4096, 3072), [0.5, 0.5, 0.48, 0.64]),
    ]
    return json.dumps({"CalibrationInformation": {"Cameras": cameras}})
