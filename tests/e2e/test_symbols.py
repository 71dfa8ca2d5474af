"""Where the names of a stripped program's functions come from."""
import re
import shutil

import pytest

SOURCE = """
__attribute__((noinline)) static int hidden(int n) { return n + 1; }
int main(void) { return hidden(-1); }
"""


@pytest.fixture
def stripped(build, run, tmp_path):
    """Makes ./prog without symbols, and elsewhere/prog.debug with them. Gives the unstripped file."""
    whole = build(SOURCE, "-pg -g")
    (tmp_path / "elsewhere").mkdir()
    run("objcopy", "--only-keep-debug", whole, "elsewhere/prog.debug")
    run("objcopy", "--strip-all", whole, "prog")
    return whole


@pytest.fixture
def names(uftrace):
    def trace(*options, servers="", **env):
        env["DEBUGINFOD_URLS"] = servers
        uftrace("record", "--no-libcall", "--no-event", *options, "./prog", env=env)
        return re.findall(r"(\S+)\(\)", uftrace("replay", "-f", "none", env=env).stdout)
    return trace


def offset_names(run, whole):
    listing = re.findall(r"(\w+) [tT] (\w+)", run("nm", whole).stdout)
    addresses = {name: int(address, 16) for address, name in listing}
    return [f"prog+{addresses[name]:#x}" for name in ("main", "hidden")]


def test_without_symbols_names_are_offsets(stripped, names, run):
    assert names() == offset_names(run, stripped)


def test_without_section_headers_functions_are_still_found(stripped, names, run, tmp_path):
    image = bytearray((tmp_path / "prog").read_bytes())
    image[0x28:0x30], image[0x3c:0x40] = bytes(8), bytes(4)  # e_shoff; e_shnum and e_shstrndx
    (tmp_path / "prog").write_bytes(image)
    assert names() == offset_names(run, stripped)


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debuglink(stripped, names, run, tmp_path, folder):
    run("objcopy", "--add-gnu-debuglink=elsewhere/prog.debug", "prog")
    (tmp_path / folder).mkdir(exist_ok=True)
    shutil.copy(tmp_path / "elsewhere/prog.debug", tmp_path / folder)
    assert names() == ["main", "hidden"]


def test_a_debug_file_from_another_build_is_ignored(stripped, names, build, run, tmp_path):
    shutil.copy(build(SOURCE.replace("hidden", "other") + "int more;", "-pg -g"), tmp_path / "prog.debug")
    run("objcopy", "--add-gnu-debuglink=prog.debug", "prog")
    assert names() == offset_names(run, stripped)


def test_mini_debug_info(stripped, names, run):
    run("xz", "elsewhere/prog.debug")
    run("objcopy", "--add-section", ".gnu_debugdata=elsewhere/prog.debug.xz", "prog")
    assert names() == ["main", "hidden"]


def test_with_syms_while_recording(stripped, names):
    assert names("--with-syms", "elsewhere") == ["main", "hidden"]


def test_debuginfod_is_asked_only_if_it_is_set_up(stripped, names, run, tmp_path):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", "prog").stdout)[1]
    folder = tmp_path / "server/buildid" / build_id
    folder.mkdir(parents=True)
    shutil.copy(tmp_path / "elsewhere/prog.debug", folder / "debuginfo")
    cache = {"DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
    assert names(servers=f"file://{tmp_path}/server", **cache) == ["main", "hidden"]
    assert names(**cache) == offset_names(run, stripped)


def test_an_alias_loses_to_the_public_name(build, names, tmp_path):
    shutil.copy(build("""
        int __impl(void) { return 0; }
        int api(void) __attribute__((weak, alias("__impl")));
        static int a(void) __attribute__((alias("__impl"), used));
        int main(void) { return __impl(); }
        """), tmp_path / "prog")
    assert names() == ["main", "api"]
