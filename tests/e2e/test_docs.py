"""Follows the tutorial, and checks the documents' links and code. test_doc_examples.py runs their other commands."""
import os
import re

import pytest

from conftest import ROOT, UFTRACE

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


def test_the_example_command_compiles(run, tmp_path):
    source = re.search(r"```c\n(#include.*?)```", (ROOT / "doc/extending.md").read_text(), re.DOTALL)[1]
    (tmp_path / "deepest.c").write_text(source)
    flags = run("pkg-config", "--cflags", "glib-2.0").stdout.split()
    run("gcc", "-fsyntax-only", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}", *flags, "deepest.c")
