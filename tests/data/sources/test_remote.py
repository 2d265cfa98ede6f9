import bz2
import re
import time

import boto3
import pytest
from faulty_servers import Quiet, serving

from wordbreed.infra import outages, web
from wordbreed.infra.errors import InputError, Unavailable
from wordbreed.infra.running.runner import Runner
from wordbreed.infra.storage.opening import open_store


class Handler(Quiet):
    """Serves `files`, at most `most` bytes a connection and nothing beyond `broken_at`, after `refusals`."""

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append((time.monotonic(), self.path, self.headers))
        if refusal := server.refusals and server.refusals.pop(0):
            self.answer(429, headers={"Retry-After": refusal})
        elif path == "/dump/":
            links = ["../", "?C=N;O=D", "http://127.0.0.2/dump/part-3.txt", "more/", *sorted(server.files)]
            page = "".join(f'<a href="{each.removeprefix("/dump/")}">a file</a>' for each in links)
            self.answer(200, page.encode(), {"Content-Type": "text/html"})
        elif (data := server.files.get(path)) is None:
            self.answer(404)
        else:
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
            server.starts.append(start)
            headers = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if start else {}
            sent = data[start : min(start + server.most, server.broken_at)]
            self.answer(206 if start else 200, sent, headers | {"Content-Length": len(data) - start})


@pytest.fixture
def server(shop, monkeypatch):
    monkeypatch.setattr(outages, "FIRST_PAUSE", 0.001)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(
        Handler, ranges=True, starts=[], requests=[], refusals=[], most=10**9, broken_at=10**9
    ) as server:
        server.lines = shop.prose(2500)
        server.files = {"/corpus.bz2": bz2.compress("\n".join(server.lines).encode(), 1)}
        server.url = f"http://me:secret@127.0.0.1:{server.server_port}/corpus.bz2?token=secret"
        yield server


def test_a_download_survives_dropped_connections(shop, server, small_units):
    server.most = 5000
    assert shop.documents(server.url) == server.lines
    assert server.starts[:4] == [0, 0, 5000, 10_000]
    assert not any(b"secret" in shop.store.read(name) or name.endswith(".bin") for name in shop.store.names())


@pytest.mark.parametrize("ranges", [True, False])
def test_the_next_command_goes_on_with_a_download(shop, server, ranges):
    server.ranges, server.broken_at = ranges, 20_000
    with outages.patience(0.1), pytest.raises(Unavailable, match="same command") as failure:
        shop.documents(server.url)
    assert "secret" not in str(failure.value)
    server.starts, server.broken_at = [], 10**9
    assert shop.documents(server.url, runner=shop.runner) == server.lines
    assert server.starts == [0, 20_000 if ranges else 0]


def test_a_missing_url(shop, server):
    with pytest.raises(InputError, match="HTTP 404"):
        shop.documents(server.url.replace("corpus", "absent"))
    with pytest.raises(InputError, match="not a valid address"):
        shop.documents("http://[127.0.0.1/corpus.bz2")


def test_too_many_requests_are_waited_out_for_as_long_as_the_server_asks(shop, server):
    server.refusals = ["0", None, "1"]  # before the first look, and before the download
    assert shop.documents(server.url) == server.lines
    assert server.requests[3][0] - server.requests[2][0] >= 1
    server.refusals, server.requests = ["3600"], []
    with pytest.raises(Unavailable, match="HTTP 429"):
        shop.documents(server.url)
    assert len(server.requests) == 1


def test_a_download_names_its_client_and_a_contact(shop, server, monkeypatch, capsys):
    monkeypatch.delenv("WORDBREED_CONTACT", raising=False)
    web.user_agent("dumps.wikimedia.org")
    assert "WORDBREED_CONTACT" in capsys.readouterr().err
    monkeypatch.setenv("WORDBREED_CONTACT", "vectors@example.org\r\n")
    shop.documents(server.url)
    [agent] = {headers["User-Agent"] for *_, headers in server.requests}
    assert re.fullmatch(r"Wordbreed-bot/[\d.]+ \(vectors@example\.org\) python-requests/[\d.]+", agent)


def test_one_url_names_the_many_parts_of_a_dump(shop, server):
    lines = server.lines[:30]
    parts = {
        f"/dump/part-{n}.txt": "\n".join(lines[at : at + 10]).encode()
        for n, at in ((2, 0), (9, 10), (10, 20))
    }
    server.files |= parts | {"/dump/SHA256SUMS": b"0123  part-2.txt", "/dump/_SUCCESS": b""}
    assert shop.documents(server.url.replace("corpus.bz2", "dump/")) == lines
    assert shop.report["skipped_files"] == {"empty": 1, "notes on a collection": 1}
    assert shop.documents(server.url.replace("corpus.bz2", "dump/part-[0-9].*")) == lines[:20]
    assert all(
        path.endswith("token=secret") and headers["Authorization"] for _, path, headers in server.requests
    )
    with pytest.raises(InputError, match="matches no link"):
        shop.documents(server.url.replace("corpus.bz2", "dump/*.xml"))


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
