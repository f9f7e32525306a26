import base64
import io
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import vessellib as vl

IMAGE_SIDE_PX = 320
STARTUP_TIMEOUT_SECONDS = 120
KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}


class AnnotatorPage:
    """Operates an annotator whose image is a square of `IMAGE_SIDE_PX`."""

    def __init__(self, page):
        self.page = page
        self.root = page.locator(".vessellib-annotator")
        self.canvas = self.root.locator("canvas.overlay")
        self.title = self.root.locator(".title")
        expect(self.title).to_contain_text(".png")

    def locate_point(self, x, y):
        """Return the page coordinates of a pixel's centre."""
        box = self.canvas.bounding_box()
        scale = min(box["width"], box["height"]) / IMAGE_SIDE_PX
        centre = (IMAGE_SIDE_PX - 1) / 2
        page_x = box["x"] + box["width"] / 2 + (x - centre) * scale
        page_y = box["y"] + box["height"] / 2 + (y - centre) * scale
        return page_x, page_y

    def click_point(self, x, y):
        self.page.mouse.click(*self.locate_point(x, y))

    def drag_pointer(self, start, end):
        self.page.mouse.move(*self.locate_point(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.locate_point(*end), steps=5)
        self.page.mouse.up()

    def click_button(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def expect_stroke_count(self, count):
        expect(self.title).to_contain_text(f", {count} stroke")

    def expect_image(self, name):
        expect(self.title).to_contain_text(name)

    def read_displayed_mask(self):
        """Return the overlay at each pixel's centre. The strokes must be hidden."""
        self.page.mouse.move(0, 0)
        self.page.wait_for_timeout(500)  # the layers are decoded asynchronously
        url = self.canvas.evaluate("canvas => canvas.toDataURL()")
        overlay = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        scale = min(overlay.size) / IMAGE_SIDE_PX
        offsets = (np.arange(IMAGE_SIDE_PX) + 0.5 - IMAGE_SIDE_PX / 2) * scale
        rows = (overlay.height / 2 + offsets).astype(int)
        columns = (overlay.width / 2 + offsets).astype(int)
        return np.asarray(overlay)[np.ix_(rows, columns)][..., 3] > 0


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_listening(port):
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"nothing listens on port {port}")


@pytest.fixture
def start_command(working_directory):
    """A function that starts `vessellib annotate`, and returns its process and URL."""
    processes = []

    def start_process(*options):
        arguments = ["annotate", "images", "drawn", "--no-browser", *options]
        process = subprocess.Popen(
            [sys.executable, "-m", "vessellib", *arguments],
            stdout=subprocess.PIPE,
            text=True,
            # A shell's background job would otherwise ignore Ctrl+C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        processes.append(process)
        return process, re.search(r"http\S+", process.stdout.readline())[0]

    yield start_process
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def notebook_url(working_directory):
    """The URL of a notebook that creates an annotator, in a new JupyterLab server."""
    source = 'import vessellib as vl\nvl.Annotator("images", "drawn")'
    cells = [nbformat.v4.new_code_cell(source)]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    nbformat.write(notebook, "a.ipynb")
    port = find_free_port()
    token = os.urandom(8).hex()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--IdentityProvider.token={token}",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        env=os.environ | {"JUPYTER_CONFIG_DIR": str(working_directory / ".jupyter")},
        stderr=subprocess.DEVNULL,
    )
    try:
        wait_until_listening(port)
        yield f"http://127.0.0.1:{port}/lab/tree/a.ipynb?token={token}"
    finally:
        server.terminate()
        try:
            server.wait(15)
        except subprocess.TimeoutExpired:
            server.kill()


def test_exported_masks_match_the_screen_and_every_stroke(start_command, page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.set_viewport_size({"width": 1280, "height": 900})
    page.goto(start_command("--out", "out")[1])
    annotator = AnnotatorPage(page)

    annotator.drag_pointer((100, 110), (101, 111))  # within the click tolerance
    annotator.click_point(150, 140)
    annotator.click_point(200, 150)
    page.keyboard.press("Enter")
    annotator.click_button("Background brush")
    annotator.drag_pointer((60, 200), (260, 200))
    annotator.drag_pointer((60, 230), (260, 230))
    annotator.expect_stroke_count(3)
    annotator.click_button("Eraser")
    annotator.click_point(100, 231)
    annotator.expect_stroke_count(2)
    page.keyboard.press("h")
    annotator.click_button("Done")
    expect(annotator.root.locator(".images .heading")).to_contain_text("1 of 2 done")
    first_mask = annotator.read_displayed_mask()

    annotator.click_button("b.png")
    annotator.expect_image("b.png")
    annotator.click_button("Vessel brush")
    annotator.root.get_by_label("Brush size").fill("5")
    annotator.drag_pointer((80, 160), (240, 160))
    annotator.expect_stroke_count(1)
    annotator.click_button("Export masks")
    expect(annotator.root.locator(".message")).to_contain_text("Exported 2 of 2")

    masks = {name: vl.read_mask(f"out/{name}_mask.png") for name in "ab"}
    np.testing.assert_array_equal(masks["a"], first_mask)
    np.testing.assert_array_equal(masks["b"], annotator.read_displayed_mask())
    assert masks["a"][[110, 140, 150], [100, 150, 200]].all()
    assert not masks["a"][200, 60:261].any()
    assert masks["b"][158:163, 80:241].all()
    for name, mask in masks.items():
        scribble = vl.read_scribble(f"drawn/{name}_scribble.png")
        assert mask[scribble == 255].all()
        assert not mask[scribble == 128].any()
        assert not scribble[230].any()
    assert not errors


def test_small_window_quick_keys_and_restart(start_command, page):
    for name in "cd":
        shutil.copy("images/a.png", f"images/{name}.png")
    port = str(find_free_port())
    process, url = start_command("--port", port, "--out", "out")
    page.set_viewport_size({"width": 800, "height": 600})
    page.goto(url)
    annotator = AnnotatorPage(page)
    for control in annotator.root.locator("button:visible, input, select").all():
        expect(control).to_be_in_viewport(ratio=0.99)

    annotator.click_button("Least confident image")
    expect(annotator.root.locator(".message")).to_contain_text("The confidence here")
    annotator.click_button("a.png")
    for _ in range(3):
        page.keyboard.press("n")
    annotator.expect_image("d.png")

    box = annotator.canvas.bounding_box()
    annotator.drag_pointer((100, 110), (200, 150))  # the trace tool marks no background
    expect(annotator.root.locator(".accept")).to_be_enabled()
    assert annotator.canvas.bounding_box() == box
    page.keyboard.press("b")
    expect(annotator.root.locator(".status")).to_contain_text("Training")
    assert annotator.canvas.bounding_box() == box
    annotator.click_button("Save model")
    expect(annotator.root.locator(".message")).to_contain_text("aved")
    page.wait_for_timeout(300)
    process.send_signal(signal.SIGINT)
    assert process.wait(STARTUP_TIMEOUT_SECONDS) == 0
    assert vl.load_model("drawn/model.safetensors").method == "tube-fit"
    assert set(vl.read_scribble("drawn/d_scribble.png").flat) == {0, 255}
    assert vl.read_mask("out/d_mask.png")[150, 200]
    assert Path("out/summary.csv").exists()
    expect(annotator.root.locator(".offline")).to_be_visible()

    start_command("--port", port)
    assert page.reload().status == 404
    expect(page.locator("body")).to_contain_text("printed in the terminal")


def test_widget_takes_keys_and_reports_a_kernel_restart(notebook_url, page):
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto(notebook_url)
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    annotator = AnnotatorPage(page)
    annotator.root.scroll_into_view_if_needed()
    expect(annotator.root).to_be_in_viewport(ratio=0.99)

    annotator.click_button("Background brush")
    annotator.drag_pointer((60, 250), (120, 250))
    annotator.expect_stroke_count(1)
    for key, count in (("Z", 0), ("y", 1), ("z", 0), ("Shift+Y", 1)):
        page.keyboard.press(key)
        annotator.expect_stroke_count(count)
    page.keyboard.press("b")  # JupyterLab's shortcut for a new cell
    expect(page.locator(".jp-CodeCell")).to_have_count(1)

    page.get_by_role("menuitem", name="Kernel").click()
    page.get_by_text("Restart Kernel…", exact=True).click()
    page.locator(".jp-Dialog .jp-mod-accept").click()
    page.wait_for_timeout(1500)
    annotator.drag_pointer((60, 200), (120, 200))
    expect(annotator.root.locator(".offline")).to_be_visible()
    assert not vl.read_scribble("drawn/a_scribble.png")[200].any()
