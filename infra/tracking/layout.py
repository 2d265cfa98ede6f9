"""What we rely on in MLflow's web page, which has no public interface. Browser tests check each part.

By itself the page lists runs without any metric, and draws its charts in alphabetical order.
"""

import json

VIEW = "wordbreed"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
COLUMNS = ["tags.`round`", "metrics.`validation_loss`", "tags.`winner`", "tags.`outcome`", "tags.`activity`"]
LAYOUT = {
    "selectedColumns": COLUMNS,
    "columnOrder": COLUMNS,
    "columnWidths": {"metrics.`validation_loss`": 130, "tags.`activity`": 280},
    "compareRunSections": [{"uuid": "loss", "name": "Loss", "display": True, "isReordered": True}],
    "compareRunCharts": [
        {
            "uuid": metric,
            "type": "LINE",
            "metricSectionId": "loss",
            "metricKey": metric,
            "xAxisKey": "step",
            "scaleType": "linear",
            "runsCountToCompare": 10,
            "lineSmoothness": 0,
            "deleted": False,
            "isGenerated": True,
        }
        for metric in ("validation_loss", "training_loss")
    ],
    "isAccordionReordered": True,
}
SAVED_VIEW = json.dumps({"name": "Wordbreed", "createdAt": 0, "state": json.dumps(LAYOUT)})
"""An experiment's tag, which offers the layout on any server."""


def run_list(experiment: str) -> str:
    """The experiment's runs in that layout, relative to the UI's address."""
    return f"#/experiments/{experiment}/runs?viewStateShareKey={VIEW}&workflowType=machine_learning"


def run_page(experiment: str, run: str, artifact: str) -> str:
    return f"#/experiments/{experiment}/runs/{run}/artifacts/{artifact}?workflowType=machine_learning"


def with_preferences(index: str, experiment: str, narrow: str) -> str:
    """The UI's page, set up for a first visit: our layout, no assistant, and no menu for chat models.

    A phone has no room for an artifact beside the UI's menus, and is sent to the page `narrow`."""
    stored = {
        "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": True,
        "mlflow.workflowType_v1": "machine_learning",
        f'MLflowLocalStorage-1.1-ExperimentPage-["{int(experiment)}"]-ReactComponentState': LAYOUT,
    }
    lines = (f"localStorage[{json.dumps(k)}] ??= {json.dumps(json.dumps(v))};" for k, v in stored.items())
    leave = f'if (innerWidth < 800 && location.hash.includes("/artifacts/")) location.replace("/{narrow}");'
    return index.replace("<head>", f"<head><script>{''.join(lines)}{leave}</script>", 1)
