"""report and graph: beside the original on its recordings, and against call trees with known times."""
import csv
import json
import math
import random
import re
import shutil

import pytest

from synthetic import SHOWN_NAMES, Call, write_hostile, write_recording, write_sample, write_switches

PROGRAMS = ["sample.c", "threads_and_recursion.c", "overloads.cpp"]
FIELDS_OF_0_13 = "total,total-avg,total-min,total-max,self,self-avg,self-min,self-max,call"


@pytest.fixture
def by_oracle(build, recorded):
    def record(source, options=""):
        return recorded(build(source, "-pg -g"), f"--no-event --srcline {options}", by_oracle=True)
    return record


def rows(uftrace, *arguments):
    listing = json.loads(uftrace(*arguments, "--format=json").stdout)
    return next(value for value in listing.values() if isinstance(value, list))


def by_name(uftrace, *arguments):
    return {row["name"]: row for row in rows(uftrace, *arguments)}


def names(uftrace, *arguments):
    return [row["name"] for row in rows(uftrace, *arguments)]


@pytest.mark.parametrize("source", PROGRAMS)
@pytest.mark.parametrize("command", [
    "report", f"report -f {FIELDS_OF_0_13}", "report -f none", "report -f +self-max -s self_max", "report -s func",
    "report -s call,self", "report --srcline", "report --color=yes", "report -D 2", "report --no-libcall",
    "report -F main", "report -N main", "report -t 1us",
    "graph", "graph -f total,self", "graph -f none", "graph --srcline", "graph -D 3", "graph main", "graph -D 2 main",
    "graph --color=yes", "graph nothing",
])
def test_text_equals_the_original(uftrace, oracle, by_oracle, source, command):
    name, *options = command.split()
    if source.endswith(".cpp") and "--srcline" in options:
        options += ["-D", "1"]  # the original loses the lines of templates
    arguments = [name, "-d", by_oracle(source), *options]
    assert uftrace(*arguments).stdout == oracle(*arguments).stdout


@pytest.mark.parametrize("command", ["report --format=html", "graph --format=html", "graph mid", "graph leaf"])
def test_more_text_equals_the_original(uftrace, oracle, by_oracle, command):
    name, *options = command.split()
    arguments = [name, "-d", by_oracle("sample.c"), *options]
    assert uftrace(*arguments).stdout == oracle(*arguments).stdout


@pytest.mark.parametrize("command", ["report", "graph", "report --task", "graph --task"])
def test_sleep_equals_the_original(uftrace, oracle, build, recorded, command):
    arguments = [*command.split(), "-d", recorded(build("sample.c", "-pg -g"), by_oracle=True)]
    assert words_of(uftrace(*arguments).stdout) == words_of(oracle(*arguments).stdout)


def words_of(text):
    """Thread ids are a column wider than in 0.13."""
    return [re.sub("=+", "=", line).replace("[", "[ ").split() for line in text.splitlines()]


@pytest.mark.parametrize("command", ["report --task", "report --task -f func,tid -s tid", "graph --task"])
def test_threads_equal_the_original(uftrace, oracle, by_oracle, command):
    arguments = [*command.split(), "-d", by_oracle("threads_and_recursion.c")]
    assert words_of(uftrace(*arguments).stdout) == words_of(oracle(*arguments).stdout)


@pytest.mark.parametrize("kind", ["total", "self"])
def test_averages_equal_the_original_but_for_stdv(uftrace, oracle, by_oracle, kind):
    arguments = ["report", f"--avg-{kind}", "-s", "max", "-d", by_oracle("threads_and_recursion.c")]
    ours = [line[:36] + line[48:] for line in uftrace(*arguments).stdout.splitlines()]
    assert ours == oracle(*arguments).stdout.splitlines()


@pytest.mark.parametrize("policy", ["compact", "full", "percent", "full,percent"])
def test_diff_equals_the_original_in_colour(uftrace, oracle, by_oracle, policy):
    """Without colour, the original reverses the sign of times."""
    arguments = ["report", "-d", by_oracle("sample.c"), "--diff", by_oracle("sample.c", "-N leaf"),
                 "--diff-policy", policy, "--sort-column", "0"]
    expected = re.sub("\033\\[\\d+m", "", oracle(*arguments, "--color=yes").stdout)
    assert sorted(uftrace(*arguments).stdout.splitlines()) == sorted(expected.splitlines())


