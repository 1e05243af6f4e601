"""A web server on loopback, for the mocks of services."""

import http.server
import json
import threading
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Loopback:
    """`respond(request)` gives (status, body) or (status, body, headers)."""

    def __enter__(self):
        mock = self
        self.requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def serve(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(
                    self.command, unquote(url.path), parse_qs(url.query), self.headers, body
                )
                mock.requests.append(request)
                status, content, *headers = mock.respond(request)
                kind = "text/html; charset=utf-8"
                if not isinstance(content, bytes):
                    kind, content = "application/json", json.dumps(content).encode()
                with suppress(ConnectionError):  # Tests kill clients.
                    self.send_response(status)
                    usual = {"Content-Type": kind, "Content-Length": len(content)}
                    for name, value in (usual | dict(*headers)).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(b"" if self.command == "HEAD" else content)

            do_GET = do_HEAD = do_POST = do_PUT = serve

            def log_message(self, *_):
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
