import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

import wordclock
from wordclock.cli import main

pytest.register_assert_rewrite("checks")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    errors: list[str]


@pytest.fixture(scope="session")
def engine():
    return wordclock.Engine(phones=True)


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Run `wordclock` in this process, with an empty folder as the current one."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["wordclock", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, errors = capfd.readouterr()
        return Outcome(stop.value.code, out, errors.splitlines())

    return run
