import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jaxpedseg import InputError, export
from jaxpedseg.exports.job import Region
from jaxpedseg.exports.silhouettes import aligned, main_body
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.results.person import Matte


def film(path, frames):
    with MovieWriter(path, 12, crf=1) as movie:
        for index, frame in enumerate(frames):
            movie.write(frame, index / 12)
    return path


def placed(file):
    """A cutout, back in a frame of the street."""
    with Image.open(file) as cutout:
        frame = Image.new("RGBA", (240, 160))
        frame.paste(cutout, (int(cutout.info["left"]), int(cutout.info["top"])))
    return np.asarray(frame).astype(int)


def test_silhouettes_are_aligned_and_only_of_whole_people(exact, street, tmp_path):
    counts = export(exact, tmp_path / "gait", "silhouettes")
    files = sorted((tmp_path / "gait").glob("*/*.png"))
    assert sum(counts.values()) == street.visible.sum()
    assert 40 < len(files) == counts["silhouettes"]
    for file in files:
        picture, person = np.asarray(Image.open(file)), int(file.parent.name)
        assert (picture.shape, picture.dtype) == ((64, 64), np.uint8)
        assert picture[0].any() and picture[-1].any()
        assert picture[:, :32].sum() <= picture.sum() / 2 < picture[:, :33].sum()
        pixels = street.masks == person
        assert not pixels[int(file.stem) - 1, :, -1].any()
        assert pixels[int(file.stem) - 1].sum() > 0.75 * np.median(pixels.sum(axis=(1, 2)))


@given(x=st.integers(0, 99), y=st.integers(0, 119), shift=st.integers(-30, 30))
def test_a_speck_changes_no_silhouette_and_a_parted_head_stays(x, y, shift):
    body = np.zeros((120, 100), bool)
    body[20:30, 46:54] = body[31:100, 42:58] = True
    specked = np.roll(body, shift, axis=1)
    specked[y, x] |= not specked[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].any()
    cleaned = main_body(Region(1, 1, None, specked))
    np.testing.assert_array_equal(cleaned, np.roll(body, shift, axis=1))
    np.testing.assert_array_equal(*(aligned(Region(1, 1, None, p)) for p in (cleaned, body)))


def test_cutouts_have_the_true_alpha_and_nothing_of_the_street(
    save, exact_frames, street, tmp_path
):
    folder = save(exact_frames[:2], film(tmp_path / "street.mp4", street.frames[:2]))
    assert export(folder, tmp_path / "out", "cutouts") == {"cutouts": 4}
    both = sum(placed(tmp_path / f"out/{person}/000002.png") for person in (1, 2))
    soft, hard = both[..., 3], 255 * (street.masks[1] > 0)
    assert np.abs(soft - street.alpha[1]).sum() < np.abs(hard - street.alpha[1]).sum()
    assert np.abs(both[..., :3] - street.frames[1])[soft > 0].mean() < 8
    assert not both[soft == 0].any()


def test_a_stored_matte_is_used_while_it_fits_the_mask(save, make_frame, tmp_path):
    matte, frames = Matte(0, 0, np.full((48, 64), 0.2, np.float32)), []
    for frame, box in zip(map(make_frame, (1, 2, 3)), [60, 60, 12], strict=True):
        person = dataclasses.replace(frame.people[0], matte=matte, box=np.array([0, 0, box, 48]))
        frames.append(dataclasses.replace(frame, people=(person,)))
    folder = save(frames)
    Image.fromarray(frames[1].mask).save(folder / "masks/000002.png")
    export(folder, tmp_path / "out", "cutouts", video=[frame.image for frame in frames])
    alphas = [placed(file)[..., 3].max() for file in sorted(tmp_path.glob("out/1/*"))]
    assert alphas == [51, 255, 51]


def test_a_sliver_is_left_out_even_if_the_tables_call_it_whole(save, make_frame, tmp_path):
    frames = [make_frame(number) for number in range(1, 8)]
    frames[3].mask[:, 14:] = 0
    people = [(dataclasses.replace(frame.people[0], visible_share=1),) for frame in frames]
    folder = save([dataclasses.replace(f, people=p) for f, p in zip(frames, people, strict=True)])
    export(folder, tmp_path / "out", "silhouettes")
    assert sorted(int(file.stem) for file in tmp_path.glob("out/1/*")) == [1, 2, 3, 5, 6, 7]


def test_a_moved_or_changed_input_is_never_cut_from(save, make_frame, tmp_path, caplog):
    shots = np.zeros((3, 48, 64, 3), np.uint8)
    video = film(tmp_path / "a.mp4", shots)
    folder, out = save([make_frame(n, ()) for n in (1, 2, 3)], video), tmp_path / "out"

    def refused(cause, **options):
        with pytest.raises(InputError, match=cause):
            export(folder, out, "cutouts", **options)
        assert not out.exists()

    moved = video.rename(tmp_path / "b.mp4")
    refused("a.mp4, is gone; give its new place with --input")
    refused("is 32x48, but the run's input was 64x48", video=shots[:, :, :32])
    refused("has 2 frames; the run's input had 3", video=shots[:2])
    refused("must be a file, a folder of images or an array", video=iter(shots))
    film(video, shots + 90)
    refused("a.mp4 has changed since the run")
    export(folder, tmp_path / "a.json", "coco")
    export(folder, out, "cutouts", video=moved)
    assert not caplog.text
    export(folder, out, "cutouts", video=video, overwrite=True)
    assert "not an exact copy" in caplog.text
