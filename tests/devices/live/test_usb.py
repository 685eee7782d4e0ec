import os

import pytest

from clavicle.devices.live import usb

FAMILY = usb.Family("Xtion", r"1d27:.*", "Check the cable.", "OpenNI2", "Install the driver.")


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.setattr(usb, "DEVICES", tmp_path / "usb")

    def plug_in(vendor, product):
        (usb.DEVICES / "2-1:1.0").mkdir(parents=True)
        (usb.DEVICES / "2-1").mkdir()
        for name, value in {"idVendor": vendor, "idProduct": product, "busnum": 2, "devnum": 14}.items():
            (usb.DEVICES / "2-1" / name).write_text(f"{value}\n")

    return plug_in


@pytest.mark.parametrize(
    ("back_end", "ids", "advice"),
    [("openni2", ("2bc5", "0669"), "K4A Wrapper"), ("realsense", ("8086", "0b64"), "cannot use it live")],
)
def test_models_that_their_familys_driver_does_not_serve(plug_in, back_end, ids, advice):
    family = pytest.importorskip(f"clavicle.devices.{back_end}.camera", exc_type=ImportError).FAMILY
    plug_in(*ids)
    assert advice in str(usb.not_found(family))


@pytest.mark.parametrize(
    ("vendor", "allowed", "advice"),
    [
        ("046d", True, "No Xtion is plugged in. Check the cable."),
        ("1d27", False, "you lack USB permission for it. Install the udev rules of OpenNI2"),
        ("1d27", True, "no driver accepts it. Install the driver."),
        (None, True, "may not be plugged in"),
    ],
)
def test_each_cause_gets_its_own_advice(plug_in, monkeypatch, vendor, allowed, advice):
    monkeypatch.setattr(os, "access", lambda node, _: allowed or node != usb.NODES / "002" / "014")
    if vendor:
        plug_in(vendor, "0601")
    assert advice in str(usb.not_found(FAMILY))
    assert ("permission" in usb.cannot_open(FAMILY, "busy")) != allowed
