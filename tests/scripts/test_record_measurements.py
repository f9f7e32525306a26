import numpy as np
import pandas as pd
import pytest

import vessellib as vl
from scripts import record_measurements
from vesselbook.tables import measurement_tables
from vessellib.batch.agreement_table import COMPARED_MEASUREMENTS


def test_transformed_images_are_measured_in_the_original_pixels():
    sample = vl.phantom("fundus", seed=3, size=640)
    rows = record_measurements.measure_sample(vl.load_model("fundus"), sample)
    table = pd.DataFrame(rows).set_index("condition")
    assert table.loc["ground truth", "area_px"] == pytest.approx(
        sample.mask.sum(), rel=0.01
    )
    changes = table.loc[list(record_measurements.TRANSFORMS)] / table.loc["original"]
    names = ["calibre_px", "density", "area_px"]
    np.testing.assert_allclose(changes[names], 1, atol=0.12)
    assert changes["area_px"].nunique() == len(changes)


def test_tables_of_known_measurements(tmp_path, monkeypatch):
    """The model measures twice the truth, and JPEG adds 10% to the first image."""
    rows = []
    for index, truth in enumerate([1, 2, 3, 2, 4, 6]):
        group = "healthy" if index < 3 else "diabetic"
        columns = {"dataset": "hrf", "group": group, "image": index}
        values = {"ground truth": truth, "original": 2 * truth}
        values["JPEG"] = 2.2 if index == 0 else 2 * truth
        for condition, value in values.items():
            cells = dict.fromkeys(COMPARED_MEASUREMENTS, value)
            rows.append(columns | {"condition": condition} | cells)
    pd.DataFrame(rows).to_csv(tmp_path / "measurements.csv", index=False)
    monkeypatch.setattr(measurement_tables, "RESULTS_DIRECTORY", tmp_path)

    changes = measurement_tables.build_repeatability_table()
    assert changes.loc["density", "JPEG"] == "0.0 (10)"
    assert measurement_tables.build_tolerance_table().loc["HRF", "JPEG"] == "5 of 6"
    icc = measurement_tables.build_repeatability_icc_table().loc["density", "HRF"]
    assert 0.999 < icc < 1
    agreement = measurement_tables.build_agreement_table(by_group=True)
    cells = agreement["HRF", "healthy"]["density"]
    assert cells.tolist() == ["+100%", "1.00", "0.46"]  # ICC = 2 / (2 + 11/6 + 1/2)
    differences = measurement_tables.build_group_difference_table()
    assert differences.loc["density", ("HRF", "diabetic")] == "+100 (+100)"
