"""Start-up: whole runs of short programs"""
import shutil

from harness import Bench, Word


def whole(bench: Bench, what: str, target: str, *arguments: Word) -> None:
    ours, peer = (bench.record(tracer, *arguments) * 1e3 for tracer in (bench.ours, bench.peer))
    bench.row(what, "ms", ours, peer, target)


def bench_empty(bench: Bench) -> None:
    program = bench.build("shapes.c", "-O2 -g -pg")
    whole(bench, "an empty program", "1x", program)
    whole(bench, "the same, `-a`", "under 50 ms", "-a", program)


def bench_patching(bench: Bench) -> None:
    for count, target in [(10000, "under 500 ms"), (100000, "")]:
        program = bench.build("functions.S", f"-DPLAIN -DCOUNT={count}")
        whole(bench, f"`-P .`, {count:,} functions, each called", target, "-P", ".", program)
    for name, target in [("gdb", ""), ("node", "under 5 s; 0.5 s the second time")]:
        if shutil.which(name):
            bench.row(f"`-P . {name} --version`", "ms", bench.record(bench.ours, "-P", ".", name, "--version") * 1e3,
                      target=target)
