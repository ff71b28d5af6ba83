import json

import jax
import numpy as np
import pytest

from jaxpedseg import InputError, background, load_params, save_params, scene, tuning
from jaxpedseg.io.params import read_params
from jaxpedseg.pipeline.settings import chosen_model


@pytest.mark.parametrize("params", [scene.Params(), tuning.with_blank_retouch(scene.Params())])
def test_every_value_comes_back_exactly(tmp_path, params):
    tuned = jax.tree.map(lambda leaf: np.float32(leaf) * np.float32(0.8765432), params)
    save_params(tmp_path / "p.json", tuned)
    for saved, loaded in zip(
        *map(jax.tree.leaves, (tuned, load_params(tmp_path / "p.json"))), strict=True
    ):
        np.testing.assert_array_equal(np.float32(loaded), saved)


def test_a_matrix_has_a_line_for_each_row_and_text_stays_as_it_is(tmp_path):
    params, note = tuning.with_blank_retouch(scene.Params()), {"note": "[\n 1,  2]"}
    save_params(tmp_path / "p.json", params, tuning=note)
    text = (tmp_path / "p.json").read_text()
    assert text.count(f"  {[0.0] * 64}") == 2 and json.loads(text)["tuning"] == note


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_left_out_keep_those_of_the_preset(tmp_path, encoding):
    content = {"version": 1, "preset": "paper", "params": {"background": {"learning_rate": 0}}}
    (tmp_path / "p.json").write_text(json.dumps(content, indent=1), encoding, newline="\r\n")
    paper = scene.PAPER[1]
    expected = paper._replace(background=paper.background._replace(learning_rate=0.0))
    assert read_params(tmp_path / "p.json") == ("paper", expected)


def with_rate(value):
    return f'{{"version": 1, "params": {{"background": {{"learning_rate": {value}}}}}}}'


def with_retouch(**layers):
    return json.dumps({"version": 1, "params": {"person": {"retouch": layers}}})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            with_rate(1).replace("learning", "lerning"),
            '"params.background.lerning_rate"; the nearest is "params.background.learning_rate"',
        ),
        (
            with_rate('"fast"'),
            'params.background.learning_rate must be a finite number, not "fast"',
        ),
        (with_rate("NaN"), "must be a finite number, not NaN"),
        (with_rate(-1), "params.background.learning_rate must be 0 or more, not -1"),
        (with_rate(2).replace("learning_rate", "absorption"), "absorption must be from 0 to 1"),
        (with_rate(1e-60).replace("learning_rate", "pan_speed"), "pan_speed must be above 0"),
        (with_rate("true"), "must be a finite number, not true"),
        (with_rate('1, "learning_rate": 2'), '"learning_rate" stands twice'),
        (with_rate("\n0,1"), "line 2: not valid JSON"),
        (with_retouch(output=[]), "retouch must be null, or an object with hidden and output"),
        (with_retouch(hidden=[[1]], output=[]), "retouch.hidden must be a list of 32 lists"),
        (with_retouch(hidden=[[1]] * 32, output=[]), r"hidden\[0\] must be a list of 32 numbers"),
        ('{"version": 1, "params": {"background": 3}}', "params.background must be an object"),
        ('{"version": 1, "parms": {}}', 'unknown key "parms"'),
        ('{"version": 1, "preset": "papr"}', 'unknown preset "papr"'),
        ('{"version": 3}', "format version 3"),
        ("[]", '"version": 2'),
    ],
)
def test_a_bad_file_names_the_key_or_the_value(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=f"p.json.*{cause}"):
        load_params(tmp_path / "p.json")


@pytest.mark.parametrize("change", [1, 0.8])
@pytest.mark.parametrize(
    ("preset", "params"), [("default", scene.Params()), ("paper", scene.PAPER[1])]
)
def test_the_preset_travels_with_its_values(tmp_path, preset, params, change):
    params = jax.tree.map(lambda leaf: change * leaf, params)
    params = params._replace(background=params.background._replace(sway=0.04, learning_rate=0.3))
    save_params(tmp_path / "p.json", params)
    assert read_params(tmp_path / "p.json")[0] == preset
    loaded = load_params(tmp_path / "p.json")
    for stage, values in ((scene, loaded), (background, loaded.background)):
        config = stage.PAPER[0] if preset == "paper" else stage.Config()
        assert chosen_model(stage, values, None)[:2] == (preset, config)


@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "finite"), (1e39, "finite"), ("1", "finite"), (2, "from 0 to 1")]
)
def test_values_in_memory_are_checked_as_a_file_is(value, cause):
    params = background.Params(absorption=value)
    for stage, values in ((background, params), (scene, scene.Params(background=params))):
        with pytest.raises(InputError, match=f"params.background.absorption must be {cause}"):
            chosen_model(stage, values, None)
