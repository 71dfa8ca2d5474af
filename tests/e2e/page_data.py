"""Reads the data inside a page that `uftrace view` wrote."""
import base64
import re
import zlib
from collections import defaultdict, namedtuple

Slice = namedtuple("Slice", "thread depth name start end merged inner")


def read_varints(body):
    numbers, value, shift = [], 0, 0
    for byte in body:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            numbers.append(value)
            value = shift = 0
    return numbers


class Page:
    """page["table.column"] is a list of numbers or of strings."""

    def __init__(self, html):
        self.html, self.lists = html, {}
        rest = zlib.decompress(base64.b64decode(re.search(r'id="payload"[^>]*>([^<]*)<', html)[1]))
        while rest:
            heading, _, rest = rest.partition(b"\n")
            name, kind, count, size = heading.decode().split()
            body, rest = rest[:int(size)], rest[int(size):]
            self.lists[name] = body.decode().split("\n")[:-1] if kind == "texts" else read_varints(body)
            assert len(self.lists[name]) == int(count), name
        self.names = self["functions.name"]

    def __getitem__(self, name):
        return self.lists[name]

    def rows(self, table, *columns):
        return list(zip(*(self[f"{table}.{column}"] for column in columns)))

    def by_name(self, column):
        return dict(zip(self.names, self[column]))

    def slices(self):
        ends, slices = defaultdict(int), []
        for thread, depth, name, gap, duration, merged, inner in self.rows(
                "slices", "thread", "depth", "name", "gap", "duration", "merged", "inner"):
            start = ends[thread, depth] + gap
            ends[thread, depth] = start + duration
            slices.append(Slice(thread, depth, self.names[name], start, start + duration, merged, inner))
        return slices

    def paths(self, column):
        """The flame graph, as {"main;top": value}."""
        path, values = [], {}
        for depth, name, value in zip(self["tree.depth"], self["tree.name"], self[column]):
            path[depth:] = [self.names[name]]
            values[";".join(path[1:])] = value
        return values
