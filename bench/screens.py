"""Times a command that draws on a terminal."""
import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

from harness import Bench


def first_screen(bench: Bench, tracer: Path, limit: float = 60) -> float:
    """Milliseconds until the first graph or list of sessions is on the terminal, or `limit` seconds have passed."""
    master, terminal = pty.openpty()
    start, shown = time.perf_counter(), b""
    with subprocess.Popen([str(tracer), "tui", "-d", bench.data_of(tracer)], cwd=bench.scratch, stdin=terminal,
                          stdout=terminal, stderr=subprocess.DEVNULL, env={"TERM": "xterm"}) as tui:
        os.close(terminal)
        while not re.search(rb"(?i)function|session", shown) and select.select([master], [], [], limit)[0]:
            shown += os.read(master, 65536)
        elapsed = time.perf_counter() - start
        tui.send_signal(signal.SIGKILL)
    os.close(master)
    return elapsed * 1e3
