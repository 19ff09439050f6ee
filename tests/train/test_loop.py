import pytest
import torch
from torch import nn

from wordclock import InputError
from wordclock.progress import Progress
from wordclock.train import loop
from wordclock.train.muon import Muon

STEPS = 12


class Objective(nn.Sequential):
    def forward(self, x):
        return (super().forward(x) - x[:, :2]).square().mean()


def fit(work, stop_at=None, identity="recipe"):
    """The weights after training, and the steps that this run took."""
    torch.manual_seed(0)
    model, taken = Objective(nn.Linear(4, 8), nn.Dropout(0.2), nn.Linear(8, 2)), []

    def draw(rng, step):
        if step == stop_at:
            raise KeyboardInterrupt
        taken.append(step)
        return [torch.from_numpy(rng.standard_normal((64, 4), "float32"))]

    optimisers = [Muon([model[0].weight], 0.05, 0.01), torch.optim.AdamW([model[0].bias, *model[2].parameters()], 0.05)]
    loop.fit(model, optimisers, draw, loop.Plan(STEPS, 0, identity), work, Progress(quiet=True))
    return nn.utils.parameters_to_vector(model.parameters()).tolist(), taken


def test_a_stopped_training_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    weights, _ = fit(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "stopped", stop_at=5)
    assert fit(tmp_path / "stopped") == (weights, list(range(5, STEPS)))
    assert fit(tmp_path / "stopped") == (weights, [])
    whole, stopped = (torch.load(tmp_path / name / "checkpoint.pt")["losses"] for name in ("whole", "stopped"))
    assert whole == stopped
    assert whole[-1] < whole[0] / 2


def test_the_checkpoint_of_another_recipe_is_refused(tmp_path):
    fit(tmp_path)
    with pytest.raises(InputError, match="another recipe"):
        fit(tmp_path, identity="other")
