"""record: every way to build a program, its options, its directory, and what goes wrong."""
import os
import re
import resource
import shutil
import signal
import stat
from pathlib import Path

import pytest

from conftest import IS_X86, wait_until
from trace_text import call_counts, call_tree

SAMPLE = "main{top{mid{leaf leaf} nap{usleep}} mid{leaf leaf}}"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-pg", "-pg -mfentry", "-finstrument-functions", "-pg -no-pie -fno-pie", "-pg -fno-plt", "-pg -Wl,-z,now",
    "-pg -fcf-protection -Wl,-z,ibtplt", "-pg -fuse-ld=lld", "-pg -fuse-ld=mold", "-pg -fuse-ld=gold",
    "-finstrument-functions -fno-plt -no-pie", "-fpatchable-function-entry=5", "-fpatchable-function-entry=7,2", ""])
def test_each_build_gives_the_same_calls(uftrace, build, tmp_path, compiler, flags):
    assert "not recorded" not in uftrace("record", build("sample.c", flags, compiler)).stderr
    assert call_tree(uftrace, "-F", "main") == SAMPLE
    assert not (tmp_path / "gmon.out").exists()


@pytest.mark.parametrize("options, flags, tree", [
    ("--no-libcall", "-pg", SAMPLE.replace("{usleep}", "")),
    ("--force", "", "usleep"),
    ("--max-stack 2 --no-libcall", "-pg", "main{top mid}"),
    ("-e -F main", "-pg", SAMPLE),
    ("-T mid@finish -F main", "-pg", "main{top{mid{"),
    ("-T mid@recover -F main", "-pg", SAMPLE),
    ("--clock=boot -b 32K --num-thread 2 --no-randomize-addr --no-pltbind -F main", "-pg", SAMPLE),
    ("--keep-pid -F main", "-pg", SAMPLE),
])
def test_options(uftrace, build, options, flags, tree):
    stderr = uftrace("record", *options.split(), build("sample.c", flags)).stderr
    assert call_tree(uftrace) == tree
    assert ("6 calls were deeper" in stderr) == ("--max-stack" in options)


def test_calls_between_libraries(uftrace, build):
    library = build('#include <string.h>\nint measure(char *s) { return strlen(s) + 1; }', "-shared -fPIC", name="m.so")
    program = build('int measure(char *);\nint main(void) { return measure("") - 1; }', f"-pg {library}")
    for options, tree in [([], "main{measure}"), (["-l"], "main{measure{strlen}}")]:
        uftrace("record", *options, "-F", "main", program)
        assert call_tree(uftrace) == tree


def test_signal_switches_tracing(uftrace, servers):
    server = servers.server("record", "--trace=off", "--signal", "USR1@trace_on;SIGUSR2@finish")
    for number, calls in [(0, 1), (signal.SIGUSR1, 10), (signal.SIGUSR2, 100)]:
        os.kill(server.program_pid, number)
        server.ask(f"handle {calls}")
    server.finish()
    assert call_counts(uftrace)["handle"] == 10


def test_live_shows_the_calls_and_leaves_nothing(uftrace, build, tmp_path):
    shown = uftrace("--report", build("sample.c"), env={"TMPDIR": str(tmp_path)}).stdout
    assert "Total time" in shown and "} /* main */" in shown and not list(tmp_path.iterdir())
    assert "elapsed time" in uftrace("--nop", "--time", build("sample.c")).stdout


def test_exit_status(uftrace):
    uftrace("record", "sh", "-c", "exit 7", status=7)
    assert "signal 15" in uftrace("record", "sh", "-c", "kill $$", status=128 + 15).stderr


def test_closing_line_on_a_terminal(uftrace, build):
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs):
        uftrace("record", "-F", "main", build("sample.c"), stderr=theirs)
        assert re.fullmatch(rb"uftrace: recorded 10 calls in .* kB; next: uftrace report.*\r\n", terminal.read(999))


