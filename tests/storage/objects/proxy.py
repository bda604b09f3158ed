"""Stands in front of the store. It notes each request, and spoils those that a test picks."""

import http.client
import socket
import struct
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from benchmarks.store import HOST

ERRORS = {
    "throttle": (503, "SlowDown"),
    "fail": (500, "InternalError"),
    "deny": (403, "AccessDenied"),
}
TRANSIENT_FAULTS = ("throttle", "fail", "reset", "short", "lose reply", "fail late")


class Request(NamedTuple):
    method: str
    key: str
    query: dict
    headers: dict
    size: int

    @property
    def is_read(self):
        return self.method == "GET" and "range" in self.headers

    @property
    def makes_appear(self):
        return (
            "uploadId" in self.query
            if self.method == "POST"
            else self.method == "PUT" and not self.query
        )


class Proxy(ThreadingHTTPServer):
    """`fault` is given each request, and may return the name of what is to happen to it."""

    request_queue_size = 256

    def __init__(self, store_port):
        super().__init__((HOST, 0), _Handler)
        self.store_port, self.requests, self.fault = store_port, [], lambda request: None
        self.stalls = bool  # whether a request that asks if it may send its body gets no answer
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """Clients are killed here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *_):
        pass

    def handle_expect_100(self):
        if self.server.stalls():
            self.rfile.read()
            return False
        return super().handle_expect_100()

    def _relay(self):
        body = self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
        if len(body) < size:
            return self._reset()
        url, headers = urlsplit(self.path), {k.lower(): v for k, v in self.headers.items()}
        key = unquote(url.path)[1:].partition("/")[2]
        request = Request(
            self.command, key, parse_qs(url.query, keep_blank_values=True), headers, size
        )
        self.server.requests.append(request)
        fault = self.server.fault(request)
        if fault == "reset":
            return self._reset()
        if fault == "fail late" and (self.command == "POST" or "x-amz-copy-source" in headers):
            said = b"<Error><Code>InternalError</Code></Error>"
            return self._reply(200, [("Content-Length", len(said))], said)
        if fault == "fail late" and "list-type" in request.query:
            return self._reply(200, [("Content-Length", 0)], b"")
        if fault in ERRORS:
            status, code = ERRORS[fault]
            # S3 too repeats the request's credentials.
            said = (
                f"<Error><Code>{code}</Code><Message>{headers['authorization']}</Message></Error>"
            )
            return self._reply(status, [("Content-Length", len(said))], said.encode())
        with closing(http.client.HTTPConnection(HOST, self.server.store_port)) as store:
            store.request(self.command, self.path, body, headers)
            data = (reply := store.getresponse()).read()
        if fault == "lose reply":
            return self._reset()
        kept = [each for each in reply.getheaders() if each[0].lower() != "transfer-encoding"]
        if reply.getheader("Content-Length") is None:
            kept.append(("Content-Length", len(data)))
        self.close_connection = fault == "short"
        return self._reply(reply.status, kept, data[: len(data) // 2] if fault == "short" else data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _relay  # noqa: N815

    def _reply(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def _reset(self):
        self.close_connection = True
        with suppress(OSError):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
