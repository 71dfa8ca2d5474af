"""Reads a recording back through the commands."""
import re
from collections import Counter


def call_counts(uftrace, *options):
    report = uftrace("report", "-f", "call", "--no-event", *options).stdout
    counts = Counter()
    for count, name in re.findall(r"^\s*(\d+)\s+(.*?)(?: \(counted\))?$", report, re.M):
        counts[name] += int(count)
    return counts


def call_tree(uftrace, *options):
    """The calls as one line, such as main{a{b c} d}. A call that is left open has no closing brace."""
    text = uftrace("replay", "-f", "none", "--no-event", "--no-comment", *options).stdout
    text = re.sub(r"/\*.*?\*/", "", text.partition("\nuftrace stopped")[0])
    text = " ".join(text.replace("() {", "{").replace("();", "").split())
    return text.replace("{ ", "{").replace(" }", "}")
