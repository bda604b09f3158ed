"""Runs a command as if on another machine: in namespaces of its own, with a private temporary
folder, no sight of the client's files, and no network but some ports of the loopback.

    unshare -Urmn python machine.py HIDDEN SOCKETS OWN_PORT OTHER_PORTS COMMAND...

Each port is carried across by a Unix socket in SOCKETS, whose other end `Switch` holds.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

HOST = "127.0.0.1"
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount", "--net"]
SET_FLAGS, UP = 0x8914, 1


def can_isolate():
    with suppress(OSError):
        return not subprocess.run(
            [*UNSHARE, "mount", "-t", "tmpfs", "none", "/mnt"], capture_output=True
        ).returncode
    return False


def _socket_for(address):
    return socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)


def _in_thread(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _pump(source, sink):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _carry(near, target):
    with near, _socket_for(target) as far, suppress(OSError):
        far.connect(target)
        _in_thread(_pump, far, near)
        _pump(near, far)


def forward(address, target):
    def accept():
        with suppress(OSError):
            while True:
                _in_thread(_carry, listener.accept()[0], target)

    listener = _socket_for(address)
    listener.bind(address)
    listener.listen(128)
    _in_thread(accept)
    return listener


class Switch:
    """Connects the machines that have the `own` ports to each other, and to the `outer` ports."""

    def __init__(self, hidden, outer, own):
        self._folder, self._hidden = tempfile.TemporaryDirectory(), hidden
        self._ports, sockets = [*outer, *own], self._folder.name
        self._listeners = [forward(f"{sockets}/{port}", (HOST, port)) for port in outer]
        self._listeners += [forward((HOST, port), f"{sockets}/{port}") for port in own]

    def wrapper(self, port):
        others = ",".join(str(each) for each in self._ports if each != port)
        return [
            *UNSHARE,
            sys.executable,
            __file__,
            self._hidden,
            self._folder.name,
            str(port),
            others,
        ]

    def close(self):
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        self._folder.cleanup()


def main(hidden, sockets, own, others, *command):
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    subprocess.run(["mount", "-t", "tmpfs", "none", hidden], check=True)
    forward(f"{sockets}/{own}", (HOST, int(own)))
    for port in others.split(","):
        forward((HOST, int(port)), f"{sockets}/{port}")
    subprocess.run(command, env=os.environ | {"TMPDIR": hidden})


if __name__ == "__main__":
    main(*sys.argv[1:])
