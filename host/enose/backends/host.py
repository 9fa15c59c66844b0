"""The board's code, compiled by numba."""

from numpy.typing import ArrayLike

from enose.backends import ANSWER, ANSWER_FIELDS, Answers
from enose.model.deployment.deployed import DeployedModel

ENGINE = "host"


def runtime() -> str:
    return "numba"


def answers(model: DeployedModel, rows: ArrayLike) -> Answers:
    from enose.model.deployment.batch import judge_rows

    return judge_rows(model.device, model.as_singles(rows))[list(ANSWER_FIELDS)].astype(ANSWER)
