"""Recording programs of many shapes, and with each main option: time added to the untraced run"""
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

from harness import Bench, Word


@dataclass(frozen=True)
class Shape:
    title: str
    source: str
    flags: Callable[[int], str]  # these two get the multiple of the size
    arguments: Callable[[int], list[Word]]
    options: str = ""
    peer_options: str = ""
    is_on_one_core: bool = False


CXX = Shape("C++ at -O0", "patterns.cpp", lambda n: "-std=c++17 -g", lambda n: [600 * n])
RUST = Shape("Rust, `-P .`", "words.rs", lambda n: "-g", lambda n: [20000 * n], "-P .")


def c(title: str, source: str, arguments: Callable[[int], list[Word]], peer_options: str = "") -> Shape:
    return Shape(title, source, lambda n: "-O2 -g -fno-ipa-sra", arguments, peer_options=peer_options)


SYSTEM_CALLS = c("a loop of `getppid`", "system_calls.c", lambda n: ["getppid", 50000 * n])
SHAPES = [
    CXX,
    RUST,
    c("200 busy threads", "threads.c", lambda n: [200, 1000 * n]),
    c("200 threads that take turns", "crowd.c", lambda n: [200 * n, 10, 6]),
    c("3,000 threads in turn", "shapes.c", lambda n: ["threads", 3000 * n]),
    c("1,000 processes in turn", "shapes.c", lambda n: ["forks", 1000 * n]),
    Shape("100,000 functions, each called once", "functions.S", lambda n: f"-DCOUNT={100000 * n}", lambda n: [0]),
    c("recursion 20,000 deep", "shapes.c", lambda n: ["deep", 20000 * n], "--max-stack=65535 --depth=65534"),
    c("300,000 `longjmp`s", "shapes.c", lambda n: ["jumps", 300000 * n]),
    # Otherwise the time depends on whether the two processes happen to share a core.
    replace(c("50,000 round trips through a pipe, on one core", "system_calls.c", lambda n: ["pipe", 50000 * n]),
            is_on_one_core=True),
]
OPTIONS = ["-a", "-A .@arg1", "-R .@retval", "-t 1us", "-F parse", "-N parse", "-C parse", "-Z 60", "-L patterns.cpp",
           "-T parse@depth=3", "-T parse@trace_off", "--trace=off", "-l", "--no-libcall", "--srcline", "-e", "-W cpu",
           "--max-stack 12"]


def added(bench: Bench, shape: Shape, tracer: Path, options: str = "", size: int = 1) -> float:
    """Milliseconds."""
    plain = bench.build(shape.source, shape.flags(size))
    program = plain if "-P" in shape.options else bench.build(shape.source, f"{shape.flags(size)} -pg")
    arguments = shape.arguments(size)
    words = f"{shape.options} {shape.peer_options * (tracer == bench.peer)} {options}".split()
    return (bench.record(tracer, *words, program, *arguments) - bench.time(plain, *arguments)) * 1e3


def compare(bench: Bench, shape: Shape, options: str = "") -> float:
    ours, peer = (added(bench, shape, tracer, options) for tracer in (bench.ours, bench.peer))
    bench.row(f"{shape.title}, `{options}`" if options else shape.title, "ms", ours, peer, "2x")
    return ours


def bench_shapes(bench: Bench) -> None:
    cores = os.sched_getaffinity(0)
    for shape in SHAPES:
        os.sched_setaffinity(0, {min(cores)} if shape.is_on_one_core else cores)
        usual = compare(bench, shape)
        bench.row(f"{shape.title}, ten times the size", "times", added(bench, shape, bench.ours, size=10) / usual,
                  target="about 10 times")
    os.sched_setaffinity(0, cores)


def bench_options(bench: Bench) -> None:
    for options in OPTIONS:
        compare(bench, CXX, options)
    compare(bench, RUST, "-a")
    for reading in ("page-fault", "proc/statm"):
        compare(bench, SYSTEM_CALLS, f"-T getppid@read={reading}")
