"""The command line, option files, and where output goes."""
import os
import pty
import re
import signal
import subprocess

import pytest

from conftest import wait_until
from synthetic import Call, write_recording, write_sample


@pytest.fixture
def data(tmp_path):
    return write_sample(tmp_path / "uftrace.data")


@pytest.mark.parametrize("spelling", [
    "report --sort=call --depth=2", "report --sort call --dep 2", "-s call -D2 report", "-D 2 report -scall",
    "report -D 9 -D 2 --sort CALL", "report -vs call -D 2 --"])
def test_spellings(uftrace, data, spelling):
    expected = uftrace("report", "-s", "call", "-D", "2").stdout
    assert uftrace(*spelling.split()).stdout == expected != uftrace("report").stdout


@pytest.mark.parametrize("command, message", [
    ("report --dept-h 2", "did you mean '--depth'"),
    ("report --no", "--no is ambiguous"),
    ("report -9", "unknown option -9"),
    ("report --depth", "--depth needs a value"),
    ("report --no-pager=1", "takes no value"),
    ("report -D deep", "--depth: 'deep' is not a whole number"),
    ("report -t 5parsecs", "'5parsecs' is not a time"),
    ("report --color=maybe", "'maybe' is not one of yes, no, auto"),
    ("replay --format=csv", "'csv' is not one of normal, html"),
    ("report --opt-file missing", "cannot read missing"),
    ("report uftrace.data", "use -d DIR"),
    ("report main", "no use for 'main'; --help"),
    ("reprot", "did you mean 'report'?"),
    ("help report", "did you mean '--help'?"),
    ("record -depth 3 true", "did you mean --depth?"),
    ("record -d --force true", "--data needs a value"),
    ("report -F -D 2", "--filter needs a value"),
    ("record --duration 5 true", "'5' needs a unit"),
    ("record --ring 1M -T f@snapshot=50 true", "'50' needs a unit"),
    ("record --max-size 100 true", "sizes take K, M or G"),
    ("record --with-syms missing true", "cannot read missing"),
    ("report -o missing/file", "cannot write missing/file"),
])
def test_mistakes_are_named(uftrace, data, command, message):
    result = uftrace(*command.split(), status=1)
    assert message in result.stderr and not result.stdout
    assert [path.name for path in data.parent.iterdir()] == [data.name]


def test_an_option_of_another_command_is_noted(uftrace, data):
    assert "--avg-self has no effect on graph" in uftrace("graph", "--avg-self").stderr
    assert "--diff-policy has no effect without --diff" in uftrace("report", "--diff-policy=full").stderr


def test_the_debug_log(uftrace, data, tmp_path):
    assert "session: uftrace.data is in uftrace's format" in uftrace("report", "-v").stderr
    assert uftrace("report", "--debug-domain=symbol:2", "--logfile=log").stderr == ""
    assert (tmp_path / "log").read_text() == "uftrace: symbol: /opt/prog has 6 symbols\n"


def test_help_lists_only_the_commands_options(uftrace):
    assert "--histogram" in uftrace("report", "-h").stdout
    assert "--histogram" not in uftrace("graph", "--help").stdout
    assert "  report " in uftrace().stdout
    assert uftrace("-V").stdout.startswith("uftrace v")


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_option_file(uftrace, data, tmp_path, encoding, newline):
    lines = ["# for reports", "report", "", "  -s 'call'  # most first", '-F "top" -d uftrace.data', "--force"]
    (tmp_path / "options").write_bytes(newline.join(lines).encode(encoding))
    result = uftrace("--opt-file", "options")
    assert (result.stdout, result.stderr) == (uftrace("report", "-s", "call", "-F", "top").stdout, "")
    assert uftrace("graph", "--opt-file", "options").stdout == uftrace("graph", "-F", "top").stdout


def test_option_file_with_an_open_quote(uftrace, data, tmp_path):
    (tmp_path / "options").write_text("-D 2\n-F 'top\n")
    assert "options: line 2" in uftrace("report", "--opt-file", "options", status=1).stderr


def test_saved_options_yield_to_the_command_line(uftrace, data):
    everything, filtered = uftrace("report").stdout, uftrace("report", "-t", "5us").stdout
    (data / "default.opts").write_text("-t 5us\n")
    assert uftrace("report").stdout == filtered != everything
    assert uftrace("report", "-t", "1ns").stdout == everything


def test_saved_threshold_does_not_hide_calls_that_a_trigger_kept(uftrace, build, recorded):
    directory = recorded(build("sample.c", "-pg -g"), "-t 1ms -T leaf@trace", by_oracle=True)
    assert "leaf" in uftrace("report", "-d", directory).stdout


def test_saved_options_cannot_write_files(uftrace, data, tmp_path):
    (data / "default.opts").write_text("-o stolen --logfile log\n")
    assert "main" in uftrace("report").stdout
    assert sorted(os.listdir(tmp_path)) == ["uftrace.data"]


def test_default_directories(uftrace, data, tmp_path):
    expected = uftrace("report").stdout
    assert uftrace.at(data)("report").stdout == expected
    data.rename(tmp_path / "ftrace.dir")
    assert uftrace("report").stdout == expected


def test_write_errors(uftrace, data):
    with open("/dev/full", "w") as full:
        assert "No space left" in uftrace("report", stdout=full, status=1).stderr
    reader, writer = os.pipe()
    os.close(reader)
    assert uftrace("report", stdout=writer).stderr == ""
    os.close(writer)


