"""Viewing: SQLite's trace in the browser and in the terminal"""
import os
import re
import shutil
import subprocess

from harness import PROGRAMS, Bench
from screens import first_screen

CHROMIUM_FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                  "--disable-component-update --disable-sync --window-size=1440,900 --enable-logging=stderr")


def measure_page(bench: Bench, chromium: str) -> tuple[float, float]:
    """Milliseconds until it is drawn, and for each frame of a zoom."""
    page = bench.scratch / "measured.html"
    script = (PROGRAMS / "zoom_page.js").read_text()
    page.write_text(f'{(bench.scratch / "page.html").read_text()}<script type="module">{script}</script>')
    flags = CHROMIUM_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    command = ["timeout", "60", chromium, *flags, f"--user-data-dir={bench.scratch.resolve()}/profile",
               page.resolve().as_uri()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as browser:
        for line in browser.stderr or ():
            if found := re.search(r"measured ([\d.]+) ([\d.]+) ms", line):
                browser.terminate()
                return float(found[1]), float(found[2])
    raise RuntimeError("the page was not drawn")


def bench_view(bench: Bench) -> None:
    bench.once(bench.ours, "record", "-d", "ours.data", bench.sqlite("-pg"))
    seconds = bench.time(bench.ours, "view", "-d", "ours.data", "-o", "page.html")
    bench.row(f"`view`, {bench.calls(bench.ours) / 1e6:.0f} million calls", "ms", seconds * 1e3, target="2 s")
    bench.row("the page's size", "MB", bench.size("page.html") / 1e6, target="under 20 MB")
    if chromium := shutil.which("chromium"):
        drawn, frame = measure_page(bench, chromium)
        bench.row("the page is drawn, in Chromium without a GPU", "ms", drawn, target="2 s")
        bench.row("a frame while zooming", "ms", frame, target="17 ms")


def bench_tui(bench: Bench) -> None:
    for tracer in (bench.ours, bench.peer):
        bench.once(tracer, "record", "-d", bench.data_of(tracer), bench.sqlite("-pg"))
    ours = min(first_screen(bench, bench.ours) for _ in range(bench.runs))
    bench.row("`tui`, first screen", "ms", ours, first_screen(bench, bench.peer), "0.5 s")
