"""dump --format, read back by the original uftrace, dot and Python's parsers. consumers/ has the rest."""
import collections
import csv
import gzip
import html
import json
import re
import xml.etree.ElementTree as ElementTree

import pytest

from synthetic import SHOWN_NAMES, Call, write_hostile, write_recording, write_sample

SVG = "{http://www.w3.org/2000/svg}"
FORMATS = ["chrome", "perfetto", "speedscope", "flame-graph", "flame-svg", "pprof", "graphviz", "mermaid", "csv"]

JUMPS_AND_FORKS = """
#include <setjmp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
enum hue { RED, GREEN };
struct point { int x, y; };
jmp_buf place;
void hop(void) { longjmp(place, 1); }
void via(void) { hop(); }
double after(const char *text, enum hue hue, float part, char letter, struct point point) { return part; }
void quit(void) { exit(0); }
int main(int argc, char **argv) {
    if (argc > 1) return 0;
    if (!setjmp(place)) via();
    after("a \\"b\\"", GREEN, 1.5, 'c', (struct point){1, 2});
    if (!fork()) { after(0, RED, 0, 'd', (struct point){3, 4}); execl(argv[0], argv[0], "again", NULL); }
    wait(NULL);
    quit();
}
"""

FIBERS = """
#include <ucontext.h>
ucontext_t home, fiber;
char stack[65536];
void give_way(void) { swapcontext(&fiber, &home); }
void body(void) { for (;;) give_way(); }
void step(void) { swapcontext(&home, &fiber); }
int main(void) {
    getcontext(&fiber);
    fiber.uc_stack.ss_sp = stack;
    fiber.uc_stack.ss_size = sizeof(stack);
    makecontext(&fiber, body, 0);
    for (int i = 0; i < 3; i++) step();
    return 0;
}
"""


def export(uftrace, format, *arguments):
    return uftrace("dump", f"--format={format}", *arguments).stdout


def paired_slices(text):
    """The names of all slices, having checked that they nest and that time never goes back."""
    stacks, times, names = collections.defaultdict(list), {}, []
    for event in json.loads(text)["traceEvents"]:
        track = event["pid"], event.get("tid")
        if event["ph"] in "BE":
            assert event["ts"] >= times.get(track, 0)
            times[track] = event["ts"]
        if event["ph"] == "B":
            stacks[track].append(event["name"])
            names.append(event["name"])
        elif event["ph"] == "E":
            assert stacks[track].pop() == event["name"]
    assert not any(stacks.values())
    return names


@pytest.mark.parametrize("options", ["--chrome", "--chrome -F mid", "--graphviz", "--graphviz -D 2",
                                     "--flame-graph --sample-time=1ns"])
def test_text_equals_the_original(uftrace, oracle, build, recorded, options):
    directory = recorded(build("sample.c", "-pg -g"), "--no-event -a", by_oracle=True)
    arguments = ["dump", "-d", directory, *options.split()]
    ours = uftrace(*arguments)
    assert (ours.stdout, ours.stderr) == (oracle(*arguments).stdout, "")


def test_mermaid_block_equals_the_original(uftrace, oracle, build, recorded):
    arguments = ["dump", "--mermaid", "-d", recorded(build("sample.c", "-pg -g"), "--no-event -a", by_oracle=True)]
    ours, theirs = (re.search('<div class="mermaid".*?</div>', tool(*arguments).stdout, re.DOTALL)[0]
                    for tool in (uftrace, oracle))
    assert ours == theirs


@pytest.mark.parametrize("options, expected", [
    ("", "main work top mid leaf leaf leaf nap mid leaf"),
    ("-r 9500ns~12us", "main top mid leaf leaf nap"),
    ("-t 1s", ""),
])
def test_chrome_slices_pair(uftrace, tmp_path, options, expected):
    write_sample(tmp_path / "uftrace.data")
    assert sorted(paired_slices(export(uftrace, "chrome", *options.split()))) == sorted(expected.split())


@pytest.mark.parametrize("source, by_oracle", [(JUMPS_AND_FORKS, True), (JUMPS_AND_FORKS, False), (FIBERS, False)],
                         ids=["original", "jumps", "fibers"])
def test_chrome_slices_pair_whatever_the_program_does(uftrace, build, recorded, source, by_oracle):
    assert "main" in paired_slices(export(uftrace, "chrome", "-d", recorded(build(source), by_oracle=by_oracle)))


def test_folded_stacks_keep_the_sum(uftrace, tmp_path):
    write_recording(tmp_path / "uftrace.data", [Call("main", 1500, [Call("quick", 300)] * 9)])
    assert export(uftrace, "flame-graph") == "main 2\nmain;quick 2\n"


