import random
import re

import pytest

from synthetic import HOSTILE_NAMES, SHOWN_NAMES, Call, write_recording, write_sample
from terminal import terminal  # noqa: F401


@pytest.fixture
def tui(terminal):  # noqa: F811
    def start(*arguments, **keywords):
        terminal.start("tui", *arguments, **keywords).shows("help|exit")
        return terminal
    yield start
    if "exit" not in terminal.text():
        terminal.press("G", "q").shows("exit 0")


@pytest.fixture
def sample(tmp_path):
    return write_sample(tmp_path / "uftrace.data")


def functions_on(screen):
    return re.findall(r"\(\d+\) (\S+)", screen)


def test_it_opens_on_the_hot_path(tui, tmp_path):
    cold = [Call(f"cold{i}", 10, [Call("hidden", 10)]) for i in range(40)]
    write_recording(tmp_path / "uftrace.data", [Call("main", 10, [*cold, Call("hot", 10, [Call("core", 90000)])])])
    screen = tui().is_on(r"90\.000 us +99\.1% .*\(1\) core").text()
    assert functions_on(screen)[:5] == ["prog", "main", "hot", "core", "cold0"] and "hidden" not in screen


def test_moving_and_folding(tui, sample):
    screen = tui().is_on("nap")
    for keys, name in ("u", "top"), ("n", "3.000 us.*mid"), ("p", "top"), ("l", "nap"), ("j", "mid"), (
            "Home", "prog"), ("End", "1.000 us.*leaf"), ("k", "work"), ("PPage", "prog"), ("Down", "main"):
        screen.press(keys).is_on(name)
    screen.press("C").lacks("top")
    assert functions_on(screen.press("e").shows("top")) == ["prog", "main", "top", "mid", "work", "leaf"]
    screen.press("E").shows(r"\(2\) leaf")
    screen.press("Enter").lacks("top")
    screen.press("Enter").shows(r"\(2\) leaf")
    screen.press("v").shows("depth 2, child 1 of 2")
    screen.press("q").shows("exit 0")


def test_search_goes_into_folds_and_wraps(tui, sample):
    screen = tui().press("Home", "C")
    screen.press("/", "LEA", "Enter").is_on(r"\(2\) leaf")
    screen.press("<").is_on(r"   └── \(1\) leaf")
    screen.press("N").is_on(r"\(2\) leaf")
    screen.press("/", "zzz", "Enter").shows("no match for 'zzz'")
    screen.press("Escape").lacks("zzz")


def test_callers_and_callees(tui, sample):
    screen = tui().press("/", "mid", "Enter", "g")
    text = screen.is_on(r"7\.000 us.*\(2\) mid calls").text()
    assert re.findall(r"(\d+)\.000 us.*\((\d)\) (\w+)", text) == [
        ("7", "2", "mid"), ("4", "1", "top"), ("4", "1", "main"), ("3", "1", "main"),
        ("7", "2", "mid"), ("3", "3", "leaf")]
    screen.press("r").is_on(r" 2  mid$")
    screen.press("BSpace", "BSpace").shows("graph: prog")


def test_report_sorts_and_chooses_fields(tui, sample):
    screen = tui("--report", "-s", "call", "-f", "call,self").is_on(r"^ +4\.000 us +4  leaf")
    screen.press("s").is_on("leaf").shows("by name")
    screen.press("s").is_on("nap").shows("by self")
    screen.press("f").shows(r"\[x\] self ")
    screen.press("/", "p99 ", "Enter", "Space", "Enter").is_on(r"1 +6\.000 us  nap").shows("Total p99")
    screen.press("G", "f", "j", "Space", "Enter").shows("Total time +Self time")


def test_a_report_row_leads_to_its_slowest_call(tui, tmp_path):
    def requests(slow):
        return [Call("serve", 100, [Call("parse", 7000 if i == slow else 50)]) for i in range(20000)]
    write_recording(tmp_path / "uftrace.data", [Call("main", 10, requests(-1))], [Call("pool", 10, requests(12345))])
    screen = tui("--report").press("/", "parse", "Enter", "Enter")
    screen.is_on(r"7\.000 us +0\.001851860 .* parse\(\)")
    screen.press("u").is_on(r"7\.100 us +0\.001851760 .* serve\(\)")
    screen.press("u").is_on("256 calls  the longest: serve, 7.100 us")
    screen.press(":", "0.3ms", "Enter").is_on(r"0\.050 us +0\.000299960 .* parse")
    screen.press("<").is_on(r"0\.000299810 .* parse")
    screen.press(":", "soon", "Enter").shows("'soon'")


