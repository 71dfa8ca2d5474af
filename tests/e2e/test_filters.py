"""Seeded property tests: the filters against a model, and recording with them against reading with them."""
import random
import re
from dataclasses import dataclass, field

import pytest
from synthetic import Call, write_recording, write_sample

NAMES = [f"f{index}" for index in range(24)]


@dataclass
class Rules:
    """doc/filters.md, written as directly as possible."""
    words: list = field(default_factory=list)
    actions: dict = field(default_factory=lambda: {name: {} for name in NAMES})
    depth: int = 10**9
    time: int = 0

    def add(self, option, name, action, value=True):
        self.words += [option, name + (f"@{action}" + ("" if value is True else f"={value}")) * (option == "-T")]
        if action in ("filter", "notrace"):
            self.actions[name].pop("filter" if action == "notrace" else "notrace", None)
        self.actions[name][action] = value

    def uses(self, action):
        return any(action in actions for actions in self.actions.values())

    def keep(self, call, inside, levels, time):
        """Returns the call's duration, and what is kept of it as (name, duration, callees)."""
        actions = self.actions[call.name]
        if "notrace" in actions:
            return duration_of(call), []
        if "filter" in actions:
            inside, levels = True, self.depth
        if inside:
            levels, time = actions.get("depth", levels), actions.get("time", time)
        shown = inside and levels > 0 and "hide" not in actions
        parts = [self.keep(callee, inside, levels - shown, time) for callee in call.calls]
        duration, kept = call.own + sum(part[0] for part in parts), [node for part in parts for node in part[1]]
        passes = "trace" in actions or duration >= time and ("caller" in actions or not self.uses("caller"))
        return duration, [(call.name, duration, kept)] if shown and (kept or passes) else kept


def duration_of(call):
    return call.own + sum(map(duration_of, call.calls))


def render(nodes, depth=0):
    for name, duration, callees in nodes:
        yield f"==> {depth} {name}"
        yield from render(callees, depth + 1)
        yield f"<== {depth} {name} {duration}"


def random_call(rng, budget):
    """Every name occurs, but most are rare, so that there are long runs without a rule."""
    name = NAMES[min(int(rng.expovariate(0.3)), len(NAMES) - 1)]
    cuts = sorted(rng.sample(range(budget), min(rng.choice([0, 1, 1, 2, 5]), budget - 1))) + [budget - 1]
    sizes = [end - start for start, end in zip([0] + cuts, cuts) if end > start]
    return Call(name, rng.choice([1, 5, 20, 20, 300]), [random_call(rng, size) for size in sizes])


def random_rules(rng):
    rules = Rules()
    if rng.random() < 0.4:
        rules.depth = rng.choice([1, 2, 5, 12])
        rules.words += ["-D", rules.depth]
    if rng.random() < 0.4:
        rules.time = rng.choice([20, 21, 400, 5000])
        rules.words += ["-t", rules.time]
    for _ in range(rng.randrange(4)):
        option, action, value = rng.choice([
            ("-F", "filter", True), ("-N", "notrace", True), ("-C", "caller", True), ("-H", "hide", True),
            ("-T", "trace", True), ("-T", "depth", rng.randint(1, 4)), ("-T", "time", rng.choice([0, 300]))])
        rules.add(option, rng.choice(NAMES), action, value)
    return rules


@pytest.mark.parametrize("seed", range(3))
def test_reading_follows_the_model(uftrace, tmp_path, seed):
    rng = random.Random(seed)
    calls = [random_call(rng, size) for size in (2500, 40, 900)] + [Call(name, 7) for name in NAMES]
    write_recording(tmp_path / "uftrace.data", calls)
    for _ in range(30):
        rules = random_rules(rng)
        kept = [node for call in calls
                for node in rules.keep(call, not rules.uses("filter"), rules.depth, rules.time)[1]]
        text = uftrace("replay", "--flat", *rules.words).stdout
        shown = re.findall(r"(==>|<==) \d+/(\d+): ip \((\w+)\), time \(\d+:?(\d*)\)", text)
        assert [" ".join(line).strip() for line in shown] == list(render(kept)), rules.words


