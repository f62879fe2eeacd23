"""What the tests of the flux package share.  t/python.t runs them in an instance."""

import unittest

import flux
from flux.job import JobspecV1


def sh(script, **options):
    return JobspecV1.from_command(["/bin/sh", "-c", script], **options)


class Case(unittest.TestCase):
    def setUp(self):
        self.h = flux.Flux()
        self.addCleanup(self.h.close)

    def refuses(self, kind, pattern, call, *args, **kwargs):
        with self.assertRaisesRegex(kind, pattern):
            call(*args, **kwargs)
