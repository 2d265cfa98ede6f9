"""Servers on loopback that misbehave on demand: a proxy before an S3 server, and a webhook's listener."""

import http.client
import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CODES = {403: "AccessDenied", 409: "ConditionalRequestConflict", 500: "InternalError", 503: "SlowDown"}
FAULTS = (500, 503, "dropped", "answer lost", "answer cut")


class Quiet(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def answer(self, status, data=b"", headers=None, cut=False):
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(data)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data[: len(data) // 2] if cut else data)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients hang up."""


@contextmanager
def serving(handler, **attributes):
    with Server(("127.0.0.1", 0), handler) as server:
        vars(server).update(attributes, url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class S3Proxy(Quiet):
    """`server.fault(request)` gives None, a status or one of `FAULTS`, and may edit the request's headers."""

    protocol_version = "HTTP/1.1"

    def forward(self):
        body, fault = self.body(), self.server.fault(self)
        self.server.seen.append(fault)
        self.close_connection = isinstance(fault, str)
        if isinstance(fault, int):
            self.answer(fault, f"<Error><Code>{CODES.get(fault, 'NotImplemented')}</Code></Error>".encode())
        elif fault != "dropped":
            with closing(http.client.HTTPConnection(self.server.real.removeprefix("http://"))) as real:
                real.request(self.command, self.path, body, dict(self.headers))
                answer = real.getresponse()
                dropped = ("Connection", "Transfer-Encoding")
                headers = {k.title(): v for k, v in answer.getheaders() if k.title() not in dropped}
                data = answer.read()
            if fault != "answer lost":
                self.answer(answer.status, data, headers, cut=fault == "answer cut")

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


@contextmanager
def faulty_s3(endpoint, monkeypatch):
    with serving(S3Proxy, real=endpoint, fault=lambda request: None, seen=[]) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield proxy


class Listener(Quiet):
    def do_POST(self):
        body, status = json.loads(self.body()), self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.told += [body] * (status == 200)
        self.answer(status)


@contextmanager
def webhook(monkeypatch):
    """It answers with `statuses` first, and keeps what it accepts in `told`."""
    with serving(Listener, told=[], statuses=[]) as server:
        monkeypatch.setenv("WORDBREED_WEBHOOK", f"{server.url}/hooks/s3cret")
        yield server
