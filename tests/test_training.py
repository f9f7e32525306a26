import inspect

import cv2
import numpy as np
import pytest
import tifffile

import vessellib as vl
from vessellib.datasets.user_data import load_training_set
from vessellib.image.calibration import check_strokes, estimate_preprocessing
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.metrics import dice
from vessellib.registry import METHODS, import_network_class
from vessellib.thresholds import select_threshold


def list_images(samples):
    return [sample.image for sample in samples]


def score_model(model, sample):
    return dice(model.segment(sample.image).mask, sample.mask)


@pytest.mark.parametrize(
    ("method", "label_kind", "settings", "min_dice"),
    [
        # From random weights, since the pretrained network passes without training.
        ("tube-fit", "scribbles", {"pretrained": False, "steps": 120}, 0.7),
        ("full", "masks", {"pretrained": False, "steps": 120}, 0.75),
        ("edge-aware", "scribbles", {"steps": 150}, 0.6),
        ("hysteresis", "scribbles", {}, 0.55),
        ("hysteresis", "masks", {}, 0.65),
    ],
)
def test_method_learns_and_survives_saving(
    tmp_path,
    samples,
    scribbles,
    held_out_sample,
    method,
    label_kind,
    settings,
    min_dice,
):
    labels = {"scribbles": scribbles, "masks": [sample.mask for sample in samples]}
    arguments = {label_kind: labels[label_kind], "method": method, "profile": "quick"}
    model = vl.train(list_images(samples), **arguments, **settings)
    assert score_model(model, held_out_sample) > min_dice

    model.save(tmp_path / "model")
    loaded = vl.load_model(tmp_path / "model")
    expected = model.segment(held_out_sample.image).probability
    np.testing.assert_array_equal(
        loaded.segment(held_out_sample.image).probability, expected
    )
    for grey_level in (0, 200):
        blank = np.full((90, 70, 3), grey_level, np.uint8)
        assert not loaded.segment(blank).mask.any()


@pytest.mark.parametrize("method", ["tube-fit", "full"])
def test_untrained_random_network_fails_the_learning_test(
    samples, scribbles, held_out_sample, method
):
    labels = (
        {"scribbles": scribbles[:1]}
        if method == "tube-fit"
        else {"masks": [samples[0].mask]}
    )
    settings = {"pretrained": False, "steps": 1, "learning_rate": 0}
    model = vl.train([samples[0].image], method=method, **labels, **settings)
    assert score_model(model, held_out_sample) < 0.4


def test_bright_vessels_train_with_an_unscribbled_image(
    samples, scribbles, held_out_sample
):
    def invert(sample):
        return (200 - sample.image[..., 1].clip(0, 200)) * sample.fov

    labels = [*scribbles[:3], np.zeros_like(scribbles[3])]
    model = vl.train([invert(x) for x in samples], labels, profile="quick", steps=20)
    assert model.method == "tube-fit"
    assert model.preprocessing.bright
    assert dice(model.segment(invert(held_out_sample)).mask, held_out_sample.mask) > 0.6


def test_working_scale_is_independent_of_resolution(samples, scribbles):
    def estimate_field(zoom):
        image = cv2.resize(samples[0].image, None, None, zoom, zoom, cv2.INTER_CUBIC)
        scribble = np.kron(scribbles[0], np.ones((zoom, zoom), np.uint8))
        return estimate_preprocessing([image], [scribble]).field

    assert estimate_field(10) == pytest.approx(estimate_field(3), rel=0.15)


@pytest.mark.parametrize(("width", "is_shrunk"), [(2, False), (12, True)])
def test_only_wide_vessels_are_shrunk(width, is_shrunk):
    axis_distance = np.abs(np.arange(512) % 64 - 32)[:, None] * np.ones(512)
    image = 200 - 60 * np.exp(-((2 * axis_distance / width) ** 2))
    scribble = np.select(
        [axis_distance == 0, axis_distance == 30], [VESSEL, BACKGROUND]
    )
    field = estimate_preprocessing([image], [scribble.astype(np.uint8)], 512, 0.8).field
    assert (field < 256) == is_shrunk


