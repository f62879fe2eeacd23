"""What the tests of the flux package share.  t/python.t runs them in an instance."""

import multiprocessing
import unittest

import flux
from flux.job import JobspecV1


def sh(script, **options):
    return JobspecV1.from_command(["/bin/sh", "-c", script], **options)


class Case(unittest.TestCase):
    def setUp(self):
        self.h = flux.Flux()
        self.addCleanup(self.h.close)

    def in_forks(self, count, call):
        """Forks at once, so that the processes compete."""
        fork = multiprocessing.get_context("fork")
        children = [fork.Process(target=call, daemon=True) for _ in range(count)]
        for child in children:
            child.start()
        for child in children:
            child.join()
        self.assertEqual([child.exitcode for child in children], [0] * count)

    def refuses(self, kind, pattern, call, *args, **kwargs):
        with self.assertRaisesRegex(kind, pattern):
            call(*args, **kwargs)
