"""Prints each marker or tracepoint as a line of JSON, with its fields.

    uftrace record -E 'shop:.*' -S events.py ./a.out
"""
import json
from typing import Any


def uftrace_event(context: dict[str, Any]) -> None:
    if "fields" in context:
        print(json.dumps({key: context[key] for key in ("timestamp", "tid", "name", "fields")}))
