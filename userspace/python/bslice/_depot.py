# SPDX-License-Identifier: MIT
"""Holds the descriptors that pickles refer to, until their readers collect them.

A pipe cannot carry a descriptor, so the pickle carries a ticket for one. The reader
sends the ticket's key to the depot's socket, with a socket for the answer, and gets
the descriptor and the ticket's proof. The address is abstract, so a crash leaves no
file. Anybody can reach or later take such an address, hence the key and the proof.

multiprocessing.resource_sharer does a like job, but loses what a process sent
just before it exited, and keeps for ever what a dead reader did not collect.
"""

from __future__ import annotations

import fcntl
import marshal
import os
import select
import socket
import stat
import sys
import termios
import threading
import time
from collections.abc import Callable, Collection
from typing import TypeVar

from ._core import pidfd_open, receive_fd, send_fd

Ticket = tuple[bytes, bytes, bytes, int]  # address, key, proof, pid
_T = TypeVar("_T")

_GONE = "the bslice object is gone: its sender died, or it was received before"
_SECRET_BYTES = 16
_TICK_SECONDS = 1.0
# How long a reader waits for a sender that is stopped, and for one that may be busy
# with the GIL. Ticks are counted, so time for which both were stopped is not.
_STOPPED_TICKS = 5
_BUSY_TICKS = 300
# How long a sender waits for a reader that collects nothing.
_COLLECT_SECONDS = 10.0
_KEEPER = "import sys; sys.path[:0] = sys.argv[1:]; import bslice; bslice._depot.Depot.take_over()"


def _is_stopped(pid: int) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return file.read().rpartition(b") ")[2][:1] in (b"T", b"t")
    except OSError:
        return False


def _wait_for(pid: int, step: Callable[[], _T]) -> _T:
    """Repeat a step that times out after a tick, while that process may yet answer."""
    stopped = 0
    for _ in range(_BUSY_TICKS):
        try:
            return step()
        except TimeoutError:
            stopped = stopped + 1 if _is_stopped(pid) else 0
        if stopped == _STOPPED_TICKS:
            break
    raise TimeoutError(f"process {pid} sent a bslice object, and is now stopped or stuck")


def collect(ticket: Ticket) -> int:
    """Return the ticket's descriptor. A ticket works once."""
    address, key, proof, pid = ticket
    ours, theirs = socket.socketpair()
    with ours, theirs, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as request:
        ours.settimeout(_TICK_SECONDS)
        request.settimeout(_TICK_SECONDS)
        try:
            request.connect(address)
            _wait_for(pid, lambda: send_fd(request, key, theirs))
            theirs.close()
            answer, fd = _wait_for(pid, lambda: receive_fd(ours, _SECRET_BYTES))
        except (ConnectionRefusedError, EOFError, ValueError):
            raise ConnectionError(_GONE) from None
        try:
            # End of file says that the depot's copy, which could stop a freeze, is closed.
            _wait_for(pid, lambda: ours.recv(1))
            if answer != proof:
                raise ConnectionError(_GONE)
        except BaseException:
            os.close(fd)
            raise
    return fd


def _has_unread_bytes(fd: int) -> bool:
    request = termios.FIONREAD if stat.S_ISFIFO(os.fstat(fd).st_mode) else termios.TIOCOUTQ
    return any(fcntl.ioctl(fd, request, bytes(4)))


class _Route:
    """A pipe or socket that tickets went into. When it has no reader, they are lost."""

    def __init__(self, fd: int, abandoned: Callable[[], bool]) -> None:
        self.fd = fd  # our own copy of the writing end
        self.abandoned = abandoned  # whether the program has closed its copy
        self.keys: set[bytes] = set()