@pytest.mark.parametrize("seed", range(2))
def test_the_unfolded_replay_has_every_call_once_though_times_repeat(tui, tmp_path, seed):
    rng, names = random.Random(seed), []

    def call(callees):
        names.append(f"f{len(names)}")
        return Call(names[-1], int(rng.random() < 0.02), [call(rng.randrange(callees) // 1000) for _ in range(callees)])
    write_recording(tmp_path / "uftrace.data", [call(1100), call(2)])
    screen = tui(size=(90, 1500)).press("T").is_on(r"\[500\]")
    wanted = rf"\b{names[-1]}\(\)"
    text = screen.press("E").shows(wanted + r"[\s\S]*replay")
    while re.search(r"▸", text):
        text = screen.press("E").text()
    assert re.findall(r"(\w+)\(\)", text) == names


def test_values_source_and_info(tui, build, recorded, tmp_path):
    source = "int twice(int n)\n{\n\treturn 2 * n;\n}\nint main(void) { return twice(21) - 42; }\n"
    binary = build(source, "-pg -g")
    data = recorded(binary, "--no-libcall --no-event -A twice@arg1 -R twice@retval/i32")
    screen = tui("-d", data, env={"EDITOR": "sh -c 'echo \"editing $0 $1\"; read line'"})
    screen.press("End", "t").is_on(r"twice\(21\) = 42")
    screen.press("o").is_on(r" [12]  (int twice|{)").shows("3 {10}return 2")
    screen.press("q", "O").shows(rf"editing \+[12] {binary.parent}")
    screen.press("Enter").is_on("twice").press("I").shows("number of tasks +: 1")
    screen.press("?").shows("Folding")


def test_several_programs_open_on_the_session_list(tui, build, recorded):
    source = """#include <unistd.h>
        void before(void) {}
        void after(void) {}
        int main(int count, char **words) {
            if (count == 1) before(), execl(words[0], words[0], "again", NULL);
            after();
        }"""
    screen = tui("-d", recorded(build(source)))
    assert len(re.findall(r"pid \d+", screen.shows("sessions"))) == 2
    assert "before" not in screen.press("j", "Enter").shows(r"\(1\) after")
    screen.press("S", "k", "Enter").shows(r"\(1\) before")


def test_names_stay_text_at_any_size(tui, tmp_path):
    wide = "関数" * 40
    write_recording(tmp_path / "uftrace.data", [Call("main", 5, [Call(name, 5) for name in [*HOSTILE_NAMES, wide]])])
    screen = tui()
    text = screen.shows("関数")
    assert all(name in text for name in SHOWN_NAMES)
    for size in (31, 12), (1, 1), (8, 3), (2, 2):
        screen.resize(*size).press("End", "R", "NPage", "T", "E", "?", "q", "G", "/", "x", "Enter")
    lines = screen.resize(41, 14).press("Home").is_on("prog").shows("関数").splitlines()
    assert [line.count("(1) ") for line in lines[1:12]] == [1] * 10 + [0]
    screen.press("Right", "Right").lacks("main")


def test_plain_characters_outside_utf8(tui, sample):
    assert tui(env={"LC_ALL": "C"}).shows(r"\|-- \(1\) nap").isascii()


def test_deep_recursion_keeps_the_cursor_in_sight(tui, tmp_path):
    call = Call("bottom", 10**7)
    for _ in range(1000):
        call = Call("dive", 1, [call])
    write_recording(tmp_path / "uftrace.data", [call])
    tui().is_on(r"\(1\) bottom").press("t").is_on(r"bottom\(\)")


def test_an_empty_trace_takes_every_key(tui, sample):
    screen = tui("-t", "1s").press(*"jgrtoOsRsT:1", "Enter", *"SIG/", "Enter", "End", "q")
    screen.shows("exit 0")


def test_it_refuses_a_pipe_and_an_unknown_terminal(uftrace, tui, sample):
    assert "needs a terminal" in uftrace("tui", status=1).stderr
    assert "set TERM" in tui(env={"TERM": "dumb"}).shows("exit 1")
