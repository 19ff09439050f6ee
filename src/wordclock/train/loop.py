"""The training loop: on one CPU, a GPU or many processes, and resumed exactly after any stop."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from wordclock.errors import InputError
from wordclock.files import atomic
from wordclock.progress import Progress

_CHECKPOINT_SECONDS = 60
_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Plan:
    """`identity` stands for the recipe, so that a checkpoint is never resumed under another."""

    steps: int
    seed: int
    identity: str
    warm_up: float = 0.03

    def rate(self, step: int) -> float:
        """The share of the full learning rate: a linear rise, then half a cosine."""
        rising = math.ceil(self.warm_up * self.steps)
        return min((step + 1) / rising, (1 + math.cos(math.pi * max(step - rising, 0) / (self.steps - rising + 1))) / 2)


def fit(
    objective: nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    draw: Callable[[np.random.Generator, int], Sequence[Tensor]],
    plan: Plan,
    work: Path,
    progress: Progress,
) -> None:
    """Minimise `objective(*draw(rng, step))`, keeping a checkpoint and the losses in `work`.

    All randomness is seeded afresh from the step and the process, which is what makes a resumed run exact.
    """
    accelerator = Accelerator()
    rates = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    prepared = accelerator.prepare(objective.train())
    checkpoint, losses = work / "checkpoint.pt", []
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=accelerator.device)
        if saved["identity"] != plan.identity:
            raise InputError(f"{checkpoint}: is from another recipe; delete it, or choose another output folder")
        objective.load_state_dict(saved["weights"], strict=False)
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        losses = saved["losses"]
    groups = [group for optimiser in optimisers for group in optimiser.param_groups]
    due = time.monotonic() + _CHECKPOINT_SECONDS
    for step in progress.track("Training", range(len(losses), plan.steps), plan.steps - len(losses)):
        rng = np.random.default_rng([plan.seed, step, accelerator.process_index])
        torch.manual_seed(int(rng.integers(2**63)))
        loss = prepared(*(part.to(accelerator.device) for part in draw(rng, step)))
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(objective.parameters(), _GRADIENT_NORM)
        for group, (_, rate) in zip(groups, rates, strict=True):
            group["lr"] = rate * plan.rate(step)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        losses.append(round(loss.item(), 4))
        if accelerator.is_main_process and (time.monotonic() > due or step + 1 == plan.steps):
            due = time.monotonic() + _CHECKPOINT_SECONDS
            trained = {name: weight for name, weight in objective.named_parameters() if weight.requires_grad}
            states = [optimiser.state_dict() for optimiser in optimisers]
            with atomic(checkpoint) as scratch:
                torch.save(
                    {"identity": plan.identity, "weights": trained, "optimisers": states, "losses": losses}, scratch
                )
            with atomic(work / "losses.json") as scratch:
                scratch.write_text(json.dumps(losses))
    objective.cpu().eval()
