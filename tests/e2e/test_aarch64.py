"""What only the AArch64 back end does. `make check-aarch64` runs these on any machine."""
import platform
import re
import signal
from pathlib import Path

import pytest

from conftest import PROGRAMS
from trace_text import call_counts

pytestmark = pytest.mark.skipif(platform.machine() != "aarch64", reason="needs AArch64")
HERE = PROGRAMS / "aarch64"


def needs(feature):
    return pytest.mark.skipif(feature not in Path("/proc/cpuinfo").read_text().split(), reason=f"needs {feature}")


def calls(uftrace, *options):
    return uftrace("replay", "--no-event", "-f", "none", *options).stdout.splitlines()


def test_each_kind_of_first_instruction_moves(uftrace, build):
    source = HERE / "first_instructions.S"
    names = re.findall(r"^function (by_\w+)", source.read_text(), re.M)
    checks = "".join(f'long {name}(long); if ({name}(3) != 42) puts("{name}");' for name in names)
    program = build(f"#include <stdio.h>\nint main(void) {{ {checks} return 0; }}", [source])
    assert uftrace("record", "-P", ".", program).stdout == ""
    assert call_counts(uftrace) == {**dict.fromkeys(names, 1), "main": 1, "by_literal": 2, "by_adr": 2}


@needs("sve")
@pytest.mark.parametrize("options", ["", "-A nothing@arg1/s -R nothing@retval/s", "-D 2"])
def test_every_register_survives(uftrace, build, options):
    main = "int changed_registers(void); int main(void) { return changed_registers() + changed_registers(); }"
    uftrace("record", "-P", ".", *options.split(), build(main, [HERE / "registers.S"]))
    assert call_counts(uftrace).get("nothing") == (None if options == "-D 2" else 2)


@needs("bti")
@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-mbranch-protection=standard"),
    ("g++", "-mbranch-protection=standard -pg -march=armv8.5-a"),
    ("clang++", "-mbranch-protection=bti+pac-ret+b-key+leaf -fuse-ld=lld"),
])
def test_branch_protection_stays_on(uftrace, build, run, compiler, flags):
    library = build(HERE / "guarded.cpp", f"-O2 -fPIC -shared -nostartfiles -Wl,-z,force-bti {flags}", compiler,
                    name="libguarded.so")
    program = build(HERE / "guarded.cpp", ["-DMAIN", library])
    untraced = run(program).stdout
    assert untraced.endswith("guarded\n")
    assert uftrace("record", "--no-libcall", "-P", ".@libguarded", "-U", "leaf@libguarded", program).stdout == untraced
    assert call_counts(uftrace) == {"outer": 3, "middle": 3, "inner": 3}
    assert uftrace("record", "-l", "-P", ".@libguarded", program).stdout.split()[:3] == untraced.split()[:3]
    assert call_counts(uftrace).items() >= {"outer": 3, "middle": 3, "inner": 3, "leaf": 2, "backtrace": 3}.items()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_values_follow_the_call_standard(uftrace, build, compiler):
    uftrace("record", "-a", "--no-libcall", build(HERE / "convention.c", "-g -pg", compiler))
    floats, doubles, mixed = "floats{x=1, y=2, z=3}", "doubles{a=4, b=5, c=6, d=7}", "mixed{f=1.5, i=2, d=3.5}"
    assert [re.sub(r"\.?0{4,}", "", line.strip()) for line in calls(uftrace, "--expand-structs")[1:-1]] == [
        f"homogeneous(1, {floats}, {doubles}, 8) = floats{{x=3, y=7, z=9}};",
        f"out_of_vectors({doubles}, {floats}, {floats}, 9) = 15;",
        f"in_integers({mixed}, large{{a=10, b=20, c=30}}) = mixed{{f=1.5, i=32, d=3.5}};",
        "even_pair(1, 2, 3) = 6;",
        f"out_of_integers(1, 2, 3, 4, 5, 6, 7, {mixed}, 8) = 38;",
        "quadruple(-1.25, 2) = -2.5;",
        "large_result(5) = <optimized out>;",
    ]


LIBRARY_CALLS = """
#include <stdlib.h>
#include <unistd.h>
char far_from_the_code[300 << 20];
__attribute__((noinline)) int tail(const char *text) { return atoi(text) + getuid() ? getpid() : getppid(); }
int main(int argc, char **argv)
{
    for (int i = 0; i < 5 * argc; i++)
        far_from_the_code[sizeof(far_from_the_code) - 1] += getgid();
    return !tail("1");
}
"""


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-pg -fno-plt"),
    ("gcc", "-pg -no-pie -Wl,-z,now"),
    ("gcc", "-finstrument-functions -fno-plt -fuse-ld=gold"),
    ("gcc", "-fpatchable-function-entry=2 -mbranch-protection=standard"),
    ("clang", "-pg -fuse-ld=lld"),
    ("clang", "-fuse-ld=mold"),
])
def test_library_calls_whatever_linked_them(uftrace, build, compiler, flags):
    result = uftrace("record", "-P", ".", build(LIBRARY_CALLS, f"-O2 {flags}", compiler))
    assert "calls were" not in result.stderr
    assert call_counts(uftrace).items() >= {"main": 1, "tail": 1, "getgid": 5, "getuid": 1, "getpid": 1}.items()


NESTED = """
#include <stdio.h>
void *seen;
void leaf(void) { seen = ((void ***)__builtin_frame_address(0))[0][1]; }
void inner(void) { leaf(); leaf(); }
int main(void) { inner(); inner(); printf("%d\\n", (unsigned long)((char *)seen - (char *)main) < 256); }
"""
INNER = ["  inner() {", "    leaf();", "    leaf();", "  } /* inner */"]


@pytest.mark.parametrize("options", ["-e", "-T leaf@recover"])
def test_return_addresses_are_found_in_frame_records(uftrace, build, options):
    assert uftrace("record", "--no-libcall", *options.split(), build(NESTED)).stdout == "1\n"
    assert calls(uftrace, "-F", "main")[:9] == ["main() {", *INNER, *INNER]


@needs("sve")
@pytest.mark.parametrize("flags", ["", "-mbranch-protection=standard"])
def test_attaching_disturbs_no_thread(uftrace, servers, build, flags):
    waiter = servers.start([build(HERE / "waiter.c", f"-O2 -pthread -march=armv8-a+sve {flags}")])
    waiter.program_pid = waiter.pid
    assert waiter.ask("ready") == "ready"
    for _ in range(2):
        tracer = servers.attach(waiter)
        assert waiter.ask("abc") == "abc"
        tracer.finish(by_signal=signal.SIGINT)
        assert call_counts(uftrace)["fflush"] in (4, 5)
    tracer = servers.attach(waiter)
    waiter.finish()
    tracer.finish()
