"""Calls, raises, yields and calls back at random, from the seed in argv[1]. Prints the tree that it made."""
import random
import sys

random.seed(int(sys.argv[1]))
lines, generators = [], []


def pick(depth):
    """The steps that a call at this depth makes, each with its own depth."""
    choices = [(step_plain, depth + 1), (step_failing, depth + 1), (sorted, depth + 1), (next, depth + 1)]
    return random.choices(choices, k=random.randrange(4) if depth < 7 else 0)


# One body for all steps, pasted in so that it makes no call of its own.
BODY = """
        lines.append("  " * depth + "NAME() {")
        try:
            for step, inner in pick(depth):
                try:
                    if step is sorted:
                        sorted([inner], key=step_plain)
                    elif step is not next:
                        step(inner)
                    else:
                        generator = generators.pop(0) if generators else None
                        if generator:
                            generator.send(inner)
                        else:
                            next(generator := step_generator(inner))
                        generators.append(generator)
                except KeyError:
                    if depth and random.random() < 0.2:
                        raise
        finally:
            lines.append("  " * depth + "}")
"""

step_plain = step_failing = None
for name, head, tail in [("step_plain", "if True", "return 0"), ("step_failing", "if True", "raise KeyError"),
                         ("step_generator", "while True", "depth = yield")]:
    exec(f"def {name}(depth):\n    {head}:{BODY.replace('NAME', name)}        {tail}")

while len(lines) < 1000:
    step_plain(0)
for generator in generators:
    try:
        generator.throw(KeyError)
    except KeyError:
        lines += ["step_generator() {", "}"]
print("\n".join(lines))
