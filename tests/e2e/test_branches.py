"""The branch profiler."""
import json
import random
import re

import pytest
from events import HEADERS, SOURCES

ALL = f"-DUFTRACE_PROFILE_ALL_BRANCHES -include uftrace/branch.h {HEADERS}"
ROUNDS = 300000 * 5 * 2


def rows(uftrace, *options):
    return json.loads(uftrace("report", "--format=json", *options).stdout)["branches"]


def by_name(found):
    def name(row):
        return open(row["file"]).readlines()[row["line"] - 1].split()[-1]

    return {name(row): tuple(row.values())[:3] for row in found}


@pytest.mark.parametrize("compiler, flags", [("gcc", "-O2"), ("gcc", "-O0 -pg"), ("clang", "-O2 -s")])
def test_exact_across_threads_forks_dlopen_and_crashes(uftrace, build, compiler, flags):
    plugin = build(SOURCES / "plugin.c", f"-shared -fPIC {flags} {ALL}", compiler)
    uftrace("record", build(SOURCES / "branches.c", f"{flags} {ALL}", compiler), plugin, status=139)
    counts = by_name(rows(uftrace, "--branch"))
    assert counts.pop("never", (0, 0, None)) == (0, 0, None)
    assert counts == {"third": (ROUNDS * 2 // 3, ROUNDS // 3, 33), "inlined": (1, 2, 66), "once": (1, 0, 0),
                      "forked": (1, 1, 50), "plugin": (1, 2, 66)}
    assert list(by_name(rows(uftrace, "--branch=hints")).items()) == [
        ("wrong", (ROUNDS // 10, ROUNDS * 9 // 10, 90)), ("right", (ROUNDS - 10, 10, 0)), ("once", (1, 0, 0))]


SMALL = """int main(int argc, char **argv) {
    for (int i = 0; i < 10; i++) if (i < argc) argv[0] = 0; else if (unlikely(i == 9)) argv[0] = 0;
    if (argc > 50)
        if (argv[1]) return 1;
}
"""


def test_text_sorting_csv_and_diff(uftrace, build):
    program = build(SMALL, ALL, name="small")
    uftrace("record", "-d", "other", program, 1, 2, 3)
    uftrace("record", program)
    assert uftrace("report", "--branch").stdout.splitlines() == [
        "  miss  hit   %  Function  File     Line",
        "  ====  ===  ==  ========  =======  ====",
        "     9    1  10  main      small.c     2",
        "     8    1  11  main      small.c     2",
        "     1    0   0  main      small.c     3",
        "     0    0   X  main      small.c     4"]
    assert uftrace("report", "--branch=hints").stdout.split() == [
        "correct", "incorrect", "%", "Function", "File", "Line", *("=" * n for n in (7, 9, 2, 8, 7, 4)),
        "8", "1", "11", "main", "small.c", "2"]
    assert uftrace("report", "--branch", "--format=csv", "-s", "percent", "-f", "%,line").stdout.split() == [
        "#%,Line", "11,2", "10,2", "0,3", "X,4"]
    assert re.search(r"\n +-3 +\+3 +\+30  main ", uftrace("report", "--branch", "--diff", "other").stdout)
    assert "miss, hit" in uftrace("report", "--branch", "-s", "self", status=255).stderr


def test_plain_without_the_flags(uftrace, run, build):
    program = build(SMALL, f"-include uftrace/branch.h {HEADERS}")
    assert "uftrace" not in run("readelf", "-n", program).stdout
    uftrace("record", program)
    assert "-DUFTRACE_PROFILE_ALL_BRANCHES" in uftrace("report", "--branch", status=1).stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_declarations_and_constexpr_in_cxx(uftrace, build, compiler):
    source = """#include <algorithm>
        constexpr int sign(int a) { if (likely(a > 0)) return 1; return 0; }
        static_assert(sign(1) == 1, "");
        int main(int argc, char **) {
            int sum = 0;
            for (int i = 0; i < 4; i++)
                if (int rest = i % 4) sum += rest; else sum += sign(argc);
            return std::max(sum, 7) != 7;
        }"""
    uftrace("record", build(source, f"-std=c++17 -O1 {ALL}", compiler, cxx=True))
    counts = {row["func"]: (row["miss"], row["hit"]) for row in rows(uftrace, "--branch")}
    assert counts == {"main": (1, 3), "sign": (0, 1), "max": (1, 0)}


def random_program(seed):
    """Nested branches, one a line, each with both of its arms."""
    chance = random.Random(seed)

    def block(depth):
        lines = []
        for _ in range(chance.randint(1, 3) if depth else 0):
            lines += [f"if (next() % {chance.randint(5, 9)} < {chance.randint(1, 4)})", "{ sum++;", *block(depth - 1),
                      "} else {", "sum--;", *block(depth - 1), chance.choice(["", "", "continue;"]), "}"]
        return lines

    return "\n".join(["static unsigned state, sum;", "static unsigned next(void)",
                      "{ return (state = state * 1103515245 + 12345) >> 16; }", "int main(void) {",
                      "for (int i = 0; i < 5000; i++) {", *block(4), "}", "return sum == 1U << 31; }"])


@pytest.mark.parametrize("seed", range(2))
def test_agrees_with_gcov(uftrace, run, build, tmp_path, seed):
    (tmp_path / "random.c").write_text(random_program(seed))
    run("gcc", "--coverage", "random.c", "-o", "random")
    run(tmp_path / "random")
    lines = json.loads(run("gcov", "-b", "--json-format", "--stdout", "random").stdout)["files"][0]["lines"]
    expected = {line["line_number"]: [branch["count"] for branch in line["branches"]]
                for line in lines if line["branches"] and line["line_number"] > 5 and line["count"]}
    uftrace("record", build(tmp_path / "random.c", f"-O2 {ALL}"))
    found = {row["line"]: [row["hit"], row["miss"]] for row in rows(uftrace, "--branch") if row["percent"] is not None}
    assert len(found) > 10 and found == expected
