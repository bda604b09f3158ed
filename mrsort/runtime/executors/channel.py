"""Pickled messages between the main process and a worker.

`multiprocessing.connection` does the same, but importing it is a twentieth of a small job.
"""

import pickle
import select
import socket
import threading
from collections.abc import Callable, Iterable
from typing import Any

HEAD_SIZE = 8


class Channel:
    def __init__(self, end: socket.socket, dumps: Callable[[object], bytes] = pickle.dumps) -> None:
        end.setblocking(True)  # whatever default timeout the program has set
        self._socket, self.dumps = end, dumps
        self._sending = threading.Lock()  # any of a job's threads may log

    def send(self, message: object) -> None:
        data = self.dumps(message)
        with self._sending:
            self._socket.sendall(len(data).to_bytes(HEAD_SIZE) + data)

    def receive(self) -> Any:
        """Raises EOFError once the other end has closed."""
        return pickle.loads(self._read(int.from_bytes(self._read(HEAD_SIZE))))

    def _read(self, size: int) -> bytearray:
        rest = memoryview(data := bytearray(size))
        while rest:
            if not (count := self._socket.recv_into(rest)):
                raise EOFError
            rest = rest[count:]
        return data

    def fileno(self) -> int:
        return self._socket.fileno()

    @property
    def is_closed(self) -> bool:
        return self.fileno() < 0

    def close(self) -> None:
        self._socket.close()


def await_message(channels: Iterable[Channel], seconds: float = 0) -> bool:
    """Waits up to `seconds`, and returns whether any channel has a message or has been closed."""
    poll = select.poll()
    for channel in channels:
        poll.register(channel, select.POLLIN)
    return bool(poll.poll(1000 * seconds))
