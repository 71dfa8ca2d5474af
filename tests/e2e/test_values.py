"""Arguments, return values and source lines, from recording to text."""
import re
import shutil
from pathlib import Path

import pytest

from conftest import IS_X86, on_x86

PROGRAMS = Path(__file__).parent / "programs"
THIRD_ARGUMENT = "rdx" if IS_X86 else "x2"


def in_memory(result):
    """AArch64 does not keep the address of a result that is too large for registers."""
    return result if IS_X86 else "<optimized out>"


C_CALLS = [
    "integers('a', 200, -3, -4, 5, -6, 1, -8) = 282;",
    "reals(1.500000, 2, 3.250000, 4.500000, 5.500000) = 16.750000;",
    "extended(1.250000) = 2.500000;",
    "nine(" + ", ".join(f"{n}.000000" for n in range(1, 10)) + ") = 45.000000;",
    r'pointers("a "b"\n", "NULL", "<0x8>", &level, 0) = " "b"\n";',
    "hues(RED, BLUE|GREEN) = BLUE;",
    "by_value(point{x=1, y=2}, big{a=3, b=4, c=5}, mixed{d=0.500000, name=\"abc\", small=5, negative=-2}, "
    "floats{a=1.000000, b=2.000000, c=3.000000}, tight{c='t', i=6}, 7) = " + in_memory("big{a=1, b=5, c=7}") + ";",
    'mixed_result(&point{x=1, y=2}) = mixed{d=2.000000, name="ok", small=1, negative=-1};',
    "spills(1, 2, 3, 4, 5, 0, -7, 8) = 8;",
    "unusual({...}, complex{re=1.000000, im=2.000000}, &level, 4, 3.000000) = 3.000000;",
]
CXX_CALLS = [
    'api::strings("ab"s, "a string too long for the object"s, "view"sv, "ref"sv)'
    ' = ' + in_memory('"aba string too long for the object"s') + ";",
    "api::classes(Plain{...}, Owner{...}, Empty{}, Derived{...}, unique_ptr{...}, On) = "
    + in_memory("Owner{...}") + ";",
    "api::pack(1, 2, 3) = 6;",
    "api::Counter::Counter(ADDRESS, 5);",
    "api::Counter::~Counter(ADDRESS);",
]
LIBRARY_CALLS = r"""
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(void)
{
    close(open("/dev/null", O_RDWR | O_CLOEXEC));
    access("/nowhere", R_OK | W_OK);
    mprotect(0, 0, PROT_READ | PROT_EXEC);
    raise(SIGCHLD);
    strtod("2.5", 0);
    const char *volatile colon = strchr("a:b", ':');
    return strcmp("x", "x") + (errno != ENOENT);
}
"""


@pytest.fixture
def calls(uftrace):
    """Records and replays; gives the lines without their indentation and stack addresses."""
    def trace(*arguments, tool=uftrace, replay=()):
        tool("record", "--no-event", *arguments)
        text = tool("replay", "-f", "none", *replay).stdout
        return [re.sub(r"0x(7f|ff)[0-9a-f]{10}\b", "ADDRESS", line.strip()) for line in text.splitlines()]
    return trace


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-pg -g"),
    ("gcc", "-pg -gdwarf-4 -O2"),
    ("gcc", "-pg -mfentry -g -gsplit-dwarf -O2"),
    ("gcc", "-g -gz -O2"),
    ("clang", "-pg -gdwarf-5"),
    ("clang", "-gdwarf-4 -O2"),
])
def test_c_values_from_dwarf(build, calls, compiler, flags):
    patch = [] if "-pg" in flags else ["-P", "." if IS_X86 else "^[^_]"]  # there, libgcc does long doubles
    lines = calls(*patch, "-a", "--expand-structs", "-F", "main", build("values.c", flags, compiler))
    # Only gcc says that a union is transparent.
    lines = [line.replace("{integer=&level, text=&level}", "&level") for line in lines]
    assert lines == ["main() {", *C_CALLS, "} = 0; /* main */"]


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-pg -g"),
    ("g++", "-pg -mfentry -O2 -fno-ipa-cp -fno-ipa-sra -gdwarf-4 -fdebug-types-section"),
    ("clang++", "-pg -mfentry -g -fstandalone-debug"),
])
def test_cxx_values_from_dwarf(build, calls, compiler, flags):
    program = build("values.cpp", f"-std=c++17 {flags}", compiler, name="cxx")
    assert calls("-a", "-F", "^api::", "-D", "1", program) == CXX_CALLS