def random_program(rng):
    """Two files of functions of different sizes that call one another, the C library, and exit()."""
    def function(index):
        calls = "".join(f"if (n > {rng.randrange(3)}) sum += {rng.choice(NAMES[:10])}(n - 1);\n"
                        for _ in range(rng.randint(1, 4)))
        library = "sum += !getpid();\n" * (index % 3 == 0)
        return (f'#line 1 "{"left" if index % 2 else "right"}/code.c"\n'
                f"int {NAMES[index]}(int n) {{\nint sum = 1;\n{calls}{library}return sum;\n}}\n")

    return ("#include <pthread.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
            + "".join(f"int {name}(int);\n" for name in NAMES[:10]) + "".join(map(function, range(10)))
            + "void *work(void *unused) { f1(4); f2(3); return unused; }\n"
            "void quit(void) { f3(2); exit(0); }\n"
            "int main(void) { pthread_t id; f0(6); pthread_create(&id, 0, work, 0); pthread_join(id, 0);\n"
            "f4(5); quit(); }\n")


def random_options(rng):
    """No real call reaches an hour, so the time filters do not depend on timing."""
    def name():
        return rng.choice(NAMES[:10] + ["main", "getpid", "f[1-3]"])

    def condition():
        return f"{rng.choice(NAMES[:10])}@if:arg1/i32{rng.choice(['==', '>', '<=', '!=', '&'])}{rng.randrange(4)}"

    choices = [
        ["-F", name()], ["-N", name()], ["-C", name()], ["-D", rng.randint(1, 6)], ["-Z", rng.choice([17, 70, 100])],
        ["-L", rng.choice(["left", "right@hide"])], ["--no-libcall"], ["-F", condition()], ["-N", condition()],
        ["-t", "1h", "-T", f"{name()}@trace"], ["-t", "1h", "-T", f"{name()}@time=0"], ["-T", f"{name()}@time=1h"],
        ["-T", f"{name()}@depth={rng.randint(1, 3)}"], ["-T", f"{name()}@size=80"], ["-T", f"{name()}@hide"],
        ["-H", name()], ["-T", f"{name()}@trace_off", "-T", f"{name()}@trace_on"],
        ["--trace=off", "-T", f"{name()}@trace_on"]]
    return [word for choice in rng.sample(choices, rng.randint(1, 3)) for word in choice]


def for_recording(options):
    """-H is for reading only."""
    return re.sub(r"-H (\S+)", r"-T \1@hide", " ".join(map(str, options))).split()


def calls_by_thread(uftrace, *options):
    """Without the thread calls: which of them another thread's trigger interrupts is a race."""
    text = uftrace("replay", "-f", "tid", "--no-merge", *options).stdout
    threads = {}
    for tid, line in re.findall(r"(?m)^ \[ *(\d+)\] \| (.*)$", text):
        if "pthread_" not in line:
            threads.setdefault(tid, []).append(line)
    return sorted(threads.values())


@pytest.mark.parametrize("seed, flags, extra", [
    (0, "-pg", []), (1, "-pg -mfentry", []), (2, "", ["-P", "^(f[0-9]|main|work|quit)$"]),
    (3, "-finstrument-functions", [])])
def test_filtering_while_recording_equals_filtering_afterwards(uftrace, build, seed, flags, extra):
    rng = random.Random(seed)
    program = build(random_program(rng), f"{flags} -g -pthread")
    has_values = "instrument" not in flags
    common = ["--no-event", "--srcline", *extra, *["-A", "^f[0-9]@arg1/i32", "-R", "f[0-4]@retval/i32"] * has_values]
    uftrace("record", "-d", "all", *common, program)
    for _ in range(20):
        options = random_options(rng)
        if not has_values and any("if:" in str(word) for word in options):
            continue
        uftrace("record", *common, *for_recording(options), program)
        assert calls_by_thread(uftrace) == calls_by_thread(uftrace, "-d", "all", *options), options


SWITCHING = """
#include <ucontext.h>
ucontext_t home, away;
char stack[1 << 16];
int leaf(int n) { return n; }
int mid(int n) { return leaf(n) + leaf(n); }
void yield(void) { swapcontext(&away, &home); }
void job(int n) { mid(n); yield(); mid(n); }
void fiber(void) { for (int i = 0;; i++) job(i); }
void turn(int n) { for (int i = 0; i < 40; i++) mid(n); swapcontext(&home, &away); }
int main(void)
{
    getcontext(&away);
    away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
    makecontext(&away, fiber, 0);
    for (int i = 0; i < 2000; i++)
        turn(i);
}
"""


