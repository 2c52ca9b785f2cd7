"""A long wait for compiles shows on a terminal, in one line that is cleared, and not in a pipe."""

import os
import pty
import subprocess
import sys

program = sys.argv[1]

child, terminal = pty.fork()
if child == 0:
    os.execv(program, [program])
shown = b""
try:
    while chunk := os.read(terminal, 4096):
        shown += chunk
except OSError:
    pass  # Linux ends a terminal's output so.
assert os.waitpid(child, 0)[1] == 0, shown
assert b"kiln: compiling new program" in shown, shown
assert shown.endswith(b"\x1b[Kdone\r\n") and shown.count(b"\n") == 1, shown

piped = subprocess.run([program], capture_output=True, check=True)
assert (piped.stdout, piped.stderr) == (b"done\n", b""), piped