def test_classes_passed_by_hidden_reference_are_expanded_when_reading(build, calls):
    program = build("values.cpp", "-std=c++17 -pg -g", "g++", name="cxx")
    [line] = calls("-a", "-F", "api::classes", "-D", "1", program, replay=["--expand-structs"])
    assert line.startswith("api::classes(Plain{a=1}, Owner{a=2}, Empty{}, Derived{a=3, owner=Owner{a=4}}, ")
    assert line.endswith(", On) = " + in_memory("Owner{a=8}") + ";")


@pytest.mark.parametrize("level", ["0", "2"])
def test_rust_values(run, calls, level):
    run("rustc", "-g", f"-Copt-level={level}", PROGRAMS / "values.rs")
    chosen = "^values::(text|shapes)$"
    text, shapes = calls("-P", chosen, "--no-libcall", "-a", "--expand-structs", "./values")
    assert text == 'values::text("héllo", 3) = "llo";'
    result = in_memory("Three{a=3, b=4, c=-5}")
    assert shapes == "values::shapes(Pair{x=1, y=2.000000}, {}, Option{...}, -5) = " + result + ";"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_clone_never_shows_another_parameters_value(build, calls, compiler):
    program = build("""
        volatile int sink;
        __attribute__((noinline)) static int clone(int unused, int fixed, int varying)
        { sink = varying; return varying * fixed; }
        int main(int argc, char **argv) { sink = clone(argc + 1, 7, argc + 2) + clone(argc, 7, 5); }
        """, "-O2 -g -pg -mfentry", compiler)
    lines = [re.sub(r"\.[a-z.0-9]*\(", "(", line) for line in calls("-a", "-F", "^clone", program)]
    assert lines == ["clone(<optimized out>, 7, 3) = 21;", "clone(<optimized out>, 7, 5) = 35;"]


@pytest.mark.parametrize("options", [
    "-A integers@arg1/c,arg2/x8,arg3/i16,arg4,arg5/u32,arg6/i,arg8/d8,arg1/d8%stack+1 -R integers@retval/x",
    pytest.param("-A reals@fparg1/32,arg1,fparg2,fparg3/80%stack+1,arg2/x%xmm1 -A nine@fparg8", marks=on_x86),
    "-A pointers@arg1/s,arg2/s,arg3/s,arg4/p,arg5/p -R pointers@retval/s",
    "-A hues@arg2/x -A h.es@arg2/i,arg1 -T spills@arg3,retval/u",
    f"-A hues -R hues -R by_value -A pointers -A pointers@arg4/c%{THIRD_ARGUMENT}",
])
def test_specs_show_what_uftrace_shows(build, calls, oracle, options):
    arguments = [*options.split(), "-F", "main", build("values.c", "-pg -g", "gcc")]
    expected = calls(*arguments, tool=oracle)
    shutil.rmtree(oracle.cwd / "uftrace.data")
    assert calls(*arguments) == expected


@pytest.mark.parametrize("flags", ["-pg", "-finstrument-functions"])
def test_library_calls_use_known_prototypes(build, calls, flags):
    lines = calls("-a", "-F", "main", build(LIBRARY_CALLS, f"{flags} -fno-builtin -w"))
    assert [line for line in lines[1:-1] if "errno" not in line] == [
        'open("/dev/null", O_CLOEXEC|O_RDWR) = 3;',
        "close(3) = 0;",
        'access("/nowhere", R_OK|W_OK) = -1;',
        "mprotect(0, 0, PROT_EXEC|PROT_READ) = 0;",
        "raise(SIGCHLD) = 0;",
        'strtod("2.5", 0) = 2.500000;',
        """strchr("a:b", ':') = ":b";""",
        'strcmp("x", "x") = 0;',
    ]


