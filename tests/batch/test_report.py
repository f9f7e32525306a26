import base64
import io
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vessellib import InputError, __version__
from vessellib.batch.charts import choose_ticks
from vessellib.batch.report import MAX_THUMBNAILS, render_report
from vessellib.batch.results_directory import write_report
from vessellib.io.tables import read_csv


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.text = ""
        self.feed(html.decode())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def get_values(self, tag, attribute):
        return [attrs.get(attribute) for name, attrs in self.tags if name == tag]


def read_report():
    return ParsedPage(Path("out/report.html").read_bytes())


def test_images_to_check_come_first_and_do_not_fail_the_command(
    working_directory, run_command
):
    Image.new("L", (99, 99), 80).save("images/z<script>&amp;.png")
    status, output = run_command("segment images --model fundus --out out")
    assert status == 0
    assert "1 to check" in output
    rows = read_csv(Path("out/summary.csv"))
    assert [row["status"][:5] for row in rows] == ["ok", "ok", "check"]

    page = read_report()
    assert page.text.index("z<script>&amp;.png") < page.text.index("a.png")
    assert page.get_values("script", "src") == []
    sources = page.get_values("img", "src")
    assert [source[:15] for source in sources] == 3 * ["data:image/jpeg"]
    assert Path("out/report.html").stat().st_size < 60_000


def test_thumbnails_of_earlier_runs_come_from_their_overlays(
    working_directory, run_command
):
    run_command("segment images/a.png --model model --out out")
    Path("out/report.html").unlink()
    Image.new("RGB", (512, 256), (255, 0, 0)).save("out/a_overlay.png")
    run_command("segment images/b.png --model model --out out")
    first_source, _ = read_report().get_values("img", "src")
    jpeg = base64.b64decode(first_source.partition(",")[2])
    thumbnail = np.array(Image.open(io.BytesIO(jpeg)))
    assert thumbnail.shape == (128, 256, 3)
    assert thumbnail.mean(axis=(0, 1)) == pytest.approx([255, 0, 0], abs=3)


def test_write_report_repeats_the_page_and_tolerates_a_missing_overlay(
    working_directory, run_command
):
    run_command("segment images --model model --out out")
    expected_sources = read_report().get_values("img", "src")
    Path("out/report.html").unlink()
    Path("out/a_overlay.png").unlink()
    assert write_report("out") == Path("out/report.html")
    assert read_report().get_values("img", "src") == expected_sources[1:]
    with pytest.raises(InputError, match="no summary.csv"):
        write_report("images")


def render_page(rows):
    return ParsedPage(render_report(rows, {}, {}))


def test_page_names_each_model_its_version_and_the_date():
    row = {"file": "a", "status": "ok", "model": "fundus", "version": "0.6.1"}
    other_row = row | {"model": "mine", "model_checksum": "sha256:12"}
    text = render_page([row, row, other_row]).text
    assert "Model fundus (not recorded), vessellib 0.6.1: 2 mask(s)" in text
    assert "Model mine (sha256:12), vessellib 0.6.1: 1 mask(s)" in text
    assert re.search(rf"on \d{{4}}-\d\d-\d\d by vessellib {__version__}", text)


def test_chart_draws_quartiles_and_dots_at_their_values():
    rows = [{"status": "ok", "density": value} for value in (0, 0.25, "0.5", 0.75)]
    rows.append({"status": "check: low confidence", "density": 1})
    rows.append({"status": "error: damaged", "density": ""})
    page = render_page(rows)
    paths = {
        attrs.get("class"): attrs["d"] for tag, attrs in page.tags if tag == "path"
    }
    # The axis runs from 0 at x = 32 to 1 at x = 288.
    assert page.get_values("text", "x") == ["32.0", "160.0", "288.0"]
    assert re.findall(r"M(\d+)", paths["ok"]) == ["32", "96", "160", "224"]
    assert re.findall(r"M(\d+)", paths["check"]) == ["288"]
    assert paths["box"].startswith("M96.0 1H224.0")
    assert paths["median"].startswith("M160.0")
    assert "All images: n = 5, median 0.5" in page.text


@given(st.floats(0, 1e9), st.floats(0, 1e9))
def test_few_ticks_span_any_range(first, second):
    minimum, maximum = sorted([round(first, 6), round(second, 6)])
    ticks = choose_ticks(minimum, maximum)
    assert 2 <= len(ticks) <= 5
    assert ticks[0] <= minimum * (1 + 1e-9)
    assert ticks[-1] >= maximum * (1 - 1e-9)


def test_pixels_are_shown_only_for_images_without_a_spacing():
    calibrated_row = {"status": "ok", "calibre_px": 7, "calibre_um": 70}
    text = render_page([calibrated_row]).text
    assert "Calibre (µm)" in text
    assert "Calibre (px)" not in text
    text = render_page([calibrated_row, {"status": "ok", "calibre_px": 9}]).text
    assert re.search(r"n = 1, median 70\d*Calibre \(µm\)", text)
    assert re.search(r"n = 1, median 9[\d.]*Calibre \(px\)", text)


def test_user_text_stays_text():
    text = "<script>$date&amp;"
    row = dict.fromkeys(["file", "frame", "group", "model", "version"], text)
    rows = [row | {"status": f"check: {text}", "density": 0.1}]
    rows.append(row | {"status": "ok", "group": f"{text}2"})
    page = render_page(rows)
    assert page.get_values("script", "src") == []
    assert f"{text}: n = 1" in page.text
    assert f"{text}2: n = 0" in page.text


def test_top_level_subdirectories_are_groups(working_directory, run_command):
    for name in ("healthy/p01/a.png", "healthy/b.png", "diabetic/b.png", "a.png"):
        Path("study", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path("images", Path(name).name), Path("study", name))
    run_command("segment study --recursive --model model --out out --per-segment")
    run_command("segment study/healthy/b.png --model model --out out --per-segment")
    rows = read_csv(Path("out/summary.csv"))
    assert [row["group"] for row in rows] == ["", "diabetic", "healthy", "healthy"]
    segment_rows = read_csv(Path("out/segments.csv"))
    assert {(row["mask"], row["group"]) for row in segment_rows} == {
        (row["mask"], row["group"]) for row in rows
    }
    median = np.median([float(row["density"]) for row in rows[2:]])
    assert f"healthy: n = 2, median {median:.4g}" in read_report().text
    assert "(no group): n = 1" in read_report().text


def test_thumbnail_count_is_limited_but_the_table_has_every_image():
    names = [f"sub dir/{index}_mask.png" for index in range(MAX_THUMBNAILS + 7)]
    rows = [{"file": name, "mask": name, "status": "ok"} for name in names]
    overlay_paths = dict.fromkeys(names, Path("out/sub dir/0_overlay.png"))
    page = ParsedPage(render_report(rows, overlay_paths, dict.fromkeys(names, "AA")))
    assert len(page.get_values("img", "src")) == MAX_THUMBNAILS
    assert "And 7 more" in page.text
    assert len(page.get_values("tr", "class")) == 1 + len(rows)
    assert "./sub%20dir/0_overlay.png" in page.get_values("a", "href")
