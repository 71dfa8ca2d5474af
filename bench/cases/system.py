"""System events and remote recording"""
import os
import subprocess
import time
from pathlib import Path

from harness import Bench, Word

CALLS = 1_000_000


def program_of(bench: Bench) -> Path:
    return bench.build("system_calls.c", "-O2 -g -pg")


def added(bench: Bench, tracer: Path, count: int, *options: Word) -> float:
    """Nanoseconds that the options add to each call of getppid."""
    def seconds(*words: Word) -> float:
        return (bench.record(tracer, *words, program_of(bench), "getppid", count)
                - bench.record(tracer, *words, program_of(bench)))

    return (seconds(*options) - seconds()) * 1e9 / count


def bench_scheduling(bench: Bench) -> None:
    def cold(tracer: Path) -> float:
        time.sleep(1.5)  # the kernel keeps its perf hooks on for a second
        return bench.once(tracer, "record", "-d", bench.data_of(tracer), program_of(bench)).seconds * 1e3

    ours, peer = (min(cold(tracer) for _ in range(bench.runs)) for tracer in (bench.ours, bench.peer))
    bench.row("an empty program, first in a while to use perf events", "ms", ours, peer, "1x")


def bench_syscalls(bench: Bench) -> None:
    if os.geteuid() == 0:
        bench.row("added to a system call by `--syscalls`", "ns", added(bench, bench.ours, CALLS, "--syscalls"))


def bench_remote(bench: Bench) -> None:
    """Our receiver serves both senders, because the peer's listens on every address."""
    with subprocess.Popen([bench.ours, "recv", "--port", "0", "-d", "received"], cwd=bench.scratch, text=True,
                          stderr=subprocess.PIPE) as receiver:
        try:
            port = receiver.stderr.readline().split()[-1] if receiver.stderr else ""
            program = bench.build("library_calls.c", "-O2 -g -pg")
            ours, peer = (bench.record(tracer, "--host", "127.0.0.1", "--port", port, program, CALLS // 2)
                          for tracer in (bench.ours, bench.peer))
        finally:
            receiver.terminate()
    bench.row("`record --host` on loopback, library calls", "ms", ours * 1e3, peer * 1e3)
