"""Static markers, from the header to the exports."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, UFTRACE
from events import HEADERS, LOADER, SOURCES, events, read_ctf

SHOP = ["shop:open", "shop:sale (item=2, price=-7)", "shop:sale (item=3, price=1)", 'shop:sale (price="free")',
        "shop:count (n=2)", 'shop:close (reason="done")']
TYPES = ["type:small (a=-3, b=200, c=-300, d=60000, e='q')",
         "type:wide (a=-9223372036854775808, b=18446744073709551615, c=0xabc, d=010, p=0x1234, arg6=7)",
         "type:real (a=0.1, b=-2.5, c=0.1, d=1e+300, arg5=4, arg6=5, arg7=6, arg8=7, arg9=8, arg10=9)",
         r'type:text (a="\"hi\"\n", b="<0x8>", c="ab", d="x", w=5)',
         "type:network (port=8080, address=0x7f000001)"]
# The emulated machine runs a copy of uftrace; $SHARED lies beside the original, which the compilers can see.
LIBPROBES = Path(os.environ.get("SHARED", UFTRACE)).parent / "libprobes"


@pytest.fixture
def shop(build):
    return build(SOURCES / "shop.c", f"-O2 {HEADERS}")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0 -pg"), ("gcc", "-O2 -flto -s"), ("gcc", "-O2 -fno-pie -no-pie -finstrument-functions"),
    ("clang", "-O0"), ("clang", "-O2 -ffunction-sections -fdata-sections -Wl,--gc-sections -fuse-ld=lld")])
def test_fields_of_every_type(uftrace, build, compiler, flags):
    program = build(SOURCES / "shop.c", f"{flags} {HEADERS}", compiler)
    assert uftrace("record", "-E", "shop:.*", "-E", "type", program).stdout == "12\n"
    *whole, cut = events(uftrace)
    assert whole == SHOP + TYPES
    assert re.fullmatch(r'type:cut \(long="x{400,}\.\.\.", after=1, tail="end"\)', cut)


def test_arguments_are_evaluated_only_when_on(uftrace, run, shop):
    assert run(shop).stdout == "1\n"
    assert uftrace("record", shop).stdout == "1\n"
    assert events(uftrace) == []
    assert uftrace("record", "-E", "shop:*", "-E", "!shop:close", "--force", "--no-libcall", shop).stdout == "2\n"
    assert events(uftrace) == SHOP[:-1]


def test_compiled_out_markers_still_check_formats(run, build, tmp_path):
    program = build(SOURCES / "shop.c", f"-O2 -DUFTRACE_NO_MARKERS {HEADERS}")
    assert run(program).stdout == "1\n" and "uftrace" not in run("readelf", "-n", program).stdout
    (tmp_path / "bad.c").write_text('#include <uftrace/marker.h>\nvoid f(long n) { uftrace_mark(a, b, "%s", n); }\n')
    for flag in "-DUFTRACE_NO_MARKERS", "-O2":
        for compiler in "gcc", "clang":
            assert "format" in run(compiler, "-c", flag, "-isystem", ROOT / "include", "-Wall", "-Werror", "bad.c",
                                   status=1).stderr


@pytest.mark.parametrize("compiler, linker", [("g++", "bfd"), ("g++", "mold"), ("clang++", "lld")])
def test_templates_and_inline_functions_in_two_files(uftrace, build, run, tmp_path, compiler, linker):
    shared = """#include <uftrace/marker.h>
        template <class T> __attribute__((noinline)) T same(T a) { uftrace_mark(t, same, "a %d", int(a)); return a; }
        inline int twice(int a) { uftrace_mark(t, one); int b = a; uftrace_mark(t, two); return same(b); }
        """
    (tmp_path / "other.cpp").write_text(shared + "int other() { return twice(1); }")
    program = build(shared + "int other(); int main() { return other() - twice(1) + same(0L); }",
                    f"{tmp_path}/other.cpp -O1 -Wl,--gc-sections -fuse-ld={linker} {HEADERS}", compiler, cxx=True)
    uftrace("record", "-E", "t:.*", program)
    assert events(uftrace) == ["t:one", "t:two", "t:same (a=1)"] * 2 + ["t:same (a=0)"]
    notes = run("readelf", "-nSW", program).stdout
    assert ".stapsdt.base" in notes and re.search(r"Provider: t\s+Name: same", notes)


def test_library_that_is_loaded_twice(uftrace, build):
    uftrace("record", "-E", "plugin:call", build(LOADER, ""), build(SOURCES / "plugin.c", f"-shared -fPIC {HEADERS}"))
    assert events(uftrace) == ["plugin:call (round=0)", "plugin:call (round=1)"]


@pytest.mark.parametrize("options", ["-N every_type", "-F every_type", "-D 2", "-C every_type", "-t 1s"])
def test_filters_agree_when_recording_and_reading(uftrace, shop, options):
    uftrace("record", "-E", ".", shop)
    everything, filtered = events(uftrace), events(uftrace, *options.split())
    uftrace("record", "-E", ".", *options.split(), shop)
    assert events(uftrace) == filtered
    assert (filtered == everything) == (options == "-C every_type")


def test_list_and_unmatched_names(uftrace, shop):
    lines = uftrace("record", "--list-event", "-E", "shop:sale", shop).stdout.splitlines()
    assert sorted(lines) == [f'[marker] shop:sale "item %ld price %d" {SOURCES}/shop.c:{line_of("item %ld")}',
                             f'[marker] shop:sale "price %s" {SOURCES}/shop.c:{line_of("free")}']
    assert "did you mean 'shop:sale'" in uftrace("record", "-E", "shop:sael", shop).stderr
    assert "argN/FORMAT" in uftrace("record", "-E", "a:b@retval", shop, status=1).stderr


def line_of(text):
    return next(n for n, line in enumerate((SOURCES / "shop.c").read_text().splitlines(), 1) if text in line)


def test_report_and_exports(uftrace, run, shop):
    uftrace("record", "-d", "few", "-E", "shop:open", shop)
    uftrace("record", "-E", ".", "--no-event", "-A", "printf@arg1/s", shop)
    rows = json.loads(uftrace("report", "--events", "--format=json").stdout)["events"]
    assert rows[0] == {"count": 2, "name": "shop:sale", "format": "item %ld price %d"}
    assert {"count": 1, "name": "shop:sale", "format": "price %s"} in rows
    assert re.search(r"^ +-2  shop:sale", uftrace("report", "--events", "--diff", "few").stdout, re.MULTILINE)
    assert "shop:sale: item=2, price=-7\n" in uftrace("dump").stdout
    chrome = json.loads(uftrace("dump", "--chrome").stdout)["traceEvents"]
    assert [event["args"]["data"] for event in chrome if event["name"] == "shop:close"] == ['reason="done"']

    uftrace("dump", "--format=ctf", "-o", "ctf")
    ctf = read_ctf(run, "ctf")
    assert ctf[:3] == [("uftrace:entry", 'function = "main"'), ("shop:open", ""),
                       ("shop:sale", "item = 2, price = -7")]
    assert ("type:network", "port = 8080, address = 0x7F000001") in ctf
    assert ("type:small", 'a = -3, b = 200, c = -300, d = 60000, e = "q"') in ctf
    assert ctf[-1] == ("uftrace:exit", 'function = "main"') and "%d" in ctf[-3][1]


THREADS = """
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <uftrace/marker.h>
static int signals;
static void handle(int number) { uftrace_mark(t, signal, "n %d", number); __sync_fetch_and_add(&signals, 1); }
static void *work(void *name)
{
    for (int i = 0; i < 60000; i++)
        uftrace_mark(t, work, "i %d name %s", i, (char *)name);
    return 0;
}
int main(void)
{
    pthread_t thread;
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 300 }, { 0, 300 } }, 0);
    pthread_create(&thread, 0, work, "other");
    work("main");
    pthread_join(thread, 0);
    signal(SIGALRM, SIG_IGN);
    printf("%d", signals);
}
"""


def test_none_is_lost_among_threads_and_signals(uftrace, run, build):
    signals = int(uftrace("record", "-b", "64K", "-E", "t:.*", build(THREADS, f"-O2 {HEADERS}")).stdout)
    found = events(uftrace)
    assert found.count("t:signal (n=14)") == signals
    for name in "main", "other":
        assert [event for event in found if name in event] == [f't:work (i={i}, name="{name}")' for i in range(60000)]
    uftrace("dump", "--format=ctf", "-o", "ctf")
    assert run("babeltrace2", "ctf").stdout.count(" t:work: ") == 120000


SAMPLER = """
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <uftrace/marker.h>
static void *outermost;
static volatile int samples, whole;
static void sample(int number)
{
    void *frames[32];
    whole += frames[backtrace(frames, 32) - 1] == outermost;
    samples += number == SIGPROF;
}
int main(void)
{
    void *frames[32];
    outermost = frames[backtrace(frames, 32) - 1];
    signal(SIGPROF, sample);
    setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, 0);
    while (samples < 20)
        uftrace_mark(t, spin);
    printf("%d", whole);
}
"""


def test_a_profiler_unwinds_through_the_recording_of_a_marker(uftrace, build):
    assert int(uftrace("record", "--force", "-E", "t:spin", build(SAMPLER, f"-O2 -pedantic {HEADERS}")).stdout) >= 10


SERVER = """
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>
#include <uftrace/marker.h>
__attribute__((section(".probes"))) volatile unsigned short server_probe_semaphore;
int main(void)
{
    for (int number; scanf("%d", &number) == 1; fflush(stdout)) {
        uftrace_mark(server, request, "number %d", number);
        STAP_PROBE1(server, probe, number);
        printf("%d %d\\n", (int)uftrace_mark_enabled(server, request), server_probe_semaphore);
    }
}
"""


def test_switched_on_and_off_while_running(uftrace, build, tmp_path):
    command = [UFTRACE, "record", build(SERVER, f"-O2 {HEADERS}")]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as recorder:
        def ask(number):
            print(number, file=recorder.stdin, flush=True)
            return recorder.stdout.readline()

        assert ask(1) == "0 0\n"
        pid = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()[0]
        uftrace("-p", pid, "-E", "server:.*")
        assert ask(2) == "1 1\n"
        uftrace("-p", pid, "-E", "!server:.*")
        assert ask(3) == "0 0\n"
    assert events(uftrace) == ["server:request (number=2)", "server:probe (arg1=2)"]


@pytest.mark.parametrize("compiler, tracing",
                         [("gcc", ""), ("gcc", "-P ."), ("gcc", "-E shop:sale"), ("clang", "-P .")])
def test_programs_own_probes(uftrace, run, build, compiler, tracing):
    program = build(SOURCES / "own_probes.c", f"-O2 {HEADERS} -L{LIBPROBES} -Wl,-rpath,{LIBPROBES} -luftrace-probes",
                    compiler)
    plugin = build(SOURCES / "plugin.c", f"-shared -fPIC {HEADERS}")
    result = uftrace("record", *tracing.split(), program, plugin) if tracing else run(program, plugin)
    assert result.stdout.splitlines() == [
        "refused 1 1 1", "first shop:sale item 2 price 1.5 1", "second shop:sale item 2 price 1.5 1",
        "second shop:sale item 3 price 1.5 1", "first plugin:call round 0 1", "first plugin:call round 1 1",
        "has shop:sale"]
    if "-E" in tracing:
        assert events(uftrace) == [f"shop:sale (item={item}, price=1.5)" for item in (1, 2, 3, 4)]
    if not tracing:
        run(program)  # detaches while other threads fire


def test_listing_the_events_of_a_running_process(uftrace, servers, build):
    process = servers.start([build("""#include <unistd.h>
        #include <uftrace/marker.h>
        int main(void) { uftrace_mark(shop, open); return write(1, "\\n", 1) + pause(); }""", HEADERS)])
    process.stdout.readline()
    for command in ["-p"], ["attach"]:
        assert uftrace(*command, process.pid, "--list-event").stdout.startswith("[marker] shop:open")
    assert "process 4194305" in uftrace("--list-event", "-p", 2**22 + 1, status=1).stderr
