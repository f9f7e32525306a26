"""The Muon optimiser (Jordan et al. 2024), which needs fewer steps than Adam."""

import torch
from torch import Tensor, nn

# Published with Muon: the Newton-Schulz polynomial a + b G + c G², and its iterations.
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_ITERATIONS = 5
# Tuned by hand on the training images of DRIVE, CHASE_DB1 and XCAD.
MOMENTUM = 0.9
WEIGHT_DECAY = 0.02


def compute_whitening(grams: Tensor) -> Tensor:
    """Find the matrices W for which W X has singular values near 1.

    A Newton-Schulz iteration multiplies X by a polynomial in its Gram matrix X Xᵀ,
    so X itself is not needed.

    Parameters
    ----------
    grams : (N, M, M) Tensor
        The Gram matrices of N matrices X with M rows.

    Returns
    -------
    (N, M, M) Tensor
    """
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    traces = grams.diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None] + 1e-24
    grams = grams / traces

    def evaluate_polynomial(grams: Tensor) -> Tensor:
        polynomial = torch.baddbmm(grams, grams, grams, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        return polynomial

    factor = evaluate_polynomial(grams)
    whitening = factor * traces.rsqrt()
    for _ in range(NEWTON_SCHULZ_ITERATIONS - 1):
        grams = factor @ grams @ factor
        factor = evaluate_polynomial(grams)
        whitening = factor @ whitening
    return whitening


def view_as_matrix(kernel: Tensor) -> Tensor:
    """Return a channels-last kernel as a matrix with one row per output channel."""
    return kernel.movedim(1, 3).view(len(kernel), -1)


class Muon(torch.optim.Adam):
    """Orthogonalised momentum for convolution kernels, and Adam for other parameters.

    `torch.optim.Muon` takes only matrices, and computes in bfloat16, which most CPUs
    emulate.

    Parameters
    ----------
    network : Module
        In the channels-last memory format.
    learning_rate : float
    """

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        super().__init__(network.parameters(), lr=learning_rate, fused=True)
        self.kernels = [
            parameter
            for parameter in network.parameters()
            if parameter.ndim == 4 and min(parameter.shape[:2]) > 1
        ]
        self.matrices = [view_as_matrix(kernel.detach()) for kernel in self.kernels]
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            self.state[kernel]["momentum"] = torch.zeros_like(matrix)
            self.state[kernel]["step"] = torch.zeros(())  # Adam's loader requires it
        # Zero padding lets all Gram matrices be whitened in one batch.
        side = max(len(matrix) for matrix in self.matrices)
        self.grams = self.matrices[0].new_zeros(len(self.matrices), side, side)
        self.unpadded_grams = [
            gram[: len(matrix), : len(matrix)]
            for gram, matrix in zip(self.grams, self.matrices, strict=True)
        ]

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update all parameters from their gradients."""
        learning_rate = self.param_groups[0]["lr"]
        directions = [self._compute_direction(kernel) for kernel in self.kernels]
        for direction, gram in zip(directions, self.unpadded_grams, strict=True):
            torch.mm(direction, direction.T, out=gram)
        updates = zip(
            self.matrices, compute_whitening(self.grams), directions, strict=True
        )
        for matrix, whitening, direction in updates:
            row_count = len(matrix)
            matrix.addmm_(
                whitening[:row_count, :row_count],
                direction,
                beta=1 - learning_rate * WEIGHT_DECAY,
                alpha=-learning_rate,
            )
        super().step()

    def _compute_direction(self, kernel: Tensor) -> Tensor:
        """Return Nesterov's momentum, and clear the gradient so that Adam skips it."""
        assert kernel.grad is not None
        gradient = kernel.grad.movedim(1, 3).flatten(1)
        kernel.grad = None
        momentum = self.state[kernel]["momentum"].lerp_(gradient, 1 - MOMENTUM)
        return gradient.lerp_(momentum, MOMENTUM)
