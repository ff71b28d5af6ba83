"""Only text is handled here: nothing connects to these addresses."""

import pytest

import jaxpedseg
from jaxpedseg.cli import main
from jaxpedseg.cli.inputs import _subfolders
from jaxpedseg.io.addresses import shown, without_secrets

WITH_SCHEME = {
    "rtsp://admin:hunter2@camera:554/main": "rtsp://camera:554",
    "rtsp://admin:hun@ter2@[::1]:554/main": "rtsp://[::1]:554",
    "rtsp://admin:hun ter2@camera/main": "rtsp://camera",
    "rtsp://camera:554/user=admin_password=hunter2_channel=1": "rtsp://camera:554",
    "http://camera:80/a?user=admin&pwd=hun@ter2": "http://camera:80",
    "http://camera?pwd=hun@ter2:80/x": "http://camera",
    "hls+https://hunter2@camera/a": "hls+https://camera",
    "rtsp://camera/password=hun@ter2_channel=1": "rtsp://***",
    "rtsp://admin:p@hun/#ter2@camera/main": "rtsp://***",
    "rtsp://admin:p@hun?x=ter2@camera/main": "rtsp://***",
    "rtsp://admin:hun[ter2@camera/main": "rtsp://***",
    "rtsp://admin:hunter2": "rtsp://***",
}
WITHOUT = {
    "admin:hunter2@127.0.0.1:8000/a": "127.0.0.1:8000",
    "admin:hun/ter2@camera": "***",
    "rtsp//admin:hunter2@camera": "***",
    "camera/a?user=admin&pwd=hun@ter2": "camera",
    "127.0.0.1:8000/hunter2/live": "127.0.0.1:8000",
    "camera/user=admin_password=hunter2": "camera",
}


@pytest.mark.parametrize(("address", "name"), (WITH_SCHEME | WITHOUT).items())
def test_an_address_is_cut_down_to_its_host(address, name):
    assert shown(address) == name
    assert without_secrets(f"cannot open {address}: refused") == f"cannot open {name}: refused"
    assert without_secrets(f"cannot open {name}: refused") == f"cannot open {name}: refused"


@pytest.mark.parametrize("address", [*WITHOUT, "admin:hun ter2@camera", "a?pwd=" + "hunter2" * 99])
def test_no_call_repeats_a_mistyped_address(address, capsys):
    for call in (jaxpedseg.open_video, jaxpedseg.load, jaxpedseg.load_params):
        with pytest.raises(jaxpedseg.InputError) as refusal:
            call(address)
        assert "hun" not in str(refusal.value) and "ter2" not in str(refusal.value)
    assert main(["evaluate", address, "--labels", "labels"]) == 1
    assert "ter2" not in capsys.readouterr().err


@pytest.mark.parametrize("text", ["12:30 a.mp4 is empty", "img@2x.png: bad", "C:/a/b.mp4", "a=1/b"])
def test_the_names_of_files_stay(text):
    assert without_secrets(text) == text


def test_every_input_gets_a_subfolder_inside_the_output():
    names = _subfolders(["a/...mp4", "a/..mp4", "/", "rtsp://u:hunter2@camera/1"])
    assert all(name.strip(".") for name in names) and len(set(names)) == 4
    assert names[-1] == "rtsp-camera"
