"""attach, and -p on a recording that is running."""
import os
import random
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest

from conftest import UFTRACE, wait_until
from servers import code_of
from trace_text import call_counts, call_tree

NOBODY = 65534
# `make check-stress` raises it.
ROUNDS = int(os.environ.get("ATTACH_ROUNDS", "6"))
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")


def detach(tracer):
    tracer.finish(by_signal=signal.SIGINT)


def mapped_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize("flags", ["", "-pg", "-finstrument-functions", "-fno-plt"])
def test_counts_are_exact_and_the_code_is_restored(uftrace, servers, flags):
    server = servers.server(flags=flags)
    before = code_of(server.pid) + code_of(server.pid, "libc.so")
    for _ in range(2):
        server.ask("handle 7")
        tracer = servers.attach(server)
        assert code_of(server.pid) not in before
        server.ask("handle 100")
        detach(tracer)
        counts = call_counts(uftrace)
        assert (counts["handle"], counts["leaf"], counts["printf"]) == (100, 200, 1)
        assert code_of(server.pid) + code_of(server.pid, "libc.so") == before
        assert "SYSV" not in Path(f"/proc/{server.pid}/maps").read_text()
    assert server.finish()[0] == "bye\n"


def test_open_calls_are_shown_and_their_ends_recorded(uftrace, servers):
    server = servers.server()
    detach(servers.attach(server))
    assert re.search(r"\[1\] serve\n\[0\] main", uftrace("replay").stdout)

    tracer = servers.attach(server, "--no-libcall")
    server.finish()
    tracer.finish()
    replay = uftrace("replay", "--no-event").stdout
    assert re.search(r"s \[ *\d+\] \|   .*serve", replay) and "remaining" not in replay


def test_duration_filters_and_values(uftrace, servers):
    server = servers.server(flags="-g")
    uftrace("attach", server.pid, "--duration", "10ms")
    tracer = servers.attach(server, "-F", "handle", "-D", "1", "-A", "handle", "-R", "handle")
    server.ask("slow 1")
    server.ask("handle 2")
    detach(tracer)
    assert call_tree(uftrace) == "handle(1) = 4; handle(0) = 2;"


def test_children_are_traced_and_restored(uftrace, servers):
    server = servers.server()
    before = code_of(server.pid)
    tracer = servers.attach(server)
    child = int(server.ask("fork"))
    server.ask("handle 5")
    detach(tracer)
    assert call_counts(uftrace)["handle"] == 5 and code_of(child) == before == code_of(server.pid)
    server.finish()


def test_children_that_run_already(uftrace, servers):
    server = servers.server()
    child = int(server.ask("fork"))
    before = code_of(child)
    assert "1 running child; --children" in uftrace("attach", "--duration=1ms", server.pid).stderr
    tracer = servers.attach(server, "--children")
    server.ask("handle 5")
    detach(tracer)
    assert call_counts(uftrace)["handle"] == 5 and code_of(child) == before
    server.finish()


def test_a_process_whose_main_thread_has_ended(uftrace, servers):
    server = servers.server()
    server.ask("leave")
    tracer = servers.attach(server)
    server.ask("handle 5")
    uftrace("-p", server.pid, "-N", "leaf")
    server.ask("handle 5")
    detach(tracer)
    assert (call_counts(uftrace)["handle"], call_counts(uftrace)["leaf"]) == (10, 10)
    server.finish()


def test_a_thread_that_stays_in_the_loader(uftrace, servers):
    server = servers.server()
    assert server.ask("lock") == "locked"
    tracer = servers.attach(server)
    server.ask("handle 3")
    detach(tracer)
    assert call_counts(uftrace)["handle"] == 3


def test_a_sleep_is_neither_cut_short_nor_failed(uftrace, servers, build):
    sleeper = servers.start([build("""#include <poll.h>
        #include <stdio.h>
        int main(void) { puts("ready"); fflush(stdout); return poll(0, 0, 1500) + poll(0, 0, 1); }""", "")])
    sleeper.stdout.readline()
    uftrace("attach", "--duration", "1ms", sleeper.pid, status=None)
    sleeper.finish()


