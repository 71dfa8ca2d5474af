import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conftest import UFTRACE, wait_until
from terminal import terminal  # noqa: F401


@pytest.fixture
def server(build):
    return build("busy_server.c", "-pg -pthread")


def calls_in(table):
    return {name: int(calls) for calls, name in re.findall(r"%.* (\d+)  (\S+)$", table, re.MULTILINE)}


def has_ended(pid):
    status = Path(f"/proc/{pid}/stat")
    try:
        return ") Z " in status.read_text()
    except OSError:
        return True


def test_the_intervals_add_up_to_exact_totals(uftrace, server, tmp_path):
    output = uftrace("top", "--interval=100ms", "-s", "call", server, 500, status=7, env={"TMPDIR": str(tmp_path)})
    *intervals, whole = re.split(r"^# (?=at|all)", output.stdout, flags=re.MULTILINE)[1:]
    assert list(calls_in(whole).items())[0] == ("request", 5000) and calls_in(whole)["serve_round"] == 500
    assert len(intervals) >= 2 and 0 < sum(calls_in(each).get("request", 0) for each in intervals) <= 5000
    assert not output.stderr and not list(tmp_path.iterdir())


def test_filters_apply(uftrace, server):
    assert calls_in(uftrace("top", "-F", "serve_round", "-D", 1, server, 3, status=7).stdout) == {"serve_round": 3}


def test_what_was_read_is_erased_and_a_stopped_reader_holds_up_the_recorder(server, tmp_path):
    with subprocess.Popen([UFTRACE, "top", server, "-1", "1000000"], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as top:
        top.stdout.readline()
        [blocks] = tmp_path.glob("*/*/blocks")
        try:
            wait_until(lambda: blocks.stat().st_size > blocks.stat().st_blocks * 512 + 2**18)
            top.send_signal(signal.SIGSTOP)
            wait_until(lambda: blocks.stat().st_blocks * 512 > 8 << 20)
            time.sleep(0.5)
            size = blocks.stat().st_size
            assert blocks.stat().st_blocks * 512 < 9 << 20
            top.send_signal(signal.SIGCONT)
            wait_until(lambda: blocks.stat().st_size > size)
        finally:
            top.send_signal(signal.SIGCONT)
            top.terminate()
        assert calls_in(top.stdout.read().rpartition("# all")[2])["request"] > 10**6


@pytest.mark.parametrize("key, status", [("q", 143), ("C-c", 130)])
def test_on_a_terminal(terminal, server, key, status):  # noqa: F811
    screen = terminal.start("top", "--interval=100ms", server, size=(110, 30))
    assert "serving" not in screen.shows(r"Calls/s +p99[\s\S]* request$")
    screen.press("s").is_on("request")
    screen.press("a").shows(r"all [\d.]+ s: \d+ calls")
    screen.press("Space").shows("paused")
    pid = re.search(r"serving as (\d+)", screen.press("Space", "o").shows("serving"))[1]
    assert "serving" in screen.press(key).shows(rf"# all [\s\S]*exit {status}")
    assert has_ended(pid)


def test_killing_it_leaves_nothing_behind(server, tmp_path):
    with subprocess.Popen([UFTRACE, "top", server], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as top:
        pid = top.stdout.readline().split()[-1]
        top.kill()
        wait_until(lambda: has_ended(pid) and not list(tmp_path.iterdir()))


def test_errors_name_their_cause(uftrace, terminal):  # noqa: F811
    assert "cannot trace 'nowhere'" in terminal.start("top", "nowhere").shows("exit 1")
    assert "100ms" in uftrace("top", "--interval=1ms", "true", status=1).stderr
    assert "name the program" in uftrace("top", status=1).stderr


def test_it_attaches_and_leaves_the_program_running(terminal, build):  # noqa: F811
    with subprocess.Popen([build("busy_server.c", "-pthread")], stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            screen = terminal.start("top", "--interval=100ms", "-p", program.pid, size=(110, 30))
            screen.shows(" request$")
            assert calls_in(screen.press("q").shows("exit 0"))["request"] > 0
            assert program.poll() is None
        finally:
            program.kill()
