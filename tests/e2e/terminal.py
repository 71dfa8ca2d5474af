"""Runs uftrace in a tmux server of the test's own, and reads the screen."""
import re
import shlex
import subprocess
import tempfile

import pytest

from conftest import UFTRACE, wait_until


class Terminal:
    def __init__(self, socket, cwd):
        self.socket, self.cwd = socket, cwd

    def tmux(self, *arguments):
        return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *map(str, arguments)],
                              capture_output=True, encoding="utf-8", check=True).stdout

    def start(self, *arguments, size=(100, 30), env=None):
        """The screen ends with "exit N" once uftrace has."""
        variables = [f"{name}={value}" for name, value in {"LC_ALL": "C.UTF-8", **(env or {})}.items()]
        command = shlex.join(["env", *variables, UFTRACE, *map(str, arguments)])
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", self.cwd,
                  "sh", "-c", f"trap : INT; {command}; echo exit $?; read line")
        return self

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self

    def text(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, pattern):
        """Waits for the regular expression, and returns the screen."""
        return wait_until(lambda: re.search(pattern, self.text(), re.MULTILINE), self.text).string

    def lacks(self, pattern):
        wait_until(lambda: not re.search(pattern, self.text()), self.text)

    def cursor_line(self):
        """The line in reverse video between the heading and the status."""
        is_reversed = False  # it carries over from line to line
        for y, line in enumerate(self.tmux("capture-pane", "-peN").splitlines()[:-1]):
            for index, piece in enumerate(re.split(r"\x1b\[([\d;]*)m", line)):
                for code in piece.split(";") if index % 2 else ():
                    is_reversed = code == "7" or is_reversed and code not in ("", "0", "27")
                if y and piece and not index % 2 and is_reversed:
                    return re.sub(r"\x1b\[[\d;]*m", "", line).rstrip()
        return ""

    def is_on(self, pattern):
        wait_until(lambda: re.search(pattern, self.cursor_line()), lambda: self.cursor_line() + "\n" + self.text())
        return self


@pytest.fixture
def terminal(tmp_path):
    # The path of a socket has to be short.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/tmux", tmp_path)
        yield terminal
        subprocess.run(["tmux", "-S", terminal.socket, "kill-server"], capture_output=True)
