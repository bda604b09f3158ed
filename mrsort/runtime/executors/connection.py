"""The connection to a Dask scheduler, with Dask's failures turned into mrsort's errors."""

import logging
import re
from contextlib import ExitStack
from typing import Any

from mrsort.errors import Error

try:
    import distributed
except ImportError:
    raise Error(
        "--cluster needs Dask", remedy="install it with: pip install 'mrsort[cluster]'"
    ) from None

CONNECT_SECONDS = 5


def connect(cluster: Any, stack: ExitStack) -> Any:
    """A client for `cluster`, which is an address or a client. `stack` closes a new one."""
    if isinstance(cluster, distributed.Client):
        return cluster
    # What goes wrong is said once, in mrsort's words.
    for log in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
    address = str(cluster)
    # Dask would take ten seconds over a malformed address, and repeat any secret in it.
    if not re.fullmatch(r"((tcp|tls|wss?|ucx)://)?[-\w.\[\]:]+:[0-9]{1,5}/?", address):
        raise Error(
            "--cluster is not a scheduler's address", remedy="give one such as tcp://HOST:8786"
        )
    try:
        client = distributed.Client(  # type: ignore[no-untyped-call]
            address.rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False
        )
    except Exception as cause:
        reason = str(cause.__cause__ or cause).rpartition(">: ")[2]
        raise Error(
            f"cannot reach a Dask scheduler at {address} ({reason})",
            remedy="check the address, and Dask's TLS settings",
        ) from None
    stack.callback(client.close, timeout=1)
    return client


def connection_lost() -> Error:
    return Error("the connection to the cluster's scheduler was lost", remedy="run again")


def call(client: Any, method: str, *arguments: Any, **options: Any) -> Any:
    """Calls one of the client's methods, and raises Error if the scheduler has gone."""
    if client.status != "running":
        raise connection_lost()
    try:
        return getattr(client, method)(*arguments, **options)
    except (OSError, RuntimeError, distributed.client.ClosedClientError):
        raise connection_lost() from None