@pytest.mark.parametrize("stays_attached", [False, True])
def test_blocking_transfers_stay_whole(uftrace, servers, build, stays_attached):
    process = servers.start([build("transfers.c", "-O2 -pthread")])
    process.program_pid = int(process.stdout.readline())
    for _ in range(2):
        detach(servers.attach(process))
    tracer = servers.attach(process) if stays_attached else None
    assert process.finish()[0] == "whole\n"
    if tracer:
        tracer.finish()
        assert uftrace("replay", "--no-event").stdout.count("transfer") >= 5


def test_the_rest_of_a_transfer_ends_as_the_whole_would(servers, build):
    process = servers.start([build("""#include <cstdio>
        #include <poll.h>
        #include <pthread.h>
        #include <signal.h>
        #include <sys/socket.h>
        #include <unistd.h>
        char big[1 << 22];
        int ends[3][2];
        struct Guard { ~Guard() { std::puts("cleaned up"); } };
        void *transfer(void *end) {
            Guard guard;
            ssize_t count = write(*(int *)end, big, sizeof(big));
            return (void *)(count > 0 && count < (ssize_t)sizeof(big));
        }
        int main() {
            pthread_t threads[3];
            void *results[3];
            signal(SIGUSR1, [](int) {});
            for (int i = 0; i < 3; i++) {
                socketpair(AF_UNIX, SOCK_STREAM, 0, ends[i]);
                pthread_create(&threads[i], nullptr, transfer, &ends[i][1]);
                pollfd input = { ends[i][0], POLLIN, 0 };
                poll(&input, 1, -1);
            }
            write(1, "\\n", 1);
            std::getchar();
            pthread_cancel(threads[0]);
            pthread_kill(threads[1], SIGUSR1);
            close(ends[2][0]);
            for (int i = 0; i < 3; i++) pthread_join(threads[i], &results[i]);
            return !(results[0] == PTHREAD_CANCELED && results[1] && results[2]);
        }""", "-pthread", cxx=True)])
    process.stdout.readline()
    process.program_pid = process.pid
    detach(servers.attach(process))
    assert process.finish()[0] == "cleaned up\n" * 3


@pytest.mark.parametrize("handled", ["0", "SIGURG", "SIGURG, SIGWINCH"])
def test_no_signal_of_ours_reaches_the_program(uftrace, servers, build, handled):
    process = servers.start([build("""#include <signal.h>
        #include <unistd.h>
        void stop(int number) { _exit(number); }
        void wait_for_input(void) { write(1, "\\n", 1); read(0, &(char){ 0 }, 1); }
        int main(void) {
            int handled[] = { %s, 0 };
            sigset_t set = { 0 };
            for (int *number = handled; *number; number++) signal(*number, stop);
            wait_for_input();
            return sigprocmask(SIG_BLOCK, 0, &set) || !sigisemptyset(&set);
        }""" % handled, "-D_GNU_SOURCE")])
    process.stdout.readline()
    uftrace("attach", "--duration=1ms", process.pid)
    assert "wait_for_input" in uftrace("replay").stdout
    process.finish()


def test_errno_and_a_pending_dlerror_are_kept(servers, build):
    process = servers.start([build("""#include <dlfcn.h>
        #include <errno.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
            dlopen("libabsent.so", RTLD_NOW); errno = EDOM;
            write(1, "\\n", 1); read(0, &(char){ 0 }, 1);
            printf("%d ", errno == EDOM); printf("%.12s", dlerror());
        }""", "")])
    process.stdout.readline()
    process.program_pid = process.pid
    detach(servers.attach(process))
    assert process.finish()[0] == "1 libabsent.so"


