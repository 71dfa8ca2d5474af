"""Markers, probes and branches: time added to a loop; the peer is LTTng-UST, or uftrace for SDT"""
from pathlib import Path

from harness import ROOT, Bench, Word

NO_CALLS = ("--force", "--no-libcall", "--no-event")


def program(bench: Bench) -> Path:
    return bench.build("events.c", f"-O2 -falign-loops=64 -I{ROOT} -I{ROOT}/include -llttng-ust")


def cost(bench: Bench, *command: Word) -> float:
    return min(float(bench.output(*command)) for _ in range(min(bench.runs, 3)))


def recorded(bench: Bench, tracer: Path, kind: str, count: int, *options: Word) -> float:
    return cost(bench, tracer, "record", "-d", bench.data_of(tracer), *NO_CALLS, *options, program(bench), kind, count)


def bench_off(bench: Bench) -> None:
    ours, peer = (cost(bench, program(bench), kind, 10**9) for kind in ("marker", "lttng"))
    bench.row("a marker, off", "ns", max(ours, 0), max(peer, 0), "under 0.5 ns")


def bench_on(bench: Bench) -> None:
    peer = cost(bench, ROOT / "tests/e2e/with_lttng", "bench:*", program(bench), "lttng", 10**7)
    bench.row("a marker with two integers", "ns", recorded(bench, bench.ours, "marker", 10**7, "-E", "bench:.*"), peer,
              "3x")
    bench.row("an LTTng-UST tracepoint with two integers", "ns",
              recorded(bench, bench.ours, "lttng", 10**7, "-E", "bench:.*"), peer)


def bench_sdt(bench: Bench) -> None:
    bench.row("an SDT probe; only ours records its two arguments", "ns",
              recorded(bench, bench.ours, "probe", 10**7, "-E", "bench:probe"),
              recorded(bench, bench.peer, "probe", 10**5, "-E", "bench:probe"), "20x")


def bench_branches(bench: Bench) -> None:
    for what, threads in ("a profiled branch", ()), ("the same in two threads", ("two",)):
        nanoseconds = cost(bench, bench.ours, "record", *NO_CALLS, program(bench), "branch", 3 * 10**8, *threads)
        bench.row(what, "ns", nanoseconds, target="under 2 ns")
