"""Lists the memory that was never freed, by the calls that led to malloc, calloc or realloc.

    uftrace record -S leaks.py ./a.out

It sees the calls that were recorded: those of the executable, and with -l those of its libraries. Addresses
are taken to be one process's.
"""
# uftrace-option: -A '^((m|c|re)alloc|free)$' -R '^(m|c|re)alloc$'
from collections import Counter, defaultdict
from typing import Any

stacks: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
blocks: dict[int, tuple[int, str]] = {}


def uftrace_entry(context: dict[str, Any]) -> None:
    stacks[context["tid"]][context["depth"]:] = [context]
    if context["name"] == "free" and "args" in context:
        blocks.pop(context["args"][0], None)


def uftrace_exit(context: dict[str, Any]) -> None:
    name, stack = context["name"], stacks[context["tid"]][:context["depth"] + 1]
    if name not in ("malloc", "calloc", "realloc") or "retval" not in context:
        return
    arguments, address = stack[-1]["args"], context["retval"]
    size = arguments[0] * arguments[1] if name == "calloc" else arguments[-1]
    if name == "realloc" and (address or not size):
        blocks.pop(arguments[0], None)
    if address:
        blocks[address] = size, " > ".join(call["name"] for call in stack)


def uftrace_end() -> None:
    sizes: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for size, path in blocks.values():
        sizes[path] += size
        counts[path] += 1
    for path, size in sizes.most_common():
        print(f"{size:10} bytes in {counts[path]:6} blocks: {path}")
