"""Every compiler, linker and optimisation level. `make check-toolchains` installs them and runs this."""
import itertools
import json
import os
from pathlib import Path

import pytest

from conftest import ROOT, Tool

HERE = Path(__file__).resolve().parent
CONDA = Path(os.environ["UFTRACE_CONDA"]).resolve()

# The C driver, the C++ driver, and where its lld is.
COMPILERS = {
    "gcc-12": ("gcc-12", "g++-12", "/usr/bin"),
    "clang-14": ("clang-14", "clang++-14", "/usr/lib/llvm-14/bin"),
    "clang-19": ("clang-19", "clang++-19", "/usr/lib/llvm-19/bin"),
    "gcc-newest": (next(CONDA.glob("bin/*-gnu-gcc")), next(CONDA.glob("bin/*-gnu-g++")), "/usr/bin"),
}
LINKERS = ["bfd", "gold", "lld", "mold"]
LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os", "-O2 -flto"]
MODES = {
    "pg": "-pg",
    "fentry": "-pg -mfentry",
    "cyg": "-finstrument-functions",
    "sleds": "-fpatchable-function-entry=5",
    "plain": "",
}


def combinations():
    """All of them, in C and C++ by turns. lld cannot load gcc's LTO plugin."""
    for compiler, linker, level, mode in itertools.product(COMPILERS, LINKERS, LEVELS, MODES):
        turn = LINKERS.index(linker) + LEVELS.index(level)
        if not (compiler.startswith("gcc") and linker == "lld" and "-flto" in level):
            yield compiler, linker, level, mode, "c++" if turn % 2 else "c"


def linker_flags(compiler, linker, folder):
    """Offers the linker in a folder of its own, since -B would also choose the assembler."""
    if linker != "bfd":
        (folder / f"ld.{linker}").symlink_to(f"{COMPILERS[compiler][2]}/ld.{linker}" if linker == "lld"
                                             else f"/usr/bin/ld.{linker}")
    return f"-B{folder} -fuse-ld={linker}"


def check_trace(uftrace, run, program, *options):
    untraced = run(program)
    traced = uftrace("record", "--logfile=log", *options, program)
    assert (traced.stdout, traced.stderr) == (untraced.stdout, untraced.stderr)
    expected = {name: int(count) for name, count in map(str.split, traced.stdout.splitlines())}
    rows = json.loads(uftrace("report", "--format=json").stdout)["functions"]
    assert {row["name"]: row["call"] for row in rows if row["name"] in expected} == expected


@pytest.mark.parametrize("compiler, linker, level, mode, language", combinations())
def test_calls_are_counted(uftrace, run, tmp_path, compiler, linker, level, mode, language):
    flags = f"-x {language} {level} {MODES[mode]} -pthread {linker_flags(compiler, linker, tmp_path)}"
    if compiler == "gcc-newest":
        flags += f" -Wl,-rpath,{CONDA}/lib"
    run(COMPILERS[compiler][language == "c++"], *flags.split(), HERE / "counted.c", "-o", "counted")
    check_trace(uftrace, run, "./counted", *(["-P", "."] if mode in ("sleds", "plain") else []))


@pytest.mark.parametrize("instrumented", [False, True])
@pytest.mark.parametrize("level", ["0", "1", "2", "3", "s", "3 -Clto"])
@pytest.mark.parametrize("linker", LINKERS)
def test_rust(uftrace, run, linker, level, instrumented):
    flags = f"-Copt-level={level} -Clink-arg=-fuse-ld={linker} {'-Zinstrument-mcount' * instrumented}"
    run("rustc", *flags.split(), HERE / "counted.rs", env={"RUSTC_BOOTSTRAP": "1"})
    check_trace(uftrace, run, "./counted", *([] if instrumented else ["-P", "."]))


@pytest.mark.parametrize("compiler, linker", zip(COMPILERS, ["gold", "mold", "lld", "bfd"]))
def test_our_build_has_no_warning_and_works(run, tmp_path, monkeypatch, compiler, linker):
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    command = str(COMPILERS[compiler][0])
    if compiler == "gcc-newest":  # it has a C library of its own, and ours needs the system's
        triple = run("gcc", "-dumpmachine").stdout.strip()
        command += f" --sysroot=/ -B/usr/lib/{triple} -idirafter /usr/include/{triple}"
    run(ROOT / "configure", f"CC={command}", f"LDFLAGS={linker_flags(compiler, linker, tmp_path)}")
    assert "warning" not in run("make", "-sk", "WERROR=1", "all", "unit-tests", timeout=1800).stderr
    run("g++", "-xc++", "-O2", HERE / "counted.c", "-o", "counted")
    check_trace(Tool(tmp_path / "uftrace", tmp_path), run, "./counted", "-P", ".")
