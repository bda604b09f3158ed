"""Lets a run that has sent rows to a stream start again, if it would send the same rows first."""

from xxhash import xxh3_64

from mrsort.errors import Error


class Replay:
    """Remembers a hash of the bytes that were sent, to check and skip them after a restart."""

    def __init__(self) -> None:
        self._digest, self._size = xxh3_64(), 0
        self._sent, self._sent_digest = 0, b""  # before the run started again

    def rewind(self) -> None:
        self._sent, self._sent_digest = self._size, self._digest.digest()
        self._digest, self._size = xxh3_64(), 0

    def unsent(self, chunk: bytes) -> bytes:
        """The part of `chunk` that is still to be sent. Raises if the repeated part differs."""
        due = max(0, self._sent - self._size)
        self._size += len(chunk)
        self._digest.update(chunk[:due])
        if due and self._size >= self._sent and self._digest.digest() != self._sent_digest:
            raise _sent_rows_differ()
        self._digest.update(chunk := chunk[due:])
        return chunk

    def finish(self) -> None:
        if self._size < self._sent:
            raise _sent_rows_differ()


def _sent_rows_differ() -> Error:
    return Error(
        "later rows showed a key to be written otherwise than the first rows suggested, "
        "so the rows that were already sent are wrong",
        remedy="give --decimal or the key's format, or write to a file with -o",
    )