def test_rounds_on_busy_threads(uftrace, servers):
    server = servers.server()
    server.ask("busy")
    sizes = []
    for _ in range(ROUNDS):
        tracer = servers.attach(server)
        server.ask("slow 1")
        detach(tracer)
        assert call_counts(uftrace, "-F", "slow")["slow"] == 1
        sizes.append(mapped_bytes(server.pid))
    # The program's own allocations come and go; one leaked buffer a round would be far more.
    assert min(sizes[-2:]) - max(sizes[:2]) < 3 << 20
    server.finish()


def test_the_process_outlives_a_killed_uftrace(uftrace, servers):
    server = servers.server()
    before = code_of(server.pid)
    server.ask("busy")
    delays = random.Random(1)
    for _ in range(ROUNDS):
        tracer = servers.start([UFTRACE, "attach", server.pid])
        time.sleep(delays.uniform(0, 0.06))
        os.killpg(tracer.pid, signal.SIGKILL)
        assert tracer.wait() == -signal.SIGKILL
        assert server.ask("handle 1000") == str(server.pid)
    servers.attach(server).finish(-signal.SIGKILL, signal.SIGKILL)
    assert server.ask("handle 1000000") == str(server.pid)
    tracer = servers.attach(server, "-F", "slow")
    server.ask("slow 1")
    detach(tracer)
    assert call_counts(uftrace)["slow"] == 1 and code_of(server.pid) == before
    server.finish()


@pytest.mark.parametrize("thrown_while_attached", [False, True])
def test_an_exception_in_flight_finds_its_handler(servers, build, thrown_while_attached):
    server = servers.start([build("""#include <cstdio>
        #include <unistd.h>
        void answer() { std::printf("%d\\n", getpid()); std::fflush(stdout); std::getchar(); }
        struct Guard { ~Guard() { answer(); } };
        void fail() { Guard guard; throw 1; }
        int main() { std::getchar(); answer(); try { fail(); } catch (int) { return 0; } return 1; }""", "", cxx=True)])
    server.program_pid = int(server.ask(""))
    tracer = servers.attach(server) if thrown_while_attached else None
    server.ask("")
    tracer = detach(tracer) if tracer else servers.attach(server)
    server.finish()


def test_a_small_coroutine_stack_is_left_alone(servers, build):
    server = servers.start([build("""#include <string.h>
        #include <ucontext.h>
        #include <unistd.h>
        char memory[1 << 16], zeros[1 << 15], byte;
        void body(void) { write(1, "\\n", 1); read(0, &byte, 1); }
        int main(void) {
            ucontext_t home, away;
            getcontext(&away); away.uc_stack = (stack_t){ memory + sizeof(zeros), 0, 2048 }; away.uc_link = &home;
            makecontext(&away, body, 0); swapcontext(&home, &away);
            return memcmp(memory, zeros, sizeof(zeros)) != 0;
        }""", "-Wl,-z,now")])
    server.stdout.readline()
    server.program_pid = server.pid
    detach(servers.attach(server))
    server.finish()


def test_refusals_name_the_cause(uftrace, servers, build, tmp_path):
    def refusal(*arguments):
        return uftrace("attach", "-d", "refused", *arguments, status=1).stderr

    assert "no such process" in refusal(2**22 + 1)
    assert "needs a process id" in refusal("redis")
    assert "name one process" in refusal()
    waiting = "#include <unistd.h>\n#include <sys/ptrace.h>\nint main(void) { %s; write(1, \"\\n\", 1); pause(); }"
    for code, flags, cause in [("", "-static", "statically linked"), ("ptrace(PTRACE_TRACEME)", "", "already traced")]:
        process = servers.start([build(waiting % code, flags)])
        process.stdout.readline()
        assert cause in refusal(process.pid)
    assert "already traced by uftrace" in refusal(servers.server("record").program_pid)
    assert not (tmp_path / "refused").exists()