@pytest.mark.parametrize("options", [[], ["-F", "job"], ["-N", "mid", "-D", "3"]])
def test_a_range_is_a_slice_of_the_whole(uftrace, build, recorded, options):
    """The recording has several chunks, so a range starts by seeking, with a fiber set aside."""
    def records(*more):
        text = uftrace("replay", "--flat", "-d", recorded(build(SWITCHING), "--no-event"), *options, *more).stdout
        return re.findall(r"(==>|<==) \d+/(\d+): ip \((\w+)\), time \((\d+)", text)

    whole, rng = records(), random.Random(4)
    for first in [rng.randrange(len(whole) - 900) for _ in range(5)]:
        start, end = int(whole[first][3]), int(whole[first + 899][3])
        assert records("-r", "%d.%09d~%d.%09d" % (*divmod(start, 10**9), *divmod(end, 10**9))) == [
            record for record in whole if start <= int(record[3]) <= end]


def test_slowest_follows_a_call_across_fiber_switches(uftrace, build, recorded):
    text = uftrace("replay", "-f", "none", "--no-event", "--slowest", "job:3",
                   "-d", recorded(build(SWITCHING), "--no-event")).stdout
    assert text.count("fiber() {\n  job() {\n    mid() {") == text.count("} /* job */") == 3 and "turn" not in text


def test_time_filter_while_recording(uftrace, build):
    uftrace("record", "--no-event", "-t", "1ms", build("sample.c"))
    shown = re.findall(r"<== \S+ ip \((\w+)\), time \(\d+:(\d+)\)", uftrace("replay", "--flat", "-t", "0").stdout)
    assert {"usleep", "nap", "top", "main"} <= {name for name, _ in shown}
    assert all(int(duration) >= 10**6 for _, duration in shown)


def test_conditions(uftrace, build):
    program = build("int f(int n) { return n; }\nint main(void) { return f(-1) + f(1); }", "-pg -g")
    uftrace("record", "--no-event", "-a", "-F", "f@if:arg1<0", program)
    assert uftrace("replay", "-f", "none").stdout == "f(-1) = -1;\n"
    uftrace("record", "--no-event", "-A", "f@arg1", program)
    assert uftrace("replay", "-f", "none", "-F", "f@if:arg1<0").stdout == "f(-1);\n"
    assert "arg2 of f was not recorded" in uftrace("replay", "-F", "f@if:arg2<0").stderr


def test_calls_kept_by_a_trigger_stay_visible(uftrace, build):
    uftrace("record", "--no-event", "-t", "1h", "-T", "leaf@trace", build("sample.c"))
    assert uftrace("replay").stdout.count("leaf();") == 4


@pytest.mark.parametrize("option", ["-F", "-N", "-C", "-H", "-L"])
def test_a_filter_that_matches_nothing_is_void_and_reported(uftrace, build, option):
    program = build("sample.c", "-pg -g")
    typed, meant = ("sampel.c", "sample.c") if option == "-L" else ("laef", "leaf")
    results = [uftrace("record", "--no-event", "--srcline", option, typed, program)] * (option != "-H")
    uftrace("record", "-d", "all", "--no-event", "--srcline", program)
    results.append(uftrace("replay", "-d", "all", option, typed))
    assert all(re.search(f"'{typed}' matches no .*did you mean '\\S*{meant}'", result.stderr) for result in results)
    assert results[-1].stdout == uftrace("replay", "-d", "all").stdout


@pytest.mark.parametrize("options, note", [
    ("-r 100s~", "starts after the last call, which is 20.000 us after the first"),
    ("-r 5~6", "ends before the first call, at 1000.000000000"),
    ("-r 1us~2us", "no call to show begins or ends within"),
    ("-T mid@finish", "only when recording"),
    ("-F mid,leaf", "put ';' between them"),
])
def test_an_option_that_cannot_act_says_why(uftrace, tmp_path, options, note):
    data = write_sample(tmp_path / "sample")
    assert note in uftrace("replay", "-d", data, *options.split()).stderr
    assert not uftrace("replay", "-d", data, "-r", "1us~9us", "-T", "mid@depth=1").stderr
