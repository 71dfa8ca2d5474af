"""Runs the tutorial, and checks that every other example and link in the documents is valid."""
import itertools
import os
import re
import shlex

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


def examples_in(text):
    """The arguments of each uftrace command that starts a line of a code block, up to any shell operator."""
    for line in re.findall(r"^(?:    |(?=\$ ))(?:\$ )?(?:sudo )?(?:\./)?uftrace (.*)", text, re.MULTILINE):
        if line.startswith(("stopped tracing", "file header")) or "[OPTION" in line:
            continue
        words = shlex.shlex(line.rstrip("\\"), posix=True, punctuation_chars=True)
        words.whitespace_split = True
        yield list(itertools.takewhile(lambda word: word.strip("|&;<>()"), words))


def check_options(uftrace, arguments):
    for script in (word for word in arguments if re.fullmatch(r"\w[\w/-]*\.(py|lua)", word)):
        (uftrace.cwd / script).parent.mkdir(parents=True, exist_ok=True)
        (uftrace.cwd / script).touch()
    # Process ids are written as $! or $(pidof NAME).
    arguments = ["1" if word == "PID" or word.startswith("$") else word for word in arguments]
    assert uftrace("--help", *arguments).stderr == "", arguments


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.name)
def test_examples_and_links(uftrace, document):
    text = document.read_text()
    for arguments in examples_in(text):
        check_options(uftrace, arguments)
    for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)", text):
        assert (document.parent / target).exists(), target


def test_examples_in_the_help(uftrace):
    text = re.sub(r"\n {30}", " ", uftrace("--help").stdout)
    examples = list(examples_in(text.replace("Example: ", "\n    ")))
    assert len(examples) == text.count("Example:") > 0
    for arguments in examples:
        check_options(uftrace, arguments)


def test_the_example_command_compiles(run, tmp_path):
    source = re.search(r"```c\n(#include.*?)```", (ROOT / "doc/extending.md").read_text(), re.DOTALL)[1]
    (tmp_path / "deepest.c").write_text(source)
    flags = run("pkg-config", "--cflags", "glib-2.0").stdout.split()
    run("gcc", "-fsyntax-only", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}", *flags, "deepest.c")
