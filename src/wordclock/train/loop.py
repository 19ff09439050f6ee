"""The training loop: on one CPU, a GPU or many processes, and resumed exactly after any stop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from matplotlib.figure import Figure
from torch import Tensor, nn

from wordclock.errors import InputError
from wordclock.files import atomic
from wordclock.progress import Progress

_CHECKPOINT_SECONDS = 60
_GRADIENT_NORM = 1.0
_CHECKS = 10  # Of the held-out loss, over a run.


@dataclass(frozen=True)
class Plan:
    """`identity` stands for the recipe, so that a checkpoint is never resumed under another."""

    steps: int
    seed: int
    identity: str
    bf16: bool = False
    warm_up: float = 0.03

    def rate(self, step: int) -> float:
        """The share of the full learning rate: a linear rise, then half a cosine."""
        rising = math.ceil(self.warm_up * self.steps)
        return min((step + 1) / rising, (1 + math.cos(math.pi * max(step - rising, 0) / (self.steps - rising + 1))) / 2)


def processes() -> PartialState:
    """This process's place among those that `torchrun` started."""
    return PartialState(cpu=not torch.cuda.is_available())


def has_bf16() -> bool:
    """Whether the hardware has it. Where it is only emulated, it is many times slower than float32."""
    return bool(
        torch.cuda.is_bf16_supported(False) if torch.cuda.is_available() else torch.cpu._is_avx512_bf16_supported()
    )


def fit(
    objective: nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    draw: Callable[[np.random.Generator, int], Sequence[Tensor]],
    plan: Plan,
    work: Path,
    progress: Progress,
    held_out: Sequence[Tensor] | None = None,
) -> None:
    """Minimise `objective(*draw(rng, turn))`, keeping a checkpoint and a plot of the losses in `work`.

    Each process has a turn of its own at each step. All randomness is seeded afresh from the step and the process,
    which is what makes a resumed run exact.
    """
    sparse = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    accelerator = Accelerator(cpu=not torch.cuda.is_available(), kwargs_handlers=[sparse])
    rates = [group["lr"] for optimiser in optimisers for group in optimiser.param_groups]
    prepared = accelerator.prepare(objective.train())
    state = _State(objective, optimisers, f"{plan.identity} on {accelerator.num_processes}", work)
    groups = [group for optimiser in optimisers for group in optimiser.param_groups]

    def loss_of(model: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=plan.bf16):
            loss: Tensor = model(*(part.to(accelerator.device) for part in batch))
        return loss

    due = time.monotonic() + _CHECKPOINT_SECONDS
    with (progress if accelerator.is_main_process else Progress(quiet=True)).task("Training") as report:
        for step in range(len(state.losses), plan.steps):
            rng = np.random.default_rng([plan.seed, step, accelerator.process_index])
            torch.manual_seed(int(rng.integers(2**63)))
            loss = loss_of(prepared, draw(rng, step * accelerator.num_processes + accelerator.process_index))
            accelerator.backward(loss)
            if not torch.isfinite(nn.utils.clip_grad_norm_(objective.parameters(), _GRADIENT_NORM)):
                raise InputError(f"the loss stopped being a number at step {step + 1}; lower the learning rate")
            for group, rate in zip(groups, rates, strict=True):
                group["lr"] = rate * plan.rate(step)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            state.losses.append(round(loss.item(), 4))
            report(step + 1, plan.steps)
            if not accelerator.is_main_process:
                continue
            if held_out and (plan.steps - step - 1) % math.ceil(plan.steps / _CHECKS) == 0:
                with torch.no_grad():
                    state.held_out[step + 1] = round(loss_of(objective.eval(), held_out).item(), 4)
                objective.train()
            if time.monotonic() > due or step + 1 == plan.steps:
                state.save()
                due = time.monotonic() + _CHECKPOINT_SECONDS
    objective.cpu().eval()


class _State:
    """What a run needs in order to go on. It is read from the checkpoint, if there is one."""

    def __init__(
        self, objective: nn.Module, optimisers: Sequence[torch.optim.Optimizer], identity: str, work: Path
    ) -> None:
        self._objective, self._optimisers, self._identity, self._path = (
            objective,
            optimisers,
            identity,
            work / "checkpoint.pt",
        )
        self.losses: list[float] = []
        self.held_out: dict[int, float] = {}
        if self._path.exists():
            saved = torch.load(self._path, map_location="cpu")
            if saved["identity"] != identity:
                raise InputError(
                    f"{self._path}: is from another recipe or number of processes; delete it, or use another folder"
                )
            objective.load_state_dict(saved["weights"], strict=False)
            for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
                optimiser.load_state_dict(state)
            self.losses, self.held_out = saved["losses"], saved["held_out"]

    def save(self) -> None:
        state = {
            "identity": self._identity,
            "weights": {name: weight for name, weight in self._objective.named_parameters() if weight.requires_grad},
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "losses": self.losses,
            "held_out": self.held_out,
        }
        with atomic(self._path) as scratch:
            torch.save(state, scratch)
        figure = Figure(figsize=(7, 4), layout="tight")
        axes = figure.add_subplot(xlabel="step", ylabel="loss")
        axes.plot(range(1, len(self.losses) + 1), self.losses, linewidth=0.5, label="training")
        if self.held_out:
            axes.plot(list(self.held_out), list(self.held_out.values()), "o-", label="held out")
        axes.legend()
        with atomic(self._path.with_name("loss.png")) as scratch:
            figure.savefig(scratch)
