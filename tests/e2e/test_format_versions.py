"""A recording of each released format opens whole. Each is of programs/every_record.c, and never changes."""
import shutil
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).parent / "recordings"


@pytest.mark.parametrize("name", ["version-1"])
def test_it_opens_whole(uftrace, name):
    replay = uftrace("replay", "-d", RECORDINGS / name)
    assert (replay.stdout, replay.stderr) == ((RECORDINGS / f"{name}.txt").read_text(), "")
    assert uftrace("report", "--branch", "-d", RECORDINGS / name).stdout.split()[-6:-3] == ["1", "2", "66"]


def test_a_newer_version_is_refused(uftrace, tmp_path):
    info = shutil.copytree(RECORDINGS / "version-1", tmp_path / "uftrace.data") / "info"
    info.write_text(info.read_text().replace("uftrace-recording 1", "uftrace-recording 2"))
    assert "newer" in uftrace("replay", status=255).stderr
