"""Counts the calls of each function.

    uftrace script -S count.py
"""
from collections import defaultdict
from typing import Any

calls: defaultdict[str, int] = defaultdict(int)


def uftrace_entry(context: dict[str, Any]) -> None:
    calls[context["name"]] += 1


def uftrace_end() -> None:
    for name, count in sorted(calls.items(), key=lambda item: (-item[1], item[0])):
        print(f"{count:10} {name}")
