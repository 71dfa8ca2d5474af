"""Static checks; `make lint` runs this. Arguments limit it to those files."""
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

LIBMCOUNT = "libmcount/libmcount.so"
ALLOWED_IMPORTS = ".ci/libmcount-imports.txt"
# A ninth of the default, under which a few loops take nearly all of the time.
ANALYZER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=25000"]

# Each layer, and the other layers whose headers it may include. An arch/CPU/ folder has a runtime half, a
# planning half, and headers that both may use.
BELOW_TRACE = {"values", "symbols", "abi", "utils", "arch", "arch/plan"}
MAY_INCLUDE: dict[str, set[str]] = {
    "abi": set(),
    "utils": set(),
    "include": set(),
    "symbols": {"abi", "utils"},
    "values": {"symbols", "abi", "utils"},
    "trace": {"values", "symbols", "abi", "utils"},
    "record": BELOW_TRACE | {"trace", "include"},
    "cmds": BELOW_TRACE | {"trace", "record"},
    "packaging": {"cmds", "trace", "utils"},
    "uftrace.c": {"cmds", "utils"},
    "libmcount": {"abi", "arch", "arch/runtime"},
    "libprobes": {"include", "arch"},
    "arch": {"abi"},
    "arch/runtime": {"abi", "arch"},
    "arch/plan": BELOW_TRACE | {"arch/runtime"},
}
CPU_CONDITION = re.compile(r"^\s*#\s*(el)?if.*\b__(x86_64|amd64|i386|aarch64|arm|riscv)", re.MULTILINE)


def complaints_of(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return (result.stdout + result.stderr or f"{command[0]} failed\n") if result.returncode else ""


def in_parallel(check: Callable[[str], str], files: list[str]) -> str:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return "".join(pool.map(check, files))


def ending(files: list[str], *suffixes: str) -> list[str]:
    return [file for file in files if file.endswith(suffixes)]


def layer_of(path: str) -> str:
    parts = Path(path).parts
    return f"arch/{parts[2]}" if parts[0] == "arch" and len(parts) > 3 else parts[0]


def check_format(files: list[str]) -> str:
    sources = ending(files, ".c", ".h")
    return complaints_of("clang-format", "--dry-run", "-Werror", *sources) if sources else ""


def tidy_flags(file: str) -> list[str]:
    flags = os.environ["GUEST_FLAGS" if layer_of(file) in ("libmcount", "arch/runtime") else "FRONT_FLAGS"]
    parts = Path(file).parts
    if parts[0] == "arch" and parts[1] != "common":
        triple = f"{parts[1]}-linux-gnu"
        for_cpu = f"-Iarch/{parts[1]} --target={triple} -isystem /usr/{triple}/include"
        flags = re.sub(r"-Iarch/\w+", for_cpu, flags, count=1)
    if parts[0] in ("bench", "examples") or parts[:2] == ("tests", "e2e"):
        flags += " -w"  # programs to trace, each built with a compiler and flags of its own
    return ["-Iinclude", *shlex.split(flags), *ANALYZER_BUDGET]


def tidy_one(file: str) -> str:
    return complaints_of("clang-tidy", "--quiet", file, "--", *tidy_flags(file))


def check_tidy(files: list[str]) -> str:
    return in_parallel(tidy_one, ending(files, ".c"))


def check_flake8(files: list[str]) -> str:
    sources = ending(files, ".py")
    return complaints_of("flake8", *sources) if sources else ""


def check_mypy(files: list[str]) -> str:
    sources = [file for file in ending(files, ".py") if layer_of(file) != "tests"]
    return complaints_of("mypy", *sources) if sources else ""


def resolve_include(file: str, name: str) -> str:
    folders = [Path(file).parent, Path("."), *sorted(Path("arch").glob("*"))]
    return next((os.path.normpath(folder / name) for folder in folders if (folder / name).exists()), file)


def check_layers(files: list[str]) -> str:
    complaints = ""
    for file in ending(files, ".c", ".h", ".S"):
        layer, text = layer_of(file), Path(file).read_text()
        if layer not in MAY_INCLUDE:
            continue
        for name in re.findall(r'^\s*#\s*include\s+"([^"]+)"', text, re.MULTILINE):
            included = layer_of(resolve_include(file, name))
            if included != layer and included not in MAY_INCLUDE[layer]:
                complaints += f"{file}: {layer} may not include {name}\n"
        if not layer.startswith(("arch", "include")) and CPU_CONDITION.search(text):
            complaints += f"{file}: code for one CPU belongs under arch/\n"
    return complaints


def check_imports(_files: list[str]) -> str:
    listing = subprocess.run(["nm", "-Du", "--format=just-symbols", LIBMCOUNT], capture_output=True, text=True)
    if listing.returncode:
        return listing.stderr
    allowed = {line.partition("#")[0].strip() for line in Path(ALLOWED_IMPORTS).read_text().splitlines()}
    imported = {symbol.partition("@")[0] for symbol in listing.stdout.split()}
    return "".join(f"{LIBMCOUNT} imports {name}: not in {ALLOWED_IMPORTS}\n" for name in imported - allowed)


def project_files() -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], text=True)
    return [file for file in listing.splitlines() if os.path.exists(file)]


def main() -> int:
    files = sys.argv[1:] or project_files()
    checks = [check_format, check_tidy, check_flake8, check_mypy, check_layers, check_imports]
    failed = 0
    for check in checks:
        complaints = check(files)
        failed += bool(complaints)
        print(f"{complaints}{check.__name__}: {'FAILED' if complaints else 'ok'}", flush=True)
    print(f"{len(checks) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
