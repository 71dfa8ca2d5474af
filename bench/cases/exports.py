"""Exports: SQLite's trace, each tool on its own recording, to a file"""
from pathlib import Path

from harness import Bench


def export(bench: Bench, tracer: Path, option: str) -> float:
    return bench.time(tracer, "dump", option, "-d", bench.data_of(tracer)) * 1e3


def bench_exports(bench: Bench) -> None:
    for tracer in (bench.ours, bench.peer):
        bench.once(tracer, "record", "-d", bench.data_of(tracer), bench.sqlite("-pg"))

    # The peer goes first, so that the page cache has been this large before.
    peer = export(bench, bench.peer, "--chrome")
    bench.row("`chrome`", "ms", export(bench, bench.ours, "--chrome"), peer, "5x")
    json_size = bench.size("stdout")
    bench.row("`perfetto`", "ms", export(bench, bench.ours, "--format=perfetto"))
    bench.row("its size, of the JSON's", "%", 100 * bench.size("stdout") / json_size, target="at most 25%")
    bench.row("`csv`", "ms", export(bench, bench.ours, "--format=csv"))

    peer = export(bench, bench.peer, "--flame-graph")
    for name in ("flame-graph", "graphviz", "pprof"):
        bench.row(f"`{name}`, beside the peer's flame graph", "ms", export(bench, bench.ours, f"--format={name}"),
                  peer, "20x")
