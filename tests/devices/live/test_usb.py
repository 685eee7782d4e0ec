import os

import pytest

from clavicle.devices.live import usb

FAMILY = usb.Family("Xtion", r"1d27:.*", "Check the cable.", "OpenNI2", "Install the driver.")


@pytest.mark.parametrize(
    ("vendor", "allowed", "advice"),
    [
        ("046d", True, "No Xtion is plugged in. Check the cable."),
        ("1d27", False, "you lack USB permission for it. Install the udev rules of OpenNI2"),
        ("1d27", True, "no driver accepts it. Install the driver."),
        (None, True, "may not be plugged in"),
    ],
)
def test_each_cause_gets_its_own_advice(tmp_path, monkeypatch, vendor, allowed, advice):
    monkeypatch.setattr(usb, "DEVICES", tmp_path / "usb")
    monkeypatch.setattr(os, "access", lambda node, _: allowed or node != usb.NODES / "002" / "014")
    if vendor:
        (usb.DEVICES / "2-1:1.0").mkdir(parents=True)
        (usb.DEVICES / "2-1").mkdir()
        for name, value in {"idVendor": vendor, "idProduct": "0601", "busnum": 2, "devnum": 14}.items():
            (usb.DEVICES / "2-1" / name).write_text(f"{value}\n")
    assert advice in str(usb.not_found(FAMILY))
    assert ("permission" in usb.cannot_open(FAMILY, "busy")) != allowed