def test_wrong_specs_leave_the_program_alone(build, calls):
    program = build("""
        #include <fenv.h>
        long f(long a, long b, long c) { return a; }
        void g(long a) { f(a, a, a); }
        int main(void) { g(1L << 60); g(-4096); return fetestexcept(FE_ALL_EXCEPT); }
        """, "-pg -lm")
    assert calls("-A", f"f@arg1/s,arg2/S,arg3/t200%*{THIRD_ARGUMENT}", "-R", "f@retval/f80", "-F", "f",
                 program) == [
        'f("<0x1000000000000000>", "<0x1000000000000000>"s, {...}) = 0.000000;',
        'f("<0xfffffffffffff000>", "<0xfffffffffffff000>"s, {...}) = 0.000000;',
    ]


def test_an_enum_is_found_by_name(build, calls):
    program = build("values.c", "-pg -g", "gcc")
    lines = calls("-A", "integers@arg5/e:hue,arg7/e8:uft_signal", "-F", "integers", program)
    assert lines == ["integers(GREEN|RED+0x1, SIGHUP);"]


def test_a_recording_needs_neither_the_program_nor_its_debug_file(build, run, uftrace, tmp_path):
    shutil.copy(build("values.c", "-pg -g", "gcc"), tmp_path / "prog")
    run("objcopy", "--only-keep-debug", "prog", "prog.dbg")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=prog.dbg", "prog")
    uftrace("record", "--no-event", "-a", "-F", "hues", "./prog")
    (tmp_path / "prog").unlink()
    (tmp_path / "prog.dbg").unlink()
    assert re.fullmatch(r"hues\(RED, BLUE\|GREEN\) = BLUE; /\* \S*values.c:\d+ \*/\n",
                        uftrace("replay", "-f", "none", "--srcline").stdout)


def test_values_in_a_library_loaded_later(build, calls):
    library = build("double scale(const char *unit, double x) { return x * 2; }", "-pg -g -shared -fPIC")
    program = build("""
        #include <dlfcn.h>
        int main(int argc, char **argv)
        { ((double (*)(const char *, double))dlsym(dlopen(argv[1], RTLD_NOW), "scale"))("m", 1.5); }
        """)
    assert 'scale("m", 1.500000) = 3.000000;' in calls("-a", program, library)


@pytest.mark.parametrize("compiler, flags", [("gcc", "-gdwarf-4"), ("gcc", "-g"), ("clang", "-gdwarf-5")])
def test_source_lines_are_relative_to_the_build(run, calls, tmp_path, compiler, flags):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/util.h").write_text("\n\nstatic int twice(int n) { return 2 * n; }\n")
    (tmp_path / "src/a.c").write_text('#include "util.h"\nint main(void)\n{ return twice(0); }\n')
    run(compiler, "-pg", flags, "src/a.c")
    lines = calls("--srcline", "-F", "main", "./a.out", replay=["--srcline"])
    assert lines[:2] == ["main() { /* src/a.c:2 */", "twice(); /* src/util.h:3 */"]


@pytest.mark.parametrize("option, item, complaint", [
    ("-A", "f@arg1/z", "unknown format"),
    ("-A", "f@arg1%rbx", "cannot record '%rbx'"),
    ("-R", "f@arg1", "arguments go with -A"),
])
def test_a_malformed_spec_is_refused_at_the_start(build, uftrace, tmp_path, option, item, complaint):
    assert complaint in uftrace("record", option, item, build("sample.c"), status=1).stderr
    assert not (tmp_path / "uftrace.data").exists()


@pytest.mark.parametrize("item, note", [
    ("laef@arg1", "matches no function; did you mean 'leaf'"),
    ("leaf@arg1/e:none", "no enum is named 'none'"),
    ("leaf@arg1/t1000,arg2/t100", "the last ones are left out"),
])
def test_what_cannot_be_recorded_is_reported(build, uftrace, item, note):
    assert note in uftrace("record", "-A", item, build("sample.c")).stderr
