"""A fitted model as a pipeline of stages, in floating point, and its way to a board's integers."""

from dataclasses import dataclass, field

import numpy as np

from enose.errors import EnoseError
from enose.features.plan import SniffPlan
from enose.features.sections import narrowed, sensing_sections
from enose.model.deployment.deployed import DeployedModel, Verdicts
from enose.model.deployment.device_file import build_device_file
from enose.model.deployment.grid import Grid
from enose.model.embedding import Embedding
from enose.model.heads.amount import Amount
from enose.model.heads.confidence import Confidence
from enose.model.heads.knn import Knn
from enose.model.heads.novelty import Novelty
from enose.model.heads.svm import Svm
from enose.model.scatter import class_variance
from enose.model.training_set import Values
from enose_shared.embedding import VECTOR_RADIUS


@dataclass(frozen=True)
class Pipeline:
    """The stages in the order that they run."""

    labels: tuple[str, ...]  # class i has labels[i]
    features: tuple[str, ...]
    embedding: Embedding
    classifier: Knn | Svm
    confidence: Confidence | None = None
    novelty: Novelty = field(default_factory=Novelty)
    amount: Amount | None = None

    @property
    def class_variance(self) -> float:
        """Summed over the embedding's axes, with the allowance for drift."""
        n_axes = self.classifier.vectors.shape[1] + self.novelty.residual_axes
        return class_variance(n_axes, len(self.labels))

    def amount_errors(self, verdicts: Verdicts, amounts: Values) -> Values:
        """As `Amount.errors`, and NaN where there is no amount."""
        if self.amount is None:
            return np.full(len(amounts), np.nan)
        return self.amount.errors(verdicts.amount, amounts, verdicts.nearest)


def deploy(pipeline: Pipeline, plan: SniffPlan | None = None, reach: float = 0) -> DeployedModel:
    """Write each stage's section of the board's file.

    With no `plan` the model takes rows of features, and can't measure them itself.
    The grid holds points as far out as `reach`, beside the model's own.
    """
    grid = _grid_for(pipeline, reach)
    stages = (pipeline.embedding, pipeline.classifier, pipeline.confidence, pipeline.novelty)
    plan = plan and narrowed(plan, pipeline.features)
    sections = sensing_sections(plan, pipeline.features) if plan else []
    sections += [stage.section(grid) for stage in (*stages, pipeline.amount) if stage]
    device_bytes = build_device_file(pipeline.labels, sections, pipeline.features, plan)
    return DeployedModel(device_bytes, pipeline.features, plan, grid.steps_per_unit)


def classify(pipeline: Pipeline, X: Values) -> Verdicts:
    """As a board would. With no limit yet, the grid is widened: a score ends at its edge."""
    reach = 0.0
    if np.isinf(pipeline.novelty.limits).all():
        distances = np.nan_to_num(np.linalg.norm(pipeline.embedding.apply(X), axis=1), posinf=0)
        # Not the farthest, or one wild row would make the grid too coarse for the rest.
        reach = float(np.quantile(distances, 0.9, method="lower"))
    return deploy(pipeline, reach=reach).classify(X)


def _grid_for(pipeline: Pipeline, reach: float) -> Grid:
    """The finest grid that holds every vector."""
    vectors = pipeline.classifier.vectors
    if not (vectors.size and np.isfinite(vectors).all()):
        raise EnoseError("The fitted model is empty or not finite. Check the data for wild values.")
    centres = [each.centres for each in pipeline.amount.regressions] if pipeline.amount else []
    radii = [np.linalg.norm(each, axis=1).max(initial=0) for each in (vectors, *centres)]
    radius = max(*radii, pipeline.novelty.radius, reach) or 1.0
    return pipeline.embedding.grid(VECTOR_RADIUS / radius)
