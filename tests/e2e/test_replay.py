"""replay, info and the raw dump: their own text, and by difference with Debian's uftrace."""
import os
import pty
import re
import shutil
import struct
import subprocess

import pytest
from synthetic import PID, SHOWN_NAMES, START, Call, write_hostile, write_recording, write_sample

# Without fork and longjmp, where uftrace makes up durations.
ORDERLY = ["plain", "unwind", "quit", "crash", "signal", "deep", "threads"]


@pytest.fixture(scope="module")
def flow(build):
    return build("control_flow.cpp", "-pg -g -pthread -Wl,-z,now")  # uftrace can miss calls that race to bind


@pytest.fixture(scope="module")
def theirs(flow, tmp_path_factory):
    """theirs(mode, options) is a recording that Debian's uftrace made."""
    base = tmp_path_factory.mktemp("theirs")

    def record(mode, options="-a --no-event"):
        directory = base / re.sub(r"\W", "_", mode + options)
        if not directory.exists():
            subprocess.run(["/usr/bin/uftrace", "record", "-d", directory, *options.split(), flow, mode],
                           capture_output=True, cwd=base, timeout=60)
        return directory

    return record


def narrowed(text):
    """Thread ids are one column wider here, as in 0.19, which also has no `(nil)`."""
    text = re.sub(r"\[ *(\d+)\]", r"[\1]", text).replace("p: (nil)", "p: 0")
    return re.sub(r"(?m)(^\d+\.\d{9}|TID|^(?= +\| $)) +", r"\1 ", text).splitlines()


def lines(uftrace, *options):
    return uftrace("replay", "-f", "none", *options).stdout.splitlines()


@pytest.mark.parametrize("command", [
    "replay", "replay -f addr,time,delta,task,module", "replay --column-view --task-newline",
    "replay --no-merge --no-comment", "replay --no-args", "dump", "info"])
def test_text_equals_uftraces(uftrace, oracle, theirs, command):
    for mode in ORDERLY:
        words = [*command.split(), "-d", theirs(mode)]
        assert narrowed(uftrace(*words).stdout) == narrowed(oracle(*words).stdout), mode


@pytest.mark.parametrize("options", [
    "-F mid", "-N mid", "-D 2", "-t 1us", "-C leaf", "-H mid", "--no-libcall", "-F main -F mid -D 2",
    "-T mid@depth=1", "-t 10us -T leaf@trace", "-t 10us -T mid@time=0", "-F mid -T leaf@backtrace",
    "-L control_flow.cpp", "-T mid@trace_off -T leaf@trace_on", "--flat"])
def test_filtered_text_equals_uftraces(uftrace, oracle, theirs, options):
    for mode in ["plain", "unwind", "quit", "signal", "deep"]:
        words = ["replay", *options.split(), "-d", theirs(mode)]
        assert narrowed(uftrace(*words).stdout) == narrowed(oracle(*words).stdout), mode


@pytest.mark.parametrize("options", ["-Z 40", "--srcline", "--libname", "-f duration -r 1ns~"])
def test_more_text_equals_uftraces(uftrace, oracle, theirs, options):
    words = ["replay", *options.split(), "-d", theirs("deep")]
    assert narrowed(uftrace(*words).stdout) == narrowed(oracle(*words).stdout)


@pytest.mark.parametrize("command", ["replay -f +addr,module,delta", "replay --no-merge", "replay --flat", "dump",
                                     "replay --no-sched-preempt -f none", "replay -t 1us"])
def test_scheduling_equals_uftraces(uftrace, oracle, tmp_path, command):
    data = write_recording(tmp_path / "uftrace.data", [Call("main", 9000, [Call("f", 3000)])],
                           [Call("work", 4000, [Call("g", 1000)])])
    out, preempted = 0x2000, 0x6000
    (data / "perf-cpu0.dat").write_bytes(b"".join(
        struct.pack("<IHHIIQ", 14, misc, 24, PID, PID, START + time) for time, misc in [
            (100, out), (300, 0), (400, preempted), (500, 0), (3000, out), (6000, 0), (9500, out), (11000, 0)]))
    with next(data.glob("*.map")).open("a") as layout:  # uftrace tells the kernel's addresses by this
        layout.write("7ffd46933000-7ffd46954000 rw-p 00000000 00:00 0 [stack]\n")
    symbols = data / "prog.sym"  # 0.13 has no sizes
    symbols.write_text(symbols.read_text().replace(" 00000010 ", " ") + f"{0x2000:016x} ? __sym_end\n")
    info = bytearray((data / "info").read_bytes())
    info[17] |= 1  # it has perf events
    (data / "info").write_bytes(info)
    text = uftrace(*command.split()).stdout
    assert "linux:sched" in text and narrowed(text) == narrowed(oracle(*command.split()).stdout)


