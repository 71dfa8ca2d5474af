"""Scheduling and task events, read= triggers, watch points, system calls and the kernel's tracepoints."""
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import UFTRACE

PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
needs_perf = pytest.mark.skipif(os.geteuid() != 0 and PARANOIA > 2, reason="perf events are not permitted")
needs_tracefs = pytest.mark.skipif(os.geteuid() != 0 or "tracefs" not in Path("/proc/filesystems").read_text(),
                                   reason="needs root and tracefs")
# Runs its arguments where perf_event_open is refused.
DENY_PERF = r"""
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code });
    return execv(argv[1], argv + 1);
}
"""


@pytest.fixture
def program(build):
    return build("system.c")


def lines(uftrace, *options):
    """Without pre-emptions, which can come anywhere."""
    text = uftrace("replay", "-f", "none", "--no-sched-preempt", *options).stdout
    return [line.strip() for line in text.splitlines()]


def calls(uftrace, *options):
    text = uftrace("report", "-f", "call", *options).stdout
    return {name: int(count) for count, name in re.findall(r"^ +(\d+)  (.*)$", text, re.M)}


@needs_perf
def test_a_sleep_is_shown_as_the_original_shows_it(uftrace, oracle, program):
    uftrace("record", "-F", "nap", program, "nap", 20000)
    expected = ["nap() {", "usleep() {", "/* linux:schedule */", "} /* usleep */", "} /* nap */"]
    assert lines(uftrace) == expected
    oracle("record", "-d", "theirs", "-F", "nap", program, "nap", 20000)
    assert lines(uftrace, "-d", "theirs") == expected
    assert re.search(r"\(1\) usleep\n.*\(1\) linux:schedule", uftrace("graph", "--no-sched-preempt").stdout)
    assert "linux:sched-out(200002)" in uftrace("dump").stdout
    for option in "--no-sched", "--no-event":
        assert lines(uftrace, option) == ["nap() {", "usleep();", "} /* nap */"]


@needs_perf
def test_threads_children_and_execs_each_get_their_own_events(uftrace, program):
    uftrace("record", program, "family")
    assert calls(uftrace, "-F", "usleep")["linux:schedule"] == 3
    assert '/* linux:task-name (comm="renamed") */' in lines(uftrace)
    everything = lines(uftrace, "--event-full")
    assert everything.count("/* linux:task-new */") == 2 and everything.count("/* linux:task-exit */") == 3


@needs_perf
def test_many_sleeps_are_all_there(uftrace, program):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw
    result = uftrace("record", program, "naps", 6000)
    switches = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw - before
    assert not result.stderr
    # A sleep can be over before the thread has left the processor.
    assert 5000 < calls(uftrace, "-F", "usleep")["linux:schedule"] <= min(switches, 6000)


@needs_perf
@pytest.mark.parametrize("options, is_recorded", [
    ("--no-sched", False), ("--no-event", False), ("-C usleep", False), ("-E linux:task-name", False),
    ("-E linux:schedule", True), ("-E linux:.*", True), ("-t 1ms", True), ("-t 10s", False), ("--keep-pid", True),
    ("--clock=boot", True), ("--clock=realtime", True), ("--clock=mono_raw", True)])
def test_what_switches_scheduling_events_on(uftrace, program, options, is_recorded):
    uftrace("record", *options.split(), program, "nap", 20000)
    assert ("linux:schedule" in calls(uftrace)) == is_recorded


@needs_perf
def test_a_running_process_has_scheduling_events(uftrace, program):
    with subprocess.Popen([program, "naps", "100000000"], cwd=uftrace.cwd) as process:
        try:
            uftrace("attach", "--duration", "300ms", process.pid)
        finally:
            process.kill()
    assert calls(uftrace, "-F", "usleep")["linux:schedule"]


def test_recording_goes_on_without_permission(uftrace, run, build, program):
    deny = build(DENY_PERF, "")
    assert not run(deny, UFTRACE, "record", program, "nap", 1000).stderr
    assert calls(uftrace)["nap"] == 1 and "linux:schedule" not in calls(uftrace)
    assert "Permission denied" in run(deny, UFTRACE, "record", "-E", "linux:schedule", program, "nap").stderr
    assert "Permission denied" in uftrace("info").stdout
    assert "as root" in run(deny, UFTRACE, "record", "--syscalls", program, "nap", status=1).stderr


def test_the_program_sees_no_descriptor(uftrace, run, program):
    triggers = ".@read=proc/statm,read=page-fault,read=pmu-cycle"
    assert uftrace("record", "-T", triggers, program, "descriptors").stdout == run(program, "descriptors").stdout


