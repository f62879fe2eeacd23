#!/usr/bin/env python3
"""terminal.py STEP... -- COMMAND...: runs a command on a new terminal.

A step is `type:LINE`, `ctrl:LETTER`, `see:TEXT` (wait until it is shown),
`size:ROWSxCOLUMNS` or `hangup`.
A shell's prompt is `prompt`.  Exits with the command's status.
"""
import os
import pty
import signal
import sys
import termios

split = sys.argv.index("--")
steps, command = sys.argv[1:split], sys.argv[split + 1:]
pid, terminal = pty.fork()
if pid == 0:
    modes = termios.tcgetattr(0)
    modes[3] |= termios.NOFLSH  # or a quick answer to a key's signal may be lost
    termios.tcsetattr(0, termios.TCSANOW, modes)
    os.execvp("env", ["env", "--default-signal", "PS1=prompt> ", *command])


def read():
    try:
        data = os.read(terminal, 4096)
    except OSError:  # nobody has the other end
        return b""
    os.write(1, data)
    return data


signal.alarm(60)
shown = b""
for step in steps:
    verb, _, text = step.encode().partition(b":")
    if verb == b"type":
        os.write(terminal, text + b"\n")
    elif verb == b"ctrl":
        os.write(terminal, bytes([text[0] & 0x1F]))
    elif verb == b"size":
        termios.tcsetwinsize(terminal, [int(n) for n in text.split(b"x")])
    elif verb == b"see":
        while text not in shown:
            more = read()
            if not more:
                sys.exit(f"the terminal closed before {step}")
            shown += more
        shown = shown.partition(text)[2]
    else:
        assert verb == b"hangup", step
        os.close(terminal)
while read():
    pass
code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
sys.exit(code if code >= 0 else 128 - code)
