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

from wordbreed.infra.errors import SettingsError
from wordbreed.infra.tracking.ui import serving
from wordbreed.pipeline.report import lineage
from wordbreed.pipeline.report.page import Report
from wordbreed.pipeline.run_folder.status import variant_name

SECTIONS = [
    *("The vectors", "Who won each round", "Family tree", "Validation loss", "How the dictionary grew"),
    *("Hyperparameters", "Neighbours", "Corpus"),
]
CUT_OFF = """all => all.flatMap(svg => [...svg.querySelectorAll("text")].filter(text => {
    const [outer, inner] = [svg, text].map(each => each.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1;
}).map(text => text.textContent))"""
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


@pytest.mark.parametrize(
    ("variants", "rounds", "winners", "merging"),
    [(1, 1, 1, False), (1, 10, 1, False), (4, 10, 1, True), (4, 4, 1, False), (64, 50, 4, True)],
)
def test_the_report_is_complete_and_readable(recorded, page, variants, rounds, winners, merging):
    run = recorded(variants=variants, rounds=rounds, winners=winners, merging=merging)
    show(page, run)
    candidates = [each for finished in run.rounds for each in finished["candidates"]]
    assert page.locator("h2").all_inner_texts() == SECTIONS
    for selector, names in {
        "[data-name]": [each["name"] for each in candidates],
        "[data-name].won": [name for finished in run.rounds for name in finished["winners"]],
        ".diverged": [each["name"] for each in candidates if each["loss"] is None],
    }.items():
        assert page.locator(f"#tree {selector}").evaluate_all(NAMES) == sorted(names)
    merged_winners = sum(f"{each['number']}.merged" in each["winners"] for each in run.rounds)
    assert page.locator("#tree .merge").count() == merged_winners
    assert page.locator("#loss .change").count() == min(rounds, 3) - 1
    varied = [
        name for name in candidates[0]["genes"] if len({each["genes"][name] for each in candidates}) > 1
    ]
    assert page.locator("#hyperparameters .line").count() == len(varied) and ("vector_decay" in varied) == (
        variants > 2 and not merging
    )
    assert page.locator("#neighbours tr").last.inner_text().split() == [
        str(rounds), "spain", "·", f"france{rounds}",
    ]  # fmt: skip
    assert page.locator("#dictionary tr").nth(1).inner_text().split() == ["5,000", "round", "1"]
    assert f"{run.store.uri}/export/vectors.txt" in page.locator("#vectors").inner_text()
    assert f"{run.store.uri}/export/spacy" in page.locator("#vectors").inner_text()
    for width in (400, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        nodes, texts = (page.locator(each).evaluate_all(BOXES) for each in ("#tree [data-name]", "svg text"))
        assert min(box["width"] for box in nodes) >= 4 and min(box["height"] for box in texts) >= 11
        assert not list(overlaps(nodes)) and not list(overlaps(texts))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.locator("svg").evaluate_all(CUT_OFF) == []
    assert page.requests == [page.url]


def test_the_report_says_why_each_round_was_won_and_has_a_dark_mode(recorded, page):
    run = recorded(variants=2, rounds=2, merging=False)
    first, second = run.rounds
    for each, loss in zip(second["candidates"], (0.5, 0.4), strict=True):
        each["loss"] = loss
    second["winners"] = ["2.0"]  # as earlier releases could choose
    first["candidates"][1] |= {"loss": 0.1, "genes": first["candidates"][0]["genes"] | {"hidden": 115}}
    first["winners"] = ["1.1"]
    for finished in run.rounds:
        run.store.replace(f"training/f1/round-{finished['number']:04}.json", finished)
    show(page, run)
    lowest, not_lowest = page.locator("#rounds .why").all_inner_texts()
    assert f"lowest loss: 0.1000, against {first['candidates'][0]['loss']:.4f} for variant 0" in lowest
    assert "changed hidden from 96 to 115." in lowest
    assert "against 0.4000 for variant 1, a lead that noise" in not_lowest
    colours = "[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color]"
    assert page.evaluate(colours)[0] == "rgb(255, 255, 255)"
    page.emulate_media(color_scheme="dark")
    paper, ink = (max(map(int, re.findall(r"\d+", each))) for each in page.evaluate(colours))
    assert paper < 50 < 200 < ink


def test_the_thick_line_joins_the_final_vectors_ancestors(recorded, page):
    run = recorded(variants=6, rounds=26, winners=3)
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
    gene = word.replace("_", "")
    run.rounds[0]["candidates"][0]["genes"][gene], run.rounds[0]["candidates"][1]["genes"][gene] = 1, 2
    run.store.replace("training/f1/round-0001.json", run.rounds[0])
    run.end("failed", word)
    show(page, run)
    assert page.locator("img, i, script").count() == 0
    assert page.title() == "<i>run · Wordbreed"
    for part in ("#outcome", "#neighbours th >> nth=1", "#corpus"):
        assert word in page.locator(part).inner_text()


def test_a_huge_family_shows_its_winners_and_each_chart_stands_alone(recorded, monkeypatch):
    monkeypatch.setattr(lineage, "MOST_CANDIDATES", 20)
    run = recorded(variants=8, rounds=5, winners=2)
    files = Report(run.store).files()
    assert "Only the winners are drawn" in files.pop("report.html")
    charts = {name: ElementTree.fromstring(text) for name, text in files.items()}
    assert len(charts["family-tree.svg"].findall(".//*[@data-name]")) == 10


def test_the_first_load_of_a_dashboard_has_the_report_and_a_useful_run_list(recorded, dashboard, page):
    run = recorded()
    with dashboard(run.store.root) as process:
        page.goto(process.url)
        report = page.frame_locator("iframe")
        report.locator("#tree .won[data-name]").first.wait_for()
        assert report.locator("h2").all_inner_texts() == SECTIONS
        assert not page.get_by_text("Welcome to MLflow Assistant").count()
        page.get_by_role("tab", name="Overview").click()
        page.get_by_text(f"{run.store.uri}/export/vectors.txt").first.wait_for()
        page.get_by_role("link", name="round 3, merged").wait_for(state="attached")
        address, last = process.url.partition("?")[0], run.rounds[-1]
        [best] = (each for each in last["candidates"] if each["name"] in last["winners"])
        # The layout comes from the browser's storage, and then, as on any server, from the saved view.
        for link in ("#/experiments/1/runs", page.get_by_role("link", name="the runs").get_attribute("href")):
            page.goto(address + link)
            for cell in ("3 of 3", str(best["loss"])[:5], variant_name(best["name"]), "finished"):
                page.locator(".ag-center-cols-container").get_by_text(cell).first.wait_for()
            page.evaluate("localStorage.clear()")
        page.get_by_text("You're viewing a shared view").wait_for()
        page.goto(f"{page.url}&compareRunsMode=CHART")
        page.get_by_role("heading", name="validation_loss").first.wait_for()
        assert page.get_by_role("heading", name="validation_loss").first.bounding_box()["y"] < 600
        page.set_viewport_size({"width": 400, "height": 900})
        page.goto(process.url)
        page.get_by_role("heading", name="Who won each round").wait_for()
        assert address.startswith("http://127.0.0.1:") and not page.failures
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


def test_the_dashboard_explains_a_taken_port():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SettingsError, match="--port"),
        serving("sqlite://", taken.getsockname()[1], "1", str),
    ):
        pass


def test_the_dashboard_lets_in_only_the_holder_of_its_address(recorded, dashboard):
    with dashboard(recorded().store.root) as process:
        address = process.url.partition("?")[0]
        api, user = f"{address}ajax-api/2.0/mlflow/experiments", requests.Session()
        assert user.get(process.url).status_code == 200

        def write(session, **headers):
            tag = {"experiment_id": "1", "key": "k", "value": "v"}
            return session.post(f"{api}/set-experiment-tag", json=tag, headers=headers).status_code

        assert write(user) == write(user, Origin=address.rstrip("/")) == 200
        assert (
            requests.get(f"{address}report").status_code
            == 403
            != requests.get(process.report_url).status_code
        )
        assert write(requests) == requests.get(f"{address}?token=guess").status_code == 403
        assert write(user, Origin="http://example.invalid") == write(user, Origin="http://127.0.0.1:1") == 403
        bearer = f"Bearer {process.url.partition('#')[0].partition('token=')[2]}"
        assert write(requests, Authorization=bearer) == 200
        assert write(requests, Authorization=bearer, Host="example.invalid") == 403
