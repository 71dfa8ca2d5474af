"""Runs the unit tests, and each fuzz target on the inputs saved for it. `make check` builds them."""
import os
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
BUILT = Path(os.environ.get("UFTRACE_BUILD", TESTS.parent / "build")) / "tests"


def names(folder):
    return sorted(source.stem for source in (TESTS / folder).glob("*.c"))


def expect_success(*command):
    result = subprocess.run(command, cwd=TESTS.parent, capture_output=True, errors="replace", timeout=300)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-8000:]


@pytest.mark.parametrize("name", names("unit"))
def test_unit(name):
    expect_success(BUILT / "unit" / name)


@pytest.mark.parametrize("name", names("fuzz"))
def test_saved_fuzz_inputs(name):
    expect_success(BUILT / "fuzz" / name, os.devnull, *sorted((TESTS / "fuzz/corpus" / name).glob("*")))
