"""-k, in emulated machines that run Debian's kernels: `make check-kernel`. The file `init` has the steps."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import ORACLE, UFTRACE

KERNELS = sorted(Path(os.environ["UFTRACE_KERNELS"]).glob("boot/vmlinuz*"))
KERNEL_OPTIONS = "console=ttyS0 loglevel=1 panic=-1 tsc=reliable tsc_early_khz=2500000 mitigations=off nowatchdog"


def copy(source, root, name):
    target = root / str(name).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


@pytest.fixture(scope="module")
def ramdisk(tmp_path_factory, build):
    root = tmp_path_factory.mktemp("root")
    libtracefs = subprocess.check_output(["cc", "-print-file-name=libtracefs.so.1"], text=True).strip()
    programs = {"uftrace": UFTRACE, "system": build("system.c"), "usr/lib/libtracefs.so.1": libtracefs}
    programs.update({path: path for path in [ORACLE, *Path("/usr/lib/x86_64-linux-gnu/uftrace").glob("*.so")]})
    for library in set(re.findall(r"\s(/\S+) \(", subprocess.check_output(["ldd", *programs.values()], text=True))):
        copy(library, root, library)
    others = {"init": Path(__file__).with_name("init"), "busybox": shutil.which("busybox"),
              "libmcount/libmcount.so": Path(UFTRACE).parent / "libmcount/libmcount.so"}
    for name, source in {**programs, **others}.items():
        copy(source, root, name)
    subprocess.run("find . | cpio -o --quiet -H newc >../ramdisk", shell=True, cwd=root, check=True)
    return root.parent / "ramdisk"


@pytest.fixture(scope="module", params=KERNELS, ids=lambda path: path.name)
def guest(request, ramdisk):
    """Each step's output, by name."""
    log = ramdisk.parent / f"{request.param.name}.log"
    # With a thread for each processor, QEMU 7.2 can miss the kernel's changes to its own code, and hang.
    subprocess.run(["qemu-system-x86_64", "-accel", "tcg,thread=single", "-smp", "2", "-m", "1024", "-nodefaults",
                    "-display", "none", "-serial", f"file:{log}", "-no-reboot", "-kernel", request.param,
                    "-initrd", ramdisk, "-append", KERNEL_OPTIONS], check=True, timeout=900)
    console = log.read_text(errors="replace")
    assert "@@ end" in console, console
    steps = dict(re.findall(r"@@ (\w+)\n(.*?)(?=@@ )", console, re.S))
    return {**steps, "version": tuple(map(int, re.findall(r"\d+", request.param.name)[:2]))}


def test_system_calls_lie_inside_the_calls_that_made_them(guest):
    assert len(re.findall(r"getppid\(\) \{\n(?:.*\(\);\n)*? +sys_getppid\(\);", guest["unmounted"])) == 3
    assert "sys_rt_sigprocmask" not in guest["unmounted"] and "perf_" not in guest["unmounted"]
    assert "tracefs" not in guest["mounts"]


def test_threads_children_and_sleeps_are_followed_and_nobody_else(guest):
    assert guest["deep"].count("sys_clock_nanosleep() {") == 3
    assert len(re.findall(r"linux:sched(ule|-out) \*/", guest["deep"])) >= 3
    assert "sys_getppid" not in guest["full"] and "uftrace: " not in guest["deep"]


def test_views_and_depth(guest):
    assert "main()" not in guest["only"]
    assert {len(indent) for indent in re.findall(r"^( *)\w+\(\)", guest["only"], re.M)} == {0, 2, 4}
    assert "sys_mmap" in guest["full"]
    assert set(re.findall(r"^(\w+)\(", guest["filtered"], re.M)) == {"sys_clock_nanosleep"}


def test_with_syscalls_each_call_is_shown_once(guest):
    assert "sys_close" not in guest["both"] and "close_fd" not in guest["both"]
    assert guest["both"].count("sys_getppid(") == 3
    assert re.search(r"sys_openat\(-100, .*\{\n +do_sys_open\w*\(\);\n(.*\n)*? +\} = -ENOENT;", guest["both"])


def test_settings_are_put_back_even_after_a_kill(guest):
    assert guest["before"] == guest["after"] == guest["killed"] != guest["during"]
    is_private = "uftrace-" in guest["during"] and "current_tracer: nop" in guest["during"]
    assert is_private == (guest["version"] >= (6, 11))


def test_other_users_of_the_tracer_are_left_alone(guest):
    assert "another uftrace is tracing" in guest["second"]
    assert "someone else is tracing" in guest["busy"] and guest["kept"] == "schedule\n"


def test_the_originals_kernel_data_is_read(guest):
    assert re.search(r" 3  sys_clock_nanosleep\n", guest["reread"]) and " 1  sys_prctl\n" in guest["reread"]