@pytest.mark.parametrize("command", ["replay -f +addr,module", "replay --flat", "dump"])
def test_events_equal_uftraces(uftrace, oracle, theirs, command):
    words = [*command.split(), "-d", theirs("plain", "--no-sched -T mid@read=proc/statm -T leaf@read=page-fault")]
    assert "read:page-fault" in uftrace(*words).stdout
    assert narrowed(uftrace(*words).stdout) == narrowed(oracle(*words).stdout)


@pytest.mark.parametrize("mode", ["longjmp", "fork", "exec"])
def test_jumps_and_forks_nest_as_in_uftrace(uftrace, oracle, theirs, mode):
    assert lines(uftrace, "-d", theirs(mode)) == lines(oracle, "-d", theirs(mode))


def calls_by_task(text):
    """Each task's own lines, which unlike their interleaving do not depend on timing."""
    tasks = {}
    for tid, line in re.findall(r"(?m)^ \[ *(\d+)\] \| (.*)$", text):
        # uftrace starts too late to see these in a C++ program.
        if "__monstartup" not in line and "__cxa_atexit" not in line:
            tasks.setdefault(tid, []).append(line)
    return sorted(tasks.values())


@pytest.mark.parametrize("mode, options", [
    *((mode, "") for mode in ["plain", "quit", "crash", "signal", "deep", "threads", "fork", "exec"]),
    *(("deep", options) for options in ["-F mid", "-N descend", "-D 3", "-C leaf", "-Z 40", "--no-libcall",
                                        "-F descend@depth=2", "-A descend@arg1/i32 -R leaf@retval/i32"]),
    ("quit", "-t 10s"), ("crash", "-C nothing -F crash")])
def test_recording_shows_the_calls_that_uftrace_records(uftrace, oracle, flow, theirs, mode, options):
    uftrace("record", "--no-event", *options.split(), flow, mode, status=None)
    shown = ["replay", "-f", "tid", "--no-merge", "--no-event"]
    expected = calls_by_task(oracle(*shown, "-d", theirs(mode, options)).stdout)
    assert expected and calls_by_task(uftrace(*shown).stdout) == expected


def test_default_text(uftrace, tmp_path):
    write_recording(tmp_path / "uftrace.data", [Call("main", 69, [Call("nap", 2_061_000), Call("f(int)", 1)])])
    assert uftrace("replay").stdout == (
        "# DURATION     TID      FUNCTION\n"
        "            [    500] | main() {\n"
        "   2.061 ms [    500] |   nap();\n"
        "   0.001 us [    500] |   f(int);\n"
        "   2.061 ms [    500] | } /* main */\n")
    colored = uftrace("replay", "--color=yes", "-T", "nap@color=red").stdout
    assert "   2.061 \033[32mms\033[0m [    500] |   \033[91mnap\033[0m();\n" in colored
    assert "}\033[90m /* main */\033[0m\n" in colored


def test_live_with_a_report(uftrace, oracle, build):
    def shape(tool):
        text = tool("--report", "--no-event", "-F", "nap", build("sample.c")).stdout
        return re.sub(r" *\d+\.\d+ +[mu]?s| *\[ *\d+\]|TID +", "", text)

    assert shape(uftrace) == shape(oracle)


