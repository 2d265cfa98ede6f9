"""The report and MLflow's UI, as Chromium shows them."""

import os
import re
import shutil
import signal
import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest
import requests

from wordbreed.infra.errors import RunFolderError, SettingsError
from wordbreed.infra.tracking.ui import serving
from wordbreed.pipeline.report import lineage
from wordbreed.pipeline.report.page import Report
from wordbreed.pipeline.views.dashboard import serve

SECTIONS = ["Family tree", "Validation loss", "Hyperparameters", "Neighbours", "Corpus"]
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
NAMES = "all => all.map(each => each.dataset.name).sort()"


def show(page, run):
    Report(run.store).write()
    page.goto((run.store.root / "report.html").as_uri())


def overlaps(boxes):
    boxes = sorted(boxes, key=lambda box: box["left"])
    for index, one in enumerate(boxes):
        for other in boxes[index + 1 : index + 200]:
            across = min(one["right"], other["right"]) - other["left"]
            if across > 1 and min(one["bottom"], other["bottom"]) - max(one["top"], other["top"]) > 2:
                yield one, other


@pytest.mark.parametrize(("variants", "rounds", "winners"), [(1, 1, 1), (1, 10, 1), (4, 10, 1), (64, 50, 4)])
def test_the_report_is_complete_and_readable(recorded, page, variants, rounds, winners):
    run = recorded(variants=variants, rounds=rounds, winners=winners)
    show(page, run)
    candidates = [each for finished in run.rounds for each in finished["candidates"]]
    assert page.locator("h2").all_inner_texts() == SECTIONS
    for selector, names in {
        "[data-name]": [each["name"] for each in candidates],
        "[data-name].won": [name for finished in run.rounds for name in finished["winners"]],
        ".diverged": [each["name"] for each in candidates if each["loss"] is None],
    }.items():
        assert page.locator(f"#tree {selector}").evaluate_all(NAMES) == sorted(names)
    assert page.locator("#loss .change").count() == min(rounds, 3) - 1
    assert page.locator("#hyperparameters .line").count() == (3 if variants > 1 else 0)
    assert page.locator("#neighbours tr").last.inner_text().split() == [
        str(rounds), "spain", "·", f"france{rounds}",
    ]  # fmt: skip
    nodes = page.locator("#tree [data-name]").evaluate_all(BOXES)
    assert min(box["width"] for box in nodes) >= 4
    assert not list(overlaps(nodes))
    assert not list(overlaps(page.locator("svg text").evaluate_all(BOXES)))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.requests == [page.url]


def test_the_thick_line_joins_the_final_vectors_ancestors(recorded, page):
    run = recorded(variants=6, rounds=14, winners=3)
    show(page, run)
    parents = {each["name"]: each["parent"] for finished in run.rounds for each in finished["candidates"]}
    line = [run.rounds[-1]["winners"][0]]
    while parents[line[-1]]:
        line.append(parents[line[-1]])
    on_line = """all => all.filter(dot => document.querySelector("#tree .line")
        .isPointInStroke(new DOMPoint(dot.cx.baseVal.value + (dot.dataset.name.startsWith("1.") ? 1 : -1),
        dot.cy.baseVal.value))).map(dot => dot.dataset.name)"""
    assert page.locator("#tree circle").evaluate_all(on_line) == line[::-1]
    assert line[::-1] != [finished["winners"][0] for finished in run.rounds]


def test_a_users_text_stays_text(recorded, page, tmp_path):
    word = '<img src=x onerror="document.title=1">{{7*7}}&amp;'
    run = recorded(tmp_path / "<i>run", word=word)
    run.manifest.sources.append(os.fsdecode(b"caf\xe9.txt"))
    run.end("failed", word)
    show(page, run)
    assert page.locator("img, i, script").count() == 0
    assert page.title() == "<i>run · Wordbreed"
    for part in ("h1 + p", "#neighbours th >> nth=1", "#corpus"):
        assert word in page.locator(part).inner_text()


def test_a_huge_family_shows_its_winners_and_each_chart_stands_alone(recorded, monkeypatch):
    monkeypatch.setattr(lineage, "MOST_CANDIDATES", 20)
    run = recorded(variants=8, rounds=5, winners=2)
    files = Report(run.store).files()
    assert "Only the winners are drawn" in files.pop("report.html")
    charts = {name: ElementTree.fromstring(text) for name, text in files.items()}
    assert len(charts["family-tree.svg"].findall(".//*[@data-name]")) == 10


def test_the_dashboard_opens_on_the_report_and_lists_the_children(recorded, dashboard, page):
    run = recorded()
    with dashboard(run.store.root) as process:
        page.goto(process.url)
        report = page.frame_locator("iframe")
        report.locator("#tree .won[data-name]").first.wait_for()
        assert report.locator("h2").all_inner_texts() == SECTIONS
        assert not page.get_by_text("Welcome to MLflow Assistant").count()
        page.get_by_role("tab", name="Overview").click()
        page.get_by_role("link", name="validation_loss").wait_for()
        page.get_by_role("link", name="3.merged").wait_for(state="attached")
        address = process.url.partition("?")[0]
        assert address.startswith("http://127.0.0.1:")
        assert not [url for url in page.requests if not url.startswith((address, "blob:", "data:"))]
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not on PATH")
def test_the_dashboard_keeps_to_loopback_and_leaves_no_process(recorded, dashboard, tmp_path):
    run, log = recorded(fresh=True), tmp_path / "calls"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto", "-o", str(log)]
    with dashboard(run.store.root, strace) as process:
        address, token = process.url.partition("#")[0].split("?token=")
        for path in ("", "ajax-api/2.0/mlflow/experiments/search?max_results=9"):
            requests.get(address + path, headers={"Authorization": f"Bearer {token}"}).raise_for_status()
        [server] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(server), signal.SIGTERM)
        assert process.wait(20) == 0  # strace -f waits for every descendant
    hosts = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', log.read_text()))
    assert {"127.0.0.1"} <= hosts <= {"127.0.0.1", "::1"}


def test_the_dashboard_explains_a_taken_port_and_a_run_without_training(recorded):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SettingsError, match="--port"),
        serving("sqlite://", taken.getsockname()[1]),
    ):
        pass
    run = recorded()
    run.manifest.training = None
    run.end("stopped")
    with pytest.raises(RunFolderError, match="no training"):
        serve(run.store.uri, print)


def test_the_dashboard_lets_in_only_the_holder_of_its_address(recorded, dashboard):
    with dashboard(recorded().store.root) as process:
        address = process.url.partition("?")[0]
        api, user = f"{address}ajax-api/2.0/mlflow/experiments", requests.Session()
        assert user.get(process.url).status_code == 200

        def write(session, **headers):
            tag = {"experiment_id": "1", "key": "k", "value": "v"}
            return session.post(f"{api}/set-experiment-tag", json=tag, headers=headers).status_code

        assert write(user) == write(user, Origin=address.rstrip("/")) == 200
        assert write(requests) == requests.get(f"{address}?token=guess").status_code == 403
        assert write(user, Origin="http://example.invalid") == write(user, Origin="http://127.0.0.1:1") == 403
        bearer = f"Bearer {process.url.partition('#')[0].partition('token=')[2]}"
        assert write(requests, Authorization=bearer) == 200
        assert write(requests, Authorization=bearer, Host="example.invalid") == 403
