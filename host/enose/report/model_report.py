"""The page in a model folder that says how good the model is, and why to believe it."""

import matplotlib

from enose.backends.agreement import Agreement
from enose.datasets.recording import Dataset
from enose.evaluation.diagnostics import diagnostics, headline
from enose.evaluation.result import TrainingResult
from enose.features.catalogue import ready_at_s
from enose.model.deployed import DeployedModel
from enose.report import model_figures
from enose.report.page import PLOT_STYLE, image_uri, render


def model_report(
    model: DeployedModel, result: TrainingResult, dataset: Dataset | None, agreement: Agreement
) -> str:
    images = {}
    with matplotlib.rc_context(PLOT_STYLE):
        if dataset and model.plan:
            figure = model_figures.features_on_curves(dataset, model.plan, model.features)
            images["curves"] = image_uri(figure)
        if result.tradeoffs:
            images["tradeoffs"] = image_uri(model_figures.tradeoff_curves(result.tradeoffs))
        if result.search and result.search.convergence:
            images["convergence"] = image_uri(model_figures.convergence(result.search))
    return render(
        "model.html",
        model=model,
        result=result,
        headline=headline(result),
        diagnostics=list(diagnostics(result)),
        agreement=agreement,
        images=images,
        ready_s={name: ready_at_s(name, model.plan) for name in model.features if model.plan},
        heater_mw_of=lambda sensors: sum(result.heater_mw[sensor] for sensor in sensors),
        most_sensors_drawn=model_figures.MOST_SENSORS_DRAWN,
    )
