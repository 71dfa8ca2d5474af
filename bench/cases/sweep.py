"""Reading programs of many shapes, each tool on its own recording. ALL_ROWS=1 gives every command a row"""
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from harness import Bench, Word
from screens import first_screen

PEER_LIMIT = 4  # seconds; a ratio for a run that was stopped is a lower bound
TIMED_OUT = 124  # the status of `timeout`
SCRIPTS = {"count.py": "n = 0\ndef uftrace_entry(context):\n    global n\n    n += 1\n",
           "count.lua": "n = 0\nfunction uftrace_entry(context) n = n + 1 end\n"}

HEADLINES = ["report", "graph", "replay"]
OTHERS = ["replay -t 10us", "replay -F FUNCTION", "report --diff DATA", "dump --chrome", "dump --flame-graph", "tui"]
OPTIONS = ["report --avg-total", "report --task", "graph FUNCTION", "replay -D 3", "replay -N FUNCTION",
           "replay -C FUNCTION", "replay -r 10ms~11ms", "replay -f +addr,time,delta,task,module", "replay --srcline",
           "replay --flat", "dump", "script -S count.py", "script -S count.lua"]
AT_TEN_TIMES = ["report -f p99", "graph", "replay -t 10s"]  # their output stays in proportion


@dataclass(frozen=True)
class Shape:
    title: str
    command: Callable[[Bench, int], list[Word]]  # what follows `record`, at this multiple of the size
    function: str
    tries_options: bool = False


def c(bench: Bench, name: str) -> Path:
    return bench.build(name, "-O2 -g -pg -fno-ipa-sra")


SHAPES = [
    Shape("C++", lambda b, n: [b.build("patterns.cpp", "-std=c++17 -g -pg"), 300 * n], "parse", True),
    Shape("Rust", lambda b, n: ["-P", ".", b.build("words.rs", "-g"), 10000 * n], "words::spell"),
    Shape("SQLite with `-a`", lambda b, n: ["-a", b.sqlite("-pg"), 5000 * n], "sqlite3BtreeInsert", True),
    Shape("200 threads", lambda b, n: [c(b, "crowd.c"), 200 * n, 10, 6], "mask"),
    Shape("1,000 processes", lambda b, n: [c(b, "shapes.c"), "forks", 1000 * n], "descend"),
    Shape("100,000 functions", lambda b, n: [b.build("functions.S", f"-pg -DCOUNT={100000 * n}"), 0], "function_1",
          True),
    Shape("recursion 1,000 deep", lambda b, n: [c(b, "shapes.c"), "deep", 1000 * n], "descend"),
    Shape("a pipe between two processes", lambda b, n: [c(b, "system_calls.c"), "pipe", 100000 * n], "read"),
]


def record(bench: Bench, tracer: Path, arguments: list[Word]) -> None:
    shutil.rmtree(bench.scratch / bench.data_of(tracer), ignore_errors=True)
    bench.once(tracer, "record", "-d", bench.data_of(tracer), *arguments)


def words(bench: Bench, tracer: Path, shape: Shape, command: str) -> list[Word]:
    data = bench.data_of(tracer)
    name, *options = command.replace("DATA", data).replace("FUNCTION", shape.function).split()
    return [tracer, name, "-d", data, *options]


def peer_seconds(bench: Bench, shape: Shape, command: str) -> Optional[float]:
    """None if it was stopped."""
    if command == "tui":
        seconds = first_screen(bench, bench.peer, PEER_LIMIT) / 1e3
        return seconds if seconds < PEER_LIMIT else None
    try:
        return bench.once("timeout", PEER_LIMIT, *words(bench, bench.peer, shape, command)).seconds
    except subprocess.CalledProcessError as failure:
        if os.WEXITSTATUS(failure.returncode) != TIMED_OUT:
            raise
        return None


def our_seconds(bench: Bench, shape: Shape, command: str) -> float:
    return min(first_screen(bench, bench.ours) / 1e3 if command == "tui"
               else bench.once(*words(bench, bench.ours, shape, command)).seconds for _ in range(2))


def compare(bench: Bench, shape: Shape) -> None:
    others = OTHERS + OPTIONS * shape.tries_options
    # The peer goes first, so that the page cache has been this large before.
    times = {command: (peer_seconds(bench, shape, command), our_seconds(bench, shape, command))
             for command in HEADLINES + others}
    worst = min(others, key=lambda command: (times[command][0] or float("inf")) / times[command][1])
    for command in times if os.environ.get("ALL_ROWS") else HEADLINES + [worst]:
        peer, ours = times[command]
        remark = f", the lowest ratio of {len(others)} more commands" * (command == worst)
        bench.row(f"{shape.title}: `{command}`{remark}{'' if peer else ' (the peer was stopped)'}", "ms", ours * 1e3,
                  (peer or PEER_LIMIT) * 1e3, "2x")


def cost(bench: Bench, shape: Shape) -> tuple[float, float]:
    """Seconds for all of AT_TEN_TIMES, and the most megabytes. `time` keeps this process's own out of the figure."""
    seconds, megabytes = 0.0, 0.0
    for command in AT_TEN_TIMES:
        seconds += bench.once("time", "-f", "%M", "-o", "memory", *words(bench, bench.ours, shape, command)).seconds
        megabytes = max(megabytes, int((bench.scratch / "memory").read_text()) / 1024)
    return seconds, megabytes


def bench_shapes(bench: Bench) -> None:
    for name, text in SCRIPTS.items():
        (bench.scratch / name).write_text(text)
    for shape in SHAPES:
        for tracer in (bench.ours, bench.peer):
            record(bench, tracer, shape.command(bench, 1))
        compare(bench, shape)
        seconds, megabytes = cost(bench, shape)
        bench.row(f"{shape.title}: memory", "MB", megabytes, target="under 100 MB")
        record(bench, bench.ours, shape.command(bench, 10))
        more_seconds, more_megabytes = cost(bench, shape)
        bench.row(f"{shape.title}, ten times the size: memory", "MB", more_megabytes)
        bench.row(f"{shape.title}, ten times the size: time", "times", more_seconds / seconds, target="about 10 times")