def test_a_failed_command_keeps_the_old_file(uftrace, data, tmp_path):
    (tmp_path / "out").write_text("precious")
    uftrace("graph", "-o", "out", "--task", "main", status=1)
    assert (tmp_path / "out").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["out", "uftrace.data"]


def test_a_terminal_gets_colour_and_the_pager(uftrace, tmp_path):
    write_recording(tmp_path / "uftrace.data", [Call("slow", 2 * 10**6)])
    controller, terminal = pty.openpty()
    environment = {"PAGER": "cat >paged", "TERM": "xterm", "NO_COLOR": ""}
    uftrace("report", "--no-pager", stdout=terminal, env=environment)
    assert not (tmp_path / "paged").exists()
    uftrace("report", stdout=terminal, env=environment)
    assert "2.000 \033[32mms\033[0m" in (tmp_path / "paged").read_text()
    assert "pager" in uftrace("report", stdout=terminal, env={"PAGER": "./absent"}, status=1).stderr
    assert "-o FILE" in uftrace("dump", "--format=pprof", stdout=terminal, status=1).stderr
    uftrace("report", stdout=subprocess.DEVNULL, env={"PAGER": "./absent"})
    os.close(controller)
    os.close(terminal)


# What uftrace 0.19 takes, by the commands that it is for. A letter comes before the colon.
ORIGINAL_OPTIONS = {
    "record replay report graph dump info script tui recv live": """d:data=x color=no no-pager v:verbose debug
        debug-domain=symbol logfile=log usage V:version""",
    "record live replay report graph dump script tui": """F:filter=f N:notrace=f C:caller-filter=f L:loc-filter=f
        D:depth=1 t:time-filter=1us Z:size-filter=1 T:trigger=f@trace match=glob trace=off disable no-libcall
        no-event no-sched srcline with-syms=. demangle=full""",
    "live replay report graph dump script tui": """H:hide=f no-sched-preempt kernel-full kernel-only
        kernel-skip-out event-full tid=1 r:time-range=1ms~ format=normal""",
    "record live": """A:argument=f R:retval=f a:auto-args P:patch=f U:unpatch=f E:Event=a:b W:watch=cpu
        signal=USR1@finish S:script=empty.py l:nest-libcall force e:estimate-return max-stack=9 clock=boot
        b:buffer=1M num-thread=1 rt-prio=1 keep-pid no-randomize-addr no-pltbind libmcount-path=x library-path=x
        libmcount-single nop time g:agent k:kernel K:kernel-depth=1 kernel-buffer=1M""",
    "replay live": """flat no-merge no-comment libname task-newline column-view column-offset=1 no-callsite
        no-args f:output-fields=tid""",
    "live": "p:pid=1 record report list-event",
    "record": "host=localhost port=1",
    "recv": "port=1 run-cmd=true",
    "report": "s:sort=call avg-total avg-self diff=x diff-policy=full sort-column=0 task f:output-fields=self",
    "graph": "task f:output-fields=self",
    "dump": "chrome flame-graph graphviz mermaid sample-time=1us no-args",
    "info": "task symbols system",
    "script": "S:script=empty.py record no-args",
    "tui": "report s:sort=call f:output-fields=self",
}


@pytest.mark.parametrize("commands", ORIGINAL_OPTIONS)
def test_every_option_of_the_original_acts_on_its_commands(uftrace, tmp_path, commands):
    (tmp_path / "empty.py").touch()
    words = []
    for item in ORIGINAL_OPTIONS[commands].split():
        letter, name, value = re.fullmatch(r"(?:(\w):)?([\w-]+)(?:=(.*))?", item).groups()
        for spelling in [f"--{name}"] + ([f"-{letter}"] if letter else []):
            words += [spelling] + ([value] if value else [])
    for command in commands.split():
        notes = uftrace(command, "--help", *words).stderr
        if (tmp_path / "log").exists():
            notes += (tmp_path / "log").read_text()
        # These two have only one kind of output.
        idle = ["--format"] if command in ("script", "tui") and "--format" in words else []
        assert re.findall(r"(\S+) has no effect", notes) == idle, command


MANY_CALLS = "void f(void) {} int main(void) { for (int i = 0; i < 3000000; i++) f(); }"


@pytest.mark.parametrize("kind", ["chrome", "ctf"])
def test_an_interrupted_export_leaves_nothing(uftrace, servers, build, recorded, tmp_path, kind):
    process = servers.start([uftrace.path, "dump", "-d", recorded(build(MANY_CALLS)), "--format", kind, "-o", "out"])
    wait_until(lambda: any(path.is_file() and path.stat().st_size for path in tmp_path.rglob("*")))
    process.terminate()
    process.wait()
    assert [path.name for path in tmp_path.iterdir()] == ([] if process.returncode else ["out"])


def test_an_interrupted_live_replay_leaves_nothing(uftrace, servers, build, tmp_path):
    process = servers.start([uftrace.path, build(MANY_CALLS)], env={**os.environ, "TMPDIR": str(tmp_path)})
    assert "DURATION" in process.stdout.readline() and list(tmp_path.iterdir())
    process.finish(-signal.SIGTERM, by_signal=signal.SIGTERM)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_file_is_not_replaced(uftrace, data, tmp_path):
    (tmp_path / "kept").touch(0o444)
    assert "Permission denied" in uftrace("report", "-o", "kept", status=1).stderr