def test_recursion_counts_once_in_each_thread(uftrace, tmp_path):
    nested = [Call("f", 10, [Call("g", 20, [Call("f", 40)])])]
    write_recording(tmp_path / "uftrace.data", nested, nested)
    assert by_name(uftrace, "report", "-f", "+total-avg")["f"] == {
        "name": "f", "total": 140, "total_avg": 55, "self": 100, "call": 4}


def test_spread_fields(uftrace, tmp_path):
    write_recording(tmp_path / "uftrace.data", [Call("f", 431), Call("f", 562)])
    row = by_name(uftrace, "report", "-f", "all")["f"]
    assert (row["total_stdv"], row["total_min_ts"], row["total_max_ts"]) == (9.33, "1000.000000000", "1000.000000431")
    assert uftrace("report", "--avg-total").stdout.splitlines()[2] == (
        "    0.496 us    0.431 us    0.562 us       9.33%  f")


def test_processors_come_from_scheduling_events(uftrace, tmp_path):
    data = write_recording(tmp_path / "uftrace.data", [Call("main", 10, [Call("early", 100), Call("late", 100)])])
    assert "no scheduling events" in uftrace("report", "-f", "cpu-list").stderr
    write_switches(data, [(20, 0, "out"), (30, 2, "in"), (40, 2, "out"), (50, 3, "in"), (150, 3, "out"),
                          (160, 70, "in")])
    found = by_name(uftrace, "report", "-f", "cpu-count,cpu-list")
    assert [(found[name]["cpu_count"], found[name]["cpu_list"]) for name in ("main", "early", "late")] == [
        (4, "0,2-3,70"), (3, "0,2-3"), (2, "3,70")]
    assert uftrace("report", "-f", "cpu-count,cpu-mask,cpu-list", "-F", "early", "--no-sched").stdout == (
        "  CPU Count  CPU MASK  CPU LIST  Function\n"
        "  =========  ========  ========  ====================\n"
        "      3      0000000d   0,2-3    early\n")


def test_percentiles_are_within_one_percent(uftrace, tmp_path):
    generator = random.Random(1)
    durations = {f"f{count}": [1 + int(generator.lognormvariate(8, 3)) for _ in range(count)]
                 for count in (1, 2, 10, 999, 1000, 20000)}
    write_recording(tmp_path / "uftrace.data", [Call(name, own) for name, all in durations.items() for own in all])
    for command in ("report", "graph"):
        found = by_name(uftrace, command, "-f", "p50,p90,p99,p999")
        for name, values in durations.items():
            for key, per_mille in (("p50", 500), ("p90", 900), ("p99", 990), ("p999", 999)):
                exact = sorted(values)[math.ceil(len(values) * per_mille / 1000) - 1]
                assert found[name][key] == pytest.approx(exact, rel=0.01)


def test_histogram_shows_one_slow_call(uftrace, tmp_path):
    durations = [100 + i % 50 for i in range(5000)] + [3 * 10**9]
    write_recording(tmp_path / "uftrace.data", [Call("serve", own) for own in durations])
    buckets = rows(uftrace, "report", "--histogram", "serve")[0]["buckets"]
    assert sum(bucket["calls"] for bucket in buckets) == len(durations)
    for bucket in buckets:
        assert bucket["calls"] == sum(bucket["from"] <= own < bucket["below"] for own in durations)
    assert uftrace("report", "--histogram", "serve").stdout.endswith("1     100.00%  #\n")
    assert "did you mean 'serve'" in uftrace("report", "--histogram", "server", status=1).stderr


@pytest.fixture
def two_runs(tmp_path):
    write_recording(tmp_path / "uftrace.data", [Call("main", 10**6, [
        Call("tiny", 10), Call("gone", 20), Call("faster", 9 * 10**6), Call("halved", 10**6)])])
    write_recording(tmp_path / "after", [Call("main", 10**6, [
        Call("tiny", 90), Call("new", 30), Call("faster", 8 * 10**6),
        Call("halved", 10**5), Call("halved", 4 * 10**5)])])