@pytest.mark.parametrize("flags", ["-pg", "-finstrument-functions", "-O1 -fno-inline"])
def test_each_exit_has_the_difference_from_its_own_entry(uftrace, build, flags):
    uftrace("record", "-T", "touch@read=proc/statm,read=page-fault,retval", "-T", "split@read=page-fault",
            "--no-libcall", "--no-sched", build("samples.cpp", flags))
    text = "\n".join(lines(uftrace))
    assert len(re.findall(r"touch\(\) \{\n/\* read:proc/statm \(vmsize=\d+KB vmrss=\d+KB shared=\d+KB\) \*/\n"
                          r"/\* read:page-fault \(major=\d+ minor=\d+\) \*/", text)) == 3
    assert [int(size) // 4000 for size in re.findall(r"diff:proc/statm \(vmsize=\+(\d+)KB", text)] == [1, 2, 3]
    faults = [int(count) for count in re.findall(r"diff:page-fault \(major=\+\d+ minor=\+(\d+)\)", text)]
    # The child leaves split() too, but did not see it begin.
    assert [count * resource.getpagesize() // 4096000 for count in faults] == [1, 2, 3, 0]


def test_counters_are_read_or_the_reason_is_given(uftrace, build):
    log = uftrace("record", "-T", "set_level@read=pmu-cycle", build("samples.cpp")).stderr
    differences = re.findall(r"diff:pmu-cycle \(cycles=\+\d+ instructions=\+[1-9]", "\n".join(lines(uftrace)))
    if log:
        assert not differences and "6 readings for read= could not be taken" in log
    else:
        assert len(differences) == 3
    assert calls(uftrace)["set_level"] == 3


@pytest.mark.parametrize("flags", ["-pg", "-finstrument-functions -no-pie"])
def test_watched_variables(uftrace, build, flags):
    uftrace("record", "-W", "var:level", "-W", "var:shop::stock", "--no-sched", "-F", "set_level", "-F", "sell",
            build("samples.cpp", flags))
    assert lines(uftrace) == ["set_level() {", "/* watch:var (level=a) */", "} /* set_level */", "set_level();",
                              "set_level() {", "/* watch:var (level=ffffffffffffffff) */", "} /* set_level */",
                              "sell() {", "/* watch:var (shop::stock=0) */", "} /* sell */"]


@pytest.mark.parametrize("rseq", [0, 1])
def test_the_watched_processor(uftrace, build, rseq):
    cpus = sorted(os.sched_getaffinity(0))
    uftrace("record", "-W", "cpu", "-F", "move_to", "-F", "split", "--no-sched", build("samples.cpp"),
            env={"GLIBC_TUNABLES": f"glibc.pthread.rseq={rseq}"})
    seen = [int(cpu) for cpu in re.findall(r"watch:cpu \(cpu=(\d+)\)", "\n".join(lines(uftrace)))]
    # Each task reports where it starts.
    assert seen[-len(cpus) - 1:] == [*cpus, cpus[-1]]


@pytest.mark.parametrize("point, complaint", [
    ("var:levle", "did you mean 'level'"), ("var:too_big", "at most 8"), ("var:sell", "no such global"),
    ("memory", "cpu or var:NAME")])
def test_bad_watch_points(uftrace, build, point, complaint):
    assert complaint in uftrace("record", "-W", point, build("samples.cpp"), status=1).stderr


@needs_tracefs
def test_system_calls_lie_inside_their_callers_and_none_is_the_tracers(uftrace, program):
    mounts = Path("/proc/self/mounts").read_text().count("tracefs")
    uftrace("record", "--syscalls", "--no-sched", "-b", "32k", program, "files", 30000)
    shown = "\n".join(lines(uftrace, "-F", "files")).replace("/* uftrace:wait */\n", "")
    assert re.search(r"open\(\) \{\nsys_openat\(-100, 0x\w+, 0, 0\) = -ENOENT;\n\} /\* open \*/\n"
                     r"close\(\) \{\nsys_close\(-1\) = -EBADF;", shown)
    assert len(re.findall(r"getppid\(\) \{\nsys_getppid\(\) = [1-9]\d*;\n\} /\* getppid", shown)) == 30000
    assert {name for name in calls(uftrace, "-F", "main") if name.startswith("sys_")} == {
        "sys_openat", "sys_close", "sys_getppid"}
    assert Path("/proc/self/mounts").read_text().count("tracefs") == mounts


@needs_tracefs
def test_views_and_filters_of_system_calls(uftrace, program):
    uftrace("record", "--syscalls", program, "family")
    assert calls(uftrace)["sys_clock_nanosleep"] == 3 and "sys_exit_group" not in calls(uftrace)
    assert calls(uftrace, "--kernel-full")["sys_exit_group"] == 2
    assert all(name.startswith(("sys_", "linux:")) for name in calls(uftrace, "--kernel-only"))
    assert calls(uftrace, "-F", "sys_clock_nanosleep@kernel", "--no-sched-preempt") == {
        "sys_clock_nanosleep": 3, "linux:schedule": 3}
    for format in "chrome", "perfetto", "csv":
        assert b"sys_wait4" in uftrace("dump", f"--format={format}", text=False).stdout
    uftrace("record", "--syscalls", "-t", "10ms", program, "family")
    assert calls(uftrace)["sys_clock_nanosleep"] == 3 and "sys_prctl" not in calls(uftrace)


@needs_tracefs
def test_system_calls_are_chosen_while_recording(uftrace, program):
    for option, kept in ("-F", {"sys_getppid"}), ("-N", {"sys_openat", "sys_close"}):
        assert not uftrace("record", "--syscalls", option, "sys_getp.*@kernel", program, "files", 3).stderr
        counts = calls(uftrace, "-F", "files", "--no-sched")
        assert {name for name in counts if name.startswith("sys_")} == kept and counts["getppid"] == 3
    assert "sys_nosuch" in uftrace("record", "--syscalls", "-N", "sys_nosuch@kernel", program, "files").stderr
    assert "needs --syscalls" in uftrace("record", "-F", "sys_read@kernel", program, status=1).stderr


@needs_tracefs
def test_tracepoints_have_their_fields(uftrace, program):
    uftrace("record", "-E", "task:task_rename@kernel", "-E", "sched:sched_process_ex.c@kernel", program, "family")
    shown = "\n".join(lines(uftrace, "--event-full"))
    assert re.search(r'prctl\(\) \{\n/\* task:task_rename \(.*oldcomm="system", newcomm="renamed"', shown)
    assert f'sched:sched_process_exec (filename="{program}", pid=' in shown and "linux:sched" not in shown
    assert "no tracepoint" in uftrace("record", "-E", "no:such@kernel", program, status=1).stderr
    assert "[kernel event] task:task_rename\n" in uftrace("record", "--list-event", "-k", program).stdout


@needs_tracefs
def test_an_overflow_is_counted(uftrace, build):
    source = """
    #include <signal.h>
    #include <unistd.h>
    int main(void)
    {
        int recorder = getppid();
        kill(recorder, SIGSTOP);
        for (int i = 0; i < 5000; i++)
            getppid();
        kill(recorder, SIGCONT);
        usleep(200000);
    }"""
    log = uftrace("record", "--syscalls", "--kernel-buffer", "16k", build(source)).stderr
    lost = int(re.search(r"(\d+) of the kernel's events overflowed", log)[1])
    assert lost + 2 * calls(uftrace).get("sys_getppid", 0) >= 10000 and "--kernel-buffer" in uftrace("info").stdout


@needs_perf
def test_a_damaged_block_of_events_costs_only_those(uftrace, program, tmp_path):
    uftrace("record", program, "nap", 20000)
    shutil.copytree(tmp_path / "uftrace.data", tmp_path / "bad")
    blocks = bytearray((tmp_path / "bad/blocks").read_bytes())
    for header in re.finditer(b"\xf5Blk\x08", blocks):
        blocks[header.start() + 50] ^= 1
    (tmp_path / "bad/blocks").write_bytes(blocks)
    result = uftrace("replay", "-d", "bad")
    assert "usleep();" in result.stdout and "lacks some of the kernel's events" in result.stderr


@needs_perf
def test_an_exec_that_goes_past_libc_is_counted(uftrace, build):
    program = build("""
        #include <sys/syscall.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int argc, char **argv)
        {
            char *again[] = { argv[0], "child", NULL };
            if (argc == 1 && !fork())
                execv(again[0], again);
            if (argc == 1 && !fork()) {
        #ifdef __x86_64__
                asm volatile("syscall" :: "a"(SYS_execve), "D"(again[0]), "S"(again), "d"(0) : "memory");
        #else
                asm volatile("mov x8, %0; mov x0, %1; mov x1, %2; mov x2, 0; svc 0"
                             :: "i"(SYS_execve), "r"(again[0]), "r"(again) : "x0", "x1", "x2", "x8", "memory");
        #endif
            }
            while (wait(NULL) > 0)
                continue;
        }""")
    assert "not recorded: 1 programs were started" in uftrace("record", program).stderr
    assert calls(uftrace)["main"] == 2
