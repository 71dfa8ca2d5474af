"""Usage: run.py UFTRACE FOLDER [GROUP[:CASE]...]

Each file in cases/ is a group, and each of its functions that is named bench_* is a case.
"""
import importlib
import os
import sys
from pathlib import Path

from harness import Bench


def main(uftrace: str, folder: str, *chosen: str) -> None:
    bench = Bench(Path(uftrace).resolve(), Path(folder).resolve(), int(os.environ.get("RUNS", "5")))
    groups = sorted(path.stem for path in Path(__file__).with_name("cases").glob("*.py"))
    for group, _, only in (choice.partition(":") for choice in chosen or groups):
        module = importlib.import_module(f"cases.{group}")
        print(f"\n### {module.__doc__}\n\n| | ours | peer | ratio | target |\n|---|--:|--:|--:|---|", flush=True)
        for name, case in vars(module).items():
            if name.startswith(f"bench_{only}"):
                bench.clean()
                case(bench)
    bench.clean()


if __name__ == "__main__":
    main(*sys.argv[1:])
