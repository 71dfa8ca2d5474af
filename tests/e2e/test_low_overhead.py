"""--ring, --throttle, --clock=coarse, --max-size and the stored cost of a hook."""
import re
import signal

import pytest

from conftest import wait_until
from trace_text import call_counts, call_tree


def test_ring_keeps_the_newest_calls_and_is_saved_on_a_crash(uftrace, servers, tmp_path):
    server = servers.server("record", "--ring", "64K")
    server.ask("slow 1")
    server.ask("handle 100000")
    assert not call_counts(uftrace)
    server.ask("crash")
    forgotten = int(re.search(r"(\d+) calls were older", server.finish(128 + 11)[1])[1])
    counts = call_counts(uftrace)
    assert 1000 < counts["handle"] < 10000 and not counts["slow"] and 300000 < sum(counts.values()) + forgotten < 300100
    assert (tmp_path / "uftrace.data/blocks").stat().st_size < 80000
    assert re.search(r"\[2\] raise\n\[1\] serve\n\[0\] main", uftrace("replay").stdout)


def test_every_reader_opens_a_snapshot(uftrace, servers, tmp_path):
    (tmp_path / "uftrace.data.snapshot-1").write_text("mine")
    server = servers.server("record", "--ring", "64K")
    server.ask("handle 100000")
    server.ask("slow 1")
    snapshot = uftrace("snapshot", server.program_pid).stdout.strip()
    assert snapshot == str(tmp_path / "uftrace.data.snapshot-2")
    assert call_counts(uftrace, "-d", snapshot)["slow"] == 1
    assert re.search(r"main\n.*serve\n(.*\n)*.*slow", uftrace("graph", "-d", snapshot).stdout)
    for command in ["replay", "info", "dump", "dump --format=chrome", "view -o page.html"]:
        assert "damage" not in uftrace(*command.split(), "-d", snapshot).stderr
    server.finish()


def test_a_slow_call_takes_a_snapshot(uftrace, servers, tmp_path):
    server = servers.server("record", "--ring", "16K", "-T", "slow@snapshot=20ms;handle@snapshot=1m")
    server.ask("slow 25")
    server.ask("handle 100000")
    assert "slow took" in server.finish()[1]
    assert call_counts(uftrace, "-d", "uftrace.data.snapshot-1")["slow"] == 1
    assert not call_counts(uftrace)["slow"] and not (tmp_path / "uftrace.data.snapshot-2").exists()
    assert "--ring" in uftrace("record", "-T", "f@snapshot=1ms", "true", status=1).stderr


@pytest.mark.parametrize("flags", ["", "-pg", "-finstrument-functions"])
def test_throttled_counts_are_exact(uftrace, servers, flags):
    server = servers.server("record", "--throttle", "-b", "64K", flags=flags)
    server.ask("handle 500000")
    server.ask("fork")
    server.ask("handle 500000")
    server.ask("slow 1")
    server.finish()
    counts = call_counts(uftrace)
    assert (counts["handle"], counts["leaf"], counts["slow"]) == (1000000, 2000001, 1)
    report = uftrace("report")
    assert "leaf (counted)" in report.stdout and "slow (counted)" not in report.stdout
    assert "callers" in report.stdout + report.stderr
    assert call_tree(uftrace).count("leaf") < 200000


def test_ring_is_saved_when_a_child_crashes(uftrace, servers, tmp_path):
    server = servers.server("record", "--ring", "64K")
    server.ask("child 0")
    server.ask(f"child {signal.SIGKILL:d}")
    assert "crashed or was killed; saved" in server.stderr.readline()
    assert "crashed" not in server.finish()[1]
    assert [path.name for path in tmp_path.glob("*.snapshot-*")] == ["uftrace.data.snapshot-1"]
    assert call_counts(uftrace, "-d", "uftrace.data.snapshot-1")["handle"] == 2


def test_throttle_refuses_what_would_make_counts_wrong(uftrace):
    assert "-P and -U" in uftrace("record", "--throttle", "-F", "main", "true", status=1).stderr


def test_coarse_clock_keeps_every_call_in_order(uftrace, build):
    uftrace("record", "--clock=coarse", "--no-libcall", build("sample.c"))
    assert call_tree(uftrace) == "main{top{mid{leaf leaf} nap} mid{leaf leaf}}"
    assert "sampled" in uftrace("report").stderr


def test_max_size_stops_the_recording_and_not_the_program(uftrace, servers, tmp_path):
    server = servers.server("record", "--max-size", "100K")
    server.ask("handle 3000000")
    stdout, stderr = server.finish()
    assert stdout == "bye\n" and "--max-size" in stderr and "--max-size" in uftrace("info").stdout
    assert sum(file.stat().st_size for file in (tmp_path / "uftrace.data").iterdir()) <= 100 << 10
    assert call_counts(uftrace)["handle"]


def test_duration_ends_a_recording_early(uftrace, servers):
    server = servers.server("record", "--duration", "1ms")
    wait_until(lambda: uftrace("-p", server.pid, status=None).returncode)
    server.ask("handle 1")
    server.finish()
    assert not call_counts(uftrace)["handle"]


def test_the_cost_of_a_hook_is_measured(uftrace, servers, tmp_path):
    server = servers.server("record")
    server.ask("handle 1000000")
    server.finish()
    info = (tmp_path / "uftrace.data/info").read_text()
    assert len(re.findall(r"^hook_cost_(inside|outside)_ps=[1-9]", info, re.M)) == 2
    assert uftrace("report", "--compensate").stdout != uftrace("report").stdout
