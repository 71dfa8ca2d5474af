"""SDT probes: our own, and those of Debian's programs."""
import re

import pytest
from conftest import on_x86
from events import HEADERS, SOURCES, events


@pytest.mark.parametrize("compiler, flags", [("gcc", "-O0 -pg"), ("gcc", "-O2"), ("gcc", "-Os -fno-pie -no-pie"),
                                             ("clang", "-O2")])
def test_arguments_and_semaphores(uftrace, run, build, compiler, flags):
    program = build(SOURCES / "sdt.c", f"{flags} {HEADERS}", compiler)
    assert run(program).stdout == uftrace("record", "-E", "demo:loop", program).stdout == "3 0\n"
    assert uftrace("record", "-E", "demo:.*", "-E", "demo:text@arg1/s", "-E", "demo:numbers@arg4/f",
                   program).stdout == "3 1\n"
    assert events(uftrace) == ["demo:numbers (arg1=-2, arg2=-5, arg3=2, arg4=0.5)",
                               "demo:memory (arg1=1, arg2=-1, arg3=41, arg4=30)", 'demo:text (arg1="on")',
                               "demo:loop (arg1=0)", "demo:loop (arg1=1)", "demo:loop (arg1=2)"]
    assert re.search(r"^\[SDT event\] demo:loop -4@", uftrace("record", "--list-event", program).stdout, re.MULTILINE)


def with_assembly(body):
    """A program that exits with 0 if function(3) gives 7."""
    return r'''#include <sys/sdt.h>
        #define PROBE(name, operands) STAP_PROBE_ASM(demo, name, operands)
        __attribute__((naked)) static int function(int) { __asm__(''' + body + r''' ::); }
        int main(void) { return function(3) != 7; }'''


@on_x86
@pytest.mark.parametrize("body, expected", [
    # The flags and the red zone are live.
    (r'"movl $7, -8(%%rsp); cmp $3, %%edi\n" PROBE(a, -4@-8(%%rsp)) "\nmov $0, %%eax; cmove -8(%%rsp), %%eax; ret"',
     ["demo:a (arg1=7)"]),
    # Both it and the next instruction are jumped to.
    (r'"mov $4, %%eax; jmp 2f; 1:\n" PROBE(a, 4@%%edi) "\n2: inc %%eax; dec %%edi; jnz 1b; nop; nop; nop; ret"',
     ["demo:a (arg1=2)", "demo:a (arg1=1)"]),
    # Two in a row, one with a bad address.
    (r'"mov $0x107, %%eax\n" PROBE(a, 1@%%ah) "\n" PROBE(b, 8@(%%rax)) "\nmovzbl %%al, %%eax; ret"',
     ["demo:a (arg1=1)", "demo:b (arg1=0)"]),
], ids=["flags", "jumps", "pair"])
def test_tight_places(uftrace, build, body, expected):
    for options in "--force", "-P.":
        uftrace("record", options, "-E", "demo:.*", build(with_assembly(body), "-O0"))
        assert events(uftrace) == expected


@on_x86
def test_says_where_no_jump_fits(uftrace, build):
    body = r'"lea 1f(%%rip), %%rax; lea 2f(%%rip), %%rdx; jmp *%%rax; 1:\n" PROBE(a, ) "\n2: mov $7, %%eax; ret"'
    assert re.search(r"demo:a is not recorded at \S+\+0x\w+: no jump fits",
                     uftrace("record", "-E", "demo:a", build(with_assembly(body), "-O0")).stderr)


def test_exceptions_of_libstdcxx(uftrace, build):
    program = build("int main() { try { try { throw 1; } catch (int) { throw; } } catch (...) {} }", "-pg", cxx=True)
    assert uftrace("record", "-E", "libstdcxx:.*", program).stderr == ""
    found = events(uftrace)
    assert [event.split()[0][10:] for event in found] == ["throw", "catch", "rethrow", "catch"]
    assert len({event.split(" ", 1)[1] for event in found}) == 1


def test_function_names_of_python(uftrace):
    """Python 3.11 reaches that probe only while python:line is on."""
    uftrace("record", "--force", "--no-libcall", "-E", "python:line", "-E", "python:function__entry@arg1/s,arg2/s",
            "/usr/bin/python3", "-S", "-c", "def twice(): pass\ntwice(); twice()")
    found = [event for event in events(uftrace) if "twice" in event]
    assert found == ['python:function__entry (arg1="<string>", arg2="twice", arg3=1)'] * 2
