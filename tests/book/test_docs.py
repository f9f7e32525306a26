import re
from functools import partial

import pytest
import yaml

import vessellib as vl
from vesselbook import PROJECT_DIRECTORY
from vesselbook.experiments.records import get_mean_score
from vesselbook.experiments.run import Run
from vesselbook.tables import gpu_tables, results, tube_fit_tables


@pytest.fixture
def readme():
    return (PROJECT_DIRECTORY / "README.md").read_text(encoding="utf-8")


def test_readme_tables_match_the_recorded_results(readme):
    for table in (results.build_headline_table(), gpu_tables.build_method_table()):
        for label, row in table.iterrows():
            cells = " | ".join(f"{dice:.1f}".replace("nan", "–") for dice in row)
            assert f"| {label} | {cells} |" in readme


def test_readme_sentences_match_the_recorded_results(readme):
    sentences = {
        "scores {:.1f} there": Run("drive", "tube-fit", test="stare"),
        "scores {:.1f} on STARE": Run("stare", "fundus"),
    }
    for template, run in sentences.items():
        assert template.format(get_mean_score(run)) in readme
    scores = tube_fit_tables.build_training_size_table().iloc[0]
    assert "scores {}, {} and {}.".format(*scores) in readme


def test_bibtex_entry_matches_the_citation_file():
    citation = yaml.safe_load((PROJECT_DIRECTORY / "CITATION.cff").read_bytes())
    page = (PROJECT_DIRECTORY / "book" / "index.md").read_text(encoding="utf-8")
    assert f"title = {{{citation['title']}}}" in page
    assert f"version {citation['version']}}}" in page


def test_custom_objective_example_trains_three_models(monkeypatch, capsys):
    monkeypatch.setattr(vl, "train", partial(vl.train, steps=40))
    guide = (PROJECT_DIRECTORY / "book" / "extending.md").read_text(encoding="utf-8")
    exec(re.search("```python(.*?)```", guide, re.DOTALL)[1], {})
    scores = {float(x) for x in re.findall(r": (0\.\d+)", capsys.readouterr().out)}
    assert len(scores) == 3
    assert min(scores) > 0.3


def test_core_example_takes_a_training_step():
    guide = (PROJECT_DIRECTORY / "book" / "extending.md").read_text(encoding="utf-8")
    namespace = {}
    exec(re.findall("```python(.*?)```", guide, re.DOTALL)[1], namespace)
    assert namespace["network"][0].weight.grad.any()
