"""Training a dense network in torch, on a GPU where there is one.

Adam is written out because importing `torch.optim` takes longer than a small federation's whole
training. Nothing here touches torch's global seed.
"""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from coordinator.classifier.arrays import Floats, Ints
from coordinator.classifier.network import Layers

_PARAMETERS_FOR_THREADS = 2**20


class Descent:
    """Starts from Glorot-uniform weights, and minimises the cross entropy of a softmax."""

    def __init__(
        self,
        widths: Sequence[int],
        random: np.random.Generator,
        betas: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-7,
    ):
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._betas, self._epsilon, self._steps = betas, epsilon, 0
        self._parameters = []
        for inputs, outputs in itertools.pairwise(widths):
            limit = (6 / (inputs + outputs)) ** 0.5
            for start in random.uniform(-limit, limit, (inputs, outputs)), np.zeros(outputs):
                self._parameters.append(self._tensor(start).requires_grad_())
        self._moments = [(torch.zeros_like(p), torch.zeros_like(p)) for p in self._parameters]

    @contextlib.contextmanager
    def threads(self) -> Iterator[None]:
        """Keep a small network on one thread.

        More gain it nothing, and on a busy machine they wait for each other at every operation.
        """
        before = torch.get_num_threads()
        size = sum(parameter.numel() for parameter in self._parameters)
        torch.set_num_threads(before if size >= _PARAMETERS_FOR_THREADS else 1)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def step(self, inputs: Floats, labels: Ints, learning_rate: float) -> float:
        """Learn from one batch, and return its loss."""
        with torch.enable_grad():
            values = self._tensor(inputs)
            for at in range(0, len(self._parameters), 2):
                weights, biases = self._parameters[at : at + 2]
                values = torch.addmm(biases, values.relu() if at else values, weights)
            targets = torch.as_tensor(labels, device=self._device)
            loss = torch.nn.functional.cross_entropy(values, targets)
            gradients = torch.autograd.grad(loss, self._parameters)
        self._steps += 1
        beta1, beta2 = self._betas
        stride = learning_rate * (1 - beta2**self._steps) ** 0.5 / (1 - beta1**self._steps)
        with torch.no_grad():
            for parameter, gradient, (mean, square) in zip(
                self._parameters, gradients, self._moments, strict=True
            ):
                mean.lerp_(gradient, 1 - beta1)
                square.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
                parameter.addcdiv_(mean, square.sqrt().add_(self._epsilon), value=-stride)
        return loss.item()

    def layers(self) -> Layers:
        arrays = [parameter.detach().cpu().numpy().copy() for parameter in self._parameters]
        return tuple(zip(arrays[::2], arrays[1::2], strict=True))

    def _tensor(self, values: Floats) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._device)