@pytest.mark.parametrize("options, expected", [
    ("", "main faster halved tiny new gone"),
    ("--diff-policy=percent", "halved main faster new tiny gone"),
    ("--diff-policy=no-abs", "halved faster main tiny new gone"),
    ("--sort-column=0", "main faster halved gone tiny new"),
    ("--sort-column=1", "main faster halved tiny new gone"),
    ("-s call -s func", "gone halved new faster main tiny"),
    ("-F halved", "halved"),
])
def test_diff_order(uftrace, two_runs, options, expected):
    assert names(uftrace, "report", "--diff", "after", *options.split()) == expected.split()


def test_diff_is_other_minus_base(uftrace, two_runs):
    assert "   -500.000 us   -500.000 us            +1   halved\n" in uftrace("report", "--diff", "after").stdout
    assert by_name(uftrace, "report", "--diff", "after")["halved"]["total"] == {
        "base": 10**6, "other": 500000, "change": -500000, "percent": -50}
    assert "\n-500000,-500000,1,halved\n" in uftrace("report", "--diff", "after", "--format=csv").stdout


def test_graph_diff(uftrace, two_runs):
    lines = [line for line in uftrace("graph", "--diff", "after", "main").stdout.splitlines() if ") " in line]
    assert lines == ["    -1.499 ms : (1) main",
                     "    -1.000 ms :  +-(1) faster",
                     "  -500.000 us :  +-(1 -> 2) halved",
                     "    +0.080 us :  +-(1) tiny",
                     "    +0.030 us :  +-(0 -> 1) new",
                     "    -0.020 us :  +-(1 -> 0) gone"]


