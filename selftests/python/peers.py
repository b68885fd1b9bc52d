# SPDX-License-Identifier: GPL-2.0-only
"""The other side of the tests of connections. As a program, it serves at descriptor 0.

A client's first message names a part. The reply's tag is the pid of the process that
will play it, and it starts once it has echoed the client's next message.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile

import bslice

MIB = 1 << 20
# Runs a program where there is no device.
SANDBOX = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /dev && exec "$@"', "sh"]
PYTHON = [sys.executable, "-B", "-W", "error"]


def echo(conn):
    for message in conn:
        conn.send(message, message.tag)


def count(conn):
    conn.send("", sum(map(len, conn)))


def stall(conn):
    signal.sigwait([signal.SIGUSR1])
    count(conn)


def flood(conn):
    for tag in range(1 << 60):
        conn.send(b"flood", tag)


def last_words(conn):
    for tag in range(20):
        conn.send("last", tag)
    os.kill(os.getpid(), signal.SIGKILL)


def serve(fd):
    """It reaps no child, so that a pid stays that child's for the test to kill."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    listener = bslice.Listener.from_fd(fd, max_len=8 * MIB)
    while True:
        with listener.accept() as conn:
            if os.fork():
                continue
            with contextlib.suppress(OSError, EOFError):
                part = globals()[str(conn.recv())]
                conn.send("", os.getpid())
                conn.send(conn.recv())
                part(conn)
            os._exit(0)


@contextlib.contextmanager
def server(sandboxed):
    """Give the path of a server."""
    with tempfile.TemporaryDirectory() as folder:
        with socket.socket(socket.AF_UNIX) as sock:
            sock.bind(path := folder + "/peer")
            sock.listen()
            if sandboxed:
                process = subprocess.Popen([*SANDBOX, *PYTHON, "-S", __file__], stdin=sock)
                pid, wait = process.pid, process.wait
            elif pid := os.fork():
                wait = lambda: os.waitpid(pid, 0)
            else:
                try:
                    serve(sock)
                finally:
                    os._exit(1)
        try:
            yield path
        finally:
            os.kill(pid, signal.SIGKILL)
            wait()


class Talker:
    """A base for tests, whose class says where the module is."""

    sandboxed_peer = False
    transport = "socket"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.path = stack.enter_context(server(cls.sandboxed_peer))

    def talk(self, part, move=True, **options):
        """Return a connection to a peer that plays the part, and has pid self.pid."""
        conn = bslice.connect(self.path, **options)
        self.addCleanup(conn.close, 0)
        conn.send(part)
        self.pid = conn.recv(120).tag
        self.addCleanup(os.kill, self.pid, signal.SIGKILL)
        if move:
            with contextlib.suppress(OSError):
                conn.move(120)
            self.assertEqual(conn.transport, self.transport)
        conn.send("")
        conn.recv(120)
        return conn


def fill(conn, size=4000):
    """Send until the connection is full, and return the number of bytes."""
    for total in range(0, 64 * MIB, size):
        try:
            conn.send(bytes(size), timeout=0)
        except TimeoutError:
            return total
    raise AssertionError("there is no back-pressure")


if __name__ == "__main__":
    serve(0)
