"""Python programs. $UFTRACE_PYTHONS lists other interpreters to test; `make check-pythons` sets it."""
import json
import os
import re
import signal
import subprocess
import sys
import sysconfig
from textwrap import dedent, indent

import pytest
from conftest import PROGRAMS, UFTRACE
from trace_text import call_counts, call_tree

PYTHONS = os.environ.get("UFTRACE_PYTHONS", sys.executable).split()
UNSUPPORTED = os.environ.get("UFTRACE_UNSUPPORTED_PYTHONS", "").split()

SAMPLE = """
    import json
    class K:
        def m(self, n):
            return len(json.dumps(n))
    def key(n):
        return -n
    def f(n):
        K().m(n)
        return sorted([n], key=key)
    def main():
        f(1)
        f(2)
    main()
"""
CALL_OF_F = """\
f() {
  K.m() {
    json.dumps();
    builtins.len();
  }
  builtins.sorted() {
    key();
  }
}
"""


@pytest.fixture(params=PYTHONS)
def python(request):
    return request.param


@pytest.fixture
def write(tmp_path):
    def write_file(name, text, first_line=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(first_line + dedent(text))
        path.chmod(0o755)
        return f"./{name}"

    return write_file


@pytest.fixture
def tree(uftrace):
    """tree(*arguments) records, and gives the replay without its columns and comments."""
    def record_and_replay(*arguments, replay=(), **keywords):
        uftrace("record", *arguments, **keywords)
        return uftrace("replay", "-f", "none", "--no-comment", "--no-event", *replay).stdout

    return record_and_replay


def test_names_and_library_calls(tree, write, python):
    text = tree(python, write("x.py", SAMPLE))
    assert text.startswith("__main__.<module>() {\n  importlib._bootstrap._find_and_load();\n")
    assert text.endswith("  main() {\n" + indent(CALL_OF_F * 2, "    ") + "  }\n}\n")


def test_ways_to_start(tree, run, write, python, tmp_path):
    run(python, "-m", "venv", "--without-pip", "env")
    write("x.py", SAMPLE)
    write("app/__main__.py", SAMPLE)
    commands = [
        [write("direct.py", SAMPLE, f"#!{python}")],
        [write("found.py", SAMPLE, "#!/usr/bin/env python3")],
        ["env/bin/python", "x.py"],
        ["python3", "-m", "x"],
        [python, "-I", "-X", "dev", "x.py"],
        [python, "app"],
        [python, "-c", dedent(SAMPLE)],
        ["--python=yes", write("wrapper", "python3 x.py; true", "#!/bin/sh\n")],
    ]
    path = {"PATH": f"{tmp_path}/env/bin:{os.environ['PATH']}"}
    for command in commands:
        assert tree("-F", "f", *command, env=path) == CALL_OF_F * 2, command


def test_what_counts_as_the_programs_own_code(tree, run, write, python, tmp_path):
    run(python, "-m", "venv", "--without-pip", "env")
    packages = next(tmp_path.glob("env/lib/python3.*/site-packages")).relative_to(tmp_path)
    nested = "def inner(): pass\ndef outer(): inner()\n"
    write(f"{packages}/installed/__init__.py", nested)
    write(f"{packages}/installed/__main__.py", "import installed\ninstalled.outer()")
    write("own/part.py", nested)
    write("x.py", "import installed, own.part\ninstalled.outer()\nown.part.outer()")
    assert tree("-F", r"\.outer", "env/bin/python", "x.py") == \
        "installed.outer();\nown.part.outer() {\n  own.part.inner();\n}\n"
    assert tree("-F", r"\.outer", "env/bin/python", "-m", "installed") == \
        "installed.outer() {\n  installed.inner();\n}\n"


def test_counts_are_exact(uftrace, python):
    result = uftrace("record", python, PROGRAMS / "python/counted.py")
    expected, found = json.loads(result.stdout), call_counts(uftrace)
    assert len(expected) == 19 and not result.stderr
    assert {name: found.get(name) for name in expected} == expected
    top = uftrace("replay", "-f", "none", "--no-event", "-D", "1").stdout
    assert re.findall(r"(\S+)\(\)", top) == ["__main__.<module>"] + ["work"] * 8


@pytest.mark.parametrize("seed", range(3))
def test_random_calls_nest_as_the_program_logs_them(uftrace, python, seed):
    command = [python, PROGRAMS / "python/random_calls.py", str(seed)]
    log = uftrace("record", *command).stdout.splitlines()
    shown = ["--no-event", "--no-libcall", "-f", "none", "--no-merge", "--no-comment", "-F", "^step_"]
    replay = uftrace("replay", *shown, "-N", "pick").stdout
    assert len(log) > 500 and replay.splitlines() == log

    options = ["-F", "step_generator", "-N", "step_failing", "-D", "3"]
    afterwards = uftrace("replay", "--no-event", "-f", "none", *options).stdout
    uftrace("record", *options, *command)
    assert uftrace("replay", "--no-event", "-f", "none").stdout == afterwards


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(uftrace, write, python, method):
    write("tasks.py", "def leaf(): pass\ndef task(n):\n    for _ in range(n): leaf()")
    uftrace("record", python, write("x.py", f"""
        import multiprocessing, tasks
        def work(n):
            tasks.task(n)
        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                pool.map(work, range(10))
    """))
    found = call_counts(uftrace)
    assert (found["work"], found["tasks.task"], found["tasks.leaf"]) == (10, 10, 45)


@pytest.mark.parametrize("ending, status", [
    ("os._exit(3)", 3), ("os.kill(os.getpid(), 9)", 137), ("1 / 0", 1),
])
def test_sudden_ends_lose_nothing(uftrace, write, python, ending, status):
    source = f"import os\ndef f(): pass\ndef main():\n    for _ in range(1000): f()\n    {ending}\nmain()"
    uftrace("record", python, write("x.py", source), status=status)
    found = call_counts(uftrace)
    assert (found["f"], found["main"]) == (1000, 1)


@pytest.mark.parametrize("options, expected", [
    ("-F main -D 2", "main() {\n  f();\n  f();\n}\n"),
    ("-F f -N K.m -N builtins.sorted", "f();\nf();\n"),
    ("-F f --no-libcall", "f() {\n  K.m();\n  key();\n}\n" * 2),
    ("-F f@if:arg1==2", CALL_OF_F),
    ("-F f@if:arg2==2", ""),
    ("-F f -C key", "f() {\n  builtins.sorted() {\n    key();\n  }\n}\n" * 2),
])
def test_filters(tree, write, python, options, expected):
    assert tree(*options.split(), python, write("x.py", SAMPLE)) == expected


def test_time_filter_and_source_lines(uftrace, write, python, tmp_path):
    source = "import time\ndef quick(): pass\ndef slow():\n    time.sleep(0.6)\nquick()\nslow()"
    uftrace("record", "-t", "500ms", "--srcline", python, write("x.py", source))
    assert set(call_counts(uftrace)) == {"__main__.<module>", "slow", "time.sleep"}
    assert re.search(r"slow\(\) { /\* \S*x.py:3 \*/", uftrace("replay", "--srcline").stdout)


def test_nested_library_calls(tree, write, python):
    text = tree("-l", "-F", "json.dumps", write("x.py", SAMPLE, f"#!{python}"))
    assert text.splitlines()[:3] == \
        ["json.dumps() {", "  json.encoder.JSONEncoder.encode() {", "    builtins.isinstance();"]


def test_a_filter_that_matches_nothing_is_reported(uftrace, write, python):
    assert "main" in uftrace("record", "-F", "mian", python, write("x.py", SAMPLE)).stderr


def test_filters_change_while_it_runs(uftrace, write, python, tmp_path):
    write("x.py", """
        import os, sys
        def f(): pass
        def g(): pass
        def serve():
            f(); g()
            print(os.getpid(), flush=True)
        serve()
        for line in sys.stdin:
            serve()
    """)
    command = ["timeout", "60", UFTRACE, "record", python, "x.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for options in ["-N g", "--trace=off", "--trace=on"]:
            uftrace("-p", int(process.stdout.readline()), *options.split())
            process.stdin.write(b"\n")
            process.stdin.flush()
        process.communicate()
    found = call_counts(uftrace)
    assert (found["f"], found["g"]) == (3, 1)


def test_values_run_none_of_the_programs_code(tree, write, python):
    write("x.py", r"""
        import os
        class Trap(int):
            def __repr__(self): os._exit(9)
            __str__ = __len__ = __index__ = __getattribute__ = __repr__
        def f(value): return value
        def g(a, b=2, *rest, c, **more):
            return lambda: a
        def wide(a, b, c, d, e, f, g, h, i, j, k, l): pass
        for value in (-5, 2**64 - 1, 2**100, 2.5, True, None, "é\n€😀", b"\0a", [1], {},
                      Trap(), Trap, "x" * 999):
            f(value)
        g(1, 3, 4, 5, c=6, d=7)
        wide(*["é" * 200] * 12)
    """)
    shown = ["-5", "18446744073709551615", "<int bits=101>", "2.5", "True", "None", r'"é\n€😀"', r'b"\0a"',
             "<list len=1>", "<dict len=0>", "<Trap>", "<class Trap>", f'"{"x" * 96}..."']
    *lines, wide = tree("-a", "-F", "^(f|g|wide)$", python, "x.py").splitlines()
    assert lines == [f"f({text}) = {text};" for text in shown] + \
        ["g(1, 3, 6, <tuple len=2>, <dict len=1>) = <function>;"]
    assert re.fullmatch(r'wide\(("é+\.\.\."(, )?){12}\) = None;', wide)
    assert tree("-A", "g@arg3,arg9", "-F", "g", python, "x.py") == "g(6);\n"
    assert tree("-R", "g", "-F", "g", python, "x.py") == "g() = <function>;\n"


def test_native_calls_nest_under_python_calls(tree, build, write, python):
    flags = f"-O2 -shared -fPIC -I{sysconfig.get_path('include')}"
    folder = build("python/extension.c", flags, name="extension.so").parent
    write("x.py", """
        import extension
        def inner(): pass
        def fails(): raise KeyError
        def outer():
            try: extension.apply(fails)
            except KeyError: extension.apply(inner)
        outer()
    """)
    nest = ("  extension.apply() {\n    native_apply() {\n      call_back() {\n"
            "        %s();\n      }\n    }\n  }\n")
    assert tree("-P", ".@extension", "-F", "outer", python, "x.py", env={"PYTHONPATH": str(folder)}) == \
        "outer() {\n" + nest % "fails" + nest % "inner" + "}\n"


@pytest.mark.parametrize("option", ["--force", "-l", "-PPy_RunMain", "--python=no"])
def test_the_interpreter_as_a_native_program(uftrace, write, python, option):
    uftrace("record", option, "-D", "4", python, "-S", write("x.py", "def f(): pass\nf()"))
    found = call_counts(uftrace)
    assert found and "f" not in found


def test_both_kinds_of_function(tree, write, python):
    write("x.py", "def key(n): return n\ndef f(): sorted([1], key=key)\nf()")
    text = tree("--python=yes", "-P", ".", "-a", "-F", "f", python, "-S", "x.py")
    assert re.search(r"\n  builtins.sorted\(\) {\n(    .*\n)+     +key\(1\) {\n(    .*\n)+  }\n", text)
    assert text.endswith("\n} = None;\n")


def test_the_program_cannot_tell(uftrace, run, write, python):
    write("x.py", """
        import os, sys, threading
        events = []
        sys.addaudithook(lambda event, arguments: events.append(event))
        def look(text):
            return sys.getprofile(), sys.gettrace(), sys.getsizeof(text), sys.getrefcount(text)
        thread = threading.Thread(target=lambda: print(look("é" * len(sys.argv))))
        thread.start()
        thread.join()
        print(sys.argv, sys.orig_argv, sys.path, sorted(sys.modules), sys.flags, sorted(globals()), events)
        print(dict(os.environ), os.listdir("/proc/self/fd"), threading.active_count())
        look(1 / 0)
    """)
    plain = run(python, "x.py", "a b", status=1)
    traced = uftrace("record", "-a", python, "x.py", "a b", status=1)
    assert (traced.stdout, traced.stderr) == (plain.stdout, plain.stderr)


def test_the_programs_own_profilers_go_on_working(uftrace, write, python):
    result = uftrace("record", python, write("x.py", """
        import cProfile, pstats, sys
        def f(): pass
        with cProfile.Profile() as profile:
            f(); f()
        print([row[0] for key, row in pstats.Stats(profile).stats.items() if key[2] == "f"])
        seen = []
        sys.setprofile(lambda frame, event, argument: seen.append((event, frame.f_code.co_name)))
        f()
        sys.setprofile(None)
        f()
        print(seen.count(("call", "f")))
    """))
    assert result.stdout == "[2]\n1\n" and call_counts(uftrace)["f"] == 4


def test_a_thread_that_is_lost_to_a_profiler_is_reported(uftrace, write, python):
    result = uftrace("record", python, write("x.py", """
        import sys, threading
        def f(): pass
        def work():
            sys.setprofile(None)
            f()
        threading.Thread(target=work).start()
        print(sys.version_info >= (3, 12))
    """))
    is_monitored = result.stdout == "True\n"
    assert ("f" in call_counts(uftrace)) == is_monitored
    assert ("set a profile function" in result.stderr) != is_monitored


def test_attaching(uftrace, servers, write, python):
    server = servers.start([python, write("x.py", """
        import json, os, sys, threading
        def handle(n):
            return json.dumps(n)
        def answer(count):
            for n in range(count):
                handle(n)
        def serve():
            for line in sys.stdin:
                answer(int(line))
                thread = threading.Thread(target=answer, args=[int(line)])
                thread.start()
                thread.join()
                print(os.getpid(), flush=True)
            print(sys.version_info >= (3, 12) and sys.monitoring.get_tool(4) or None, sys.getprofile())
        worker = threading.Thread(target=serve)
        worker.start()
        worker.join()
    """)])
    server.program_pid = int(server.ask("1"))
    for options, then in [([], "detach"), (["-a"], "idle"), ([], "kill"), (["-F", "answer"], "detach")]:
        tracer = servers.attach(server, *options)
        server.ask("50")
        if then == "kill":
            tracer.finish(-signal.SIGKILL, signal.SIGKILL)
            continue
        tracer.finish(by_signal=signal.SIGINT)
        found = call_counts(uftrace)
        assert (found["answer"], found["handle"], found["json.dumps"]) == (2, 100, 100)
        if not options:
            assert found["builtins.print"] == 1 and "serve() { /* already running */" in uftrace("replay").stdout
        if then == "detach":
            server.ask("3")
    assert server.finish() == ("None None\n", "")


def test_attaching_to_a_program_that_keeps_the_lock_and_forks(uftrace, servers, write, python):
    server = servers.start([python, write("x.py", """
        import ctypes, os
        libc = ctypes.PyDLL(None)
        def handle(): pass
        while libc.getchar() > 0:
            child = libc.fork()
            for _ in range(5):
                handle()
            if not child:
                os._exit(0)
            os.waitpid(child, 0)
            print(os.getpid(), flush=True)
    """)])
    server.program_pid = int(server.ask(""))
    tracer = servers.attach(server)
    assert len(os.listdir(f"/proc/{server.pid}/task")) == 1
    server.ask("")
    tracer.finish(by_signal=signal.SIGINT)
    assert call_counts(uftrace)["handle"] == 10
    server.finish()


def test_each_greenlet_has_its_own_calls(uftrace, run, write, python):
    if run(python, "-c", "import greenlet", status=None).returncode:
        pytest.skip("this Python has no greenlet")
    uftrace("record", "--no-libcall", python, write("x.py", """
        from greenlet import greenlet, getcurrent
        def leaf(): pass
        def pause(): getcurrent().parent.switch()
        def work():
            pause()
            leaf()
        def between(): pass
        def main():
            workers = list(map(greenlet, [work] * 3))
            for worker in workers + workers:
                worker.switch()
                between()
        main()
    """))
    graph = uftrace("dump", "--format=flame-graph", "--sample-time=1ns").stdout
    assert sorted(line.split()[0] for line in graph.splitlines()) == [
        "__main__.<module>", "__main__.<module>;main", "__main__.<module>;main;between",
        "work", "work;leaf", "work;pause"]
    found = call_counts(uftrace)
    assert [found[name] for name in ("main", "work", "pause", "leaf", "between")] == [1, 3, 3, 3, 6]


def test_an_embedded_interpreter(uftrace, build, write):
    write("plugin.py", "def work(n): return abs(n)")
    program = build("""#include <Python.h>
        int main(void) {
            Py_Initialize();
            PyObject *plugin = PyImport_ImportModule("plugin");
            for (int i = 0; i < 3; i++) PyObject_CallMethod(plugin, "work", "i", i);
            return Py_FinalizeEx();
        }""", f"-pg -I{sysconfig.get_path('include')} -lpython{sysconfig.get_python_version()}")
    uftrace("record", "--python=yes", program, env={"PYTHONPATH": "."})
    assert call_tree(uftrace, "-C", "builtins.abs", "-F", "plugin.work") == " ".join(["plugin.work{builtins.abs}"] * 3)


def test_an_installed_script_runs_code_from_elsewhere(uftrace, write, python):
    write("project/app.py", "def f(): pass\ndef main(): f()")
    uftrace("record", python, write("venv/bin/launch", "import app\napp.main()"), env={"PYTHONPATH": "project"})
    assert call_counts(uftrace)["app.f"] == 1


def test_an_unsupported_version_is_refused(uftrace, build, write):
    source = "const unsigned long Py_Version = 0x03630000; void Py_Initialize(void) {} int main(void) {}"
    future = build(source, "-rdynamic", name="python3.99")
    for interpreter in [future, *UNSUPPORTED]:
        assert "supports Python 3.11 to" in uftrace("record", interpreter, "-c", "1", status=1).stderr
        script = write("x.py", "", f"#!/usr/bin/env {interpreter}\n")
        assert "supports Python 3.11 to" in uftrace("record", script).stderr
        uftrace("record", "--python=no", interpreter, "-c", "1")