def test_programs_that_cannot_be_traced(uftrace, build, tmp_path):
    (tmp_path / "text").write_text("plain")
    (tmp_path / "dos").write_bytes(b"#!/bin/sh\r\n")
    (tmp_path / "dos").chmod(0o755)
    narrow = build("void _start(void) {}", "-m32 -nostdlib" if IS_X86 else "-mabi=ilp32 -nostdlib")
    for program, cause in [("nosuch", "No such executable"), ("./text", "chmod"), (narrow, "32-bit"),
                           (build("sample.c", "-static"), "statically linked"), ("./dos", "carriage return"),
                           (build("sample.c", "-shared -fPIC"), "it is a library")]:
        assert cause in uftrace("record", program, status=1).stderr
    assert not (tmp_path / "uftrace.data").exists()
    stderr = uftrace("record", "env", build("sample.c", "-static")).stderr
    assert "1 programs were started that did not load" in stderr and "did not load" in uftrace("info").stdout


def test_a_search_of_path_after_the_program_ended_is_no_loss(uftrace, build):
    program = build("sample.c")
    late = f"(while kill -0 $$; do :; done 2>&-; env PATH=/a:/b:/c:{program.parent} {program.name}) &"
    assert "not recorded" not in uftrace("record", "sh", "-c", late).stderr
    assert call_counts(uftrace)["leaf"]


def test_a_child_with_little_address_space_runs_untraced(uftrace, build):
    stderr = uftrace("record", "sh", "-c", f"ulimit -v 12000; exec {build('sample.c', '')}").stderr
    assert "its ulimit -v is lower" in stderr and "1 programs were started" in stderr


def test_a_recorder_that_cannot_make_threads(uftrace, run, build):
    if b"libasan" in Path(uftrace.path).read_bytes():
        pytest.skip("the sanitizer needs more address space")
    program = build("""#include <unistd.h>
        void leaf(void) {}
        int main(void) { fork(); fork(); for (int i = 0; i < 300000; i++) leaf(); }""")
    # A thread's stack is as large as the first limit.
    record = f"ulimit -s 4000000 && ulimit -v 1000000 && exec {uftrace.path} record"
    run("sh", "-c", f"{record} --num-thread 3 {program}")
    assert call_counts(uftrace)["leaf"] == 4 * 300000
    assert "cannot start its thread" in run("sh", "-c", f"{record} --clock=coarse true", status=1).stderr


def test_a_child_forked_by_a_handler_stays_out_of_its_parents_buffer(uftrace, build):
    program = build("""#include <signal.h>
        #include <stdio.h>
        #include <sys/wait.h>
        #include <unistd.h>
        volatile int is_child, forks;
        __attribute__((no_instrument_function)) void checkpoint(int number) {
            if (!fork()) { is_child = 1; return; }
            wait(NULL);
            if (++forks < 100) ualarm(100, 0);
        }
        void leaf(void) {}
        int main(void) {
            long calls = 0;
            signal(SIGALRM, checkpoint); ualarm(100, 0);
            for (; forks < 100; calls++) { leaf(); if (is_child) _exit(0); }
            printf("%d %ld", getpid(), calls);
        }""", "-finstrument-functions")
    parent, calls = uftrace("record", "--no-libcall", program).stdout.split()
    assert call_counts(uftrace, "--tid", parent)["leaf"] == int(calls)


def test_tracing_is_switched_while_a_vfork_child_runs(uftrace, build):
    program = build("""#include <stdio.h>
        #include <unistd.h>
        void on(void) {} void off(void) {} void leaf(void) {}
        void spawn(void (*action)(void)) { if (!vfork()) { action(); _exit(0); } }
        void first(void) { off(); }
        void second(void) { spawn(on); leaf(); }
        void third(void) { spawn(off); }
        int main(void) { printf("%d", getpid()); first(); second(); third(); on(); leaf(); }""")
    parent = uftrace("record", "--no-libcall", "-T", "on@trace_on", "-T", "off@trace_off", program).stdout
    assert call_tree(uftrace, "--tid", parent, "-F", "second").endswith("leaf}")
    assert call_counts(uftrace, "--tid", parent, "-F", "first")["leaf"] == 0


def test_a_full_disk_costs_no_earlier_recording(uftrace, run, build):
    if run("unshare", "-rm", "mount", "-t", "tmpfs", "small", ".", status=None).returncode:
        pytest.skip("needs a mount namespace")
    record = f"{uftrace.path} record {build('sample.c')}"
    result = run("unshare", "-rm", "sh", "-c", f"""mount -t tmpfs -o size=1m small . && cd "$PWD" || exit
        {record}; {record}; cat /dev/zero >filler; {record}; echo status $?
        {uftrace.path} report; {uftrace.path} report -d uftrace.data.old""")
    assert "status 1" in result.stdout and "the disk is nearly full; free some space" in result.stderr
    assert result.stdout.count("  leaf\n") == 2


