"""The views beside a job: their process, a server that fails, and real signals."""

import http.server
import signal
import socket
import threading
import time
import urllib.error
import urllib.request

import pytest

from wordbreed.infra import stopping
from wordbreed.infra.errors import BusyError, Stopped
from wordbreed.infra.settings import TrackingSettings
from wordbreed.infra.storage import lock
from wordbreed.pipeline.views import updating as views_module
from wordbreed.pipeline.views.dashboard import catch_up, serve
from wordbreed.pipeline.views.updating import Views


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Gate(http.server.BaseHTTPRequestHandler):
    """Stands before a real server. It answers 503 while `down`, and loses the answers of some writes."""

    def forward(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        server.passwords.add(self.headers.get("Authorization"))
        code, answer = 503, b"down"
        if not server.down:
            headers = {"Content-Type": "application/json", "Authorization": f"Bearer {server.token}"}
            request = urllib.request.Request(server.real + self.path, body, headers, method=self.command)
            try:
                with urllib.request.urlopen(request) as response:
                    code, answer = 200, response.read()
            except urllib.error.HTTPError as error:
                code, answer = error.code, error.read()
            if server.to_lose and self.path.endswith(server.to_lose[0]):
                code, answer = 503, server.to_lose.pop(0).encode()
        self.send_response(code)
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = forward

    def log_message(self, *arguments):
        pass


def test_a_server_that_fails_for_a_while_gets_each_point_once_later(
    recorded, tracked, dashboard, tmp_path, capfd
):
    host = recorded(tmp_path / "host", variants=1, rounds=1)
    run = recorded(played=1, fresh=True)
    with dashboard(host.store.root) as real, http.server.ThreadingHTTPServer(("127.0.0.1", 0), Gate) as gate:
        gate.real, gate.token = real.url.partition("#")[0].split("/?token=")
        gate.down, gate.passwords = True, set()
        gate.to_lose = ["runs/create", "runs/log-batch", "runs/create", "runs/log-batch", "runs/update"]
        threading.Thread(target=gate.serve_forever, daemon=True).start()
        before = tracked(host.database)
        for each in before.parents + before.children:
            before.client.delete_run(each.info.run_id)
        address = f"127.0.0.1:{gate.server_port}"
        settings = TrackingSettings(uri=f"http://ann:hunter2@{address}")
        with lock.hold(run.store, 1), Views(run.store, settings) as views:
            views.refresh()
            wait_until(lambda: views.mlflow.warned)
            assert "hunter2" not in " ".join(views.mlflow.process.args)
            run.play()
            run.play()
            gate.down = False
            wait_until(lambda: views.refresh() or not gate.to_lose)
            run.end("finished")
        shown = []
        serve(run.store.uri, shown.extend, uri=settings.uri)
        gate.shutdown()
    found = tracked(host.database)
    found.assert_complete(run.rounds)
    assert shown[0].startswith(f"http://{address}/#/experiments/1/runs/{found.parents[0].info.run_id}")
    assert gate.passwords == {"Basic YW5uOmh1bnRlcjI="}
    said = capfd.readouterr().err
    assert said.count("Warning:") == 1
    assert f"`wordbreed sync {run.store.uri}`" in said
    assert "MLflow has caught up" in said
    assert "hunter2" not in said
    assert not run.database.exists()


def test_a_server_that_never_answers_does_not_hold_up_a_stop(recorded, tracked, monkeypatch, capsys):
    monkeypatch.setattr(views_module, "SECONDS_AFTER_A_STOP", 0.5)
    monkeypatch.setattr(views_module, "SECONDS_OF_SILENCE", 3600)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "3600")
    run = recorded(played=2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = TrackingSettings(uri=f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(Stopped), stopping.on_signals(), Views(run.store, settings) as views:
            views.refresh()
            run.end("stopped")
            connection, _ = silent.accept()
            signal.raise_signal(signal.SIGTERM)
        connection.close()
    assert not views.mlflow.is_alive()
    assert capsys.readouterr().err.count("wordbreed sync") == 1
    assert "stopped" in run.store.read("report.html").decode()
    catch_up(run.store.uri)
    tracked(run.database).assert_complete(run.rounds, "KILLED")


def test_without_tracking_or_training_there_is_a_report_and_no_mlflow(recorded, tmp_path):
    for name, enabled in (("off", False), ("prepared", True)):
        run = recorded(tmp_path / name, fresh=True)
        with Views(run.store, TrackingSettings(enabled=enabled)) as views:
            if not enabled:
                views.refresh()
        assert views.mlflow.process is None
        assert "Family tree" in run.store.read("report.html").decode()
        assert not run.database.exists()


def test_a_job_that_lost_its_lease_writes_no_report(recorded, s3_bucket, capsys):
    run = recorded(f"{s3_bucket}/run", fresh=True)
    with lock.hold(run.store, 0.3):
        run.store._put(lock.LOCK, b'{"version": 1, "holder": "another job", "seconds": 600}')
        time.sleep(0.1)  # until then the lease is too young to have been lost
        with Views(run.store, TrackingSettings(enabled=False)) as views:
            views.refresh()
        with pytest.raises(BusyError), Views(run.store, TrackingSettings()) as views:
            views.needs_sync = True
            run.end("finished")
    assert views.mlflow.process is None
    assert run.store.read("report.html") is None
    assert "The report was not written" in capsys.readouterr().err
