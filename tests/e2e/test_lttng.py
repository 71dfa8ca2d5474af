"""LTTng-UST tracepoints, with no daemon and against one."""
import signal

import pytest
from conftest import PROGRAMS
from events import HEADERS, LOADER, SOURCES, events, read_ctf

FLAGS = f"-O2 {HEADERS} -llttng-ust -ldl"


@pytest.fixture
def program(build):
    return build(SOURCES / "tracepoints.c", FLAGS)


def test_fields_of_every_type(uftrace, program):
    assert uftrace("record", "-E", "demo:empty", program).stdout == "0\n"
    assert events(uftrace) == ["demo:empty"]
    assert uftrace("record", "-E", "demo:.*", program).stdout == "1\n"
    assert events(uftrace) == [
        'demo:all (small=-3, wide=18446744073709551612, mask=0xff03, port=8080, half=1.5, quarter=0.75, text="a b", '
        'array=[-1, 2], _list_length=3, list=[-1, 2, 300], letters="abc", _part_length=3, part="uvw", color=1)',
        'demo:all (small=0, wide=18446744073709551615, mask=0xff00, port=8080, half=0, quarter=0, text="(null)", '
        'array=[-1, 2], _list_length=0, list=[], letters="abc", _part_length=0, part="", color=1)',
        "demo:sum (a=8, b=-9)", "demo:empty"]
    listed = uftrace("record", "--list-event", "-E", "demo:.*", program).stdout.splitlines()
    assert sorted(listed) == ["[LTTng event] demo:all", "[LTTng event] demo:empty", "[LTTng event] demo:sum"]


def test_long_text_from_a_provider_in_lttng_itself(uftrace, build):
    source = '#include <lttng/tracef.h>\nint main(void) { tracef("n=%d", 4); tracef("%2000d", 5); }'
    uftrace("record", "-E", "lttng_ust_tracef:event", build(source, "-llttng-ust"))
    assert events(uftrace) == ['lttng_ust_tracef:event (_msg_length=3, msg="n=4")',
                               f'lttng_ust_tracef:event (_msg_length=2000, msg="{" " * 1015}...")']


def test_provider_that_is_loaded_twice(uftrace, build):
    uftrace("record", "-E", "demo:sum", build(LOADER, ""), build(SOURCES / "tracepoints.c", f"-shared -fPIC {FLAGS}"))
    assert events(uftrace) == ["demo:sum (a=0, b=-9)", "demo:sum (a=1, b=-9)"]


@pytest.mark.parametrize("flags", ["-s", "-s -fno-pie -no-pie", "-s -shared -fPIC"])
def test_providers_that_are_loaded_already(uftrace, servers, build, flags):
    source = """#include "%s"
        #undef main
        int serve(void) {
            for (int round = 0; getchar() > 0; round++) {
                plugin(round); tracepoint(demo, empty);
                printf("%%d\\n", !!tracepoint_enabled(demo, sum)); fflush(stdout);
            }
            return 0;
        }""" % (SOURCES / "tracepoints.c")
    program = build(source, f"-Dmain=unused_main -Wl,--defsym=main=serve {FLAGS} {flags}", name="provider")
    if "-shared" in flags:
        program = build("int serve(void); int main(void) { return serve(); }", str(program))
    server = servers.start([program])
    server.program_pid = server.pid
    assert server.ask("") == "0"
    for first in 1, 4:
        tracer = servers.attach(server, "-E", "demo:sum")
        assert server.ask("") == "1"
        uftrace("-p", server.pid, "-E", "!demo:sum", "-E", "demo:empty")
        assert server.ask("") == "0"
        uftrace("-p", server.pid, "-E", "demo:sum")
        tracer.finish(by_signal=signal.SIGINT)
        assert server.ask("") == "0"
        assert events(uftrace) == [f"demo:sum (a={first}, b=-9)", "demo:empty"]
    server.finish()


def test_unknown_versions(uftrace, build):
    future = """#include <lttng/ust-events.h>
        int main(void) { return !!lttng_ust_probe_register(&(struct lttng_ust_probe_desc){ .provider_name = "a",
                                                                                          .major = 99 }); }"""
    assert "it has ABI version 99" in uftrace("record", "-E", "a:b", build(future, "-llttng-ust")).stderr
    old = build("int unused;", "-shared -Wl,-soname,liblttng-ust.so.0", name="liblttng-ust.so.0")
    program = build("int main(void) {}", f"-Wl,--no-as-needed {old} -Wl,-rpath,{old.parent}")
    assert "only the ABI of LTTng-UST 2.13" in uftrace("record", "-E", "a:b", program).stderr


def test_same_values_as_lttng(uftrace, run, program):
    run(PROGRAMS.parent / "with_lttng", "demo:*", program)
    theirs = [(name, fields.replace('( "green" : container = 1 )', "1"))
              for name, fields in read_ctf(run, "lttng.data")]
    uftrace("record", "-E", "demo:.*", program)
    uftrace("dump", "--format=ctf", "-o", "ctf")
    ours = [(name, ", ".join(field for field in fields.split(", ") if "_count = " not in field))
            for name, fields in read_ctf(run, "ctf") if name.startswith("demo:")]
    assert len(theirs) == 4 and ours == theirs