def test_range_and_tid(uftrace, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    assert uftrace("replay", "--tid", PID, "-r", "9us~11us").stdout.splitlines()[:5] == [
        "#  ELAPSED   DURATION     TID      FUNCTION",
        "   9.000 us   1.000 us [    500] |       leaf();",
        "  10.000 us   1.000 us [    500] |       leaf();",
        "  11.000 us   2.000 us [    500] |     } /* mid */",
        "  11.000 us            [    500] |     nap() {"]
    assert "TIMESTAMP" in uftrace("replay", "-r", "1000.000009~").stdout
    assert lines(uftrace, "--tid", PID + 1) == ["work() {", "  leaf();", "} /* work */"]
    assert "matches no task" in uftrace("replay", "--tid", 7).stderr
    assert "ends before it starts" in uftrace("replay", "-r", "2us~1us", status=1).stderr
    assert "duration" in uftrace("replay", "-f", "durration", status=1).stderr


@pytest.mark.parametrize("command", ["replay", "replay --flat", "dump", "info --symbols", "replay --slowest main"])
def test_names_stay_text(uftrace, tmp_path, command):
    write_hostile(tmp_path / "uftrace.data")
    text = uftrace(*command.split()).stdout
    assert all(name in text for name in SHOWN_NAMES) and "\033" not in text


def test_html_is_escaped(uftrace, tmp_path):
    write_hostile(tmp_path / "uftrace.data")
    page = uftrace("replay", "--format=html").stdout
    assert page.startswith("<html>") and "&lt;script&gt;" in page and "<script>" not in page


def test_terminal_gets_colour_and_the_pager(uftrace, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    ours, terminal = pty.openpty()
    uftrace("replay", stdout=terminal, env={"PAGER": "cat >paged", "TERM": "xterm", "NO_COLOR": ""})
    os.close(ours)
    os.close(terminal)
    assert "\033[90m /* main */" in (tmp_path / "paged").read_text()


def test_call_sites(uftrace, build, tmp_path):
    program = shutil.copy(build("sample.c", "-pg -g"), tmp_path)
    uftrace("record", "--no-event", "--srcline", "-F", "top", "-T", "nap@callsite", program)
    assert re.search(r"nap\(\) \{ /\* from \S*sample.c:24 \*/", uftrace("replay").stdout)
    assert re.search(r"/\* \S*sample.c:16 from \S*sample.c:24 \*/", uftrace("replay", "--srcline").stdout)
    assert "from" not in uftrace("replay", "--no-callsite").stdout
    shutil.copy(build("sample.c", "-pg -g -O1"), program)
    assert re.search(r"nap\(\) \{ /\* from top\+0x\w+ \*/", uftrace("replay").stdout)


@pytest.mark.parametrize("text", [
    b"1000.0000055 hello  world\n", b"\xef\xbb\xbf# note\r\n\r\n  1000.000005500\thello  world  \r\n",
    "1000.0000055 hello  world".encode("utf-16")])
def test_external_data(uftrace, tmp_path, text):
    (write_recording(tmp_path / "uftrace.data", [Call("main", 5000, [Call("f", 1000)])])
     / "extern.dat").write_bytes(text)
    assert lines(uftrace)[1:4] == ["  f() {", "/* external-data: hello  world */", "  } /* f */"]
    assert lines(uftrace, "--no-event")[1] == "  f();"


def test_files_that_the_user_adds_to_our_directory(uftrace, build, tmp_path):
    uftrace("record", "--no-event", build("sample.c"))
    data = tmp_path / "uftrace.data"
    start = uftrace("replay", "-f", "time", "-F", "usleep").stdout.split()[3]
    (data / "extern.dat").write_text(f"{float(start) + 0.001:.9f} half way\nsoon\n")
    (data / "note.txt").write_bytes(b"first\r\nsecond")
    (data / "default.opts").write_text("-F nap\n")
    result = uftrace("replay", "-f", "none")
    assert result.stdout.splitlines()[:3] == ["nap() {", "  usleep() {", "/* external-data: half way */"]
    assert "skipped 'soon'" in result.stderr
    assert uftrace("info").stdout.endswith("# extra note information\n# " + 22 * "=" + "\nfirst\nsecond\n\n")


def test_info_and_dump_of_our_recording(uftrace, flow):
    uftrace("record", "--no-event", "-A", "mid@arg1/i32", flow, "threads")
    info = uftrace("info").stdout
    assert "# number of tasks     : 4\n" in info and "# exit status         : exited with code: 0\n" in info
    flags = re.findall(r"(?m)^ +\d+\.\d{9}  (..) +\[ *\d+\]  control_flow +\d\.\d{3} MB$",
                       uftrace("info", "--task").stdout)
    assert sorted(flags) == ["  ", "  ", "  ", "FS"]
    normal, dynamic = uftrace("info", "--symbols").stdout.split("Dynamic symbols")
    assert ": Guard::~Guard (size: " in normal and ": pthread_join (size: " in dynamic
    dump = uftrace("dump").stdout
    assert dump.count("reading ") == 4 and dump.count("[entry] leaf(") == dump.count("[exit ] leaf(") == 14
    assert re.search(r"mid\(\w+\) depth: 1\n.*\[args \] length = 4\n  args\[0\] i32: 0x00000005\n", dump)


def test_info_lists_what_could_not_be_patched(uftrace, build):
    program = build('asm(".globl odd\\n.type odd,@function\\nodd: .cfi_startproc\\n.byte 6,6,6,6,6,6\\n"\n'
                    '    ".cfi_endproc\\n.size odd,6");\nint main(void) { return 0; }', "-O1")
    uftrace("record", "-P", "^(odd|main)$", program)
    assert re.search(r"patched 1 of 2 functions\n +0x\w+  odd: \w", uftrace("info", "--patches").stdout)
    assert "# not patched         : 1 of 2 functions" in uftrace("info").stdout


def test_with_syms_names_a_stripped_program(uftrace, build, run, tmp_path):
    program = build("sample.c", "-O1 -fno-inline -g")
    run("strip", "-o", "sample", program)
    uftrace("record", "--no-event", "-P", ".", "./sample")
    uftrace("record", "-d", "named", "-P", ".", program)
    assert "top" not in uftrace("replay").stdout
    for source in [program, program.parent, "named"]:
        assert lines(uftrace, "--with-syms", source, "-F", "nap") == ["nap() {", "  usleep();", "} /* nap */"]
    assert "build id" in uftrace("replay", "--with-syms", "/bin/true").stderr
    assert "cannot read" in uftrace("replay", "--with-syms", "absent", status=1).stderr


def requests(*durations):
    return [Call("main", 1, [Call("serve", 1, [Call("handle", 1000, [Call("parse", 500), Call("query", own)])])
                             for own in durations])]


def test_slowest(uftrace, tmp_path):
    write_recording(tmp_path / "uftrace.data", requests(100, 9000, 500, 700, 300))
    assert uftrace("replay", "--slowest", "handle").stdout == """\
# slowest call 1 of 5: handle took 10.500 us, 5.2 times the median of 2.000 us
# to see it in context: --tid 500 -r 1000.000001603~1000.000012103
# DURATION     TID      FUNCTION
            [    500] | main() {
            [    500] |   serve() {
            [    500] |     handle() {
   0.500 us [    500] |       parse();
   9.000 us [    500] |       query();
  10.500 us [    500] |     } /* handle */

  Extra time   Self time   In median       Calls   In median  Function
  ==========  ==========  ==========  ==========  ==========  ====================
 +  8.500 us    9.000 us    0.500 us           1           1  query
                1.000 us    1.000 us           1           1  handle
                0.500 us    0.500 us           1           1  parse
"""
    ranked = uftrace("replay", "--slowest", "handle:9", "-D", "1").stdout
    assert re.findall(r"([\d.]+) us \S+ +500\] \|     handle\(\);", ranked) == [
        "10.500", "2.200", "2.000", "1.800", "1.600"]
    assert "did you mean 'handle'" in uftrace("replay", "--slowest", "handel", status=1).stderr
    assert "--slowest" in uftrace("replay", "--slowest", "handle:0", status=1).stderr


def test_slowest_of_many_prunes_a_large_subtree(uftrace, tmp_path):
    usual = Call("ns::handle", 10, [Call("tick", 10)] * 50)
    slow = Call("ns::handle", 10, [Call("tick", 10)] * 300 + [Call("stall", 90_000)])
    write_recording(tmp_path / "uftrace.data", [Call("main", 1, [usual] * 1500 + [slow] + [usual] * 10)])
    text = uftrace("replay", "-f", "none", "--slowest", "ns::handle").stdout
    assert "of its 301 calls" in text and "main() {\n  ns::handle() {\n    stall();\n  }" in text
    assert re.search(r"\+  2.500 us    3.000 us    0.500 us +300 +50  tick", text)
    assert uftrace("replay", "--slowest", "ns::handle", "-t", "0").stdout.count("tick();") == 300


def test_slowest_shows_the_values_of_callers(uftrace, build):
    program = build("#include <unistd.h>\nint handle(int n) { return n == 7 ? usleep(600000) : n; }\n"
                    "void serve(const char *who, int n) { handle(n); }\n"
                    'int main(void) { for (int i = 0; i < 50000; i++) serve("ann", i); }', "-pg -g")
    uftrace("record", "--no-event", "-a", program)
    assert lines(uftrace, "--slowest", "handle")[2:7] == [
        "main() {", '  serve("ann", 7) {', "    handle(7) {", "      usleep(0x927c0) = 0;", "    } = 0; /* handle */"]


def test_a_snapshot_shows_the_calls_that_were_open(uftrace, build):
    program = build("void tick(void) {}\nvoid loop(void) { for (int i = 0; i < 3000000; i++) tick(); }\n"
                    "int main(void) { loop(); }")
    uftrace("record", "--no-event", "--ring", "64K", program)
    result = uftrace("replay", "-f", "none", "-D", "2")
    assert result.stdout == "main() { /* already running */\n  loop(); /* already running */\n} /* main */\n"
    assert not result.stderr
    assert re.search(r"  loop\(\).* already running", uftrace("replay", "--slowest", "loop").stdout)


def test_what_a_snapshot_lost_is_no_self_time(uftrace, build):
    program = build("#include <unistd.h>\nvoid tick(void) {}\n"
                    "void loop(void) { usleep(900000); for (int i = 0; i < 3000000; i++) tick(); }\n"
                    "int main(void) { loop(); }")
    uftrace("record", "--ring", "64K", program)
    for options in [[], ["-H", "tick"], ["-H", "loop"]]:
        rows = [row.split(",") for row in uftrace("report", "--format=csv", *options).stdout.splitlines()[1:]]
        assert rows[0][3] in ("main", "loop") and int(rows[0][0]) > 900e6 > sum(int(row[1]) for row in rows)


def test_long_output_is_whole_and_write_errors_are_reported(uftrace, build, run, tmp_path):
    uftrace("record", "--no-event", "-F", "main",
            build("void f(void) {}\nint main(void) { for (int i = 0; i < 900000; i++) f(); }"))
    uftrace("replay", "-f", "none", "-o", "text")
    assert (tmp_path / "text").read_text().count("  f()") == 900000
    assert "No space left" in uftrace("replay", "-o", "/dev/full", status=1).stderr
    assert not run("sh", "-c", f"{uftrace.path} replay | head -1").stderr


def test_indentation_wraps_in_deep_recursion(uftrace, build):
    uftrace("record", "--no-event", "-F", "f",
            build("int f(int n) { return n ? f(n - 1) : 0; }\nint main(void) { return f(2050); }"))
    shown = lines(uftrace)
    assert [shown[1023], shown[1024], shown[2050]] == ["  " * 1023 + "f() {", "[+1024] f() {", "[+2048]     f();"]


STEPPER = """
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
void first(void) {}
void second(void) {}
int main(void)
{
    first();
    puts("ready");
    fflush(stdout);
    getchar();
    if (fork())
        wait(NULL);
    else
        second();
}
"""


def test_reading_while_recording(uftrace, build, tmp_path):
    pipes = {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([uftrace.path, "record", "--no-event", build(STEPPER)], stdin=subprocess.PIPE,
                          **pipes) as recorder:
        recorder.stdout.readline()
        with subprocess.Popen(["timeout", "60", uftrace.path, "replay", "--follow"], **pipes) as follower:
            seen = ""
            while "getchar() {" not in seen and (line := follower.stdout.readline()):
                seen += line
            try:
                for command in ["replay", "report", "graph", "dump"]:
                    result = uftrace(command)
                    assert "first" in result.stdout and "second" not in result.stdout
                assert "[1] getchar\n[0] main" in uftrace("replay").stdout
                assert "still running" in uftrace("info").stdout
            finally:
                recorder.stdin.close()
            seen += follower.stdout.read()
    assert follower.returncode == recorder.returncode == 0
    assert seen.count("} /* main */") == 2 and "second" in seen and "remaining" not in seen


def test_columns_start_over(uftrace, tmp_path):
    data = write_recording(tmp_path / "crowd", *[[Call("work", 0)]] * 130)
    lines = uftrace("replay", "-d", data, "--column-view", "-f", "none").stdout.splitlines()
    assert [line.index("work") for line in lines[126:]] == [126 * 16, 127 * 16, 0, 16]
