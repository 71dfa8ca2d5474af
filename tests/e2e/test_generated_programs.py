"""Random programs that log their own calls: the trace must have the same calls, nested in the same way."""
import random
import re

import pytest

from trace_text import call_tree

FUNCTIONS = 12
PRELUDE = """
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>
#define OWN __attribute__((always_inline, no_instrument_function)) static inline
#define TRACED extern "C" __attribute__((noipa))
// `depth` is an argument, so the log stays right whatever skips frames.
static thread_local int fuel, handler_depth;
static thread_local jmp_buf *landing;
static thread_local bool can_throw;
static thread_local FILE *log_file;
OWN bool enter(int function, int depth) { fprintf(log_file, "f%d:%d ", function, depth); return --fuel > 0; }
"""
STATEMENTS = [
    "f{0}(depth + 1);",
    "f{0}(depth + 1); f{1}(depth + 1);",
    "{{ jmp_buf *outer = landing; bool could = can_throw; landing = nullptr; can_throw = true;"
    " try {{ f{0}(depth + 1); }} catch (int) {{}} landing = outer; can_throw = could; }}",
    "if (can_throw && fuel % 3 == 0) throw 1;",
    "{{ jmp_buf here, *volatile outer = landing; volatile bool could = can_throw; landing = &here; can_throw = false;"
    " if (!setjmp(here)) f{0}(depth + 1); landing = outer; can_throw = could; }}",
    "if (landing && fuel % 3 == 0) longjmp(*landing, 1);",
    "if (fuel % 4 == 0) {{ bool could = can_throw; can_throw = false; handler_depth = depth + 1; raise(SIGUSR1);"
    " can_throw = could; }}",
]
ENDING = """
TRACED void f%d(int) { int depth = handler_depth; if (enter(%d, depth)) f1(depth + 1); asm(""); }
static void *run(void *seed) {
    char name[32];
    snprintf(name, sizeof(name), "log-%%d", gettid());
    log_file = fopen(name, "w");
    for (long round = 0; round < 30; round++) fuel = 8 + round + (long)seed, f0(0);
    fclose(log_file);
    return nullptr;
}
int main() {
    struct sigaction action = {};
    action.sa_handler = f%d;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGUSR1, &action, nullptr);
    pthread_t threads[2];
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], nullptr, run, (void *)(i + 1));
    run(nullptr);
    for (pthread_t thread : threads) pthread_join(thread, nullptr);
}
""" % (FUNCTIONS, FUNCTIONS, FUNCTIONS)


def generate(seed):
    chance = random.Random(seed)
    source = PRELUDE + "".join(f"TRACED void f{number}(int);\n" for number in range(FUNCTIONS))
    for number in range(FUNCTIONS):
        body = [chance.choice(STATEMENTS).format(*chance.choices(range(FUNCTIONS), k=2)) for _ in range(3)]
        # A compiler turns a function's tail call of itself into a loop. Tail calls nest only so deep.
        tail = f"f{chance.randrange(number + 1, FUNCTIONS)}(depth + 1);" if number % 2 == 0 else 'asm("");'
        source += f"TRACED void f{number}(int depth) {{ if (!enter({number}, depth)) return;\n"
        source += "\n".join([*body, tail]) + "}\n"
    return source + ENDING


def depths_of(tree):
    calls, depth = [], 0
    for token in re.findall(r"\w+|[{}]", tree):
        depth += {"{": 1, "}": -1}.get(token, 0)
        calls += [f"{token}:{depth}"] if token.startswith("f") else []
    assert depth == 0
    return calls


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flags", ["-O2", "-O0 -pg", "-O2 -pg -mfentry", "-O2 -finstrument-functions"])
def test_the_trace_equals_the_programs_own_log(uftrace, build, tmp_path, flags, seed):
    uftrace("record", "-b", "32K", build(generate(f"{seed}{flags}"), f"{flags} -pthread", cxx=True))
    logs = list(tmp_path.glob("log-*"))
    assert len(logs) == 3
    for log in logs:
        tree = call_tree(uftrace, "--tid", log.name[4:], "--no-libcall", "-F", "f0")
        assert depths_of(tree) == log.read_text().split()
