"""What the tests of markers, probes, tracepoints and branches share."""
import re

from conftest import PROGRAMS, ROOT

SOURCES = PROGRAMS / "events"
HEADERS = f"-I{ROOT}/include -I{ROOT} -Wall -Wextra -Werror"
LOADER = """
#include <dlfcn.h>
int main(int argc, char **argv)
{
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(argv[argc - 1], RTLD_NOW);
        ((int (*)(int))dlsym(library, "plugin"))(round);
        dlclose(library);
    }
}
"""


def events(uftrace, *options):
    """The recording's events as replay shows them, without the scheduler's."""
    return re.findall(r"\| +/\* ((?!linux:|uftrace:).*) \*/$", uftrace("replay", *options).stdout, re.MULTILINE)


def read_ctf(run, directory):
    """Each event's name and the text of its fields, as babeltrace2 prints them."""
    lines = run("babeltrace2", "--no-delta", "--fields=", directory).stdout.splitlines()
    return [re.fullmatch(r"\[.*?\] (?:\S+ )?(\S+:\S+): \{.*?\},? \{ ?(.*?) ?\}", line).groups() for line in lines]
