"""Each program in programs/transparency behaves as it does untraced, and its calls are counted exactly.

Lines at the top of a program: expect-calls, flags, needs-cpu, modes, compilers, plugin and plugin-variants.
A plugin is the same file built with -DPLUGIN=N as libpluginN.so.
"""
import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

from conftest import PROGRAMS, wait_until
from trace_text import call_counts

MODES = {"pg": ["-pg"], "fentry": ["-pg", "-mfentry"], "cyg": ["-finstrument-functions"], "patch": []}
if platform.machine() != "x86_64":
    del MODES["fentry"]
CPU_FEATURES = set(Path("/proc/cpuinfo").read_text().split())
# `make check-aarch64` turns on pointer authentication with these.
EXTRA_FLAGS = os.environ.get("TRANSPARENCY_FLAGS", "").split()
SOURCES = sorted((PROGRAMS / "transparency").glob("*.c*"))
BUILDS = [("gcc", mode, level) for mode in MODES for level in ("-O0", "-O2")]
BUILDS += [("clang", mode, "-O2") for mode in MODES]


def header(source, key):
    return " ".join(re.findall(rf"^// {key}:(.*)$", source.read_text(), re.M)).split()


def applies(source, compiler, mode):
    return (CPU_FEATURES.issuperset(header(source, "needs-cpu")) and mode in (header(source, "modes") or MODES)
            and compiler in (header(source, "compilers") or [compiler]))


def build_case(run, source, compiler, mode, level):
    if source.suffix == ".cpp":
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    flags = ["-pthread", "-D_GNU_SOURCE", *header(source, "flags"), *EXTRA_FLAGS]
    compile_unit = [compiler, level, "-c", source, "-o", "unit.o", *flags]
    # Linking without -pg leaves gprof's timer out of the untraced run.
    run(*compile_unit, *MODES[mode])
    run(compiler, "unit.o", "-o", "prog", *flags)
    for number in range(int((header(source, "plugin-variants") or [len(header(source, "plugin"))])[0])):
        run(*compile_unit, *(MODES[mode] or ["-pg"]), "-fPIC", f"-DPLUGIN={number + 1}")
        run(compiler, "-shared", "unit.o", "-o", f"libplugin{number + 1}.so", *flags)


@pytest.mark.parametrize("source, compiler, mode, level", [
    pytest.param(source, *build, id="-".join([source.stem, *build]))
    for source in SOURCES for build in BUILDS if applies(source, *build[:2])])
def test_program_is_undisturbed(uftrace, run, tmp_path, source, compiler, mode, level):
    build_case(run, source, compiler, mode, level)
    untraced = run(tmp_path / "prog", status=None)
    assert untraced.stdout
    status = untraced.returncode if untraced.returncode >= 0 else 128 - untraced.returncode
    expected = {name: int(count) for name, count in (item.split("=") for item in header(source, "expect-calls"))}

    patches = ["-P", "."] if mode == "patch" else []
    variants = [patches]
    if compiler == "gcc" and level == "-O2":
        variants += [[*patches, "-l"], [*patches, "-P", ".@lib"]]
    for options in variants:
        assert uftrace("record", *options, tmp_path / "prog", status=status, timeout=60).stdout == untraced.stdout
        counts = call_counts(uftrace)
        assert {name: counts[name] for name in expected} == expected, options


def test_fibers_nest_under_their_own_frames(uftrace, build):
    program = build("""#include <ucontext.h>
        #include <unistd.h>
        ucontext_t home, away; char stack[1 << 16];
        void before(void) {} void between(void) { usleep(200000); } void after(void) {}
        void body(void) { before(); swapcontext(&away, &home); after(); }
        int main(void) {
            getcontext(&away); away.uc_stack = (stack_t){ stack, 0, sizeof(stack) }; away.uc_link = &home;
            makecontext(&away, body, 0);
            swapcontext(&home, &away); between(); swapcontext(&home, &away);
        }""")
    uftrace("record", "--no-libcall", "--no-event", program)
    stacks = {line.rpartition(" ")[0] for line in uftrace("dump", "--format=flame-graph").stdout.splitlines()}
    assert not any("body;between" in stack or "main;after" in stack for stack in stacks)
    assert re.search(r"body\n.*before\n.*\n.*after", uftrace("graph", "body").stdout)
    assert uftrace("report", "-s", "self").stdout.splitlines()[2].endswith("between")
    assert call_counts(uftrace) == dict.fromkeys(["main", "body", "before", "between", "after"], 1)


def linked_with(run, library):
    if run("gcc", f"-print-file-name={library}").stdout.strip() == library:
        pytest.skip(f"needs {library}")
    return f"-O2 -Wl,--no-as-needed -l:{library}"


@pytest.mark.parametrize("library", ["libunwind.so.1", "libunwind.so.8"])
@pytest.mark.parametrize("options", [[], ["-l", "-P", ".@lib"], ["-T", "ready@finish"]])
def test_exceptions_through_libunwind(uftrace, run, build, library, options):
    program = build("""#include <cstdio>
        int cleanups;
        extern "C" {
        [[gnu::noipa]] void ready() {}
        [[gnu::noipa]] void nested() { try { throw 'x'; } catch (char) { cleanups++; } }
        struct guard { ~guard() { nested(); } };
        [[gnu::noipa]] void deep(int n) { guard g; if (n) deep(n - 1); else { ready(); throw 7; } }
        [[gnu::noipa]] void again() { try { deep(5); } catch (...) { throw; } }
        [[gnu::noipa]] int catcher() { try { again(); } catch (int value) { return value; } return 0; }
        }
        int main() { for (int i = 0; i < 3; i++) cleanups += catcher(); printf("%d", cleanups); }""",
                    linked_with(run, library), cxx=True)
    assert uftrace("record", "-P", ".", *options, program).stdout == "39"
    if "-T" not in options:
        counts = call_counts(uftrace)
        assert [counts[name] for name in ("catcher", "again", "deep", "nested")] == [3, 3, 18, 18]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="clang splits functions so only for x86-64")
def test_a_call_of_mcount_in_a_later_part_of_its_function_is_reported(uftrace, build):
    program = build("""#include <stdarg.h>
        __attribute__((noinline)) double first(int n, ...) { va_list l; va_start(l, n); return va_arg(l, double); }
        int main(void) { return first(1, 0.0); }""", "-O2 -pg -fbasic-block-sections=all", compiler="clang")
    assert "not recorded: 1 calls" in uftrace("record", program).stderr


def test_exceptions_through_libunwind_after_a_detach(uftrace, run, build, tmp_path):
    program = build("""#include <cstdio>
        [[gnu::noipa]] int serve() { if (getchar() == EOF) throw 7; return 0; }
        int main() {
            for (;;) try { puts("ready"); fflush(stdout); serve(); } catch (int value) { return value; }
        }""", linked_with(run, "libunwind.so.1"), cxx=True)
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdout.readline()
        with subprocess.Popen([uftrace.path, "attach", "-d", tmp_path / "data", str(server.pid)],
                              stderr=subprocess.PIPE, text=True) as recorder:
            assert any("attached" in line for line in recorder.stderr)
            server.stdin.write(b"x")
            server.stdout.readline()
            wait_until(lambda: ") S " in Path(f"/proc/{server.pid}/stat").read_text())
            recorder.terminate()
            recorder.communicate()
    assert server.returncode == 7
