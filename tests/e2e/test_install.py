"""make install, the manual pages and shell completion. packages/ has what needs a build of its own."""
import os
import pty
import re

import pytest

from conftest import ROOT, UFTRACE, Tool
from synthetic import write_sample


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def find(folder, name):
    return next(path for path in folder.rglob(name) if path.is_file())


def commands():
    return re.findall(r"^  (\w+)  ", Tool(UFTRACE, ROOT)("--usage").stdout, re.MULTILINE)


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    Tool("make", ROOT)("install", f"DESTDIR={folder}")
    return folder


def test_the_installed_program_records(staged, run, build):
    assert "leaf();" in run(find(staged, "bin/uftrace"), "--no-event", build("sample.c", "-pg -g")).stdout


def test_uninstall_removes_all_that_is_ours(tmp_path):
    make, folder = Tool("make", ROOT), tmp_path / "with space"
    make("install", f"DESTDIR={folder}")
    foreign = find(folder, "libmcount.so").with_name("foreign")
    foreign.touch()
    make("uninstall", f"DESTDIR={folder}")
    assert files_under(folder) == [str(foreign.relative_to(folder))]


def test_a_prefix_given_to_make(tmp_path):
    make = Tool("make", ROOT)
    assert "-DLIBDIR='\"/lower/lib/uftrace\"'" in make("-n", "prefix=/lower").stdout
    assert "must start with /" in make("-n", "install", "PREFIX=~/quoted", status=2).stderr


def test_pkg_config_finds_the_headers(staged, run):
    environment = {"PKG_CONFIG_LIBDIR": str(find(staged, "uftrace.pc").parent)}
    folder = run("pkg-config", "--variable=includedir", "uftrace", env=environment).stdout.strip()
    assert files_under(staged / folder[1:] / "uftrace") == files_under(ROOT / "include/uftrace") != []


def test_each_command_has_a_page_with_all_its_options(staged, uftrace, run):
    def render(name):
        result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", find(staged, f"{name}.1"))
        assert result.stderr == "" and "\nDESCRIPTION\n" in result.stdout, f"doc/commands.md: {name}"
        return result.stdout

    overview = render("uftrace")
    for command in commands():
        assert f"uftrace-{command}(1)" in overview
        options = re.findall(r"^  (?:-\w, |    )(--[\w-]+)", uftrace(command, "--help").stdout, re.MULTILINE)
        assert "--help" in options
        assert set(options) <= set(re.findall(r"--[\w-]+", render(f"uftrace-{command}")))


COMPLETIONS = {
    "uftrace repo": "uftrace report",
    "uftrace report --histo": "uftrace report --histogram",
    "uftrace graph --histo": "uftrace graph --histo",
    "uftrace dump --format=perf": "uftrace dump --format=perfetto",
    "uftrace report --format js": "uftrace report --format json",
    "uftrace report -f p50,self-a": "uftrace report -f p50,self-avg",
    "uftrace replay -f ela": "uftrace replay -f elapsed",
    "uftrace replay -F main@libc -d uftrace.d": "uftrace replay -F main@libc -d uftrace.data",
    "uftrace record -D 2 sha256su": "uftrace record -D 2 sha256sum",
    "uftrace record -aD 2 sha256su": "uftrace record -aD 2 sha256sum",
    "uftrace replay -F std::sort --no-mer": "uftrace replay -F std::sort --no-merge",
    "uftrace replay -f +ela": "uftrace replay -f +elapsed",
    "uftrace report --branch --histo": "uftrace report --branch --histogram",
    "uftrace report --branch=h": "uftrace report --branch=hints",
    "uftrace report --task -s ti": "uftrace report --task -s tid",
    "uftrace top -s p5": "uftrace top -s p50",
    "uftrace record cat inp": "uftrace record cat input.txt",
}

# Control-T saves the line that is being edited.
SHELLS = {
    "bash": (["--norc", "-i"], "share/bash-completion/completions/uftrace",
             """. {0}; bind -x '"\\C-t": echo "$READLINE_LINE" >>lines'"""),
    "zsh": (["-fi"], "_uftrace",
            "fpath+=({0.parent}); autoload compinit; compinit -uD; "
            "save() {{ print -r -- $BUFFER >>lines }}; zle -N save; bindkey -e '^T' save"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(staged, run, tmp_path, shell):
    write_sample(tmp_path / "uftrace.data")
    (tmp_path / "input.txt").touch()
    flags, script, setup = SHELLS[shell]
    (tmp_path / "setup").write_text(setup.format(find(staged, script)))
    controller, terminal = pty.openpty()
    run("stty", "raw", stdin=terminal)
    keys = "".join(f"{typed}\t\x14\x15" for typed in COMPLETIONS)
    os.write(controller, f". ./setup\n{keys}exit\n".encode())
    run(shell, *flags, stdin=terminal, env={"HOME": str(tmp_path), "TERM": "xterm"}, timeout=30)
    os.close(controller)
    os.close(terminal)
    lines = (tmp_path / "lines").read_text().splitlines()
    assert [line.rstrip(" =/,") for line in lines] == list(COMPLETIONS.values())
