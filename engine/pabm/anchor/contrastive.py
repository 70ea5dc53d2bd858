"""Stage 3, second half: the encoder f, trained on equation 2."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from pabm.anchor.geometry import in_chunks, unit_rows
from pabm.anchor.hierarchy import Hybrid
from pabm.anchor.judgments import Judgments
from pabm.anchor.study import Study
from pabm.anchor.training import descend, initialise
from pabm.arrays import Floats

_HIDDEN = 32
_WIDTH = 8
_STEPS = 40


def equation_2(similarity: torch.Tensor, compatibility: torch.Tensor, temperature: float) -> torch.Tensor:
    """The contrastive loss plus λ ΣKL(q ‖ σ(sim)), with λ = 1 / pairs. Both inputs are [agents, anchors].

    An agent's own anchor is the one that judges it most compatible. The similarity is a cosine over the
    temperature in both terms, since σ of a bare cosine could not leave 0.27 to 0.73.
    """
    logits = similarity / temperature
    contrastive = functional.cross_entropy(logits, compatibility.argmax(dim=1))
    entropy = torch.special.entr(compatibility) + torch.special.entr(1 - compatibility)
    alignment = functional.binary_cross_entropy_with_logits(logits, compatibility) - entropy.mean()
    return torch.as_tensor(contrastive + alignment)


def refine(study: Study, blocks: Hybrid, judgments: Judgments, temperature: float) -> Floats:
    """[agents, 8] unit vectors f(j), from the blocks [H ‖ P ‖ context]."""
    inputs = torch.from_numpy(blocks[study.sample])
    compatibility = torch.from_numpy(judgments.compatibility.astype(np.float32))
    encoder = initialise(
        lambda: nn.Sequential(nn.Linear(inputs.shape[1], _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, _WIDTH)),
        np.random.default_rng([study.seed, 9]),
    )

    def loss() -> torch.Tensor:
        encoded = functional.normalize(encoder(inputs))
        return equation_2(encoded @ encoded[judgments.anchors].T, compatibility, temperature)

    descend(encoder, loss, _STEPS, study.progress)
    first, first_bias, second, second_bias = (part.detach().numpy() for part in encoder.parameters())

    def encode(rows: slice) -> Floats:
        hidden = np.tanh(blocks[rows] @ first.T + first_bias)
        return unit_rows(hidden @ second.T + second_bias)

    return in_chunks(study.size, encode, study.progress)
