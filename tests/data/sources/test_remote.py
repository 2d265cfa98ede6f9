import bz2
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest

from wordbreed.infra.errors import InputError
from wordbreed.infra.running.runner import Runner
from wordbreed.infra.storage.opening import open_store


class Handler(BaseHTTPRequestHandler):
    """Serves `data`, at most `most` bytes a connection, and nothing beyond `broken_at`."""

    def do_GET(self):
        server = self.server
        if not self.path.startswith("/corpus"):
            self.send_error(404)
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(server.data) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(server.data) - 1}/{len(server.data)}")
        self.end_headers()
        self.wfile.write(server.data[start : min(start + server.most, server.broken_at)])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(shop, monkeypatch):
    monkeypatch.setattr("wordbreed.data.sources.remote.FIRST_PAUSE", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.lines = shop.prose(2500)
        server.data = bz2.compress("\n".join(server.lines).encode(), 1)
        server.ranges, server.starts, server.most, server.broken_at = True, [], 10**9, 10**9
        server.url = f"http://me:secret@127.0.0.1:{server.server_port}/corpus.bz2?token=secret"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_survives_dropped_connections(shop, server, small_units):
    server.most = 5000
    assert shop.documents(server.url) == server.lines
    assert server.starts[:4] == [0, 0, 5000, 10_000]
    assert not any(b"secret" in shop.store.read(name) or name.endswith(".bin") for name in shop.store.names())


@pytest.mark.parametrize("ranges", [True, False])
def test_the_next_command_goes_on_with_a_download(shop, server, ranges):
    server.ranges, server.broken_at = ranges, 20_000
    with pytest.raises(InputError, match="go on from byte 20,000") as failure:
        shop.documents(server.url)
    assert "secret" not in str(failure.value)
    server.starts, server.broken_at = [], 10**9
    assert shop.documents(server.url, runner=shop.runner) == server.lines
    assert server.starts == [0, 20_000 if ranges else 0]


def test_a_missing_url(shop, server):
    with pytest.raises(InputError, match="HTTP 404"):
        shop.documents(server.url.replace("corpus", "absent"))


def test_inputs_and_run_folder_on_s3(shop, s3_bucket, small_units):
    bucket, lines = s3_bucket.removeprefix("s3://").split("/")[0], shop.prose(200)
    for key, content in {"in/a.txt": lines[:150], "in/b/c.txt": lines[150:], "inner.txt": ["No."]}.items():
        boto3.client("s3").put_object(Bucket=bucket, Key=key, Body="\n".join(content).encode())
    assert shop.documents(f"s3://{bucket}/in/b/*.txt") == lines[150:]
    assert shop.documents(f"s3://{bucket}/in") == lines
    local = shop.corpus()
    shop.documents(f"s3://{bucket}/in", runner=Runner(open_store(f"s3://{bucket}/run")))
    assert shop.corpus().record == local.record
    with pytest.raises(InputError, match="matches no object"):
        shop.documents(f"s3://{bucket}/absent")
