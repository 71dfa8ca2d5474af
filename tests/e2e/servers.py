"""Runs programs/server.c, and uftrace beside it, in the background."""
import contextlib
import os
import signal
import subprocess
from pathlib import Path

from conftest import SANITIZER_MARKS, UFTRACE, words


def code_of(pid, name="server"):
    """The bytes of the process's executable mappings whose path holds the name."""
    code = b""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            if line.split()[1] == "r-xp" and name in line.split()[-1].rpartition("/")[2]:
                start, end = (int(address, 16) for address in line.split()[0].split("-"))
                code += os.pread(memory.fileno(), end - start, start)
    assert code
    return code


class Background(subprocess.Popen):
    def __init__(self, command, cwd, **popen):
        super().__init__(words(command), cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                         stderr=subprocess.PIPE, text=True, start_new_session=True, **popen)

    def ask(self, command):
        self.stdin.write(command + "\n")
        self.stdin.flush()
        return self.stdout.readline().strip()

    def finish(self, status=0, by_signal=None):
        """Returns the rest of stdout, and stderr."""
        if by_signal:
            self.send_signal(by_signal)
        stdout, stderr = self.communicate(timeout=60)
        assert self.returncode == status and not any(mark in stderr for mark in SANITIZER_MARKS), stderr
        return stdout, stderr


class Servers:
    def __init__(self, build, cwd):
        self.build, self.cwd, self.started = build, cwd, []

    def start(self, command, **popen):
        self.started.append(Background(command, self.cwd, **popen))
        return self.started[-1]

    def server(self, *tracer, flags="", **popen):
        """Runs the server, under `uftrace` if there are arguments for that. `program_pid` is the server's own."""
        program = self.build("server.c", f"-O2 -D_GNU_SOURCE -pthread {flags}")
        process = self.start([*([UFTRACE, *tracer] if tracer else []), program], **popen)
        process.program_pid = int(process.ask("hello"))
        return process

    def attach(self, server, *options):
        tracer = self.start([UFTRACE, "attach", *options, server.program_pid])
        lines = []
        while not lines or "attached to" not in lines[-1]:
            lines.append(tracer.stderr.readline())
            assert lines[-1], "".join(lines)
        return tracer

    def end_all(self):
        for process in self.started:
            with contextlib.suppress(ProcessLookupError, BrokenPipeError), process:
                os.killpg(process.pid, signal.SIGKILL)
