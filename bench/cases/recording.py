"""Recording: time added to each call"""
from pathlib import Path

from harness import ROOT, Bench, Word


def added(bench: Bench, what: str, target: str, untraced: Path, program: Path, *options: Word,
          peer_options: tuple[Word, ...] = (), calls: int = 0) -> int:
    """Each tracer's time is divided by the calls that it saw, or else by `calls`. Returns our count."""
    base = bench.time(untraced)
    costs, counts = [], []
    for tracer, given in [(bench.ours, options), (bench.peer, peer_options or options)]:
        seconds = bench.record(tracer, *given, program)
        counts.append(calls or bench.calls(tracer))
        costs.append((seconds - base) * 1e9 / counts[-1])
    bench.row(what, "ns", costs[0], costs[1], target)
    return counts[0]


def bench_floor(bench: Bench) -> None:
    program = bench.build("clock_floor.c", f"-O2 -I{ROOT} -I{ROOT}/arch/{bench.output('uname', '-m').strip()}")
    bench.row("two clock reads, the floor", "ns", min(float(bench.output(program)) for _ in range(5)))


def bench_sqlite(bench: Bench) -> None:
    plain = bench.sqlite("")
    calls = added(bench, "SQLite, `-pg`", "3.5x", plain, bench.sqlite("-pg"))
    bench.row("its data, a call", "B", bench.size("ours.data") / calls, bench.size("peer.data") / calls, "12x")
    added(bench, "SQLite, `-pg -mfentry`", "3.5x", plain, bench.sqlite("-pg -mfentry"))
    added(bench, "SQLite, `-finstrument-functions`", "3x", plain, bench.sqlite("-finstrument-functions"))
    added(bench, "SQLite, `-P .`", "3.5x", plain, plain, "-P", ".")


def bench_templates(bench: Bench) -> None:
    flags = "-O2 -fno-inline"
    added(bench, "C++ templates, `-pg`", "3.5x", bench.build("templates.cpp", flags),
          bench.build("templates.cpp", f"{flags} -pg"))


def bench_library_calls(bench: Bench) -> None:
    program = bench.build("library_calls.c", "-O2 -fno-builtin")
    added(bench, "library calls", "3.5x", program, program, "--force")


def bench_threads(bench: Bench) -> None:
    plain, program = bench.build("threads.c", "-O2"), bench.build("threads.c", "-O2 -pg")
    added(bench, "two busy threads", "3x", plain, program)


def bench_filters(bench: Bench) -> None:
    plain, program = bench.sqlite(""), bench.sqlite("-pg")
    bench.record(bench.ours, program)
    calls = bench.calls(bench.ours)
    for options, target in [("-t 10us", "3x"), ("-D 8", "3x"), ("-F sqlite3BtreeInsert", "3x"),
                            ("-A .@arg1,arg2", "3x"), ("-N main", "under 5 ns")]:
        added(bench, f"SQLite, `{options}`", target, plain, program, *options.split(), calls=calls)
    added(bench, "SQLite, `--clock=coarse`", "9x", plain, program, "--clock=coarse", peer_options=("--clock=mono",))
