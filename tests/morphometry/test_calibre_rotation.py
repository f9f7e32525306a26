import pytest

import vessellib as vl


@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_calibre_averages_twice_the_span_in_any_direction(draw_bar, degrees):
    """Of three bars of one length, twice the span covers the two widest."""
    wide, axis_distance = draw_bar(16, degrees, length=600, size=701)
    is_within_length, _ = draw_bar(200, degrees, length=600, size=701)
    thin_pair = (abs(axis_distance - 20) < 2) & is_within_length
    calibre = vl.measure(wide | thin_pair)["calibre_px"]
    assert calibre == pytest.approx((16 + 4) / 2, rel=0.04)
