"""A recording opens on any processor. Each here is of programs/aarch64/convention.c, by `record -a --no-libcall`."""
import os
import re
from pathlib import Path

import pytest

from trace_text import call_counts

# `make check-aarch64` adds one that the host has just made.
RECORDINGS = [Path(__file__).parent / "recordings/aarch64", *os.environ.get("HOST_RECORDING", "").split()]


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: Path(path).name)
def test_calls_and_values_are_read(uftrace, recording):
    replay = re.sub(r"\.?0{4,}", "", uftrace("replay", "-d", recording, "--expand-structs").stdout)
    assert "in_integers(mixed{f=1.5, i=2, d=3.5}, large{a=10, b=20, c=30}) = mixed{f=1.5, i=32, d=3.5};" in replay
    assert "quadruple(-1.25, 2) = -2.5;" in replay
    assert sum(call_counts(uftrace, "-d", recording).values()) == 8
