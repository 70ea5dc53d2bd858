"""The neural and hybrid baselines' networks.

Each maps inputs [days, rows, agents, ...] and a memory to daily probabilities [days, rows, agents,
transitions] and the next memory. Each starts out at the window's mean rates.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pabm.domains.ledger import recency
from pabm.evaluation.baselines.features import Inputs
from pabm.evaluation.baselines.mechanistic import mean_rates, spreaders_of
from pabm.evaluation.panel import Panel

_WIDTH = 16
_TIME_FREQUENCIES = 4


class Network(nn.Module):
    reads_rules = False

    def __init__(self, panel: Panel, inputs: Inputs) -> None:
        super().__init__()
        self.features, self.states = inputs.own.shape[-1], inputs.state.shape[-1]
        self.sources = torch.tensor(panel.domain.sources)
        self.rates = torch.tensor(mean_rates(panel, recency(panel.days, 7)), dtype=torch.float32).clamp(
            max=0.9
        )
        self.transitions = len(self.rates)

    def exits(self, inputs: Inputs) -> Tensor:
        return inputs.state[..., self.sources]

    def competing(self, log_odds: Tensor, inputs: Inputs) -> Tensor:
        """A softmax over the exits of each agent's state and staying."""
        odds = log_odds.clamp(-20, 10).exp() * self.exits(inputs)
        return odds / (1 + odds.sum(dim=-1, keepdim=True))