class Depot:
    """Every method but serve() needs the lock, which serve() takes."""

    def __init__(self, lock: threading.RLock, sock: socket.socket | None = None) -> None:
        if sock is None:
            sock = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            sock.bind(b"\0bslice-" + os.urandom(_SECRET_BYTES).hex().encode())
        sock.setblocking(False)
        self._lock = lock
        self._sock = sock
        self._address: bytes = sock.getsockname()
        self._epoll = select.epoll()
        self._epoll.register(sock, select.EPOLLIN)
        self._parcels: dict[bytes, tuple[int, bytes]] = {}  # key: descriptor, proof
        self._routes: dict[int, _Route] = {}  # by inode
        self._expiries: dict[bytes, Callable[[], bool]] = {}  # by key
        self._dropped = threading.Condition(lock)
        self._serving = False
        self._next_tick = 0.0

    def deposit(self, fd: int) -> Ticket:
        """Take over a descriptor."""
        secret = os.urandom(2 * _SECRET_BYTES)
        key, proof = secret[:_SECRET_BYTES], secret[_SECRET_BYTES:]
        self._parcels[key] = fd, proof
        if not self._serving:
            threading.Thread(target=self.serve, name="bslice depot", daemon=True).start()
            self._serving = True
        return self._address, key, proof, os.getpid()

    def watch(self, key: bytes, fd: int, abandoned: Callable[[], bool]) -> None:
        """Drop a parcel if the pipe or socket that fd writes to loses its readers."""
        inode = os.fstat(fd).st_ino
        if inode not in self._routes:
            self._routes[inode] = route = _Route(os.dup(fd), abandoned)
            self._epoll.register(route.fd, 0)
        self._routes[inode].keys.add(key)

    def expire(self, key: bytes, when: Callable[[], bool]) -> None:
        """Drop a parcel once when() is true."""
        self._expiries[key] = when

    def wait_until_collected(self, keys: Collection[bytes]) -> None:
        """Give up if the reader stalls. The parcels then stay for it."""
        for key in keys:
            if not self._dropped.wait_for(lambda: key not in self._parcels, _COLLECT_SECONDS):
                return

    def _unwatch(self, inode: int) -> None:
        route = self._routes.pop(inode)
        self._epoll.unregister(route.fd)
        os.close(route.fd)

    def drop(self, key: bytes) -> None:
        if key in self._parcels:
            os.close(self._parcels.pop(key)[0])
        self._expiries.pop(key, None)
        self._dropped.notify_all()
        for inode, route in list(self._routes.items()):
            route.keys.discard(key)
            if not route.keys:
                self._unwatch(inode)

    def _answer(self) -> None:
        """Nothing is read from or sent to a stranger, so none can hold the depot up."""
        key, fd = receive_fd(self._sock, _SECRET_BYTES)
        try:
            reply = socket.socket(fileno=fd)
        except OSError:
            return os.close(fd)
        with reply:
            if key in self._parcels:
                fd, proof = self._parcels[key]
                try:
                    send_fd(reply, proof, fd)
                finally:
                    self.drop(key)
            # Closing is not enough if the reader has forked meanwhile.
            reply.shutdown(socket.SHUT_WR)

    def _handle_events(self) -> None:
        for fd, _ in self._epoll.poll(0):
            if fd == self._sock.fileno():
                try:
                    self._answer()
                except (OSError, EOFError, ValueError):
                    pass  # The reader sees end of file, and raises.
            for route in list(self._routes.values()):
                if route.fd == fd:
                    for key in list(route.keys):
                        self.drop(key)

    def _leave_abandoned_routes(self) -> None:
        """Our copy must not keep end of file from a reader that collects nothing."""
        for inode, route in list(self._routes.items()):
            if route.abandoned() and not _has_unread_bytes(route.fd):
                self._unwatch(inode)

    def _step(self) -> bool:
        """Wait a tick for events and handle them. Return whether there were any."""
        busy = bool(self._epoll.poll(_TICK_SECONDS))
        with self._lock:
            self._handle_events()
            if time.monotonic() >= self._next_tick:
                self._next_tick = time.monotonic() + _TICK_SECONDS / 2
                self._leave_abandoned_routes()
                for key in [key for key, when in self._expiries.items() if when()]:
                    self.drop(key)
        return busy

    def serve(self) -> None:
        """The thread, which ends after an idle tick with nothing to hold."""
        while True:
            if not self._step():
                with self._lock:
                    if not self._parcels:
                        self._serving = False
                        return

    def _descriptors(self) -> list[int]:
        routes = [route.fd for route in self._routes.values()]
        return [fd for fd, _ in self._parcels.values()] + routes

    def close_in_child(self) -> None:
        """After a fork. The epoll instance is the parent's too, so it is not changed."""
        for fd in self._descriptors():
            os.close(fd)
        self._epoll.close()
        self._sock.close()

    def hand_over(self, parent: int) -> None:
        """Leave what is not collected to a new process, since this one is exiting."""
        import subprocess

        if not self._parcels:
            return
        try:
            pidfd = pidfd_open(parent)
        except ProcessLookupError:
            return
        routes = {inode: (route.fd, route.keys) for inode, route in self._routes.items()}
        keeper = subprocess.Popen(
            [sys.executable, "-ISc", _KEEPER, os.path.dirname(os.path.dirname(__file__))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[self._sock.fileno(), pidfd, *self._descriptors()],
        )
        assert keeper.stdin
        with keeper.stdin as state:
            state.write(marshal.dumps((self._sock.fileno(), pidfd, self._parcels, routes)))
        keeper.returncode = 0  # Nobody here will wait for it.
        os.close(pidfd)
        self._epoll.unregister(self._sock)
        for key in list(self._parcels):
            self.drop(key)

    @classmethod
    def take_over(cls) -> None:
        """Serve what hand_over() left, while the parent or a route could still ask."""
        fd, pidfd, parcels, routes = marshal.load(sys.stdin.buffer)
        depot = cls(threading.RLock(), socket.socket(fileno=fd))
        depot._parcels = parcels
        for fd, keys in routes.values():
            for key in keys:
                depot.watch(key, fd, lambda: True)
            os.close(fd)
        parent = select.poll()
        parent.register(pidfd, select.POLLIN)
        while depot._parcels and (depot._routes or not parent.poll(0)):
            depot._step()
