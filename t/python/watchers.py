import os
import signal

import flux.job as job
from flux.constants import FLUX_POLLIN
from support import Case, sh


class Watchers(Case):
    def test_timers_fire_in_order_once_started(self):
        def note(handle, watcher, revents, name):
            seen.append(name)

        seen = []
        self.h.timer_watcher_create(0, note, args="idle")
        self.h.timer_watcher_create(0, note, args="stopped").start().stop()
        self.h.timer_watcher_create(0, note, args="first").start()
        self.h.timer_watcher_create(300, note, args="second").start().reset(0.01)
        self.assertEqual((self.h.reactor_run(), seen), (0, ["first", "second"]))
        self.refuses(OSError, "negative", self.h.timer_watcher_create, -1, note)

    def test_a_repeating_timer_runs_beside_futures(self):
        def tick(handle, watcher, revents, ticks):
            ticks.append(watcher)
            if len(ticks) == 3:
                job.cancel(handle, held)

        held, ticks = job.submit(self.h, sh("true"), urgency=0), []
        job.result_async(self.h, held).then(lambda f: self.h.reactor_stop_error())
        with self.h.timer_watcher_create(0, tick, repeat=0.001, args=ticks) as timer:
            self.assertEqual(self.h.reactor_run(), -1)
        self.assertEqual((ticks[:3], self.h.reactor_run()), ([timer] * 3, 0))

    def test_signals(self):
        def caught(handle, watcher, signum, args):
            seen.append(signum)
            watcher.stop()

        seen = []
        self.h.signal_watcher_create(signal.SIGUSR1, caught).start()
        job.submit(self.h, sh(f"kill -USR1 {os.getpid()}"))
        self.h.reactor_run()
        self.assertEqual(seen, [signal.SIGUSR1])
        self.assertEqual(signal.getsignal(signal.SIGUSR1), signal.SIG_DFL)

    def test_descriptors(self):
        def read(handle, watcher, fd, revents, args):
            seen.append((os.read(fd, 1), revents))
            if not seen[-1][0]:
                watcher.stop()

        seen, (reader, writer) = [], os.pipe()
        os.write(writer, b"ab")
        os.close(writer)
        self.h.fd_watcher_create(reader, read, FLUX_POLLIN).start()
        self.h.reactor_run()
        os.close(reader)
        self.assertEqual(seen, [(byte, FLUX_POLLIN) for byte in (b"a", b"b", b"")])