def test_the_directory_is_private_and_the_original_refuses_it(uftrace, oracle, build, tmp_path):
    uftrace("record", build("sample.c"))
    for path in [tmp_path / "uftrace.data", *(tmp_path / "uftrace.data").iterdir()]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    assert oracle("replay", status=None).returncode in (1, 255)


def test_files_of_the_user_are_never_touched(uftrace, build, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/info").write_text("mine")
    (tmp_path / "link").symlink_to("work")
    for name in ["work", "work/info", "link"]:
        assert "not a recording" in uftrace("record", "-d", name, build("sample.c"), status=1).stderr
    assert [file.read_text() for file in (tmp_path / "work").iterdir()] == ["mine"]

    uftrace("record", build("sample.c"))
    (tmp_path / "uftrace.data/note.txt").write_text("mine")
    for _ in range(3):
        uftrace("record", build("sample.c"))
    assert (tmp_path / "uftrace.data.old/note.txt").read_text() == "mine"
    assert len(list(tmp_path.glob("uftrace.data*"))) == 3


def test_a_second_recorder_is_refused(uftrace, servers):
    server = servers.server("record")
    assert "another uftrace is recording" in uftrace("record", "true", status=1).stderr
    server.ask("handle 2")
    server.finish()
    assert call_counts(uftrace)["handle"] == 2


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_a_killed_program_loses_nothing(uftrace, servers, number):
    server = servers.server("record", "--no-libcall")
    server.ask("handle 12345")
    os.kill(server.program_pid, number)
    server.wait()
    server.finish(128 + number)
    assert call_counts(uftrace)["leaf"] == 24690
    assert uftrace("replay").stdout.rstrip().endswith("[1] serve\n[0] main")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_uftrace_finishes_cleanly(uftrace, servers, number):
    server = servers.server("record", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    server.ask("handle 5")
    server.send_signal(number)
    server.wait()
    server.finish(128 + number)
    assert call_counts(uftrace)["handle"] == 5 and not uftrace("replay").stderr


def test_the_program_outlives_its_recorder(uftrace, servers):
    server = servers.server("record")
    segment = re.search(r"(\d+) +/SYSV", Path(f"/proc/{server.program_pid}/maps").read_text())[1]
    server.ask("handle 5")
    wait_until(lambda: call_counts(uftrace)["handle"] == 5)
    server.kill()
    assert server.ask("handle 1000000") == str(server.program_pid) and server.ask("fork")
    assert server.finish(-signal.SIGKILL)[0] == "bye\n"
    assert call_counts(uftrace)["handle"] == 5
    wait_until(lambda: not re.search(rf"^ *0 +{segment} ", Path("/proc/sysvipc/shm").read_text(), re.M))


def test_a_write_that_fails(uftrace, servers):
    server = servers.server("record", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000)))
    server.ask("handle 5000000")
    stdout, stderr = server.finish()
    assert stdout == "bye\n" and "File too large" in stderr and "File too large" in uftrace("info").stdout
    assert call_counts(uftrace)["handle"]


def test_a_thread_waits_for_a_slow_recorder_and_says_so(uftrace, servers):
    server = servers.server("record", "-b", "32K")
    server.send_signal(signal.SIGSTOP)
    server.stdin.write("handle 10000\n")
    server.stdin.flush()
    wait_until(lambda: "futex" in Path(f"/proc/{server.program_pid}/wchan").read_text())
    server.send_signal(signal.SIGCONT)
    server.finish()
    assert call_counts(uftrace)["leaf"] == 20000 and "uftrace:wait" in uftrace("report").stdout


@pytest.mark.parametrize("kind, calls", [("strict", 1), ("few", 1), ("no-shmat", 2), ("harmless", 2)])
def test_a_sandbox_never_kills_the_program_for_our_sake(uftrace, build, kind, calls):
    program = build("seccomp.c", "")
    assert ("sandbox" in uftrace("record", program, kind, status=4).stderr) == (calls == 1)
    assert call_counts(uftrace)["leaf"] == calls
    if calls == 2:
        stderr = uftrace("record", program, kind, program, "harmless", status=4).stderr
        assert ("did not load libmcount" in stderr) == (kind == "no-shmat")


