"""A cut or garbled recording gives what is left of it, and says what is missing."""
import random
import re
import shutil
import struct

import pytest
from synthetic import write_sample

COMMANDS = ["replay", "replay -t 1us", "replay --slowest mid", "report", "graph", "dump", "info"]
BLOCK_HEADER = struct.Struct("<IBBHIIQQIIII")
CHUNK = 5
LOOP = """
int leaf(int n) { return n; }
int mid(int n) { return leaf(n) + leaf(n); }
int main(int argc, char **argv) { for (int i = 0; i < (argc > 1 ? 150000 : 300); i++) mid(i); }
"""


def chunks_of(blocks):
    """(offset, size, calls) of each chunk."""
    offset, chunks = 0, []
    while offset < len(blocks):
        _, kind, _, _, size, _, _, _, _, calls, _, _ = BLOCK_HEADER.unpack_from(blocks, offset)
        chunks += [(offset, BLOCK_HEADER.size + size, calls)] * (kind == CHUNK)
        offset += BLOCK_HEADER.size + size
    return chunks


def count_calls(report):
    return sum(int(calls) for calls in re.findall(r"(?m)^ +(\d+)  (?!uftrace:)\S+$", report))


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1:]


@pytest.mark.parametrize("damage", [
    lambda data, start, size: flip(data, start + size // 2),
    lambda data, start, size: flip(data, start + 9),
    lambda data, start, size: data[:start] + bytes(size) + data[start + size:],
    lambda data, start, size: data[:start] + data[start + size:],
    lambda data, start, size: data[:start + size // 2] + data[start + size:],
], ids=["payload", "header", "zeroed", "removed", "shortened"])
def test_only_the_damaged_chunk_is_lost(uftrace, build, recorded, tmp_path, damage):
    data = shutil.copytree(recorded(build(LOOP), "--no-event", arguments="long"), tmp_path / "uftrace.data")
    blocks = (data / "blocks").read_bytes()
    chunks = chunks_of(blocks)
    assert count_calls(uftrace("report", "-f", "call").stdout) == sum(chunk[2] for chunk in chunks) > 450000
    start, size, calls = max(chunks[1:-1], key=lambda chunk: chunk[2])
    (data / "blocks").write_bytes(damage(blocks, start, size))

    result = uftrace("report", "-f", "call")
    assert count_calls(result.stdout) == sum(chunk[2] for chunk in chunks) - calls
    assert re.search(r"task \d+ lacks", result.stderr)
    assert uftrace("replay", "-D", "1", "-f", "none").stdout.endswith("} /* main */\n")


def test_a_cut_file_gives_its_whole_chunks(uftrace, build, recorded, tmp_path):
    data = shutil.copytree(recorded(build(LOOP), "--no-event", arguments="long"), tmp_path / "uftrace.data")
    blocks = (data / "blocks").read_bytes()
    chunks = chunks_of(blocks)
    start, size, _ = chunks[3]
    for end in [start + size // 2, start + 5, start]:
        (data / "blocks").write_bytes(blocks[:end])
        result = uftrace("report", "-f", "call")
        assert count_calls(result.stdout) == sum(chunk[2] for chunk in chunks[:3])
        assert "missing" in result.stderr


def test_the_calls_outlive_the_info_file(uftrace, build, recorded, tmp_path):
    data = shutil.copytree(recorded(build(LOOP), "--no-event"), tmp_path / "uftrace.data")
    (data / "info").write_bytes(bytes(100))
    result = uftrace("report", "-f", "call")
    assert count_calls(result.stdout) == 903 and "info is missing or damaged" in result.stderr


def test_uftraces_depths_wrap_at_1024(uftrace, build, recorded):
    program = build("int f(int n) { return n ? f(n - 1) : 0; }\nint main(void) { return f(2999) + f(1499); }")
    data = recorded(program, "--no-event --max-stack 4000", by_oracle=True)
    result = uftrace("replay", "--flat", "-F", "f", "-d", data)
    depths = [int(depth) for depth in re.findall(r"<== \d+/(\d+)", result.stdout)]
    assert depths == [*range(2999, -1, -1), *range(1499, -1, -1)] and not result.stderr


def test_uftraces_records_resume_after_damage(uftrace, build, recorded, tmp_path):
    data = shutil.copytree(recorded(build(LOOP), "--no-event", by_oracle=True), tmp_path / "uftrace.data")
    [path] = data.glob("[0-9]*.dat")
    records = path.read_bytes()
    for damaged in [records[:1600] + bytes(96) + records[1696:], records[:1600] + records[1693:], records[:-90]]:
        path.write_bytes(damaged)
        result = uftrace("report", "-f", "call")
        assert 897 <= count_calls(result.stdout) <= 903 and "are missing" in result.stderr


def test_one_garbled_time_does_not_spoil_the_rest(uftrace, tmp_path):
    path = write_sample(tmp_path / "uftrace.data") / "500.dat"
    path.write_bytes(flip(path.read_bytes(), 3 * 16 + 6))
    result = uftrace("replay", "--tid", "500")
    assert result.stdout.endswith("  20.000 us [    500] | } /* main */\n") and "impossible time" in result.stderr


def test_a_long_pause_is_no_damage(uftrace, build, recorded):
    program = build("#include <unistd.h>\nlong f(long a, long b) { return usleep(80000) + a; }\n"
                    "int main(void) { usleep(80000); return f(0, 5 << 3); }", "-pg -g")
    result = uftrace("replay", "-d", recorded(program, "--no-event -a", by_oracle=True))
    assert not result.stderr and result.stdout.count(" ms [") + result.stdout.count("  s [") >= 4


def garble(rng, data):
    at, size = rng.randrange(len(data)), rng.choice([1, 8, 300])
    return rng.choice([data[:at], data[:at] + data[at + size:], data[:at] + rng.randbytes(size) + data[at + size:],
                       data[:at] + b"\xff" * size + data[at + size:], b""])


@pytest.mark.parametrize("by_oracle", [False, True])
def test_no_damage_crashes_or_hangs_a_reader(uftrace, build, recorded, tmp_path, by_oracle):
    program = build("control_flow.cpp", "-pg -g -pthread")
    data = shutil.copytree(recorded(program, "-a", by_oracle, "threads"), tmp_path / "uftrace.data")
    files = sorted(path for path in data.iterdir() if path.stat().st_size and ".so" not in path.name)
    rng = random.Random(1)
    for turn in range(56):
        path = rng.choice(files)
        whole = path.read_bytes()
        if turn % 10:
            path.write_bytes(garble(rng, whole))
        else:
            path.unlink()
        result = uftrace(*COMMANDS[turn % len(COMMANDS)].split(), status=None, timeout=30)
        assert result.returncode == 0 or result.returncode in (1, 255) and result.stderr, (turn, path.name)
        path.write_bytes(whole)
