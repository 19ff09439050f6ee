import numpy as np
import pytest
from audio.rooms import interview

from speech import RATE, STORY, read, say, silence
from wordclock.audio.bleed import Voices
from wordclock.audio.spool import open_spool


def kept(microphones, *sounds):
    """As (channels, sounds): the share of the sound's words that each channel lets through."""
    with open_spool((microphones, RATE)) as spool:
        voices = Voices(spool.blocks())
        ones = [np.ones_like(block) for block in spool.blocks(channel=0)]
    gains = [np.concatenate(list(voices.alone(channel, ones))) for channel in range(len(microphones))]
    return [
        [
            np.mean([gain[round(start * RATE) : round(end * RATE)].mean() > 0.5 for start, end in sound.times])
            for sound in sounds
        ]
        for gain in gains
    ]


def in_turn(*sounds):
    """Each sound on the clock of them all, with silence where the others are."""
    return [sum((one if one is own else silence(one.seconds) for one in sounds), silence(0)) for own in sounds]


@pytest.mark.parametrize(("bleed", "echo", "gain"), [(-20, 0, 1), (-10, 0.4, 1), (-10, 0.2, 0.2), (-10, 0, 5)])
def test_each_channel_keeps_only_its_own_speaker(bleed, echo, gain):
    ann, bo = in_turn(read(STORY[:3]), read(STORY[3:5], "rms"))
    assert kept(interview(ann.samples, bo.samples, bleed, echo) * [[1], [gain]], ann, bo) == [[1, 0], [0, 1]]


def test_a_speaker_who_says_one_word_is_kept():
    ann, bo = in_turn(read(STORY[:8]), say("Yes.", "rms"))
    assert kept(interview(ann.samples, bo.samples, -10), ann, bo) == [[1, 0], [0, 1]]


def test_three_speakers():
    sounds = in_turn(say(STORY[0]), say(STORY[1], "rms"), say(STORY[2], "awb"))
    microphones = (0.2 + 0.8 * np.eye(3)) @ [sound.samples for sound in sounds]
    assert kept(microphones, *sounds) == np.eye(3).tolist()


def test_separate_lines_lose_nothing_when_both_talk_throughout():
    ann, bo = read(STORY[:3]), read(STORY[3:6], "rms").scaled(-12)
    length = max(len(ann.samples), len(bo.samples))
    shares = kept(np.stack([np.pad(one.samples, (0, length - len(one.samples))) for one in (ann, bo)]), ann, bo)
    assert np.diag(shares).tolist() == [1, 1]


@pytest.mark.parametrize(("gain", "delay"), [(1, 0), (-1, 0), (0.5, 0), (1, 40), (0.9, 8)])
def test_a_copy_of_a_channel_is_silenced(gain, delay):
    sound = read(STORY[:2])
    noise = np.random.default_rng(0).normal(0, 0.001, (2, len(sound.samples)))
    assert kept(noise + np.stack([sound.samples, gain * np.roll(sound.samples, delay)]), sound) == [[1], [0]]
