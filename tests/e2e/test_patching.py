"""-P and -U, on programs that were not built for tracing."""
import os
import platform
import re

import shutil
import sys
from collections import Counter

import pytest

from conftest import IS_X86, PROGRAMS, ROOT, on_x86
from trace_text import call_counts, call_tree

HARD = re.findall(r"^function (\w+)", (PROGRAMS / "hard_functions.S").read_text(), re.M)
LEFT_ALONE = {"holds_data": "not known instructions", "pops_return_address": "return address",
              "gives_carry": "flags", "_takes_red_zone": "below the stack"}


@on_x86
@pytest.mark.parametrize("flags", ["", "-no-pie"])
def test_hard_functions(uftrace, run, build, flags):
    calls = " + ".join(f"{name}(i)" for name in HARD[1:] if not name.startswith("_"))
    program = build(f"""#include <stdio.h>
        int {", ".join(f"{name}(int)" for name in HARD)};
        int main(void) {{ for (int i = 0; i < 10; i++) one_byte(i), printf("%d\\n", {calls}); }}""",
                    f"{flags} {PROGRAMS / 'hard_functions.S'} -Wl,--section-start=second_text=0x8000000")
    recorded = uftrace("record", "-P", ".", program)
    assert recorded.stdout == run(program).stdout
    assert f"patched {len(HARD) + 1 - len(LEFT_ALONE)} of {len(HARD) + 1} functions" in recorded.stderr
    expected = Counter({name: 10 for name in HARD if name not in LEFT_ALONE}, three_bytes=10, reads_near=10)
    assert call_counts(uftrace, "--no-libcall") == expected + Counter(main=1)
    listed = uftrace("info", "--patches").stdout
    assert all(re.search(f"{name}.*{reason}|{reason}.*{name}", listed) for name, reason in LEFT_ALONE.items())


@pytest.mark.parametrize("options, tree", [
    ("-P mid", "mid mid"),
    ("-P . -U ^m", "top{leaf leaf nap} leaf leaf"),
    ("-U mid -P mid;nap", "mid nap mid"),
    ("-P l* --match=glob", "leaf leaf leaf leaf"),
    pytest.param("-P . -Z 38 -U main", "mid mid", marks=on_x86),
    ("-P nap -P usleep@libc", "nap{usleep}"),
])
def test_choosing_functions(uftrace, build, options, tree):
    uftrace("record", "--no-libcall", *options.split(), build("sample.c", ""))
    assert call_tree(uftrace) == tree


@on_x86
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-pg -mfentry -mnop-mcount -fno-pie -no-pie"),
    ("clang", "-fxray-instrument -fxray-instruction-threshold=1")])
def test_sleds(uftrace, build, compiler, flags):
    uftrace("record", "--no-libcall", "-P", "^(top|mid|leaf)$", build("sample.c", flags, compiler))
    assert call_tree(uftrace) == "top{mid{leaf leaf}} mid{leaf leaf}"


def test_what_is_said(uftrace, build):
    program = build("sample.c", "")
    assert uftrace("record", program).stderr == (
        "uftrace: found no instrumentation, so patched 5 of 5 functions in sample\n")
    assert re.search("-P laef matches no function.*leaf", uftrace("record", "-P", "laef", program).stderr)
    assert re.search("matches no file.*libc", uftrace("record", "-P", ".@libx", program).stderr)


def test_stripped_program(uftrace, build):
    program = build("sample.c", "-s")
    uftrace("record", "--no-libcall", program)
    counts = call_counts(uftrace)
    start_up = [] if IS_X86 else [1] * 4  # there, crtbegin.o has unwind entries
    assert sorted(counts.values()) == [*start_up, 1, 1, 1, 2, 4]
    assert all(name.startswith("sample+0x") for name in counts)
    leaf = counts.most_common(1)[0][0]
    for option in ("-P", "-F"):
        uftrace("record", "--no-libcall", option, leaf, program)
        assert call_counts(uftrace) == {leaf: 4}


def test_loaded_library_and_child(uftrace, build):
    library = build("int inner(void) { return 0; }\nint plugin(void) { return inner(); }",
                    "-shared -fPIC", name="libp.so")
    program = build(f"""#include <dlfcn.h>
        int main(void) {{ return ((int (*)(void))dlsym(dlopen("{library}", RTLD_NOW), "plugin"))(); }}""", "")
    uftrace("record", "--no-libcall", "-P", "main", "-P", ".@libp", "env", program)
    assert call_tree(uftrace).endswith("main{plugin{inner}}")


def callgrind_counts(profile, program):
    names, counts, objects, callee, is_ours = {}, Counter(), {}, None, {}
    for line in profile.splitlines():
        key, _, value = line.partition("=")
        number, _, name = value.partition(" ")
        if key in ("ob", "cob"):
            objects.setdefault(number, name)
            is_ours[key] = objects[number] == program
        elif key in ("fn", "cfn"):
            callee = names.setdefault(number, name)
        elif key == "calls" and is_ours.pop("cob", is_ours["ob"]):
            counts[callee.partition("'")[0]] += int(number)
    return counts


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_counts_agree_with_callgrind(uftrace, run, build, tmp_path, compiler):
    program = build(ROOT / "bench/programs/templates.cpp", "-O2 -fno-inline-functions", compiler)
    run("valgrind", "--tool=callgrind", "--demangle=no", "--callgrind-out-file=profile", program, "300")
    theirs = callgrind_counts((tmp_path / "profile").read_text(), str(program))
    uftrace("record", "--no-libcall", program, "300")
    ours = call_counts(uftrace, "--demangle=no")
    assert len(ours) > 10 and ours == {name: count for name, count in theirs.items()
                                       if name == "main"
                                       or (name.startswith(("_Z", "_GLOBAL")) and ".cold" not in name)}


