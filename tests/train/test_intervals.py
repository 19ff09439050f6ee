"""Interval models from their recipes, on tiny stand-ins with random weights and on Whisper tiny."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer, Qwen2Config, Qwen2ForCausalLM, WhisperConfig, WhisperForConditionalGeneration

from checks import plain, times, valid
from media import encode
from speech import STORY, say
from wordclock import Engine, load
from wordclock.progress import Progress
from wordclock.train.intervals import training
from wordclock.train.intervals.folder import SequentialRecogniser
from wordclock.train.intervals.letters import Letters
from wordclock.train.intervals.losses import Losses, joint_loss
from wordclock.train.intervals.recipe import IntervalRecipe
from wordclock.train.intervals.sequential import SequentialModel

SOUNDS = 2


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Two sentences without word times, and a Whisper and a Qwen that are a few numbers wide."""
    folder = tmp_path_factory.mktemp("data")
    rows = [{"audio": str(encode(folder / f"{n}.wav", say(STORY[n]).samples)), "text": STORY[n]} for n in range(SOUNDS)]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained("openai/whisper-tiny")
    sizes = {
        f"{part}_{name}": n
        for part in ("encoder", "decoder")
        for name, n in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
    }
    qwen = Qwen2Config(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_key_value_heads=2,
    )
    for name, model in (
        ("whisper", WhisperForConditionalGeneration(WhisperConfig(d_model=32, **sizes))),
        ("qwen", Qwen2ForCausalLM(qwen)),
    ):
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


def train(data, output, **settings):
    defaults = {
        "kind": "intervals",
        "whisper": str(data / "whisper"),
        "window_seconds": 4,
        "batch_seconds": 4,
        "lora_rank": 4,
    }
    recipe = IntervalRecipe(**defaults | settings | {"corpora": [{"manifest": "rows.jsonl"}]})
    training.train(recipe, data, output, Progress(quiet=True))
    return torch.load(output / "work" / "checkpoint.pt")


def test_the_joint_loss_averages_each_kind_over_its_own_tokens():
    windows = [Losses(torch.tensor(6.0), 1, torch.tensor(2.0), 3), Losses(torch.tensor(2.0), 3, torch.tensor(1.0), 3)]
    assert joint_loss(windows, 3) == 8 / 4 + 3 * 3 / 6
    assert joint_loss(windows, None) == pytest.approx(11 / 10)


