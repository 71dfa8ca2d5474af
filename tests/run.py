"""Runs every test through pytest, on two workers, and ends with one line: N passed, N failed."""
import os
import sys
from pathlib import Path

import pytest


class Tally:
    def __init__(self):
        self.passed, self.failed = set(), set()

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed.add(report.nodeid)
        elif report.passed and report.when == "call":
            self.passed.add(report.nodeid)

    def pytest_collectreport(self, report):
        if report.failed:
            self.failed.add(report.nodeid)


def main():
    os.chdir(Path(__file__).resolve().parents[1])
    tally = Tally()
    status = pytest.main(["-q", "-n", "2", *sys.argv[1:]], plugins=[tally])
    print(f"{len(tally.passed - tally.failed)} passed, {len(tally.failed) or int(status != 0)} failed")
    return status


if __name__ == "__main__":
    sys.exit(main())
