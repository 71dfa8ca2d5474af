"""The data that `uftrace view` embeds. browser/ tests what the page does with it."""
import itertools
import json
import random
import re
import stat
import time

import pytest

from page_data import Page
from synthetic import SHOWN_NAMES, Call, write_hostile, write_recording, write_sample

NO_DISPLAY = {"BROWSER": "", "DISPLAY": "", "WAYLAND_DISPLAY": ""}


@pytest.fixture
def view(uftrace):
    return lambda *arguments: Page(uftrace("view", "-o", "-", *arguments).stdout)


def random_call(rng, depth):
    own = int(rng.paretovariate(1.2) * 50)
    callees = [random_call(rng, depth + 1) for _ in range(rng.randrange(7 - depth))]
    return Call(f"f{depth}_{rng.randrange(4)}", own, callees)


def test_a_small_trace_is_shown_call_by_call(view, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    page = view()
    assert sorted(each[:5] for each in page.slices()) == [
        (0, 0, "main", 0, 20000), (0, 1, "mid", 17000, 20000), (0, 1, "top", 4000, 17000),
        (0, 2, "leaf", 19000, 20000), (0, 2, "mid", 7000, 11000), (0, 2, "nap", 11000, 17000),
        (0, 3, "leaf", 9000, 10000), (0, 3, "leaf", 10000, 11000),
        (1, 0, "work", 0, 6000), (1, 1, "leaf", 5000, 6000)]
    assert page["threads.tid"] == [500, 501]
    assert page["detail.threshold"] == [0]
    assert page.paths("tree.total")["main;top;mid;leaf"] == 2000
    assert page.paths("tree.self")["main;top"] == 3000


def test_filters_and_ranges_apply(view, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    assert {each.name for each in view("-F", "top", "-N", "mid").slices()} == {"top", "nap"}
    assert {(each.name, each.start, each.end) for each in view("-r", "11us~17us").slices()} >= {
        ("main", 11000, 17000), ("nap", 11000, 17000)}
    assert view("-t", "1s").slices() == []


@pytest.mark.parametrize("seed", range(4))
def test_reduction_keeps_totals_callers_and_the_slowest_calls(view, uftrace, tmp_path, seed):
    rng = random.Random(seed)
    threads = [[random_call(rng, 0) for _ in range(60)] for _ in range(2)]
    write_recording(tmp_path / "uftrace.data", *threads)
    full, page = view().slices(), view("--max-calls", 900)
    slices, threshold = page.slices(), page["detail.threshold"][0]
    kept = {each for each in slices if not each.merged}
    assert len(slices) < 2000 < len(full)
    assert {each for each in full if each.end - each.start >= threshold} <= kept <= set(full)
    assert sum(max(each.merged, 1) + each.inner for each in slices) == len(full)
    for each in slices:
        assert not each.depth or any(
            caller[:2] == (each.thread, each.depth - 1) and caller.start <= each.start <= each.end <= caller.end
            for caller in kept)

    report = json.loads(uftrace("report", "--format=json", "-f", "all").stdout)["functions"]
    slowest = {page.names[name]: slices[index] for name, index in page.rows("slowest", "name", "slice")}
    for row in report:
        call = slowest[row["name"]]
        assert (call.name, call.end - call.start) == (row["name"], row["total_max"])
        for field in "total", "self", "call", "p99":
            assert page.by_name(f"functions.{field}")[row["name"]] == row[field]
    assert sum(page["histograms.counts"]) == len(full)


def test_long_values_cost_detail_and_not_size(view, build, recorded):
    source = """#include <stdio.h>
        __attribute__((noipa)) int put(const char *text) { return *text; }
        int main(void) {
            char text[99];
            for (int i = 0; i < 3000; i++) { sprintf(text, "%090d", i); put(text); }
        }"""
    data = recorded(build(source), "--no-libcall --no-event -A put@arg1/s -R put@retval/i32")
    page = view("-d", data)
    slices = page.slices()
    owners = [slices[index] for index in itertools.accumulate(page["values.step"])]
    assert [owner.name for owner in owners] == ["put"] * 3000
    assert page.rows("values", "arguments", "retval")[7] == (f'("{7:090}")', "48")
    assert view("-d", data, "--no-args")["values.step"] == []

    reduced = view("-d", data, "--max-calls", 4000)
    assert reduced["detail.threshold"] != [0] and 0 < len(reduced["values.step"]) < 1000
    assert sum(max(each.merged, 1) + each.inner for each in reduced.slices()) == len(slices)


def test_a_fiber_is_drawn_only_while_it_runs(view, build, recorded):
    page = view("-d", recorded(build("two_fibers.c"), "--no-event"))
    assert page.by_name("functions.call")["work"] == 2
    assert sum(each.name == "work" for each in page.slices()) == 8


def test_a_flood_of_events_is_sampled_evenly(view, tmp_path):
    data = write_recording(tmp_path / "uftrace.data", [Call("main", 10**6)])
    (data / "extern.dat").write_text("".join(f"1000.{10 * i:09} tick {i}\n" for i in range(1, 70001)))
    page = view()
    assert page["eventKinds.count"] == [70000]
    assert page["events.time"] == list(range(10, 700001, 40))
    assert "tick 5" in page["events.text"][1]


def test_diff_lays_both_trees_over_each_other(view, tmp_path):
    write_recording(tmp_path / "before", [Call("main", 100, [Call("kept", 500), Call("gone", 300)])])
    write_recording(tmp_path / "after", [Call("main", 100, [Call("kept", 900), Call("new", 50)])])
    page = view("-d", "before", "--diff", "after")
    assert page.paths("tree.total") == {"": 900, "main": 900, "main;kept": 500, "main;gone": 300, "main;new": 0}
    assert page.paths("otherTree.total") == {
        "": 1050, "main": 1050, "main;kept": 900, "main;gone": 0, "main;new": 50}
    assert page.by_name("otherFunctions.self") == {"main": 100, "kept": 900, "gone": 0, "new": 50}


def test_the_page_is_the_same_whatever_the_names(view, tmp_path):
    write_hostile(tmp_path / "hostile")
    write_sample(tmp_path / "plain")
    hostile, plain = view("-d", "hostile"), view("-d", "plain")
    assert set(SHOWN_NAMES) <= set(hostile.names)
    first, second = (re.sub(r'(id="payload"[^>]*>)[A-Za-z0-9+/=]*', "", page.html) for page in (hostile, plain))
    assert first == second
    assert "default-src 'none'" in first and not re.search(r"innerHTML|\bsrc=|href=\"(?!data:)", first)


def test_without_a_name_it_writes_a_private_page_and_opens_it(uftrace, tmp_path):
    write_sample(tmp_path / "my $run")
    page, opened = tmp_path / "my $run.html", tmp_path / "opened"
    assert "no display" in uftrace("view", "-d", "my $run/", env=NO_DISPLAY).stderr
    assert stat.S_IMODE(page.stat().st_mode) == 0o600

    uftrace("view", "-d", "my $run", env={"BROWSER": "sh -c 'ln -s \"$0\" opened'"})
    for _ in range(500):
        time.sleep(0 if opened.exists() else 0.01)
    assert opened.resolve() == page


def test_it_does_not_replace_someone_elses_file(uftrace, tmp_path):
    write_sample(tmp_path / "index")
    (tmp_path / "index.html").write_text("mine")
    assert "-o FILE" in uftrace("view", "-d", "index", env=NO_DISPLAY, status=1).stderr
    assert (tmp_path / "index.html").read_text() == "mine"
