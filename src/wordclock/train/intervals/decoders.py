"""The two shapes of model behind one interface: Whisper's own decoder, or a projector and a causal language model."""

from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer, WhisperForConditionalGeneration

from wordclock.recognisers.whisper.inputs import prompt, special

TIMED_PROMPT = "Speech to text with timestamp."
PLAIN_PROMPT = "Speech to text."

# The keys and values that Whisper's decoder takes from the audio stay as they are, so that they are worked out once.
_WHISPER_TARGETS = r".*(self_attn\.(q|k|v|out)_proj|encoder_attn\.(q|out)_proj|fc1|fc2)"


class Decoder(nn.Module):
    """Rows of hidden states from rows of embeddings. Only the LoRA weights of `body` are trained."""

    body: Any
    head: nn.Linear
    tokenizer: Tokenizer
    end: int
    positions: int

    def embed(self, tokens: list[int]) -> Tensor:
        table: nn.Embedding = self.body.get_input_embeddings()
        rows: Tensor = table(torch.tensor(tokens, dtype=torch.long, device=table.weight.device))
        return rows.float()

    def opening(self, states: Tensor, language: str, timed: bool) -> Tensor:
        """The embeddings that come before the first output."""
        raise NotImplementedError

    def forward(self, embeddings: Tensor, states: Tensor, **options: Any) -> Any:
        """The `transformers` output for one sequence."""
        raise NotImplementedError


class WhisperDecoder(Decoder):
    def __init__(self, name: str, whisper: WhisperForConditionalGeneration, rank: int) -> None:
        super().__init__()
        self.body = _adapt(whisper.model.decoder, rank, _WHISPER_TARGETS)
        self.head = whisper.proj_out
        self.tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
        self.end = special(self.tokenizer, "endoftext")
        self.positions = whisper.config.max_target_positions
        self.timed = nn.Parameter(torch.zeros(whisper.config.d_model))  # Added to the prompt, to choose the task.

    def opening(self, states: Tensor, language: str, timed: bool) -> Tensor:
        return self.embed(prompt(self.tokenizer, language)) + timed * self.timed

    def forward(self, embeddings: Tensor, states: Tensor, **options: Any) -> Any:
        return self.body(inputs_embeds=embeddings[None], encoder_hidden_states=states[None], **options)


class LanguageModelDecoder(Decoder):
    """The audio is part of the prompt, at half the encoder's frame rate."""

    def __init__(self, name: str, encoder_width: int, rank: int, dtype: torch.dtype) -> None:
        super().__init__()
        model, tokenizer = AutoModelForCausalLM.from_pretrained(name, dtype=dtype), AutoTokenizer.from_pretrained(name)
        self.body = _adapt(model.get_decoder(), rank, "all-linear")
        self.head = model.get_output_embeddings()
        self.tokenizer, self.end = tokenizer.backend_tokenizer, tokenizer.eos_token_id
        self.positions = model.config.max_position_embeddings
        width = self.head.in_features
        self.projector = nn.Sequential(nn.Linear(2 * encoder_width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def opening(self, states: Tensor, language: str, timed: bool) -> Tensor:
        task = self.tokenizer.encode(TIMED_PROMPT if timed else PLAIN_PROMPT, add_special_tokens=False).ids
        return torch.cat([self.projector(states.reshape(len(states) // 2, -1)).float(), self.embed(task)])

    def forward(self, embeddings: Tensor, states: Tensor, **options: Any) -> Any:
        return self.body(inputs_embeds=embeddings[None].to(self.body.dtype), **options)


def _adapt(body: nn.Module, rank: int, targets: str) -> nn.Module:
    """Freeze `body`, and add LoRA at a scale of one."""
    adapted: nn.Module = inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=targets), body)
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
    return adapted
