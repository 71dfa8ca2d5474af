"""Reading: SQLite's trace, each tool on its own recording"""
import shutil

from harness import Bench


def both(bench: Bench, command: str, target: str) -> None:
    ours, peer = (bench.time(tracer, *f"{command} -d DATA".replace("DATA", bench.data_of(tracer)).split())
                  for tracer in (bench.ours, bench.peer))
    bench.row(f"`{command}`", "ms", ours * 1e3, peer * 1e3, target)


def bench_commands(bench: Bench) -> None:
    for tracer in (bench.ours, bench.peer):
        bench.once(tracer, "record", "-d", bench.data_of(tracer), bench.sqlite("-pg"))
    for command, target in [("report", "20x"), ("graph", "20x"), ("replay", "8x"),
                            ("replay -F sqlite3BtreeInsert", "10x"), ("replay -t 10us", "10x"),
                            ("report --diff DATA", "10x")]:
        both(bench, command, target)
    ours, peer = (bench.time(tracer, "report", "-d", "peer.data") * 1e3 for tracer in (bench.ours, bench.peer))
    bench.row("`report`, both on the peer's recording", "ms", ours, peer, "10x")


def bench_large(bench: Bench) -> None:
    for rows in (80000, 720000):
        shutil.rmtree(bench.scratch / "ours.data", ignore_errors=True)
        bench.once(bench.ours, "record", "-d", "ours.data", bench.sqlite("-pg"), rows)
        calls = f"{bench.calls(bench.ours) / 1e6:.0f} million calls"
        timings = [bench.once(bench.ours, *command.split(), "-d", "ours.data")
                   for command in ("report", "graph", "replay -t 1us")]
        bench.row(f"memory of `report`, `graph`, `replay`, {calls}", "MB", max(timing.megabytes for timing in timings),
                  target="under 100 MB")
    seconds = bench.time(bench.ours, "replay", "-d", "ours.data", "-r", "3s~3.001s")
    bench.row(f"`replay -r` of 1 ms, {calls}", "ms", seconds * 1e3, target="under 100 ms")


def bench_values(bench: Bench) -> None:
    for tracer in (bench.ours, bench.peer):
        shutil.rmtree(bench.scratch / bench.data_of(tracer), ignore_errors=True)
        bench.once(tracer, "record", "-a", "-d", bench.data_of(tracer), bench.sqlite("-pg"), 10000)
    for command in ("replay", "report"):
        ours, peer = (bench.time(tracer, command, "-d", bench.data_of(tracer)) for tracer in (bench.ours, bench.peer))
        bench.row(f"`{command}`, recorded with `-a`", "ms", ours * 1e3, peer * 1e3)
