"""The classes that a model scores: a pause, then three states for each phone."""

from collections.abc import Sequence
from functools import lru_cache

from wordclock.text.speakers import Sounds

PAUSE = 0
STATES_PER_PHONE = 3

States = tuple[tuple[tuple[tuple[int, ...], ...], ...], ...]
"""`Sounds`, with each phone as its first state."""


class Inventory:
    def __init__(self, phones: Sequence[str]) -> None:
        self.phones = tuple(phones)
        self.first_state = {phone: 1 + STATES_PER_PHONE * n for n, phone in enumerate(phones)}
        self.classes = 1 + STATES_PER_PHONE * len(phones)
        self.encode = lru_cache(maxsize=50_000)(self._encode)

    def phone_of(self, state: int) -> str:
        """The phone that a class is a state of, or "sil"."""
        return self.phones[(state - 1) // STATES_PER_PHONE] if state > PAUSE else "sil"

    def _encode(self, sounds: Sounds) -> States:
        """Phones that the model does not have are left out, and so is whatever that leaves empty."""

        def known(phones: Sequence[str]) -> tuple[int, ...]:
            return tuple(self.first_state[phone] for phone in phones if phone in self.first_state)

        spoken = ((tuple(filter(None, map(known, word))) for word in reading) for reading in sounds)
        return tuple(filter(None, (tuple(filter(None, reading)) for reading in spoken)))
