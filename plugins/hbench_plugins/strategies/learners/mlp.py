"""The DBPedia study's network. It gives no batch size or learning rate, so those are ours."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

import hbench
from hbench_plugins.neural import NEURAL_EXTRA
from hbench_plugins.strategies.decomposition import Decomposition, Subproblem
from hbench_plugins.strategies.learners.heads import Heads


@dataclass(frozen=True)
class Mlp:
    """One hidden layer of ReLU units and a log-softmax, trained on cross-entropy with AdamW.

    On sets of labels, each output has a sigmoid instead.
    It trains on a GPU if there is one, unless `device` says otherwise.
    """

    hidden: int = 512
    epochs: int = 100
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    device: str | None = None

    requires: ClassVar = {"torch": NEURAL_EXTRA}

    def fit(
        self, vectors: hbench.Vectors, decomposition: Decomposition, task: hbench.Task
    ) -> "Networks":
        import torch

        if min(self.hidden, self.epochs, self.batch_size) < 1:
            raise ValueError("hidden, epochs and batch_size must be at least 1")
        torch.manual_seed(task.seed)
        # A dead unit's moments decay into subnormal numbers, on which a processor crawls.
        torch.set_flush_denormal(True)
        try:
            return Networks.fit(
                partial(self._train, sets=decomposition.sets), vectors, decomposition, task
            )
        finally:
            torch.set_flush_denormal(False)

    def _train(self, vectors: hbench.Vectors, subproblem: Subproblem, sets: bool) -> "Network":
        import torch
        from torch import nn

        device = self.device or torch.accelerator.current_accelerator(True) or "cpu"
        # A term that the subproblem lacks would keep its random first weights.
        terms = None if isinstance(vectors, np.ndarray) else np.union1d(vectors.indices, [0])
        inputs = vectors if terms is None else vectors[:, terms]
        first = nn.Linear(inputs.shape[1], self.hidden)
        last = nn.Linear(self.hidden, len(subproblem.parents))
        network = nn.Sequential(first, nn.ReLU(), last).to(device)
        optimizer = torch.optim.AdamW(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        contests = torch.as_tensor(subproblem.parents + 1, device=device)
        # Where each document has one right output, their numbers stand in for the sparse matrix.
        single = (
            None if sets or contests.any() else torch.as_tensor(subproblem.targets.indices).long()
        )

        def batch_of(matrix: Any, rows: np.ndarray) -> Any:
            part = matrix[rows] if isinstance(matrix, np.ndarray) else matrix[rows].toarray()
            return torch.as_tensor(part, dtype=torch.float32, device=device)

        for _ in range(self.epochs):
            for batch in torch.randperm(inputs.shape[0]).split(self.batch_size):
                logits = network(batch_of(inputs, batch.numpy()))
                if single is None:
                    targets = batch_of(subproblem.targets, batch.numpy())
                    loss = (_sigmoid_loss if sets else _softmax_loss)(logits, targets, contests)
                else:
                    loss = nn.functional.nll_loss(logits.log_softmax(1), single[batch].to(device))
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
        weights = (first.weight.T, first.bias, last.weight.T, last.bias)
        return Network(terms, *(each.detach().cpu().numpy().copy() for each in weights))


def _softmax_loss(logits: Any, targets: Any, contests: Any) -> Any:
    return -(_log_softmax_within(logits, contests) * targets).sum(1).mean()


def _sigmoid_loss(logits: Any, targets: Any, contests: Any) -> Any:
    """An output is asked only about the documents that are under its parent, as in a descent."""
    from torch.nn import functional

    asked = functional.pad(targets, (1, 0), value=1)[:, contests]
    total = functional.binary_cross_entropy_with_logits(logits, targets, asked, reduction="sum")
    return total / len(logits)


def _log_softmax_within(logits: Any, contests: Any) -> Any:
    """A softmax among each set of siblings, so that a route's terms sum to the class's."""
    index, blank = contests.expand_as(logits), logits.new_zeros(logits.shape)
    tops = blank.scatter_reduce(1, index, logits.detach(), "amax", include_self=False)
    shifted = logits - tops.gather(1, index)
    return shifted - blank.scatter_add(1, index, shifted.exp()).gather(1, index).log()


@hbench.storable("network")
@dataclass(frozen=True)
class Network:
    """Plain arrays, so that a saved model needs neither PyTorch nor a pickle."""

    terms: hbench.Ids | None
    hidden_weights: hbench.Dense
    hidden_bias: hbench.Floats
    output_weights: hbench.Dense
    output_bias: hbench.Floats

    def logits(self, vectors: hbench.Vectors) -> np.ndarray:
        # In 32 bits, rounding would make a score depend on the size of its batch.
        inputs = (vectors if self.terms is None else vectors[:, self.terms]).astype(float)
        hidden = np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0)
        return np.asarray(hidden @ self.output_weights + self.output_bias)


@hbench.storable("networks")
@dataclass(frozen=True)
class Networks(Heads):
    heads: list[Network]
