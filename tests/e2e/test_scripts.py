"""Scripts in Python and Lua: `script -S`, `script --record` and `record -S`."""
import json
import os
import subprocess
import signal
import sys

import pytest
from conftest import ROOT, UFTRACE

pytestmark = pytest.mark.usefixtures("embedded_python")

EXAMPLES = ROOT / "examples/scripts"
LANGUAGES = ["py", "lua"]

PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
struct pt { int x, y; };
long mix(long n, char c, const char *s, double d, struct pt p) { return n; }
void leaf(int n) {}
void *grab(int size) { return malloc(size); }
int main(int argc, char **argv) {
    mix(-2, 'x', "hi", 1.5, (struct pt){ 1, 2 });
    for (int i = 0; i < 1000; i++) leaf(-i);
    grab(10), grab(20), free(realloc(grab(40), 4000));
    if (argc > 2) getchar();
    return argc > 1 ? atoi(argv[1]) : 0;
}
"""

# Each prints a line for every callback, with the keys in order.
SHOW = {
    "py": """
def show(name):
    return lambda context={}: print(name, *(f"{key}={context[key]}" for key in sorted(context)))
uftrace_begin, uftrace_entry, uftrace_exit = show("begin"), show("entry"), show("exit")
uftrace_event, uftrace_end = show("event"), show("end")
""",
    "lua": """
