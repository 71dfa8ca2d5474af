"""Low overhead: time as a multiple of the untraced time"""
import contextlib
import re
import subprocess
import time
from typing import Iterator

from harness import Bench, Word

SOCKET = "redis.socket"
INTERPRETED = "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end " \
              "local t = {} for i = 1, 1500000 do t[i % 1000] = tostring(i):upper() .. fib(4) end"


@contextlib.contextmanager
def redis(bench: Bench, *tracer: Word) -> Iterator["subprocess.Popen[bytes]"]:
    command = [*tracer, "redis-server", "--port", "0", "--unixsocket", SOCKET, "--save", ""]
    with subprocess.Popen([str(word) for word in command], cwd=bench.scratch, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        try:
            while not (bench.scratch / SOCKET).exists() and server.poll() is None:
                time.sleep(0.01)
            yield server
        finally:
            server.terminate()


def load(bench: Bench) -> float:
    return bench.time("redis-benchmark", "-s", SOCKET, "-t", "set", "-n", 1000000, "-P", 16, "-q")


def bench_redis(bench: Bench) -> None:
    with redis(bench) as server:
        untraced = load(bench)
        pauses = []
        for _ in range(bench.runs):
            log = subprocess.run([bench.ours, "attach", "--debug-domain=session", "--duration=1ms", str(server.pid)],
                                 cwd=bench.scratch, check=True, stderr=subprocess.PIPE, text=True).stderr
            pauses += [float(pause) for pause in re.findall(r"paused for (\S+) ms", log)]
        bench.row("Redis, the longest pause to attach or detach", "ms", max(pauses), target="under 50 ms")
        bench.row("Redis, detached", "x", load(bench) / untraced, target="1.02x")
    for options, target in [("--trace=off", "1.02x"), ("--throttle", "1.5x"), ("--clock=coarse", ""), ("", "")]:
        with redis(bench, bench.ours, "record", "-P", ".", *options.split()):
            bench.row(f"Redis, `{f'-P . {options}'.strip()}`", "x", load(bench) / untraced, target=target)


def bench_throttle(bench: Bench) -> None:
    commands: dict[str, list[Word]] = {"SQLite": [bench.sqlite(""), 400000], "Lua": ["lua5.4", "-e", INTERPRETED]}
    for name, command in commands.items():
        bench.row(f"{name}, `-P . --throttle`", "x",
                  bench.record(bench.ours, "-P", ".", "--throttle", *command) / bench.time(*command), target="1.5x")


def bench_compensate(bench: Bench) -> None:
    program = bench.sqlite("")
    bench.record(bench.ours, "-P", ".", program)
    report = bench.output(bench.ours, "report", "-d", "ours.data", "--compensate", "-f", "total", "--format=csv")
    total = next(int(line.split(",")[0]) for line in report.splitlines() if line.endswith(",main"))
    bench.row("SQLite's total under `--compensate`", "x", total / 1e9 / bench.time(program), target="0.8x to 1.2x")
