"""What a user may ask of a recogniser's search. Importing this loads no model code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Decoding:
    """`prompt` is text that is taken to come before each window. `traditional` chooses the script of Chinese."""

    beam_size: int = 1
    hotwords: tuple[str, ...] = ()
    prompt: str = ""
    task: str = "transcribe"
    traditional: bool = False
