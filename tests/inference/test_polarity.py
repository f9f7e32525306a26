import numpy as np
import pytest

import vessellib as vl
from vessellib.inference.polarity import select_channel_and_polarity


@pytest.fixture(scope="module")
def synthetic():
    return vl.load_model("synthetic")


@pytest.mark.parametrize(("channel", "bright"), [(0, True), (1, False), (2, False)])
def test_channel_with_vessels_and_its_polarity_are_found(
    synthetic, held_out_sample, channel, bright
):
    grey = held_out_sample.image[70:250, 70:250, 1]
    # Shading, since the preprocessing replaces a channel without a signal by another.
    shading = np.linspace(60, 180, len(grey)).astype(np.uint8)
    image = np.tile(shading[:, None, None], (1, len(grey), 3))
    image[..., channel] = 255 - grey if bright else grey
    preprocessing = select_channel_and_polarity(synthetic, [image])
    assert preprocessing.channel == channel
    assert preprocessing.bright == bright


def test_given_polarity_is_kept(synthetic, held_out_sample):
    assert select_channel_and_polarity(
        synthetic, [held_out_sample.image[..., 1]], True
    ).bright