local function text(value)
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  for key, item in pairs(value) do items[#items + 1] = key .. "=" .. text(item) end
  table.sort(items)
  return "{" .. table.concat(items, " ") .. "}"
end
local function show(name) return function(context) print(name .. " " .. text(context or {})) end end
uftrace_begin, uftrace_entry, uftrace_exit = show "begin", show "entry", show "exit"
uftrace_event, uftrace_end = show "event", show "end"
""",
}
COMMENT = {"py": "#", "lua": "--"}
FAILS_AT_LEAF = {
    "py": "def boom():\n    raise KeyError('oops')\n"
          "def uftrace_entry(c):\n    c['name'] == 'leaf' and boom()\n"
          "def uftrace_end():\n    print('end')\n",
    "lua": "local function boom()\n  error('oops')\nend\nfunction uftrace_entry(c)\n"
           "  if c.name == 'leaf' then boom() end\nend\nfunction uftrace_end() print('end') end\n",
}


@pytest.fixture
def program(build):
    return build(PROGRAM, "-pg -g -w")


@pytest.fixture
def script(tmp_path):
    def write(language, text):
        (tmp_path / f"s.{language}").write_bytes(text.encode())
        return f"s.{language}"

    return write


def lines(result, word):
    return [line for line in result.stdout.splitlines() if word in line]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("options", ["", "-F grab", "-D 1", "-N leaf --no-args"])
def test_contexts_equal_the_originals(uftrace, oracle, recorded, program, script, language, options):
    values = "-A mix@arg1,arg2/c,arg3/s,fparg1 -A leaf@arg1/i32 -R mix@retval"
    data = recorded(program, f"--no-event {values}", by_oracle=True)
    command = ["script", "-d", data, "-S", script(language, SHOW[language]), *options.split()]
    ours, theirs = uftrace(*command).stdout.splitlines(), oracle(*command).stdout.splitlines()
    assert len(ours) > 3 and ours[1:] == theirs[1:]


def test_values(uftrace, recorded, program, script):
    data = recorded(program, "-a")
    python = uftrace("script", "-d", data, "-F", "mix", "-S", script("py", SHOW["py"]), "a", "b c")
    assert "cmds=('a', 'b c') record=False version=v" in python.stdout
    assert f"args=({2**64 - 2}, 'x', 'hi', 1.5, 'struct: pt{{}}') depth=0" in python.stdout
    assert f"retval={2**64 - 2}" in python.stdout
    lua = uftrace("script", "-d", data, "-F", "mix", "-S", script("lua", SHOW["lua"]))
    assert "args={1=-2 2=x 3=hi 4=1.5 5=struct: pt{}}" in lua.stdout and "retval=-2" in lua.stdout


def test_values_of_a_python_program(uftrace, script):
    source = "def f(*a): pass\ndef g(a, b, c, d, e, f): return None\ng(-1, 2.5, '7', None, True, [])"
    result = uftrace("record", "-a", "-F", "g", "-S", script("py", SHOW["py"]), sys.executable, "-c", source)
    assert "args=(-1, 2.5, '7', None, True, '<list len=0>')" in result.stdout
    assert "retval=None" in result.stdout


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_three_ways_agree(uftrace, program, language):
    count = EXAMPLES / f"count.{language}"
    during = uftrace("record", "-S", count, program, "7", status=7).stdout
    assert during.startswith("      1000 leaf\n         3 grab\n")
    assert uftrace("script", "-S", count).stdout == during
    assert uftrace("script", "-S", count, "--record", program, "7", status=7).stdout == during


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("command", ["record", "script --record"])
def test_settings_in_the_script(uftrace, program, script, language, command):
    patterns = '["gr.b", "grab"]' if language == "py" else '{"gr.b", "grab"}'
    text = f"\ufeff{COMMENT[language]} uftrace-option: -A 'grab@arg1' \nUFTRACE_FUNCS = {patterns}"
    name = script(language, (text + SHOW[language]).replace("\n", "\r\n"))
    result = uftrace(*command.split(), "-S", name, "-R", "grab", program)
    entries, exits = lines(result, "entry"), lines(result, "exit ")
    assert len(entries) == len(exits) == 3 and not result.stderr
    assert all("name=grab" in line and "args=" in line for line in entries)
    assert all("retval=" in line for line in exits)
    assert ("record=true" in result.stdout.lower()) == (command == "record")


def test_a_pattern_that_matches_nothing_is_reported(uftrace, recorded, program, script):
    name = script("py", "UFTRACE_FUNCS = ['leaf', 'garb']\ndef uftrace_entry(context): pass")
    note, = uftrace("script", "-d", recorded(program), "-S", name).stderr.splitlines()
    assert "'garb'" in note and "grab" in note


def test_callbacks_run_while_the_program_does(program, script, tmp_path):
    name = script("py", "def uftrace_entry(context):\n    context['name'] == 'getchar' and print('waiting')")
    command = ["timeout", "60", UFTRACE, "record", "-S", name, program, "0", "wait"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"waiting\n"
        process.communicate(b"\n")
    assert process.returncode == 0


def test_the_program_inherits_nothing_from_the_script(uftrace, run, script):
    name = script("py", "import os\nos.environ['MARK'] = 'x'\nos.dup2(0, 9)\nos.chdir('/')")
    shell = ["sh", "-c", "echo $MARK $PWD; ls /proc/$$/fd"]
    assert uftrace("record", "--force", "-S", name, *shell).stdout == run(*shell).stdout


def test_contexts_may_be_kept_and_changed(uftrace, recorded, program, script):
    result = uftrace("script", "-d", recorded(program), "-S", script("py", """
kept = []
def uftrace_entry(context):
    kept.append(context)
def uftrace_exit(context):
    assert sorted(context) == ["address", "depth", "duration", "name", "tid", "timestamp"] and context["tid"]
    context["tid"] = 0
    context["mine"] = context.pop("name")
def uftrace_end():
    print([context["name"] for context in kept].count("grab"))
"""))
    assert result.stdout == "3\n"


def test_sleeps_are_events(uftrace, build, script):
    sleeper = build("#include <unistd.h>\nint main(void) { return usleep(20000); }")
    uftrace("record", sleeper)
    result = uftrace("script", "-F", "usleep", "-S", script("py", SHOW["py"]))
    sleeps = uftrace("replay", "-F", "usleep").stdout.count("linux:schedule")
    assert len(lines(result, "linux:sched-out")) == len(lines(result, "linux:sched-in")) == sleeps
    assert len(lines(result, "entry")) == 1


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_exception_gives_a_traceback_and_spares_the_recording(uftrace, program, script, language):
    name = script(language, FAILS_AT_LEAF[language])
    for command in (["record", "-S", name, program], ["script", "-S", name]):
        result = uftrace(*command, status=1)
        assert result.stderr.count("oops") in (1, 2) and "traceback" in result.stderr.lower()
        assert name in result.stderr and "boom" in result.stderr and not result.stdout
    assert "1000 leaf" in uftrace("script", "-S", EXAMPLES / "count.lua").stdout


@pytest.mark.parametrize("language, text, message", [
    ("py", "def (", "SyntaxError"),
    ("lua", "function (", "s.lua:1"),
    ("py", "def uftrace_begin(): pass", "TypeError"),
    ("py", "UFTRACE_FUNCS = 'main'", "must be a list"),
    ("lua", "UFTRACE_FUNCS = {1}", "must be a list"),
    ("py", "# uftrace-option: --nonsense", "uftrace-option in s.py"),
    ("txt", "", "*.py or *.lua"),
])
def test_a_bad_script_keeps_the_program_from_running(uftrace, script, tmp_path, language, text, message):
    result = uftrace("record", "--force", "-S", script(language, text), "touch", "ran", status=None)
    assert result.returncode and message in result.stderr
    assert os.listdir(tmp_path) == [f"s.{language}"]


def test_other_ways_to_end(uftrace, recorded, program, script):
    data = recorded(program)
    assert "-S" in uftrace("script", "-d", data, status=1).stderr
    remote = ["record", "--host", "localhost", "-S", script("py", ""), program]
    assert "--host keeps none" in uftrace(*remote, status=1).stderr
    assert "missing.py" in uftrace("script", "-d", data, "-S", "missing.py", status=1).stderr
    name = script("py", "import sys\ndef uftrace_exit(c): sys.exit(5)")
    uftrace("script", "-d", data, "-S", name, status=5)
    name = script("py", "import os\ndef uftrace_exit(c): os._exit(0)")
    assert "ended its own process" in uftrace("record", "-S", name, program, status=1).stderr
    with open("/dev/full", "w") as full:
        for language in LANGUAGES:
            uftrace("script", "-d", data, "-S", EXAMPLES / f"count.{language}", stdout=full, status=1)


def test_examples(uftrace, program):
    leaks = uftrace("record", "-S", EXAMPLES / "leaks.py", program).stdout
    assert leaks.split() == "30 bytes in 2 blocks: main > grab > malloc".split()
    assert uftrace("script", "-S", EXAMPLES / "callers.py", "malloc").stdout.endswith(" 3 calls from grab\n")
    assert "usage" in uftrace("script", "-S", EXAMPLES / "callers.py", status=1).stderr


def test_markers_arrive_with_their_fields(uftrace, build, script):
    shop = build("""
        #include <uftrace/marker.h>
        int main(void) { uftrace_mark(shop, sale, "item %d price %f name %s", -7, 2.5, "tea"); }
    """, f"-pg -I{ROOT}/include")
    result = uftrace("record", "-E", "shop:.*", "-S", EXAMPLES / "events.py", shop)
    event = json.loads(result.stdout)
    assert (event["name"], event["fields"]) == ("shop:sale", {"item": -7, "price": 2.5, "name": "tea"})
    line, = lines(uftrace("script", "-S", script("lua", SHOW["lua"])), "shop:sale")
    assert "args=item=-7, price=" in line and "depth=1 " in line
    assert "fields={item=-7 name=tea price=2.5}" in line


def test_attach_runs_a_script_too(servers):
    server = servers.server()
    tracer = servers.attach(server, "-S", EXAMPLES / "count.py")
    server.ask("handle 300")
    assert tracer.finish(by_signal=signal.SIGINT)[0].startswith("       600 leaf\n       300 handle\n")
