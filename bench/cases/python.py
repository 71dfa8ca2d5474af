"""Python programs, which the peer cannot trace, and scripts over SQLite's trace"""
import sys
from pathlib import Path

from harness import PROGRAMS, ROOT, Bench

SQLITE_ROWS = 10000


def bench_fib(bench: Bench) -> None:
    # `make check-pythons` leaves the newer versions in the build folder.
    newer = sorted(bench.cache.parents[1].glob("pythons/python-3.1[2-9]/bin/python3"))
    for python in [Path(sys.executable), *newer]:
        version = bench.output(python, "--version").strip()
        untraced = bench.time(python, PROGRAMS / "fib.py")
        traced = bench.record(bench.ours, python, PROGRAMS / "fib.py")
        bench.row(f"recursive fib, {version}", "x untraced", traced / untraced, target="4 x untraced")


def bench_scripts(bench: Bench) -> None:
    tracers, program = (bench.ours, bench.peer), bench.sqlite("-pg")
    for name in ("count.py", "count.lua"):
        script = ROOT / "examples/scripts" / name
        ours, peer = (bench.record(tracer, "-S", script, program, SQLITE_ROWS) for tracer in tracers)
        bench.row(f"`record -S {name}`", "ms", ours * 1e3, peer * 1e3)
        ours, peer = (bench.time(tracer, "script", "-S", script, "-d", bench.data_of(tracer))
                      for tracer in tracers)
        bench.row(f"`script -S {name}`", "ms", ours * 1e3, peer * 1e3, "3x")
