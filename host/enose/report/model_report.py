"""The page in a model folder that says how good the model is, and why to believe it."""

import matplotlib
import numpy as np

from enose.backends.agreement import Agreement
from enose.datasets.recording import Dataset
from enose.evaluation import peers
from enose.evaluation.diagnostics import amount_headline, diagnostics, headline
from enose.evaluation.result import TrainingResult
from enose.features.catalogue import ready_at_s
from enose.model.deployed import DeployedModel
from enose.model.embedding import fit_scaling
from enose.model.training_set import TrainingSet
from enose.report import model_figures
from enose.report.page import PLOT_STYLE, image_uri, render
from enose.report.scores import pca_scores, score_figure
from enose.report.validation import amounts_figure

_MOST_POINTS = 600  # of a score plot


def model_report(
    model: DeployedModel,
    result: TrainingResult,
    data: TrainingSet,
    dataset: Dataset | None,
    agreement: Agreement,
) -> str:
    """`data` are the rows that the model was fitted to, and `dataset` their recordings."""
    images, some = {}, data.at_most(_MOST_POINTS, seed=0)
    with matplotlib.rc_context(PLOT_STYLE):
        if np.ptp(some.X, axis=0).any():
            scores = pca_scores(fit_scaling(some).apply(some.X))
            labels = np.array(some.labels)[some.y]
            if len(some.labels) == 1:
                figure = score_figure(scores, some.amounts, scale=result.amount_unit or "amount")
            else:
                figure = score_figure(scores, labels)
            images["scores"] = image_uri(figure)
        if result.amount_pairs:
            images["amounts"] = image_uri(amounts_figure(result.amount_pairs, result.amount_unit))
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
        amount_headline=amount_headline(result),
        peer_limits=peers,
        diagnostics=list(diagnostics(result)),
        agreement=agreement,
        images=images,
        ready_s={name: ready_at_s(name, model.plan) for name in model.features if model.plan},
        heater_mw_of=lambda sensors: sum(result.heater_mw[sensor] for sensor in sensors),
        most_sensors_drawn=model_figures.MOST_SENSORS_DRAWN,
    )
