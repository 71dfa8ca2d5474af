"""Writes recordings in uftrace's format from call trees, so that tests know every time exactly."""
import struct
from dataclasses import dataclass, field

START = 1000 * 10**9
BASE = 0x400000
PID = 500

HOSTILE_NAMES = [b'say "hi", \\ bye', b"</script><script>document.title='pwned'</script>", b"=cmd|' /C calc'!A0",
                 b"\x1b[2J\x1b]0;title\x07", b"bad\xff\xc0utf8", b"[u8; 4]&amp;]]>", "größe→`*x*`".encode()]
# What each of them is shown as.
SHOWN_NAMES = ['say "hi", \\ bye', "</script><script>document.title='pwned'</script>", "=cmd|' /C calc'!A0",
               "\\x1b[2J\\x1b]0;title\\x07", "bad\\xff\\xc0utf8", "[u8; 4]&amp;]]>", "größe→`*x*`"]


@dataclass
class Call:
    """Spends `own` nanoseconds in itself, then makes its calls."""
    name: object
    own: int
    calls: list = field(default_factory=list)


def encode(calls, addresses):
    data, now = bytearray(), START
    pending = [(call, 0, False) for call in reversed(calls)]
    while pending:
        call, depth, is_exit = pending.pop()
        name = call.name if isinstance(call.name, bytes) else call.name.encode()
        address = addresses.setdefault(name, BASE + 0x1000 + 16 * len(addresses))
        data += struct.pack("<QQ", now, is_exit | 5 << 3 | depth << 6 | address << 16)
        if not is_exit:
            now += call.own
            pending += [(call, depth, True)] + [(child, depth + 1, False) for child in reversed(call.calls)]
    return data


def write_recording(directory, *threads):
    """Each thread is a list of outermost calls. Returns the directory."""
    directory.mkdir()
    tids, addresses = range(PID, PID + len(threads)), {}
    for tid, calls in zip(tids, threads):
        (directory / f"{tid}.dat").write_bytes(encode(calls, addresses))
    header = struct.pack("<8sIHBBQQH6x", b"Ftrace!", 4, 40, 1, 2, 0x263, 1 | 1 << 3 | 1 << 7, 1024)
    (directory / "info").write_bytes(header + (
        f"exename:/opt/prog\ncmdline:uftrace record prog\ntaskinfo:lines=2\ntaskinfo:nr_tid={len(tids)}\n"
        f"taskinfo:tids={','.join(map(str, tids))}\n").encode())
    (directory / "task.txt").write_text(
        f'SESS timestamp=999.000000000 pid={PID} sid=00000000000000aa exename="/opt/prog"\n'
        + "".join(f"TASK timestamp=999.000000001 tid={tid} pid={PID}\n" for tid in tids))
    (directory / "sid-00000000000000aa.map").write_text(f"{BASE:x}-{2 * BASE:x} r-xp 00000000 00:00 0 /opt/prog\n")
    (directory / "prog.sym").write_bytes(b"# path name: /opt/prog\n" + b"".join(
        b"%016x 00000010 T %s\n" % (address - BASE, name) for name, address in addresses.items()))
    return directory


def write_switches(directory, switches):
    """Each switch of the first thread is (nanoseconds from the start, processor, "in" or "out")."""
    for time, cpu, direction in switches:
        with open(directory / f"perf-cpu{cpu}.dat", "ab") as file:
            file.write(struct.pack("<IHHIIQ", 14, 0x2000 if direction == "out" else 0, 24, PID, PID, START + time))


def write_sample(directory):
    """main{top{mid{leaf leaf} nap} mid{leaf}}, 20 us in all, and a thread of 6 us."""
    leaf = Call("leaf", 1000)
    top = Call("top", 3000, [Call("mid", 2000, [leaf, leaf]), Call("nap", 6000)])
    return write_recording(directory, [Call("main", 4000, [top, Call("mid", 2000, [leaf])])],
                           [Call("work", 5000, [leaf])])


def write_hostile(directory):
    return write_recording(directory, [Call("main", 5000, [Call(name, 5000) for name in HOSTILE_NAMES])])
