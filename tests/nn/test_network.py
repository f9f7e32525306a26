import numpy as np
import pytest
import torch

from vessellib import InputError
from vessellib.nn import devices, tiling
from vessellib.nn.modules import fuse_batch_norm
from vessellib.nn.muon import compute_whitening
from vessellib.nn.unet import UNet


def test_fusing_batch_norm_keeps_prediction():
    network = UNet((4, 4, 4))
    images = torch.randn(1, 1, 32, 32)
    network.train()(3 * images + 1)  # moves the running statistics
    with torch.no_grad():
        expected = network.eval()(images)
        torch.testing.assert_close(fuse_batch_norm(network)(images), expected)
    assert not any(isinstance(x, torch.nn.BatchNorm2d) for x in network.modules())


def test_tiles_reassemble_to_whole_image(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_PX", 32)
    monkeypatch.setattr(tiling, "OVERLAP_PX", 16)
    image = np.random.default_rng(0).random((1, 150, 101), np.float32)
    tile_shapes = []

    def copy_tile(tile):
        tile_shapes.append(tile.shape[1:])
        return tile[0]

    result = tiling.predict_in_tiles(copy_tile, image, np.s_[0:150, 0:101])
    np.testing.assert_array_equal(result, image[0])
    assert np.max(tile_shapes) == 64


def test_whitening_keeps_singular_vectors_and_equalises_values():
    matrix = torch.randn(8, 30, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    whitened = compute_whitening((matrix @ matrix.T)[None])[0] @ matrix
    singular_values = left.T @ whitened @ right.T
    torch.testing.assert_close(singular_values, torch.eye(8), atol=0.35, rtol=0)


@pytest.fixture
def mps_machine(monkeypatch):
    """A machine that reports an MPS device, and a CUDA card that is unavailable."""
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    devices.passes_self_test.cache_clear()
    yield
    devices.passes_self_test.cache_clear()


@pytest.mark.parametrize(
    ("factor", "expected"), [(1.001, "mps"), (2, "cpu"), (np.nan, "cpu")]
)
def test_auto_selects_only_device_with_correct_gradients(
    mps_machine, monkeypatch, factor, expected
):
    compute_gradients = devices.compute_gradients

    def compute_scaled_gradients(network, images, upstream, device):
        gradients = compute_gradients(network, images, upstream, "cpu")
        return gradients * factor if device == "mps" else gradients

    monkeypatch.setattr(devices, "compute_gradients", compute_scaled_gradients)
    assert devices.choose_device().type == expected
    with pytest.raises(InputError, match="'cuda' is not available"):
        devices.choose_device("cuda")


def test_seed_reaches_gpu_and_callers_state_is_restored(monkeypatch):
    seeds = []
    initial_state = torch.get_rng_state()
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda _: None)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda *_: None)
    with devices.seed_torch(7, torch.device("cuda")):
        torch.rand(3)
    assert seeds == [7]
    assert torch.equal(torch.get_rng_state(), initial_state)