def test_svg_frames_have_their_share(uftrace, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    frames = ElementTree.fromstring(export(uftrace, "flame-svg", "--tid", "500")).findall(f"{SVG}svg")
    places = [(frame.find(f"{SVG}text").text, float(frame.get("x")[:-1]), float(frame.get("width")[:-1]))
              for frame in frames]
    assert places == [("prog", 0, 100), ("main", 0, 100), ("top", 0, 65), ("mid", 0, 20), ("leaf", 0, 10),
                      ("nap", 20, 30), ("mid", 65, 15), ("leaf", 65, 5)]


def test_csv_agrees_with_the_report(uftrace, build, recorded):
    directory = recorded(build("sample.c", "-pg -g"), "--no-event -a", by_oracle=True)
    calls = {row["id"]: row for row in csv.DictReader(export(uftrace, "csv", "-d", directory).splitlines())}
    for row in json.loads(uftrace("report", "-d", directory, "--format=json").stdout)["functions"]:
        times = [int(call["self_ns"]) for call in calls.values() if call["function"] == row["name"]]
        assert (len(times), sum(times)) == (row["call"], row["self"])
    assert [(calls[call["parent_id"]]["function"], call["arguments"], call["retval"], call["status"])
            for call in calls.values() if call["function"] == "mid"] == [
        ("top", "(1)", "4", "returned"), ("main", "(2)", "6", "returned")]


def test_hostile_names_stay_text(uftrace, run, tmp_path):
    write_hostile(tmp_path / "uftrace.data")
    assert paired_slices(export(uftrace, "chrome")) == ["main", *SHOWN_NAMES]
    assert export(uftrace, "flame-graph").splitlines()[1:] == [
        f"main;{name.replace(';', ':')} 5" for name in SHOWN_NAMES]
    rows = list(csv.DictReader(export(uftrace, "csv").splitlines()))
    assert [row["function"] for row in rows[:-1]] == ["'" + name if name[0] == "=" else name for name in SHOWN_NAMES]

    drawn = run("dot", "-Tsvg", input=export(uftrace, "graphviz")).stdout
    assert set(SHOWN_NAMES) <= {html.unescape(text) for text in re.findall("<text[^>]*>(.*?)</text>", drawn)}
    flames = ElementTree.fromstring(export(uftrace, "flame-svg"))
    assert set(SHOWN_NAMES) <= {text.text for text in flames.iter(f"{SVG}text")}
    labels = re.findall(r'\|1\| \w+\["([^"<>&`]*)"\];', export(uftrace, "mermaid"))
    assert [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels[1:]] == SHOWN_NAMES

    profile = gzip.decompress(uftrace("dump", "--format=pprof", text=False).stdout)
    timeline = uftrace("dump", "--format=perfetto", text=False).stdout
    assert all(name.encode() in profile and name.encode() in timeline for name in SHOWN_NAMES)


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_equals_stdout_even_with_no_calls(uftrace, tmp_path, format):
    write_sample(tmp_path / "uftrace.data")
    for options in ([], ["-t", "1s"]):
        uftrace("dump", "--format", format, "-o", "out", *options)
        assert (tmp_path / "out").read_bytes() == uftrace("dump", "--format", format, *options, text=False).stdout


@pytest.mark.parametrize("source, options", [
    ("sample.c", "-a"), ("sample.c", "-T mid@read=page-fault"), ("threads_and_recursion.c", "--no-event"),
    ("overloads.cpp", "--no-event"), (JUMPS_AND_FORKS, "--no-event -a")], ids=lambda text: text.split()[0])
def test_the_original_reads_its_own_recording_back(uftrace, oracle, build, recorded, source, options):
    directory = recorded(build(source, "-pg -g"), options, by_oracle=True)
    uftrace("dump", "-d", directory, "--format=uftrace", "-o", "copy")
    for command in (["replay", "-f", "+addr,time"], ["report", "--srcline"]):
        assert oracle(*command, "-d", "copy").stdout == oracle(*command, "-d", directory).stdout
    assert "exited with code: 0" in oracle("info", "-d", "copy").stdout


@pytest.mark.parametrize("source, options", [("threads_and_recursion.c", "-a"), (JUMPS_AND_FORKS, "-a")],
                         ids=["threads", "jumps"])
def test_the_original_reads_our_recording(uftrace, oracle, build, recorded, source, options):
    directory = recorded(build(source, "-pg -g"), options)
    uftrace("dump", "-d", directory, "--format=uftrace", "-o", "copy")
    ours, theirs = (sorted(re.findall(r"\w+\(.*", tool("replay", "-d", data, "--no-event", "--no-merge").stdout))
                    for tool, data in ((uftrace, directory), (oracle, "copy")))
    assert ours == theirs != []


def test_a_directory_in_use_is_refused(uftrace, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    assert "exists already" in uftrace("dump", "--format=uftrace", "-o", "uftrace.data", status=1).stderr
    assert "-o DIR" in uftrace("dump", "--format=uftrace", status=1).stderr
