from wordbreed.infra.settings import TrackingSettings
from wordbreed.pipeline.report.page import Report
from wordbreed.pipeline.run_folder.probe_record import write_probe
from wordbreed.pipeline.run_folder.status import status, summary
from wordbreed.pipeline.views.sync import sync


def test_probe_scores_reach_every_view_once_even_after_their_round(recorded, tracked):
    run = recorded(variants=1, rounds=4)
    scores = {2: 70.0, 3: 81.25, 4: 79.5}
    rounds = [
        {"round": number, "score": score, "finished": 1.7e9 + number} for number, score in scores.items()
    ]
    for count in (2, 3):
        record = {"fingerprint": "p", "file": "<b>.txt", "title": "ner F1", "rounds": rounds[:count]}
        write_probe(run.store, run.manifest.training["folder"], record)
        sync(run.store, TrackingSettings())
    points = [(step, value) for _, key, step, value in tracked(run.database).points if key == "probe/ner_f1"]
    assert points == list(scores.items())
    rows = [line.split() for line in summary(status(run.store.uri)).splitlines()]
    assert [row[5] for row in rows if row[0].isdecimal()] == ["-", "70.00", "81.25", "79.50"]
    report = Report(run.store)
    assert "&lt;b&gt;.txt" in report.html
    assert report.files()["probe.svg"].count("▼") == 1  # round 4 has a lower loss and a lower score
