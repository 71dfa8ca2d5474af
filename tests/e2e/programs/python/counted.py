"""Every way to enter and leave a function. Prints how often each ran, as the program itself counted."""
import _thread
import asyncio
import collections
import concurrent.futures
import json
import signal
import sys
import threading

counts = collections.defaultdict(list)


def leaf():
    counts["leaf"].append(1)


def recurse(depth):
    counts["recurse"].append(1)
    if depth:
        recurse(depth - 1)


def overflow():
    counts["overflow"] += [1]
    overflow()


def fail(depth):
    counts["fail"].append(1)
    if not depth:
        {}.pop("missing")
    try:
        fail(depth - 1)
    finally:
        leaf()


def produce(count):
    counts["produce"].append(1)
    for number in range(count):
        try:
            yield number
        except KeyError:
            leaf()
        counts["produce"].append(1)


def relay():
    counts["relay"].append(1)
    for number in produce(2):
        yield number
        counts["relay"].append(1)


async def tick():
    counts["tick"].append(1)
    for _ in range(3):
        await asyncio.sleep(0)
        counts["tick"].append(1)
        leaf()


async def gather():
    await asyncio.gather(tick(), tick(), tick())


def work(done=None):
    counts["work"].append(1)
    for _ in range(2000):
        leaf()
    if done:
        done.release()


def on_signal(number, frame):
    counts["on_signal"].append(1)


class Shape:
    def __init__(self):
        counts["Shape.__init__"].append(1)

    def __del__(self):
        counts["Shape.__del__"].append(1)

    @property
    def area(self):
        counts["Shape.area"].append(1)


def run_threads():
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(work, [None] * 3))
    done = threading.Semaphore(0)
    _thread.start_new_thread(work, (done,))
    done.acquire()


def run_generators():
    list(produce(3))
    sum(relay())
    thrown = produce(2)
    next(thrown)
    thrown.throw(KeyError)
    list(thrown)


def run_generated_code():
    for number in range(300):
        name = f"made_{number % 7}"
        exec(f"def {name}(): counts['{name}'].append(1)\n{name}()\ndel {name}", globals())


def run_failures():
    for call in (lambda: fail(5), overflow):
        try:
            call()
        except (KeyError, RecursionError):
            leaf()


run_threads()
run_generators()
run_generated_code()
run_failures()
asyncio.run(gather())
signal.signal(signal.SIGUSR1, on_signal)
signal.raise_signal(signal.SIGUSR1)
for _ in range(100):
    Shape().area
sys.setrecursionlimit(200000)
recurse(100000)
print(json.dumps({name: len(calls) for name, calls in counts.items()}))