REAL_PROGRAMS = {
    "git": ["git", "diff", "--no-index", "--stat", PROGRAMS / "sample.c", PROGRAMS / "server.c"],
    "perl": ["perl", "-e", 'eval { die "x" }; print $@, `echo child`, join(",", sort { $b <=> $a } 1 .. 9)'],
    "python3": [sys.executable, "-c", "import decimal, json; print(json.dumps(str(decimal.Decimal(1) / 7)))"],
    "bash": ["bash", "-c", 'f() { echo "$1"; }; f 1 | cat; echo "$(f 2)"; exit 3'],
    "xz": ["xz", "-T2", "-c", PROGRAMS / "server.c"],
    "gdb": ["gdb", "-nx", "-batch", "-ex", "print nosuch", "-ex", "print 6 * 7"],
}


@pytest.mark.parametrize("options", ["-P .", "-l", "-P . -P .@lib"])
@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs_are_undisturbed(uftrace, run, name, options):
    command = REAL_PROGRAMS[name]
    untraced = run(shutil.which(command[0]), *command[1:], status=None, text=False)
    traced = uftrace("record", *options.split(), *command, status=untraced.returncode, text=False)
    assert traced.stdout == untraced.stdout and b"not recorded" not in traced.stderr
    assert len(call_counts(uftrace)) > 30


@pytest.mark.parametrize("options", ["-P .", "-l"])
def test_rust_panic_is_caught(uftrace, run, tmp_path, options):
    (tmp_path / "panics.rs").write_text("""
        struct Guard;
        impl Drop for Guard { fn drop(&mut self) { println!("dropped"); } }
        #[inline(never)] fn fail(n: u32) -> u32 { let _guard = Guard; if n > 0 { fail(n - 1) + 1 } else { panic!() } }
        fn main() { for n in 0..3 { println!("{}", std::panic::catch_unwind(|| fail(n)).is_err()); } }""")
    run("rustc", "panics.rs")
    assert uftrace("record", *options.split(), "./panics").stdout == run(tmp_path / "panics").stdout
    assert call_counts(uftrace)["panics::fail"] == (6 if options == "-P ." else 0)


def test_nearly_every_function_of_real_libraries_is_patched(uftrace):
    stderr = uftrace("record", "-P", ".@lib", "gdb", "--version").stderr
    patched, asked = map(int, re.search(r"patched (\d+) of (\d+)", stderr).groups())
    assert asked > 20000 and patched > asked * 0.995


@pytest.mark.parametrize("strip", ["", "-s"])
@pytest.mark.parametrize("compiler, flags", [("gcc", "-fprofile-use"), ("clang", "-fbasic-block-sections=all")])
def test_parts_of_functions_keep_their_flags_and_red_zone(uftrace, run, tmp_path, compiler, flags, strip):
    if compiler == "clang" and platform.machine() != "x86_64":
        pytest.skip("clang splits functions only there")
    (tmp_path / "parts.c").write_text("""#include <stdio.h>
        #define CALLED __attribute__((noinline))
        CALLED long compares(long a, long b) { return a < b ? a + 1 : a == b ? a * 77 + 5 : b * a / 3; }
        CALLED long spills(long a, long b) { volatile long v[3] = { a, b, 7 }; return a < b ? v[0] : v[1] * v[2] / 3; }
        int main(int argc, char **argv) {
            for (long i = 0; argv[1] && i < 100000; i++) argc += !(compares(0, i + 1) + spills(0, i + 1));
            printf("%ld %ld %ld\\n", compares(argc, 1), compares(argc + 5, 3), spills(argc + 5, 3));
        }""")
    run("gcc", "-O2", "-fprofile-generate", "parts.c", "-o", "parts")
    run(tmp_path / "parts", "train")
    run(compiler, "-O2", flags, *strip.split(), "parts.c", "-o", "parts")
    assert uftrace("record", "--no-libcall", "./parts").stdout == run(tmp_path / "parts").stdout
    assert strip or call_counts(uftrace) == {"main": 1, "compares": 2, "spills": 1}


def test_a_large_file_is_planned_alike_on_any_number_of_processors(uftrace):
    def patches(processors):
        uftrace("record", "-P", ".", sys.executable, "-c", "", preexec_fn=lambda: os.sched_setaffinity(0, processors))
        return uftrace("info", "--patches").stdout, call_counts(uftrace)["Py_InitializeFromConfig"]

    allowed = os.sched_getaffinity(0)
    alone = patches({min(allowed)})
    assert alone == patches(allowed) and alone[1] == 1