@pytest.mark.parametrize("flags", ["-pg", "-finstrument-functions", "-finstrument-functions -fno-plt"])
@pytest.mark.parametrize("opener", ["dlopen(PATH, RTLD_NOW | RTLD_DEEPBIND)", "dlmopen(LM_ID_NEWLM, PATH, RTLD_LAZY)"])
def test_a_library_that_looks_symbols_up_its_own_way(uftrace, build, flags, opener):
    library = build("void inner(void) {}\nvoid plugin(void) { inner(); }", f"-shared -fPIC {flags}", name="libp.so")
    call = opener.replace("PATH", f'"{library}"')
    program = build(f'#include <dlfcn.h>\nint main(void) {{ ((void (*)(void))dlsym({call}, "plugin"))(); }}',
                    "-pg -D_GNU_SOURCE")
    uftrace("record", "--no-libcall", program)
    assert call_tree(uftrace) == "main{plugin{inner}}"


@pytest.mark.parametrize("names", [["blocks"], ["blocks", "info.new"]])
def test_a_recorder_killed_at_its_start_does_not_block_the_directory(uftrace, build, tmp_path, names):
    directory = tmp_path / "uftrace.data"
    directory.mkdir()
    for name in names:
        (directory / name).write_text("mine")
    assert "not a recording" in uftrace("record", build("sample.c"), status=1).stderr
    for name in names:
        (directory / name).write_text("")
    uftrace("record", build("sample.c"))
    assert "main" in uftrace("report").stdout


def test_threads_and_handlers_meet_new_call_sites_at_once(uftrace, build):
    program = build("""
        #include <pthread.h>
        #include <signal.h>
        #include <stdio.h>
        #include <sys/time.h>
        #define TEN(x) x x x x x x x x x x
        static _Atomic long leaves;
        __attribute__((noinline)) void leaf(void) { leaves++; }
        void *work(void *unused) { TEN(TEN(TEN(TEN(leaf();)))) return unused; }
        void on_alarm(int number) { static int turn; int at = turn++ % 100, i = 0; TEN(TEN(if (at == i++) leaf();)) }
        int main(void)
        {
            pthread_t threads[4];
            signal(SIGALRM, on_alarm);
            setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
            for (int i = 0; i < 4; i++)
                pthread_create(&threads[i], NULL, work, NULL);
            for (int i = 0; i < 4; i++)
                pthread_join(threads[i], NULL);
            signal(SIGALRM, SIG_IGN);
            printf("%ld", leaves);
        }""", "-pg -pthread")
    made = int(uftrace("record", program).stdout)
    assert call_counts(uftrace)["leaf"] == made >= 40000


def test_more_libraries_than_one_request_holds(uftrace, build, tmp_path):
    library = build("__attribute__((constructor)) static void greet(void) {}", "-pg -shared -fPIC")
    copies = [shutil.copy(library, tmp_path / f"lib{'x' * (number % 200)}{number}.so") for number in range(400)]
    program = build("int main(void) {}", f"-pg -Wl,--no-as-needed {' '.join(map(str, copies))}")
    assert uftrace("record", program).stderr == ""
    assert call_counts(uftrace, "--no-libcall") == {"greet": 400, "main": 1}


@pytest.mark.parametrize("options, most", [([], 1024), (["-A", "leaf@arg1", "-R", "leaf@retval"], 2400)])
def test_hooks_take_little_of_the_stack(uftrace, build, options, most):
    program = build("""#include <stdio.h>
        __attribute__((noipa)) int leaf(int value) { return value + 1; }
        // Fills the stack below, or finds how much of that was overwritten since.
        __attribute__((no_instrument_function, noipa)) int stack_used(int fills)
        {
            volatile char *low = (char *)__builtin_frame_address(0) - 8192;
            int at = 0;
            for (; fills ? at < 8000 : low[at] == 'Z'; at++)
                low[at] = 'Z';
            return 8192 - at;
        }
        int main(void) { leaf(0); stack_used(1); leaf(1); printf("%d", stack_used(0)); }""", "-O1 -pg")
    assert 200 < int(uftrace("record", *options, program).stdout) < most