class GnnLstm(Network):
    """GNN-LSTM: a GraphSAGE layer over each day's graph feeds an LSTM that follows each agent."""

    def __init__(self, panel: Panel, inputs: Inputs) -> None:
        super().__init__(panel, inputs)
        self.root, self.neighbours = (
            nn.Linear(self.features, _WIDTH),
            nn.Linear(self.states, _WIDTH, bias=False),
        )
        self.lstm, self.head = nn.LSTM(_WIDTH, _WIDTH), _silent(2 * _WIDTH, self.transitions)

    def forward(self, inputs: Inputs, memory: tuple[Tensor, ...] | None) -> tuple[Tensor, Any]:
        embedded = torch.relu(self.root(inputs.own) + self.neighbours(inputs.near))
        rows = embedded.shape[1]
        if memory is not None:
            memory = tuple(part.repeat(1, rows * embedded.shape[2] // part.shape[1], 1) for part in memory)
        followed, memory = self.lstm(embedded.flatten(1, 2), memory)
        both = torch.cat([followed.reshape(embedded.shape), embedded], dim=-1)
        return self.competing(self.rates.logit() + self.head(both), inputs), memory


class TemporalGraphNetwork(Network):
    """TGN: an event sends a message to the agent and its neighbours, which alone updates their memories.

    An agent's embedding attends over its neighbours' memories, and encodes the time since its last message.
    """

    def __init__(self, panel: Panel, inputs: Inputs) -> None:
        super().__init__(panel, inputs)
        self._averaging = panel.averaging
        self.frequencies = nn.Parameter(torch.logspace(0, -1.5, _TIME_FREQUENCIES))
        self.updater = nn.GRUCell(2 * self.states, _WIDTH // 2)
        self.attention = nn.Linear(_WIDTH // 2, 1)
        self.embedding = nn.Linear(self.features + self.states + _WIDTH + _TIME_FREQUENCIES, _WIDTH)
        self.head = _silent(_WIDTH, self.transitions)

    def forward(self, inputs: Inputs, memory: tuple[Tensor, Tensor] | None) -> tuple[Tensor, Any]:
        _, rows, agents, _ = inputs.state.shape
        entered = inputs.state * inputs.fresh
        messages = torch.cat([entered, 4 * self._around(entered)], dim=-1).flatten(1, 2)
        stored, silence = memory or (torch.zeros(agents, _WIDTH // 2), torch.zeros(agents, 1))
        stored, silence = (part.repeat(rows * agents // len(part), 1) for part in (stored, silence))
        memories, silences = [], []
        for today in messages:
            reached = today.sum(dim=1).nonzero()[:, 0]
            stored = stored.index_copy(0, reached, self.updater(today[reached], stored[reached]))
            silence = (silence + 1).index_fill(0, reached, 0)
            memories.append(stored)
            silences.append(silence)
        own, waited = (
            torch.stack(days).reshape(len(days), rows, agents, -1) for days in (memories, silences)
        )
        weights = self.attention(own).clamp(-8, 8).exp()
        pooled = self._around(torch.cat([weights * own, weights], dim=-1))
        attended = pooled[..., :-1] / (pooled[..., -1:] + 1e-6)
        joined = torch.cat([inputs.own, inputs.near, own, attended, torch.cos(waited * self.frequencies)], -1)
        log_odds = self.rates.logit() + self.head(torch.relu(self.embedding(joined)))
        return self.competing(log_odds, inputs), (stored, silence)

    def _around(self, values: Tensor) -> Tensor:
        """The mean over neighbours. Rows of agents who never moved have the real worlds' neighbours."""
        worlds = max(values.shape[1] // 2, 1)
        by_agent = values[:, :worlds].movedim(2, 0)
        mean: Tensor = _SparseProduct.apply(by_agent.flatten(1), self._averaging)  # type: ignore[no-untyped-call]
        return mean.reshape(by_agent.shape).movedim(0, 2).repeat(1, values.shape[1] // worlds, 1, 1)


class NeuralPredicates(Network):
    """DeepProbLog-style: neural predicates in probabilistic rules, with exact inference.

        nn(A) :: prone(A, T).    nn(A) :: ready(A, T).    p :: transmits(T).    q :: mixes(T).
        fires(A, T) :- prone(A, T), contact(A, B), spreading(B, T), transmits(T).
        fires(A, T) :- prone(A, T), meets_stranger(A, B), spreading(B, T), mixes(T).
        fires(A, T) :- ready(A, T).
        moves(A, T) :- in_source(A, T), fires(A, T), first_of_those_firing(A, T).

    The clauses are independent, so a transition fires by their noisy-or.
    """

    def __init__(self, panel: Panel, inputs: Inputs) -> None:
        super().__init__(panel, inputs)
        spreaders = spreaders_of(panel)
        self.spreads = torch.tensor([float(t in spreaders) for t in range(self.transitions)])
        self.spreaders = torch.tensor([spreaders.get(t, 0) for t in range(self.transitions)])
        self.contacts = torch.tensor(np.diff(panel.averaging.indptr), dtype=torch.float32)[:, None]
        self.predicates = nn.Sequential(
            nn.Linear(self.features, _WIDTH), nn.ReLU(), _silent(_WIDTH, 2 * self.transitions)
        )
        # A third of each spreading transition starts out with each of its three clauses.
        per_spreader = self.rates / 1.5 / inputs.shares[:, 0, 0, self.spreaders].mean(dim=0).clamp(min=1e-3)
        self.mixes = nn.Parameter(per_spreader.log())
        self.transmits = nn.Parameter(
            (per_spreader / self.contacts.mean().clamp(min=1)).clamp(max=0.5).logit()
        )

    def forward(self, inputs: Inputs, memory: None) -> tuple[Tensor, None]:
        prone, ready = self.predicates(inputs.own).chunk(2, dim=-1)
        ready = torch.sigmoid(ready + (self.rates / (1 + 2 * self.spreads)).logit())
        neighbours = self.contacts * inputs.near[..., self.spreaders]
        escapes = -neighbours * nn.functional.softplus(self.transmits)
        escapes = escapes - inputs.shares[..., self.spreaders] * self.mixes.exp()
        infected = self.spreads * torch.sigmoid(prone) * -torch.expm1(escapes)
        fires = (infected + ready - infected * ready).clamp(max=1 - 1e-6) * self.exits(inputs)
        any_fires = -torch.expm1(torch.log1p(-fires).sum(dim=-1, keepdim=True))
        return any_fires * fires / (fires.sum(dim=-1, keepdim=True) + 1e-12), None


class RuleNetwork(Network):
    """Rule-NN: the calibrated rules are wired into a net, whose free weights learn what they miss."""

    reads_rules = True

    def __init__(self, panel: Panel, inputs: Inputs) -> None:
        super().__init__(panel, inputs)
        self.hidden = nn.Linear(self.features + self.states + self.transitions, _WIDTH)
        self.head = _silent(_WIDTH, self.transitions)

    def forward(self, inputs: Inputs, memory: None) -> tuple[Tensor, None]:
        rules = inputs.rules.logit(1e-6)
        hidden = torch.relu(self.hidden(torch.cat([inputs.own, inputs.near, rules / 8], dim=-1)))
        return self.competing(rules + self.head(hidden), inputs), None


class _SparseProduct(torch.autograd.Function):
    """By SciPy, which is several times quicker here than torch's own sparse tensors."""

    @staticmethod
    def forward(context: Any, values: Tensor, matrix: Any) -> Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ values.detach().numpy())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.matrix.T @ gradients[0].numpy()), None


def _silent(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
