"""Start-up: whole runs of short programs"""
import shutil
from pathlib import Path

from harness import Bench, Word


def whole(bench: Bench, what: str, target: str, *arguments: Word) -> None:
    ours, peer = (bench.record(tracer, *arguments) * 1e3 for tracer in (bench.ours, bench.peer))
    bench.row(what, "ms", ours, peer, target)


def many_functions(bench: Bench, count: int) -> Path:
    source = bench.cache / f"functions_{count}.s"
    body = "".join(f".type f{n}, @function\nf{n}:\n.cfi_startproc\npush %rbp\n.cfi_def_cfa_offset 16\nmov ${n}, %eax\n"
                   f"pop %rbp\n.cfi_def_cfa_offset 8\nret\n.cfi_endproc\n.size f{n}, .-f{n}\n" for n in range(count))
    calls = "".join(f"call f{n}\n" for n in range(count))
    source.write_text(f"{body}.globl main\n.type main, @function\nmain:\npush %rbp\n{calls}xor %eax, %eax\npop %rbp\n"
                      'ret\n.size main, .-main\n.section .note.GNU-stack, "", @progbits\n')
    return bench.build(source, "")


def bench_empty(bench: Bench) -> None:
    program = bench.build("shapes.c", "-O2 -g -pg")
    whole(bench, "an empty program", "1x", program)
    whole(bench, "the same, `-a`", "under 50 ms", "-a", program)
    whole(bench, "1,000 short processes", "", program, "forks", 1000)


def bench_patching(bench: Bench) -> None:
    whole(bench, "`-P .`, 10,000 functions, each called", "under 500 ms", "-P", ".", many_functions(bench, 10000))
    whole(bench, "`-P .`, 100,000 functions, each called", "", "-P", ".", many_functions(bench, 100000))
    for name, target in [("gdb", ""), ("node", "under 5 s; 0.5 s the second time")]:
        if shutil.which(name):
            bench.row(f"`-P . {name} --version`", "ms", bench.record(bench.ours, "-P", ".", name, "--version") * 1e3,
                      target=target)
