"""Fixtures for the end-to-end tests.

Commands run in the test's own temporary directory, so `uftrace.data` needs no path. $UFTRACE names the
binary under test, which is how the sanitizer build is swapped in.
"""
import hashlib
import os
import platform
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest


ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).resolve().parent / "programs"
UFTRACE = os.path.abspath(os.environ.get("UFTRACE", ROOT / "uftrace"))
ORACLE = "/usr/bin/uftrace"
SANITIZER_MARKS = ("ERROR: AddressSanitizer", "ERROR: LeakSanitizer", ": runtime error: ")
IS_X86 = platform.machine() == "x86_64"
on_x86 = pytest.mark.skipif(not IS_X86, reason="x86-64 code")
X86_FLAGS = {"-mfentry", "-mnop-mcount", "-fcf-protection", "-Wl,-z,ibtplt"}

# The user's own settings would change what the tests see.
for variable in ("DEBUGINFOD_URLS", "NO_COLOR", "UFTRACE_DATA"):
    os.environ.pop(variable, None)


def words(arguments):
    return shlex.split(arguments) if isinstance(arguments, str) else [str(word) for word in arguments]


def wait_until(probe, describe=lambda: ""):
    """Returns the probe's first true result. After a minute it fails with what `describe` returns."""
    deadline = time.monotonic() + 60
    while not (result := probe()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.01)
    return result


class Tool:
    """Runs one binary: tool("report", "-s", "call") returns the CompletedProcess.

    The exit status must equal `status`, unless that is None. `env` adds to the environment. Output is text,
    with undecodable bytes as surrogates, unless text=False. Other keywords go to subprocess.Popen.
    """

    def __init__(self, path, cwd):
        self.path, self.cwd = str(path), cwd

    def __call__(self, *arguments, status=0, env=None, timeout=120, text=True, input=None, **popen):
        command = [self.path, *(word for word in words(arguments) if IS_X86 or word not in X86_FLAGS)]
        if self.path in os.environ.get("MISSING_TOOLS", "").split():
            pytest.skip(f"{self.path} is not in the emulated machine")
        stdin = subprocess.DEVNULL if input is None else subprocess.PIPE
        popen = {"cwd": self.cwd, "stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
        if text:
            popen.update(encoding="utf-8", errors="surrogateescape")
        environment = {**os.environ, **(env or {})}
        with subprocess.Popen(command, env=environment, start_new_session=True, **popen) as process:
            try:
                stdout, stderr = process.communicate(input, timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        log = stderr.decode(errors="replace") if isinstance(stderr, bytes) else stderr or ""
        assert not any(mark in log for mark in SANITIZER_MARKS), log
        assert status in (None, process.returncode), f"{shlex.join(command)}: {process.returncode}\n{log}"
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def at(self, cwd):
        return Tool(self.path, cwd)


@pytest.fixture
def uftrace(tmp_path):
    return Tool(UFTRACE, tmp_path)


@pytest.fixture
def oracle(tmp_path):
    """Debian's uftrace 0.13."""
    return Tool(ORACLE, tmp_path)


@pytest.fixture
def run(tmp_path):
    """run(program, *arguments) runs any other program the same way."""
    return lambda program, *arguments, **keywords: Tool(program, tmp_path)(*arguments, **keywords)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build(source, flags="-pg", compiler=None, name=None, cxx=False) returns the binary's path.

    `source` is a Path, the name of a file in programs/, or the code itself (C, or C++ with cxx=True). The
    flags follow it, so they can name libraries. Each distinct build is made once: do not change the result.
    """
    base = tmp_path_factory.mktemp("programs")

    def compile_once(source, flags="-pg", compiler=None, name=None, cxx=False):
        folder = base / hashlib.sha1(repr((source, flags, compiler, name, cxx)).encode()).hexdigest()[:12]
        folder.mkdir(exist_ok=True)
        if isinstance(source, Path) or not any(character.isspace() for character in source):
            path = PROGRAMS / source
        else:
            path = folder / f"{name or 'prog'}.{'cpp' if cxx else 'c'}"
            path.write_text(source)
        binary = folder / (name or path.stem)
        if not binary.exists():
            compiler = compiler or ("g++" if path.suffix in (".cpp", ".cc") else "gcc")
            Tool(compiler, folder)(path, "-o", binary, *words(flags))
        return binary

    return compile_once


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """recorded(binary, options="", by_oracle=False, arguments="") returns a recording's directory.

    Each distinct recording is made once and shared between tests: copy it before changing it.
    """
    directories = {}

    def record_once(binary, options="", by_oracle=False, arguments=""):
        key = repr((binary, options, by_oracle, arguments))
        if key not in directories:
            tool = Tool(ORACLE if by_oracle else UFTRACE, tmp_path_factory.mktemp("recording"))
            tool("record", *words(options), binary, *words(arguments))
            directories[key] = tool.cwd / "uftrace.data"
        return directories[key]

    return record_once


@pytest.fixture
def embedded_python(monkeypatch):
    """Python keeps memory to the end in places where LeakSanitizer does not look."""
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")


@pytest.fixture
def servers(build, tmp_path):
    """Starts programs in the background, and ends them with the test."""
    from servers import Servers
    group = Servers(build, tmp_path)
    yield group
    group.end_all()
