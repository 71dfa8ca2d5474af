"""Follows the tutorial, and checks the documents' links and code. test_doc_examples.py runs their other commands."""
import os
import re

import pytest

from conftest import ROOT, UFTRACE
from trace_text import call_tree

DOCUMENTS = sorted([*ROOT.glob("*.md"), *ROOT.glob("doc/*.md")])
# Durations, ratios, thread ids, addresses and session ids.
VARYING = re.compile(r"[-+]? *\d+\.\d+( +(us|ms|s)\b)?|\[ *\d+\] (?=\|)|task: \d+|0x[0-9a-f]+|session: \w+")


def steady(line):
    return " ".join(VARYING.sub(" N ", line).split())


def test_the_tutorial(run, tmp_path):
    """Each command succeeds and prints the lines shown. Their order can depend on times, so it is free."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = {"PATH": f"{os.path.dirname(UFTRACE)}:{os.environ['PATH']}"}
    text = (ROOT / "doc/tutorial.md").read_text()
    steps = re.findall(r"^    \$ (.*)\n((?:(?:    (?!\$ ).*)?\n)*)", text, re.MULTILINE)
    assert len(steps) == text.count("    $ ") > 0
    for command, shown in steps:
        printed = run("sh", "-c", command, env=environment).stdout
        assert {steady(line) for line in shown.splitlines()} - {"", "..."} <= {
            steady(line) for line in printed.splitlines()}, f"{command}\n{printed}"


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.name)
def test_links(document):
    for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)", document.read_text()):
        assert (document.parent / target).exists(), target


def code_in(document, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "doc" / document).read_text(), re.DOTALL)


def test_the_table_of_filters(uftrace, build, recorded):
    rows = re.findall(r"\| `(-[^`]*)` \| `([\w{} ]*)` \|$", (ROOT / "doc/filters.md").read_text(), re.MULTILINE)
    assert rows
    directory = recorded(build("sample.c", "-pg -g"), "-F main")
    for options, shown in rows:
        # On a busy machine any call may take a millisecond.
        if not options.startswith("-t"):
            assert call_tree(uftrace, "-d", directory, *options.split()) == shown, options


def test_the_example_scripts(uftrace, build, tmp_path, embedded_python):
    for number, code in enumerate(code_in("scripts.md", "python")):
        (tmp_path / f"{number}.py").write_text(code)
    assert "'leaf': 4" in uftrace("script", "-S", "0.py", "--record", build("sample.c")).stdout
    (tmp_path / "both.py").write_text((tmp_path / "1.py").read_text() + (tmp_path / "0.py").read_text())
    program = build("#include <stdlib.h>\nint main(void) { free(malloc(7)); }", "-pg -fno-builtin")
    assert uftrace("script", "-S", "both.py", "--record", program).stdout == "{'malloc': 1}\n"


def test_the_example_markers_compile(run, tmp_path):
    markers, probes = code_in("markers.md", "c")
    (tmp_path / "shop.c").write_text("#include <uftrace/marker.h>\n#include <uftrace/probe.h>\n"
                                     "long id, sales[9]; int price, count_stock(void);\n"
                                     f"{probes.partition('uftrace_probe_attach')[0]} int main(void) {{\n{markers}"
                                     f"{probes[probes.index('uftrace_probe_attach'):]} }}")
    run("gcc", "-c", "-Wall", "-Werror", f"-I{ROOT}/include", "shop.c")


def test_the_example_command_compiles(run, tmp_path):
    (tmp_path / "deepest.c").write_text(code_in("extending.md", "c")[1])
    flags = run("pkg-config", "--cflags", "glib-2.0").stdout.split()
    run("gcc", "-fsyntax-only", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}", *flags, "deepest.c")
