#!/usr/bin/env python3
"""Runs the targets one after another, from the build folder.

What libFuzzer learns stays in t/fuzz/work/NAME, and an input that fails is
saved beside that folder.  replay.c has the format of a corpus.
"""
import argparse
import os
import pathlib
import subprocess
import sys
import tempfile
import urllib.parse

CORPORA = pathlib.Path(__file__).parent / "corpus"
WORK = pathlib.Path("t/fuzz/work")
PLAIN = bytes(range(32, 127)).replace(b"%", b"")


def fuzzer(name, *args):
    """Returns whether it found nothing."""
    done = subprocess.run(
        ["t/fuzz/fuzzer", "-timeout=60", "-max_len=1024",
         f"-artifact_prefix={WORK}/{name}-", *args],
        env=os.environ | {"FUZZ_TARGET": name},
        stderr=subprocess.PIPE, text=True, errors="replace")
    last = done.stderr.splitlines()[-40 if done.returncode else -1:]
    print(f"{name}:", "\n".join(last), flush=True)
    return done.returncode == 0


def fuzz(name, seconds):
    (WORK / name).mkdir(parents=True, exist_ok=True)
    for number, line in enumerate((CORPORA / name).read_text().splitlines()):
        (WORK / name / f"line-{number + 1}").write_bytes(
            urllib.parse.unquote_to_bytes(line))
    return fuzzer(name, f"-max_total_time={seconds}", WORK / name)


def save(name):
    with tempfile.TemporaryDirectory() as kept:
        if not fuzzer(name, "-set_cover_merge=1", "-use_counters=0", kept,
                      WORK / name):
            return False
        lines = [urllib.parse.quote(path.read_bytes(), PLAIN) + "\n"
                 for path in pathlib.Path(kept).iterdir()]
    (CORPORA / name).write_text("".join(sorted(lines)))
    return True


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=int, default=120, help="for each")
parser.add_argument("--save", action="store_true",
                    help="then rewrite the corpus with the fewest inputs "
                         "that reach all the code that was reached")
parser.add_argument("names", nargs="*", default=sorted(os.listdir(CORPORA)))
options = parser.parse_args()
passed = [fuzz(name, options.seconds) and (not options.save or save(name))
          for name in options.names]
sys.exit(not all(passed))