@as_root
def test_two_users(run, servers, build):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shutil.copy(build("server.c", "-O2 -D_GNU_SOURCE -pthread"), folder)
        shutil.copy(UFTRACE, folder)
        shutil.copy(Path(UFTRACE).parent / "libmcount/libmcount.so", folder)
        server = servers.start([f"{folder}/server"], user=NOBODY)
        server.program_pid = int(server.ask("hello"))
        detach(servers.attach(server, "--libmcount-path", folder))
        server.finish()

        ours = servers.server("record")
        for command in (["attach"], ["--trace=off", "-p"], ["snapshot"]):
            refused = run(f"{folder}/uftrace", *command, ours.program_pid, status=1, user=NOBODY, cwd=folder)
            assert "another user" in refused.stderr


@pytest.mark.parametrize("flags", ["", "-pg", "-finstrument-functions"])
def test_off_means_unpatched(uftrace, servers, flags):
    plain = code_of(servers.server(flags=flags).pid)
    server = servers.server("record", "--trace=off", flags=flags)
    for switch, calls in [(None, 1), ("on", 10), ("off", 100), ("on", 1000), ("off", 10000)]:
        if switch:
            uftrace("-p", server.program_pid, f"--trace={switch}")
        assert flags or (code_of(server.program_pid) == plain) == (switch != "on")
        server.ask(f"handle {calls}")
    assert "not recorded" not in server.finish()[1]
    assert call_counts(uftrace)["handle"] == 1010


@pytest.mark.parametrize("start, change, before, after", [
    ("", "-F leaf", "handle{leaf leaf}", "leaf leaf"),
    ("", "-N leaf", "handle{leaf leaf}", "handle"),
    ("-F slow", "-F slow@clear", "", "handle{leaf leaf}"),
    ("-D 3", "-D 4", "handle", "handle{leaf leaf}"),
    ("", "-T handle@depth=1", "handle{leaf leaf}", "handle"),
    ("", "-t 1m", "handle{leaf leaf}", ""),
    ("-t 1m", "-t 0", "", "handle{leaf leaf}"),
    ("", "-C handle", "handle{leaf leaf}", "handle"),
    ("-P handle", "-P leaf", "handle", "handle{leaf leaf}"),
    ("", "-U handle", "handle{leaf leaf}", "leaf leaf"),
])
def test_live_changes(uftrace, servers, start, change, before, after):
    server = servers.server("record", "--no-libcall", *start.split())
    server.ask("handle 1")
    uftrace("-p", server.pid, *change.split())
    server.ask("handle 1")
    server.finish()
    assert call_tree(uftrace, "-F", "handle;leaf", "-t", "0") == f"{before} {after}".strip()


def test_live_mistakes_change_nothing(uftrace, servers):
    server = servers.server("record", "-g")
    uftrace("-p", server.pid)
    assert "handle" in uftrace("-p", server.pid, "-N", "handel").stderr
    for option in "-U", "-N":
        assert uftrace("-p", server.pid, option, "handel").stderr.count("handle") == 1
    assert "cannot change" in uftrace("-p", server.pid, "--clock=boot", status=1).stderr
    assert "-A" in uftrace("-p", server.pid, "-N", "leaf", "-T", "leaf@arg1", status=1).stderr
    assert "--ring" in uftrace("snapshot", server.pid, status=1).stderr
    assert "not being recorded" in uftrace("-p", servers.server().pid, status=1).stderr
    server.ask("handle 1")
    wait_until(lambda: call_counts(uftrace)["leaf"] == 2)


@pytest.mark.parametrize("kind", ["strict", "few", "no-shmat"])
def test_a_sandbox_that_would_kill_is_refused(uftrace, servers, build, kind):
    process = servers.start([build("seccomp.c", ""), kind])
    process.stdout.readline()
    assert "seccomp" in uftrace("attach", process.pid, status=1).stderr
    process.finish(4)


def test_a_sandbox_that_kills_for_unknown_calls_is_survived(uftrace, servers, build):
    """A tracer skips a system call by changing its number to -1, which no list of allowed calls holds."""
    process = servers.start([build("seccomp.c", ""), "known"])
    process.stdout.readline()
    result = uftrace("attach", "--duration", "1ms", process.pid, status=None)
    assert result.returncode == 0 or "which can check that" in result.stderr
    process.finish(4)
