import base64
import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.published import GUO_SCORES
from vesselbook.figures.display import render_table_html
from vesselbook.tables import summary
from vesselbook.tables.ablation_step import describe_effects
from vesselbook.tables.catalogue import BOOK_TABLES, NAMED_TABLES, RUN_TABLES
from vesselbook.tables.export import encode_table_csv, format_latex, format_markdown
from vessellib.bootstrap import Difference

USER_TEXTS = ["=1+1", "@a, b", r"\input{x} 5% & $_#^~", "a|b\n<i>*c*</i> _d_", "[1] é"]


def parse_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_csv_has_one_header_row_and_keeps_digits():
    rows = pd.MultiIndex.from_tuples([("DRIVE", "S2")], names=["dataset", None])
    columns = pd.MultiIndex.from_tuples([("Dice", "ours"), ("Dice", "paper")])
    table = pd.DataFrame([[-1.2345, np.nan]], rows, columns)
    assert parse_csv(encode_table_csv(table)) == [
        ["dataset", "row 2", "Dice, ours", "Dice, paper"],
        ["DRIVE", "S2", "-1.2345", ""],
    ]


def test_csv_has_no_formula_in_labels_or_cells():
    table = pd.DataFrame({"=a()": ["+b()"]}, index=["@c"])
    assert parse_csv(encode_table_csv(table)) == [["row", "'=a()"], ["'@c", "'+b()"]]


def test_latex_escapes_labels_cells_and_the_caption():
    table = pd.DataFrame({"a_b": [r"\x{y} 5% & $#^~<"], "n": [1.26]}, index=["[1]"])
    lines = format_latex(table, "50%\n\nof }").splitlines()
    assert r"\caption{50\% of \}}" in lines
    assert r"\begin{tabular}{lrr}" in lines
    assert r" & a\_b & n \\" in lines
    expected_cell = (
        r"\textbackslash{}x\{y\} 5\% \& \$\#\textasciicircum{}\textasciitilde{}$<$"
    )
    assert rf"{{[}}1] & {expected_cell} & 1.3 \\" in lines


def test_latex_wraps_long_headings_and_long_cells():
    table = pd.DataFrame({"FPR in the field of view": [1.0], "why": ["word " * 20]})
    latex = format_latex(table, "caption")
    assert r"\shortstack[r]{FPR in the \\ field of view} & why \\" in latex
    assert r"\begin{tabular}{lrp{0.4\linewidth}}" in latex


@pytest.mark.parametrize("name", BOOK_TABLES)
def test_latex_has_no_character_that_pdflatex_rejects(name, run_command):
    status, output = run_command(f"table {name} --format latex")
    assert status == 0
    assert output.isascii()


def test_markdown_parser_reads_every_cell_as_plain_text():
    text = format_markdown(pd.DataFrame({"name": USER_TEXTS}), "caption")
    tokens = MarkdownIt().enable("table").parse(text)
    spans = [child for token in tokens for child in token.children or []]
    assert {span.type for span in spans} == {"text"}
    expected_texts = [text.replace("\n", " ") for text in USER_TEXTS]
    assert [span.content for span in spans[2::2]] == expected_texts


def test_table_embeds_both_downloads():
    table = pd.DataFrame({"Dice": [81.25]}, index=["ours"])
    html = render_table_html(table, 'Dice in "%".').data
    links = re.findall(r'href="data:[^,]*,([^"]*)" download="([^"]*)"', html)
    files = {name: base64.b64decode(encoded) for encoded, name in links}
    assert files["dice-in.csv"] == b"row,Dice\nours,81.25\n"
    assert rb"ours & 81.2 \\" in files["dice-in.tex"]


@pytest.mark.parametrize("name", NAMED_TABLES)
def test_named_table_prints_all_of_its_rows(name, run_command):
    status, output = run_command(f"table {name} --format csv")
    header, *rows = parse_csv(output.encode())
    assert status == 0
    assert rows
    assert {len(row) for row in rows} == {len(header)}


def test_table_names_are_unique():
    assert BOOK_TABLES.keys().isdisjoint(RUN_TABLES)


def test_printed_dice_is_the_mean_of_the_recorded_file(run_command):
    name = "drive_tube-fit_seed-0"
    expected = pd.read_csv(RESULTS_DIRECTORY / "scores" / f"{name}.csv")["dice"].mean()
    table = pd.read_csv(
        io.StringIO(run_command("table tube-fit --format csv")[1]), index_col=0
    )
    assert table.loc[name, "Dice"] == pytest.approx(100 * expected)
    assert f"| {100 * expected:.1f} " in run_command("table tube-fit")[1]
    assert f"& {100 * expected:.1f} " in run_command("table tube-fit --format latex")[1]


def test_missing_or_unknown_name_lists_the_tables(run_command):
    assert "headline" in run_command("table")[1]
    assert "'headlines'; choose from headline" in run_command("table headlines")[0]


def test_summary_has_the_published_dice_and_no_missing_value():
    sentences = summary.summarise_reproduction()
    assert len(sentences) == 4
    assert f"reports {GUO_SCORES['drive', 'edge-aware']['dice']:.1f}," in sentences[0]
    assert not re.search(r"\bnan\b", " ".join(sentences))


def test_summary_names_only_gains_whose_interval_is_positive(monkeypatch):
    def compare_runs(run, other_run, column):
        has_gain = (run.dataset, run.recipe) == ("xcad", "S2+ER+BF")
        return Difference(2, 1 if has_gain else -1, 3)

    monkeypatch.setattr(summary, "compare_runs", compare_runs)
    sentence = summary.summarise_reproduction()[2]
    assert "edge refinement raises Dice on no dataset" in sentence
    assert "the bilateral filter on XCAD (+2.0)," in sentence


def test_effects_are_grouped_by_the_sign_of_their_intervals():
    differences = {
        "A": Difference(-2, -3, -1),
        "B": Difference(-0.01, -1, 1),
        "C": Difference(2, 1, 3),
        "D": Difference(5, 4, 6),
    }
    assert describe_effects({"mixup": differences}) == (
        "- **mixup:** raises Dice on C (+2.0) and D (+5.0); lowers Dice on A (-2.0); "
        "has no clear effect on B (+0.0)."
    )