def test_unusable_labels_are_refused(samples, scribbles):
    images = [samples[0].image]
    scribble = scribbles[0]
    with pytest.raises(vl.InputError, match="as vessel"):
        vl.train(images, [scribble * (scribble < VESSEL)])
    with pytest.raises(vl.InputError, match="0, 128 and 255"):
        vl.train(images, [scribble // 2])
    with pytest.raises(vl.InputError, match=r"\(319, 320\)"):
        vl.train(images, [scribble[1:]])
    with pytest.raises(vl.InputError, match="tube-fit cannot train on masks"):
        vl.train(images, masks=[samples[0].mask], method="tube-fit")


@pytest.mark.parametrize(
    ("values", "message"),
    [((0, 255, 128), "swapped"), ((128, 0, 255), "255,0"), ((255, 128, 0), "scribble")],
)
def test_permuted_scribble_coding_is_refused(samples, scribbles, values, message):
    recoded = [np.uint8(values)[scribble // 127] for scribble in scribbles]
    with pytest.raises(vl.InputError, match=message):
        vl.train(list_images(samples), recoded, profile="quick")


def test_wide_brush_is_accepted_only_on_its_own_image():
    image, other = (
        np.random.default_rng(0).normal(150, 4, (2, 256, 256)).astype(np.uint8)
    )
    image[:, 4:150:12] -= 40
    scribble = np.zeros_like(image)
    scribble[20:236, 46:106] = VESSEL
    scribble[20:236, 190:210] = BACKGROUND
    check_strokes([image], [scribble])
    with pytest.raises(vl.InputError, match="do not lie on vessels"):
        check_strokes([other], [scribble])


def test_settings_and_validation_reach_model_file(
    working_directory, capsys, samples, scribbles
):
    validation = ("images", "masks")
    model = vl.train("images", "scribbles", steps=12, dice=0.25, validation=validation)
    vessel_count = (np.array(scribbles[:2]) == VESSEL).sum()
    assert f"{vessel_count:,} vessel" in capsys.readouterr().err

    model.save("new")
    loaded = vl.load_model("new")
    assert (loaded.settings["dice"], loaded.settings["steps"]) == (0.25, 12)
    assert loaded.settings["validation"][-1][0] == 12
    expected = np.mean([score_model(loaded, sample) for sample in samples[:2]])
    assert loaded.settings["validation_dice"] == pytest.approx(expected, abs=1e-4)


def test_selected_threshold_separates_known_scores():
    probability = np.array([[0.2, 0.87, 0.91, 0.99]])
    truth = np.array([[False, False, True, True]])
    assert 0.87 < select_threshold([(probability, truth)]) <= 0.91
    assert select_threshold([(truth.astype(float), truth)]) == 0.5


def test_validation_threshold_is_stored_unless_switched_off(
    tmp_path, samples, scribbles
):
    arguments = {"method": "baseline", "profile": "quick", "steps": 60}
    arguments["validation"] = ([samples[1].image], [samples[1].mask])
    vl.train([samples[0].image], scribbles[:1], **arguments).save(tmp_path / "tuned")
    tuned = vl.load_model(tmp_path / "tuned")
    plain = vl.train(
        [samples[0].image], scribbles[:1], tune_threshold=False, **arguments
    )

    assert plain.thresholds == (0.5, 0.5)
    assert tuned.thresholds == (plain.settings["validation_threshold"],) * 2
    assert score_model(tuned, samples[2]) > score_model(plain, samples[2]) + 0.02


def test_fine_tuned_edge_aware_stores_its_real_architecture(samples, scribbles):
    arguments = {"method": "edge-aware", "start": "synthetic", "profile": "quick"}
    model = vl.train([samples[0].image], scribbles[:1], steps=1, **arguments)
    assert model.settings["bf"] is False
    assert list(model.settings["widths"]) == [16, 32, 48, 64, 64]
    assert len(model.classifier.weights["stem.0.weight"]) == 16
    with pytest.raises(vl.InputError, match="bf=True"):
        vl.train([samples[0].image], scribbles[:1], bf=True, **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alhpa": 1}, "unknown setting 'alhpa'; choose from .*learning_rate"),
        ({"steps": 0}, "steps=0 .* greater than or equal to 1"),
        ({"steps": 2.5}, "steps=2.5 .* integer"),
        ({"anneal": "maybe"}, "anneal='maybe' .* boolean"),
        ({"widths": (4, "a")}, "widths=.* integer"),
        ({"learning_rate": np.nan}, "learning_rate=nan"),
        ({"patch_size": 50}, "patch_size=50 must be divisible by .* = 16"),
        ({"profile": "fast"}, "unknown profile 'fast'"),
        ({"method": "unet"}, "unknown method 'unet'"),
        ({"method": "dbdm", "objective": len}, "dbdm takes no objective"),
        ({"method": "dbdm", "start": "fundus"}, "dbdm cannot fine-tune"),
        ({"pseudo_label_masks": "masks"}, "tube-fit takes no"),
    ],
)
def test_invalid_argument_is_refused_before_reading_files(arguments, message):
    with pytest.raises(vl.InputError, match=message):
        vl.train("missing images", "missing scribbles", **arguments)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_method_record_resolves(method):
    parameters = inspect.signature(method.import_training_function()).parameters
    assert list(parameters) == ["data", "settings", "options"]
    for name in method.networks:
        assert name == import_network_class(name).NAME
    for profile in ("quick", "standard", "paper"):
        assert method.settings_class.from_profile(profile).profile == profile


def test_both_eyes_of_one_image_become_examples(samples, scribbles):
    image = np.hstack(list_images(samples[:2]))
    data = load_training_set(
        [image], [np.hstack(scribbles[:2])], "scribbles", None, None
    )
    actual = sorted((labels == VESSEL).sum() for labels in data.labels)
    assert actual == sorted((scribble == VESSEL).sum() for scribble in scribbles[:2])


def test_channel_of_composite_file_is_trained_on(working_directory, samples):
    for name, sample in zip("ab", samples, strict=False):
        (working_directory / "images" / f"{name}.png").unlink()
        channels = np.stack([sample.image[::-1, :, 1], sample.image[..., 1]])
        path = working_directory / "images" / f"{name}.tif"
        tifffile.imwrite(path, channels, imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(vl.InputError, match="channel="):
        vl.train("images", masks="masks", method="hysteresis")
    model = vl.train("images", masks="masks", method="hysteresis", channel=1)
    assert score_model(model, samples[2]) > 0.65


def test_stage_one_without_a_working_scale_is_refused():
    samples = [vl.phantom(size=128)]
    with pytest.raises(vl.InputError, match="stage_one .* without a fixed working"):
        vl.train(
            list_images(samples),
            vl.simulated_scribbles(samples),
            method="edge-aware",
            stage_one=vl.load_model("synthetic"),
        )