def test_graph_rows_name_their_parents(uftrace, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    assert uftrace("graph", "mid", "--format=csv").stdout == (
        "#Id,Parent,Total time,Calls,Function\n1,0,7000,2,mid\n2,1,3000,3,leaf\n")


def test_overloads_stay_apart_with_full_names(uftrace, by_oracle):
    directory = by_oracle("overloads.cpp")
    assert by_name(uftrace, "report", "-d", directory)["area"]["call"] == 40
    full = by_name(uftrace, "report", "-d", directory, "--diff", directory, "--demangle=full")
    assert full["area(int)"]["call"]["base"] == full["area(double)"]["call"]["other"] == 20


@pytest.mark.parametrize("command", ["report", "graph"])
def test_hostile_names_stay_text(uftrace, tmp_path, command):
    write_hostile(tmp_path / "uftrace.data")
    assert set(SHOWN_NAMES) <= set(names(uftrace, command))
    text = uftrace(command).stdout
    assert "\033" not in text and all(name in text for name in SHOWN_NAMES)
    assert "<script" not in uftrace(command, "--format=html").stdout
    cells = {row[-1] for row in csv.reader(uftrace(command, "--format=csv").stdout.splitlines())}
    assert {"'" + name if name[0] == "=" else name for name in SHOWN_NAMES} <= cells


@pytest.mark.parametrize("command, status, message", [
    ("report -s speed", 255, "'speed' is not one of total,"),
    ("report -f speed", 1, "--output-fields: 'speed'"),
    ("graph -f size", 1, "--output-fields: 'size'"),
    ("report --diff uftrace.data -s total-stdv", 255, "cannot be sorted"),
    ("report --diff missing", 255, "missing"),
    ("report --avg-total --avg-self", 1, "exclude each other"),
    ("report --diff-policy=ful", 1, "'ful' is not one of"),
    ("report --compensate", 1, "does not say what its hooks cost"),
])
def test_refusals(uftrace, tmp_path, command, status, message):
    write_sample(tmp_path / "uftrace.data")
    result = uftrace(*command.split(), status=status)
    assert message in result.stderr and not result.stdout


def with_info(recording, directory, **values):
    shutil.copytree(recording, directory)
    kept = [line for line in (directory / "info").read_text().splitlines() if line.split("=")[0] not in values]
    (directory / "info").write_text("\n".join(kept + [f"{key}={value}" for key, value in values.items()]) + "\n")


@pytest.mark.parametrize("command", ["report", "graph"])
def test_compensation_subtracts_each_hook_once(uftrace, build, recorded, tmp_path, command):
    recording = recorded(build("sample.c", "-pg -g"), "--no-libcall")
    with_info(recording, tmp_path / "uftrace.data", hook_cost_inside_ps=2000, hook_cost_outside_ps=1000)
    plain, less = (by_name(uftrace, command, "-f", "total,self", *extra) for extra in ([], ["--compensate"]))
    # Below top are mid, nap and two leaves, the first two directly.
    assert plain["top"]["total"] - less["top"]["total"] == 2 + 4 * 3
    assert plain["top"]["self"] - less["top"]["self"] == 2 + 2 * 1


def test_notes_on_the_cost_of_tracing_and_the_clock(uftrace, build, recorded, tmp_path):
    recording = recorded(build("sample.c", "-pg -g"), "--no-libcall")
    with_info(recording, tmp_path / "dear", hook_cost_inside_ps=10**8, resolution_ns=50000)
    with_info(recording, tmp_path / "cheap", hook_cost_inside_ps=1000, hook_cost_outside_ps=0)
    notes = uftrace("report", "-d", "dear", "-F", "mid").stderr
    assert "--compensate" in notes and "resolution of 50.000 us" in notes
    assert "cost of tracing" not in uftrace("graph", "-d", "dear", "--compensate").stderr
    assert uftrace("report", "-d", "cheap").stderr == ""


def test_deep_recursion(uftrace, build, recorded):
    source = "int down(int n) { return n ? down(n - 1) + 1 : 0; } int main(void) { return !down(200000); }"
    directory = recorded(build(source))
    assert by_name(uftrace, "report", "-d", directory)["down"]["call"] == 200001
    assert uftrace("graph", "-d", directory, "down").stdout.count(") down\n") == 200001
    assert uftrace("graph", "-d", directory, "--diff", directory).stdout.count(") down\n") == 200001
    assert "level 4096" in uftrace("dump", "-d", directory, "--format=pprof", "-o", "deep.pb.gz").stderr


def test_counted_calls_are_marked_and_add_up(uftrace, build, recorded):
    source = "int tiny(int n) { return n; } int main(void) { for (int i = 0; i < 30000000; i++) tiny(i); }"
    directory = recorded(build(source), "--throttle")
    for command in ("report", "graph"):
        found = [row for row in rows(uftrace, command, "-d", directory) if row["name"] == "tiny"]
        assert sum(row["call"] for row in found) == 30000000
        assert [row.get("parent", 1) for row in found if row["counted"]] == [1]
        result = uftrace(command, "-d", directory)
        assert "tiny (counted)" in result.stdout and "their time is in their callers" in result.stderr
    assert "counted but not timed" in uftrace("dump", "--flame-graph", "-d", directory).stderr


def test_a_small_function_is_its_callers_self_time(uftrace, oracle, by_oracle):
    arguments = ["report", "-d", by_oracle("sample.c"), "-Z", 41]
    assert uftrace(*arguments).stdout == oracle(*arguments).stdout


def test_time_with_tracing_off_is_not_self_time(uftrace, tmp_path):
    data = write_sample(tmp_path / "sample")
    shown = by_name(uftrace, "report", "-d", data, "--tid", 500, "-T", "nap@trace_off", "-T", "mid@trace_on")
    assert {name: row["self"] for name, row in shown.items()} == {"main": 4000, "top": 3000, "mid": 4000, "leaf": 3000}


def test_many_names_stay_apart_and_in_order(uftrace, tmp_path):
    rng = random.Random(1)
    times = {f"f{number}": rng.randrange(1, 50) for number in range(3000)}
    data = write_recording(tmp_path / "many", [Call(name, time) for name, time in times.items()])
    assert names(uftrace, "report", "-d", data) == sorted(times, key=lambda name: (-times[name], name))
    assert names(uftrace, "graph", "-d", data)[1:] == list(times)


def test_values_change_no_time(uftrace, build, recorded):
    """report leaves the values packed, and the export reads them."""
    data = recorded(build("threads_and_recursion.c", "-pg -g"), "-a")
    selves = {}
    for row in csv.DictReader(uftrace("dump", "--format=csv", "-d", data).stdout.splitlines()):
        selves[row["function"]] = selves.get(row["function"], 0) + int(row["self_ns"])
    assert {name: row["self"] for name, row in by_name(uftrace, "report", "-d", data).items()} == selves
