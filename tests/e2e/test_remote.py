"""record --host and recv. Every socket here is on loopback, and belongs to the test."""
import os
import re
import signal
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import SANITIZER_MARKS, UFTRACE

# Makes `rounds` calls, and as many again for each line of input.
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
void tick(void) {}
int main(int argc, char **argv)
{
    char line[8];
    do {
        for (int i = atoi(argv[1]); i > 0; i--)
            tick();
        puts("ticked");
        fflush(stdout);
    } while (fgets(line, sizeof(line), stdin));
    return 3;
}
"""
HELLO, BLOCK, END = 201, 203, 107


class Receiver:
    def __init__(self, cwd, options):
        self.process = subprocess.Popen([UFTRACE, "recv", "--port", "0", "-d", "in", *options], cwd=cwd,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.port = int(self.line().split()[-1])
        self.options = ["--host", "127.0.0.1", "--port", str(self.port)]

    def line(self):
        return self.process.stderr.readline()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def send(self, *messages):
        """Returns what the receiver logs."""
        with self.connect() as connection:
            connection.sendall(b"".join(messages))
            return self.line()

    def stop(self):
        self.process.terminate()
        output, log = self.process.communicate(timeout=20)
        assert self.process.returncode == 0 and not any(mark in log for mark in SANITIZER_MARKS), log
        return output


@pytest.fixture
def receive(tmp_path):
    receivers = []

    def start(*options):
        receivers.append(Receiver(tmp_path, options))
        return receivers[-1]

    yield start
    for receiver in receivers:
        if receiver.process.poll() is None:
            receiver.stop()


def message(kind, payload=b""):
    return struct.pack(">HHI", 0xface, kind, len(payload)) + payload


def hello(name):
    return message(HELLO, struct.pack(">Q", 1) + name)


def legacy_file(name, content=b"x"):
    return message(106, struct.pack(">I", len(name)) + name + content)


def ticks(uftrace, directory):
    row = re.search(r"(\d+) +tick$", uftrace("report", "-d", directory, "-f", "call").stdout, re.M)
    return int(row[1]) if row else 0


def start_sender(tmp_path, receiver, program, rounds):
    sender = subprocess.Popen([UFTRACE, "record", *receiver.options, "-b", "64k", program, str(rounds)],
                              cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True)
    assert sender.stdout.readline() == "ticked\n"
    return sender


def test_many_senders_with_one_name_stay_apart(uftrace, build, receive, tmp_path):
    receiver, program, counts = receive(), build(PROGRAM), [50000 + n for n in range(6)]
    with ThreadPoolExecutor(len(counts)) as pool:
        list(pool.map(lambda count: uftrace("record", *receiver.options, program, count, status=3), counts))
    assert os.listdir(tmp_path) == ["in"]
    assert sorted(ticks(uftrace, path) for path in (tmp_path / "in").iterdir()) == counts
    result = uftrace("info", "-d", "in/uftrace.data.5")
    assert "exited with code: 3" in result.stdout and not result.stderr
    assert (tmp_path / "in/uftrace.data").stat().st_mode & 0o077 == 0


def test_the_original_can_send(uftrace, oracle, build, receive):
    receiver = receive()
    oracle("record", *receiver.options, "-d", "old", build(PROGRAM), 20000, status=None)
    assert "received in/old " in receiver.line()
    assert ticks(uftrace, "in/old") == ticks(oracle, "in/old") == 20000


def test_the_command_reads_each_new_recording(uftrace, build, receive):
    receiver = receive("--run-cmd", f"{UFTRACE} report -f call -F tick --no-sched")
    for count in 11, 22:
        uftrace("record", *receiver.options, build(PROGRAM), count, status=3)
    assert re.findall(r"(\d+) +tick", receiver.stop()) == ["11", "22"]


@pytest.mark.parametrize("name, stored", [
    (b"../../out", "out"), (b"/", "uftrace.data"), (b"..", "uftrace.data"), (b"", "uftrace.data"),
    (b"-rf $(x);\n\xff", "rf___x____"), (b"a" * 999, "a" * 200)])
def test_names_stay_inside(receive, tmp_path, name, stored):
    receiver = receive()
    assert f"received in/{stored} " in receiver.send(hello(name), message(END))
    assert f"received in/{stored}.1 " in receiver.send(message(101, name), message(END))
    assert os.listdir(tmp_path) == ["in"]


def test_bad_messages_end_only_their_own_transfer(uftrace, build, receive, tmp_path):
    receiver, named = receive(), message(101, b"r")
    for messages, complaint in [
            ([b"GET / HTTP/1.0\r\n\r\n"], "does not speak"),
            ([message(BLOCK, b"x")], "unexpected message type 203"),
            ([message(HELLO, struct.pack(">Q", 99))], "only version 1"),
            ([hello(b"r"), message(BLOCK, b"x" * 100)], "damaged"),
            ([hello(b"r"), struct.pack(">HHI", 0xface, BLOCK, 1 << 31)], "over the limit"),
            ([named, message(105, b"short")], "cut short"),
            ([named, message(106, struct.pack(">I", 99) + b"a.sym")], "too long"),
            ([named, legacy_file(b"../a.sym")], "not the name"),
            ([named, legacy_file(b"a.sym\0/b")], "not the name"),
            ([named, legacy_file(b".bashrc")], "not the name")]:
        assert complaint in receiver.send(*messages)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"info", "blocks"}
    uftrace("record", *receiver.options, build(PROGRAM), 5, status=3)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_connection_loses_no_call(uftrace, build, receive, tmp_path, ending):
    receiver = receive("--idle-timeout", "1s")
    sender = start_sender(tmp_path, receiver, build(PROGRAM), 100000)
    while not ticks(uftrace, "in/uftrace.data"):
        continue
    receiver.process.send_signal(ending)
    os.waitid(os.P_PID, receiver.process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    output, log = sender.communicate("again\n", 60)
    receiver.process.kill()
    receiver.process.communicate()
    assert (sender.returncode, output) == (3, "ticked\n")
    assert "the rest here in uftrace.data" in log
    there, here = ticks(uftrace, "in/uftrace.data"), ticks(uftrace, "uftrace.data")
    assert there and here >= 100000
    assert there + here == 200000 if ending == signal.SIGTERM else there + here >= 200000


def test_the_receivers_size_limit(uftrace, build, receive):
    receiver = receive("--max-size", "40k")
    log = uftrace("record", *receiver.options, "-b", "64k", build(PROGRAM), 300000, status=3).stderr
    assert "the receiver says: the recording reached --max-size" in log
    assert ticks(uftrace, "in/uftrace.data") + ticks(uftrace, "uftrace.data") == 300000
    assert "--max-size" in receiver.line()
    assert "--max-size" in receiver.send(message(101, b"r"), legacy_file(b"a.sym", b"x" * 50000))


def test_silence_ends_a_connection_but_a_sleeping_program_does_not(uftrace, build, receive, tmp_path):
    receiver = receive("--idle-timeout", "1s")
    sender = start_sender(tmp_path, receiver, build(PROGRAM), 7)
    assert "timed out" in receiver.send(hello(b"silent"))
    assert sender.communicate("again\n", 60)[1] == ""
    assert ticks(uftrace, "in/uftrace.data") == 14


def test_too_many_senders(uftrace, build, receive):
    receiver = receive()
    connections = [receiver.connect() for _ in range(256)]
    result = uftrace("record", *receiver.options, build(PROGRAM), 1, status=1)
    assert "256 senders" in result.stderr and not result.stdout
    for connection in connections:
        connection.close()


def test_allow(uftrace, build, receive):
    result = uftrace("record", *receive("--allow", "127.0.0.2/31").options, build(PROGRAM), 1, status=1)
    assert "--allow does not cover" in result.stderr and not result.stdout
    uftrace("record", *receive("--allow", "::1,127.0.0.0/31").options, build(PROGRAM), 1, status=3)


def test_other_addresses_need_allow(run):
    # A network namespace of its own has no interface, so nothing is exposed even if the check fails.
    if run("unshare", "-rn", "true", status=None).returncode:
        pytest.skip("no network namespaces")
    for address in "0.0.0.0", "::":
        result = run("unshare", "-rn", UFTRACE, "recv", "--listen", address, status=1, timeout=10)
        assert "--allow NETWORK" in result.stderr


@pytest.mark.parametrize("options, complaint", [
    (["--allow", "127.0.0.1/33"], "not an address"), (["--allow", "here"], "not an address"),
    (["--run-cmd", "'open"], "--run-cmd"), (["--run-cmd", "./nosuch"], "no program"),
    (["--idle-timeout", "60"], "needs a unit")])
def test_bad_options(uftrace, options, complaint):
    assert complaint in uftrace("recv", "--port", 0, *options, status=1, timeout=10).stderr


def test_no_receiver_and_a_taken_port(uftrace, build, tmp_path):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        port = own.getsockname()[1]
        result = uftrace("record", "--host", "127.0.0.1", "--port", port, build(PROGRAM), 1, status=1)
        assert "is `uftrace recv` running" in result.stderr and not result.stdout
        assert "choose another with --port" in uftrace("recv", "--port", port, status=1, timeout=10).stderr
    assert not os.listdir(tmp_path)


def test_attach_sends_too(uftrace, servers, receive, tmp_path):
    receiver, server = receive(), servers.server()
    tracer = servers.attach(server, *receiver.options, "-d", "sent")
    server.ask("handle 3")
    tracer.finish(by_signal=signal.SIGINT)
    assert "received in/sent" in receiver.line() and not (tmp_path / "sent").exists()
    assert re.search(r" 3  handle$", uftrace("report", "-d", "in/sent").stdout, re.M)
