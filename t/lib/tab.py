#!/usr/bin/env python3
"""tab.py [--list] LINE: types a line and a Tab into an interactive bash that has
bash-completion, and prints what the line has become, followed by a `|`.

With --list it prints all that could have been chosen, one a line.  It fails if
the completion itself prints anything.
"""
import os
import pty
import signal
import sys
from pathlib import Path

# Control-T ends the shell, once the keys before it have been dealt with.
RC = r"""
. /usr/share/bash-completion/bash_completion
PS1='ready> '
bind 'set bell-style none'
bind 'set enable-bracketed-paste off'
bind '"\C-g": insert-completions'
bind -x '"\C-t": printf %s "$READLINE_LINE" >.line; exit'
"""

listing = sys.argv[1] == "--list"
line = os.fsencode(sys.argv[-1])
Path(".rc").write_text(RC)
Path(".inputrc").write_text("set convert-meta off\nset input-meta on\n")
os.environ.update(TERM="dumb", COLUMNS="9999", INPUTRC=".inputrc", HISTFILE="")
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("bash", ["bash", "--rcfile", ".rc", "-i"])


def read():
    try:
        return os.read(terminal, 4096)
    except OSError:  # the shell has gone
        return b""


signal.alarm(60)
shown = b""
while b"ready> " not in shown:
    shown += read()
os.write(terminal, line + (b"\x07" if listing else b"\t") + b"\x14")
shown = b"".join(iter(read, b""))
os.waitpid(pid, 0)
if shown.removesuffix(b"exit\r\n").rstrip().count(b"\n"):
    sys.exit(f"the terminal showed {shown!r}")

result = Path(".line").read_bytes()
if not listing:
    os.write(1, result + b"|\n")
elif result != line:
    os.write(1, b"\n".join(result[line.rindex(b" ") :].split()) + b"\n")
