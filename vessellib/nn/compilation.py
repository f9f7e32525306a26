"""Compilation of an objective for a GPU, with uncompiled training as the fallback."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn

from vessellib.errors import print_note
from vessellib.nn.batches import Batch


class CompiledObjective:
    """An objective whose forward and backward pass each replay one CUDA graph.

    If compilation fails, as it does without Triton or a C compiler, a note is
    printed and the objective runs uncompiled.
    """

    def __init__(self, objective: Callable[[nn.Module, Batch], Tensor]) -> None:
        self.objective = objective
        self.compiled = torch.compile(objective, mode="reduce-overhead", dynamic=False)

    def __call__(self, network: nn.Module, batch: Batch) -> Tensor:
        """Return the loss."""
        torch.compiler.cudagraph_mark_step_begin()
        # The compiler would specialise on a float, and so compile every step anew.
        batch = replace(batch, progress=torch.tensor(batch.progress))  # type: ignore[arg-type]
        try:
            return self.compiled(network, batch)
        except torch._dynamo.exc.TorchDynamoException as error:
            reason = str(error).partition("\n")[0]
            print_note(f"torch.compile failed ({reason}); training uncompiled")
            self.compiled = self.objective
            return self.objective(network, batch)
