"""What the neural pathway and the confidence network share: their likelihood and their stored weights."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files

import torch
from safetensors.torch import load, save
from torch import Tensor

_TAIL = 5
_FEW_EVENTS = 5
_GENERATOR = threading.RLock()


class MemberLinear(torch.nn.Module):
    """One linear layer for each member of an ensemble."""

    def __init__(self, members: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(members, inputs, outputs) * gain / inputs**0.5)
        self.bias = torch.nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs, self.weight)


def negative_log_likelihood(
    log_multiplier: Tensor, spread: Tensor, events: Tensor, expected: Tensor, noise: Tensor
) -> Tensor:
    """Negative log-likelihood of `events`, when the base model expected `expected`; zero where that is zero.

    Many events are scored on the log scale with heavy tails, so that a burst does not drag the centre along.
    A few are scored as a negative binomial, which stays unbiased near zero.
    """
    mean = expected.clamp(min=1e-6) * log_multiplier.clamp(-8, 8).exp()
    variance = spread**2 + noise + 0.8 / (mean + 0.5)
    miss = torch.log((events + 0.5) / (mean + 0.5))
    many = 0.5 * variance.log() + (_TAIL + 1) / 2 * torch.log1p(miss**2 / variance / _TAIL) + math.log(2.6)

    size = 1 / (1.5 * spread**2 + noise + 1e-3)
    counted = torch.where(expected < _FEW_EVENTS, events, 0.0)
    few = torch.lgamma(size) - torch.lgamma(counted + size) + torch.lgamma(counted + 1)
    few = few + size * torch.log1p(mean / size) + counted * torch.log1p(size / mean)
    # A jump from nearly nothing would otherwise outweigh a whole batch.
    few = 5 * torch.log1p(few.clamp(min=0) / 5)
    return torch.where(expected < _FEW_EVENTS, few, many) * (expected > 0)


@cache
def pretrained(name: str, part: str) -> dict[str, Tensor]:
    """The shipped weights of `part` (`net` or `confidence`) for one kind of evidence."""
    stored = load((files("pabm_resources") / "weights" / f"{name}.safetensors").read_bytes())
    return {
        key.removeprefix(f"{part}."): value for key, value in stored.items() if key.startswith(f"{part}.")
    }


def stored_weights(**nets: torch.nn.Module) -> bytes:
    """The networks as one safetensors file, in the form that `pretrained` reads."""
    parts = {name: net.state_dict() for name, net in nets.items()}
    return save(
        {f"{name}.{key}": value.cpu().clone() for name, part in parts.items() for key, value in part.items()}
    )


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Torch's generator is shared by all threads, so they take turns. Hold it briefly."""
    with _GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def on_threads(threads: int | None = 1) -> Iterator[None]:
    """One thread is faster for small nets, and keeps sums in one order. None leaves the number as it is."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    torch.nn.utils.clip_grad_norm_([p for group in optimiser.param_groups for p in group["params"]], 1.0)
    optimiser.step()


def gradient_step(parameters: list[torch.nn.Parameter], loss: Tensor, rate: float) -> None:
    """One clipped gradient step. It needs no `torch.optim`, whose first use takes seconds to import."""
    gradients = torch.autograd.grad(loss, parameters)
    length = float(torch.stack([gradient.norm() for gradient in gradients]).norm())
    with torch.no_grad():
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.sub_(rate / max(length, 1) * gradient)
