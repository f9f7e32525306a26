import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from IPython.display import DisplayObject

import vesselbook as vb
from vesselbook import palette
from vesselbook.figures import display, panels, sliders
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL


@pytest.fixture
def outputs(monkeypatch):
    """Collect the HTML or Markdown of everything that is displayed."""
    texts = []

    def record_output(output: DisplayObject):
        texts.append(output.data)

    for module in (display, panels, sliders):
        monkeypatch.setattr(module, "display", record_output)
    return texts


def test_importing_the_package_loads_no_numerical_library():
    script = "import sys, vesselbook; print(*sys.modules)"
    command = [sys.executable, "-c", script]
    working_directory = vb.PACKAGE_DIRECTORY.parent
    modules = subprocess.check_output(command, text=True, cwd=working_directory).split()
    assert "vesselbook" in modules
    assert not {"numpy", "pandas", "matplotlib", "torch"} & set(modules)


def test_every_name_in_the_namespace_resolves():
    assert [name for name in vb.__all__ if not hasattr(vb, name)] == []


def test_error_map_matches_its_legend():
    mask = np.array([[True, True, False, False]])
    ground_truth = np.array([[True, False, True, False]])
    colours = [tuple(pixel) for pixel in vb.render_errors(mask, ground_truth)[0]]
    assert colours == [
        vb.ERROR_LEGEND["true positive"],
        vb.ERROR_LEGEND["false positive"],
        vb.ERROR_LEGEND["false negative"],
        palette.TRUE_NEGATIVE,
    ]


def test_labels_and_strokes_match_their_legends():
    labels = np.array([[VESSEL, BACKGROUND, UNLABELLED]], np.uint8)
    colours = [tuple(pixel) for pixel in vb.render_labels(labels)[0]]
    assert colours == [
        vb.LABEL_LEGEND[x] for x in ("vessel", "background", "unlabelled")
    ]

    image = np.full((1, 3), 7, np.uint8)
    colours = [tuple(pixel) for pixel in vb.draw_scribble(image, labels, False)[0]]
    assert colours == [
        vb.SCRIBBLE_LEGEND["vessel stroke"],
        vb.SCRIBBLE_LEGEND["background stroke"],
        (7, 7, 7),
    ]


def test_probabilities_keep_their_scale_and_sparse_scribbles_stay_visible():
    assert vb.render_image(np.array([[0.2, 0.4]]))[0, :, 0].tolist() == [51, 102]
    scribble = np.zeros((100, 100), np.uint8)
    scribble[0, :2] = [VESSEL, BACKGROUND]
    assert vb.render_image(scribble)[0, :3, 0].tolist() == [255, 128, 0]


@pytest.mark.parametrize("panel_count", [1, 2, 3, 4, 6, 8, 9, 12])
def test_column_count_fills_every_row(panel_count):
    assert panel_count % panels.choose_column_count(panel_count) == 0


def test_densest_window_stays_inside_the_image():
    region = np.zeros((100, 200), bool)
    region[90:, :10] = True
    assert vb.find_densest_window(region, 40) == (slice(60, 100), slice(0, 40))


def test_titles_legends_and_captions_are_escaped(outputs):
    text = '<b a="1">'
    vb.show_panels({text: np.eye(3)}, text, legend={text: palette.VESSEL})
    vb.show_sliders(lambda value: np.eye(3), {text: [1, 2]}, text)
    vb.plot_curves({"curve": ([0, 1], [0, 1])}, ("x", "y"), text)
    assert len(outputs) == 3
    assert not any("<b " in html for html in outputs)
    assert outputs[0].count("&lt;b a=&quot;1&quot;&gt;") == 4


def test_sliders_start_at_the_frame_of_their_middle_values(outputs):
    parameters = {"first": [1, 1, 3], "second": [4, 5, 6, 7]}
    vb.show_sliders(lambda first, second: np.eye(3), parameters, "caption")
    frames = re.findall("<img [^>]*>", outputs[0])
    visible_indices = [i for i, frame in enumerate(frames) if "display:block" in frame]
    assert len(frames) == 12
    assert visible_indices == [1 * 4 + 2]


def test_plot_takes_the_text_colour_and_has_no_background(outputs):
    vb.plot_curves({"curve": ([0, 1], [0, 1])}, ("x", "y"), "caption")
    assert "stroke: currentColor" in outputs[0]
    assert "#000000" not in outputs[0]
    assert "#ffffff" not in outputs[0]
    figure = ElementTree.fromstring(outputs[0].replace("xlink:", ""))
    assert figure.find("svg").get("aria-label") == "caption"


def test_source_is_folded_by_default(outputs):
    vb.show_source(palette.to_hex)
    vb.show_source(palette.to_hex, folded=False)
    assert outputs[0].startswith("<details")
    assert outputs[1].startswith("```python\ndef to_hex(")
    assert outputs[1] in outputs[0]


def test_long_source_is_always_folded(outputs):
    vb.show_source(*[palette.to_hex] * 11, folded=False)
    assert outputs[0].startswith("<details")


def test_folded_table_shows_the_first_sentence_of_its_caption(outputs):
    vb.show_table(pd.DataFrame({"runs": [1]}), "Commits. More text.", folded=True)
    assert outputs[0].startswith("<details><summary>Commits</summary>")


@pytest.mark.parametrize(
    ("dataset", "expected_titles", "expected_legend"),
    [
        ("retina", ["image", "top-hat"], "predicted vessel"),
        ("phantom_angiogram", ["image", "ground truth", "top-hat"], "false negative"),
    ],
)
def test_comparison_shows_ground_truth_only_if_it_exists(
    outputs, dataset, expected_titles, expected_legend
):
    """The comparators' chapter trains twelve networks for this, so nbval skips it."""
    vb.show_method_comparison(vb.Run(dataset), ["top-hat"], 0, "", magnified=True)
    assert re.findall('alt="([^"]*)"', outputs[0]) == expected_titles
    assert expected_legend in outputs[0]
    assert dataset in outputs[0]
