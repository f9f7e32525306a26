import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from vessellib.image.preprocessing import PreprocessedImage
from vessellib.inference.light_network import LightNetwork


def build_random_network(widths, inputs):
    """Return a network whose batch-norm parameters differ from their defaults too."""
    network = LightNetwork({"widths": widths, "inputs": inputs})
    rng = np.random.default_rng(0)
    for name, tensor in network.build_module().state_dict().items():
        network.weights[name] = tensor.numpy()
        if tensor.ndim == 1:
            network.weights[name] += rng.uniform(0, 0.3, tensor.shape)
    network.weights["head.weight"] *= 3
    return network


def generate_noise_image(shape):
    grey, contrast = np.random.default_rng(shape).random((2, *shape), np.float32)
    return PreprocessedImage(grey, 8 * contrast - 4, np.ones(shape, bool))


@pytest.mark.parametrize("widths", [(3, 5), (16, 32, 48, 64, 64), (4,) * 7])
@pytest.mark.parametrize("inputs", [1, 5])
def test_opencv_matches_torch_at_any_size(widths, inputs, monkeypatch):
    monkeypatch.setenv("VESSELLIB_FLOAT32", "1")
    network = build_random_network(widths, inputs)
    network.test_time_augmentation = True
    for shape in [(37, 21), (130, 16), (37, 21)]:
        image = generate_noise_image(shape)
        expected = network.predict(network.build_module(), image, mirrored=True)
        assert expected.shape == shape
        assert np.ptp(expected) > 0.01
        np.testing.assert_allclose(network(image), expected, atol=1e-5)


def test_weight_shapes_match_the_torch_module():
    network = LightNetwork({"widths": (3, 5, 7), "inputs": 5})
    expected = {
        name: tuple(tensor.shape)
        for name, tensor in network.build_module().state_dict().items()
        if not name.endswith("num_batches_tracked")
    }
    assert network.get_weight_shapes() == expected


def test_network_can_be_shared_by_threads_and_pickled():
    network = build_random_network((8, 8, 8), 1)
    images = [generate_noise_image((40 + 9 * index, 90)) for index in range(12)]
    expected = [network(image) for image in images]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(network, images)), expected)
    copy = pickle.loads(pickle.dumps(network))
    np.testing.assert_equal(copy(images[0]), expected[0])
