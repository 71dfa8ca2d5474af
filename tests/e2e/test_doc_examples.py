"""Runs the example commands of the documents and of --help, on programs/manual.cpp."""
import os
import pty
import re
import shlex
import shutil
import signal

import pytest

from conftest import ROOT, UFTRACE, Tool

# test_docs.py follows the tutorial.
DOCUMENTS = sorted({ROOT / "README.md", *ROOT.glob("doc/*.md")} - {ROOT / "doc/tutorial.md"})
# These need root, an address or a program that a test does not have, so only their options are checked.
OUT_OF_REACH = re.compile(r"^sudo |--listen| postgres ")
PROCESS_ID = re.compile(r"\b1234\b|\bPID\b|\$\(pidof [\w-]+\)")
COMPLAINT = re.compile("matches no|no effect|was not called|there are no")
PYTHON_PROGRAM = "#!/usr/bin/python3\nimport json\ndef handle(): return json.loads('[1]')\nhandle()\n"


def examples_in(text):
    """Commands in code blocks, and the complete reading commands in the prose."""
    lines = re.findall(r"^    (?:\w*\$ +)?((?:sudo )?uftrace .*?)(?: &| +# .*)?$", text, re.MULTILINE)
    return lines + re.findall(r"`(uftrace (?:report|graph|info) [-a-z0-9_, ]+)`", text)


def examples_in_the_help():
    text = re.sub(r"\n {30}", " ", Tool(UFTRACE, ROOT)("--help").stdout)
    examples = re.findall("Example: (.*)", text)
    assert examples
    return examples


EXAMPLES = sorted({*examples_in_the_help(), *(line for path in DOCUMENTS for line in examples_in(path.read_text()))})


@pytest.fixture(scope="module")
def scene(tmp_path_factory, build):
    """A folder with every file that an example names."""
    folder = tmp_path_factory.mktemp("scene")
    program = build("manual.cpp", f"-g -I{ROOT}/include -DUFTRACE_PROFILE_ALL_BRANCHES -lz")
    for name in ("a.out", "prog", "server", "shop"):
        (folder / name).symlink_to(program)
    for script in (ROOT / "examples/scripts").iterdir():
        (folder / script.name).symlink_to(script)
    for name, text in [("app.py", PYTHON_PROGRAM), ("server.py", PYTHON_PROGRAM),
                       ("start-server.sh", "#!/bin/sh\n./app.py\n")]:
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    Tool(UFTRACE, folder)("record", "-a", "-E", "shop:.*", "./prog")
    for name in ("before", "after", "traces/boot"):
        shutil.copytree(folder / "uftrace.data", folder / name)
    return folder


def with_its_peer(command, servers):
    """Starts the process or the receiver that the command needs, and names it there."""
    if PROCESS_ID.search(command):
        recorder = [] if re.match("uftrace (attach|top)", command) else [UFTRACE, "record", "--ring=1M", "-d", "ring"]
        return PROCESS_ID.sub(servers.start([*recorder, "./server", "serve"]).stdout.readline().strip(), command)
    if "--host" in command:
        port = re.search(r"port (\d+)", servers.start([UFTRACE, "recv", "--port=0"]).stderr.readline())[1]
        return command.replace("--host", f"--port={port} --host")
    return command.replace("uftrace recv", "uftrace recv --port=0")


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(scene, servers, run, uftrace, tmp_path, request, example):
    if OUT_OF_REACH.search(example):
        assert uftrace("--help", *shlex.split(example.partition("uftrace ")[2])).stderr == ""
        return
    if " -S " in example:
        request.getfixturevalue("embedded_python")
    shutil.copytree(scene, tmp_path, symlinks=True, dirs_exist_ok=True)
    command = with_its_peer(example, servers)
    environment = {"PATH": f"{os.path.dirname(UFTRACE)}:/usr/bin:/bin", "BROWSER": "true", "TERM": "xterm"}
    if re.match("uftrace (attach|top.* -p)", command):
        command += " --duration=50ms"
    if command.startswith("uftrace recv"):
        receiver = servers.start(["sh", "-c", f"exec {command}"], env={**os.environ, **environment})
        assert "listening" in receiver.stderr.readline()
        log = receiver.finish(by_signal=signal.SIGTERM)[1]
    elif command.startswith("uftrace tui"):
        controller, terminal = pty.openpty()
        with open(controller, "wb", buffering=0) as keys, open(terminal):
            keys.write(b"q\n")
            log = run("sh", "-c", command, env=environment, stdin=terminal, stdout=terminal).stderr
    else:
        log = run("sh", "-c", command, env=environment).stderr
    assert not COMPLAINT.search(log), log