def test_the_weight_rises_and_masking_starts_with_the_second_epoch(data, tmp_path, monkeypatch):
    weights, masking, forward = [], [], SequentialModel.forward
    monkeypatch.setattr(
        training, "joint_loss", lambda losses, weight: weights.append(weight) or joint_loss(losses, weight)
    )
    monkeypatch.setattr(SequentialModel, "forward", lambda *given: masking.append(given[4]) or forward(*given))
    train(data, tmp_path, steps=3, batch_seconds=100)
    assert (weights, masking) == ([1, 2, 3], [0] * SOUNDS + [0.1] * 2 * SOUNDS)
    assert (tmp_path / "work" / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_batches_go_by_seconds_and_use_each_window_once_an_epoch():
    seconds = np.random.default_rng(0).uniform(1, 30, 40)
    made = training.batches(seconds, 60, 50, seed=0)
    assert sorted(n for numbers, epoch in made if epoch == 1 for n in numbers) == list(range(40))
    assert all(seconds[numbers].sum() <= 60 for numbers, _ in made)


def test_the_papers_own_recipe_on_stand_ins(data, tmp_path):
    paper = tomllib.loads((Path(__file__).parents[2] / "recipes" / "paper-full.toml").read_text())
    assert [paper[key] for key in ("lora_rank", "learning_rate", "steps", "batch_seconds")] == [64, 5e-6, 7000, 500]
    small = {"whisper": str(data / "whisper"), "language_model": str(data / "qwen"), "steps": 2}
    trained = train(data, tmp_path, **paper | small)["weights"]
    assert all("lora_" in name for name in trained if ".body." in name)
    assert {"model.decoder.head.weight", "model.embeddings", "model.decoder.projector.0.weight"} <= trained.keys()
    assert not [name for name in trained if name.startswith("ear.")]
    assert load_file(tmp_path / "adapter.safetensors")["embeddings"].shape == (502, 32)
    valid(Engine(model=tmp_path).transcribe(say(STORY[0]).audio))


@pytest.mark.parametrize("form", ["relative", "authors", "absolute"])
def test_even_an_untrained_model_writes_well_formed_times(data, tmp_path, form):
    train(data, tmp_path, steps=1, form=form)
    sound = say(STORY[0])
    result = valid(Engine(timer=tmp_path).align(sound.audio, sound.text), sound.text)
    assert all(word.heard for word in result.words)


@pytest.fixture(scope="module")
def sequential(data, tmp_path_factory):
    settings = {"pointer": True, "ctc_windows": 1, "plain_share": 0.2, "steps": 120, "learning_rate": 0.002}
    train(data, folder := tmp_path_factory.mktemp("sequential"), whisper="openai/whisper-tiny", **settings)
    return folder


def test_a_sequential_model_learns_to_write_and_time_and_keeps_plain_text(sequential):
    sound, model = say(STORY[1]), SequentialRecogniser(sequential, joint=False)
    words = model.recognise(sound.samples, "en").words
    assert "".join(word.text for word in words).strip() == sound.text
    assert np.abs(np.subtract([(word.start, word.end) for word in words], sound.times)).mean() < 0.08
    assert model.plain_text(sound.samples, "en").strip() == sound.text


@pytest.mark.parametrize("spelled", ["a fisherman jumped into the freezing water", "a fisherman jumped into the river"])
def test_the_ctc_head_steers_the_search(sequential, monkeypatch, spelled):
    """So few steps do not teach the head to spell, so its scores are planted."""

    def planted(letters, states):
        labels = torch.zeros(len(states), dtype=torch.long)
        labels[: 2 * len(spelled) + 2 : 2] = torch.tensor(list(f"{spelled} ".encode()))
        return (20.0 * torch.eye(256)[labels]).log_softmax(dim=1), forward(letters, states)[1]

    forward = Letters.forward
    monkeypatch.setattr(Letters, "forward", planted)
    assert plain(valid(Engine(model=sequential).transcribe(say(STORY[1]).audio)).text) == spelled.split()


def test_a_parallel_folder_runs_without_pytorch(data, tmp_path, monkeypatch):
    monkeypatch.setenv("WORDCLOCK_CACHE", str(tmp_path / "cache"))
    train(data, tmp_path, whisper="openai/whisper-tiny", decoding="parallel", pointer=True, steps=30)
    script = "import sys, wordclock; wordclock.transcribe(sys.argv[1], model=sys.argv[2]).save(sys.argv[3])"
    script += "; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, data / "1.wav", tmp_path, tmp_path / "1.json"], check=True)
    assert np.abs(times(valid(load(tmp_path / "1.json"))) - say(STORY[1]).times).mean() < 0.05


def test_two_processes_take_different_batches_and_write_one_model(data, tmp_path):
    recipe = tmp_path / "recipe.toml"
    settings = (
        f'kind = "intervals"\nwhisper = {json.dumps(str(data / "whisper"))}\nwindow_seconds = 4\nbatch_seconds = 4\n'
    )
    recipe.write_text(settings + 'steps = 2\nlora_rank = 4\ncorpora = [{manifest = "rows.jsonl"}]\n')
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
    subprocess.run([*launch, "-m", "wordclock", "train", recipe, "--data", data, "-o", tmp_path / "two"], check=True)
    two, one = torch.load(tmp_path / "two" / "work" / "checkpoint.pt"), train(data, tmp_path / "one", steps=2)
    assert two["identity"].endswith(" on 2")
    assert two["losses"][0] == pytest.approx(one["losses"][0], rel=1e-3)  # The first process has the same first batch,
    assert not torch.allclose(two["weights"]["model.gate.weight"], one["weights"]["model.gate.weight"])  # but not all.
    assert (tmp_path / "two" / "model.json").exists()
