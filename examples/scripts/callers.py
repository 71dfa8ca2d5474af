"""Says who calls a function, how often, and how long those calls take.

    uftrace script -S callers.py malloc
"""
import sys
from collections import Counter, defaultdict
from typing import Any

if len(sys.argv) != 2:
    sys.exit("usage: uftrace script -S callers.py FUNCTION")

stacks: defaultdict[int, dict[int, str]] = defaultdict(dict)
calls: Counter[str] = Counter()
nanoseconds: Counter[str] = Counter()


def uftrace_entry(context: dict[str, Any]) -> None:
    stacks[context["tid"]][context["depth"]] = context["name"]


def uftrace_exit(context: dict[str, Any]) -> None:
    if context["name"] == sys.argv[1]:
        caller = stacks[context["tid"]].get(context["depth"] - 1, "(no caller)")
        calls[caller] += 1
        nanoseconds[caller] += context["duration"]


def uftrace_end() -> None:
    for caller, total in nanoseconds.most_common():
        print(f"{total / 1000:14.3f} us {calls[caller]:10} calls from {caller}")
