import os
import shutil
import sys

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import vessellib as vl
from vessellib.cli import main
from vessellib.image.filters import gaussian_blur
from vessellib.scribbles.simulate import simulated_scribbles

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None)
settings.load_profile("quick")
os.environ["TQDM_DISABLE"] = "1"


@pytest.fixture(scope="session")
def samples():
    return [vl.phantom("fundus", seed) for seed in range(4)]


@pytest.fixture(scope="session")
def scribbles(samples):
    return simulated_scribbles(samples, 12)


@pytest.fixture(scope="session")
def held_out_sample():
    return vl.phantom("fundus", 99)


@pytest.fixture(scope="session")
def hysteresis_model(samples):
    images = [sample.image for sample in samples]
    masks = [sample.mask for sample in samples]
    return vl.train(images, masks=masks, method="hysteresis")


@pytest.fixture
def working_directory(tmp_path, monkeypatch, samples, scribbles, hysteresis_model):
    """The current directory, with a model and two images' masks and scribbles."""
    monkeypatch.chdir(tmp_path)
    for name, sample, scribble in zip("ab", samples, scribbles, strict=False):
        arrays = {"images": sample.image, "masks": sample.mask, "scribbles": scribble}
        for directory, pixels in arrays.items():
            (tmp_path / directory).mkdir(exist_ok=True)
            Image.fromarray(pixels).save(tmp_path / directory / f"{name}.png")
    hysteresis_model.save("model")
    return tmp_path


@pytest.fixture
def page():
    """A tab of headless Chromium."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def run_command(monkeypatch, capsys):
    """A function that runs `vessellib`, and returns its exit code and its output."""

    def call_main(command_line, *arguments):
        words = ["vessellib", *command_line.split(), *map(str, arguments)]
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, capsys.readouterr().out

    return call_main


@pytest.fixture(scope="session")
def draw_bar():
    """A function that returns a bar's mask, and each pixel's distance from its axis."""

    def draw_mask(width, degrees, length=1000, size=161):
        subpixel_offset = np.array([0.21, 0.37])[:, None, None]
        rows, columns = np.indices((size, size)) - size // 2 + subpixel_offset
        cosine = np.cos(np.radians(degrees))
        sine = np.sin(np.radians(degrees))
        across = np.abs(rows * cosine - columns * sine)
        along = np.abs(rows * sine + columns * cosine)
        return (across < width / 2) & (along < length / 2), across

    return draw_mask


@pytest.fixture(scope="session")
def render_dark_tube():
    """A function that renders a blurred tube from each pixel's axis distance."""

    def render_tube(axis_distance, width):
        coverage = np.float32(width / 2 + 0.5 - axis_distance).clip(0, 1)
        return gaussian_blur(-3 * coverage, 0.8)

    return render_tube
