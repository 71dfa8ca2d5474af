"""From a clone, the tarball and the .deb, with the sources gone. `make check-packages` runs this."""
import os
import re
import shutil

import pytest

from conftest import ROOT, Tool

QUICK = "CFLAGS=-O0"
JOBS = f"-j{os.cpu_count()}"
FEATURES = sorted(set(re.findall(r"^with:(\w+)", (ROOT / "packages.txt").read_text(), re.MULTILINE)))
# A use of each feature.
USES = {"tui": "tui", "kernel": "record -k true", "python3": "script -S empty.py", "luajit": "script -S empty.lua"}


@pytest.fixture(autouse=True)
def outside_our_make(monkeypatch):
    monkeypatch.delenv("MAKEFLAGS", raising=False)


def make(folder, *goals):
    return Tool("make", folder)(JOBS, "WERROR=1", *goals, timeout=900)


def check_it_traces(program, folder, build):
    uftrace = Tool(program, folder)
    uftrace("record", "--no-event", build("sample.c", "-pg -g"))
    assert "leaf();" in uftrace("replay").stdout


def test_a_clone_built_elsewhere_without_any_feature(run, build, tmp_path):
    run("git", "clone", ROOT.as_uri(), "source")
    (tmp_path / "objects").mkdir()
    Tool("../source/configure", tmp_path / "objects")(
        "--prefix", "../prefix", QUICK, *(f"--without-{feature}" for feature in FEATURES))
    make(tmp_path / "objects", "install")
    assert run("git", "-C", "source", "status", "--short", "--ignored").stdout == ""
    shutil.rmtree(tmp_path / "source")
    shutil.rmtree(tmp_path / "objects")

    program = tmp_path / "prefix/bin/uftrace"
    check_it_traces(program, tmp_path, build)
    assert "curses" not in run("ldd", program).stdout
    run("touch", "empty.py", "empty.lua")
    for feature in FEATURES:
        assert feature not in run(program, "--version").stdout.split()
        assert f"--with-{feature}" in run(program, *USES[feature].split(), status=1).stderr


def test_the_tarball_makes_a_deb(run, build, tmp_path):
    make(ROOT, "dist", f"PROGRAM={tmp_path}/uftrace")
    run("tar", "xf", next(tmp_path.glob("uftrace-alt-*.tar.gz")))
    source = next(path for path in tmp_path.iterdir() if path.is_dir())
    Tool("./configure", source)(QUICK)
    make(source, "deb")
    package = next(source.glob("uftrace-alt_*.deb"))
    assert "libdw1" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, "root")
    shutil.rmtree(source)
    check_it_traces(tmp_path / "root/usr/bin/uftrace", tmp_path, build)
    assert (tmp_path / "root/usr/share/man/man1/uftrace-record.1.gz").exists()


def test_configure_names_what_is_missing(run, tmp_path):
    result = run(ROOT / "configure", env={"PKG_CONFIG_LIBDIR": str(tmp_path)}, status=1)
    assert re.search("missing packages.* libdw-dev", result.stderr)
    assert "leaving out tui, which needs libncurses-dev" in result.stderr
    assert "there are: " in run(ROOT / "configure", "--without-wings", status=1).stderr
    assert not list(tmp_path.iterdir())
