"""A prediction in words."""

from enose.backends.prediction import Prediction


def prediction_text(prediction: Prediction) -> str:
    """A line for each recording or row, and then the totals."""
    name_width = max(map(len, prediction.names), default=0)
    label_width = max(map(len, prediction.labels), default=0)
    lines = []
    unknown = right = labelled = 0
    for name, label, nearest, confidence, given in zip(
        prediction.names,
        prediction.labels,
        prediction.nearest,
        prediction.confidence,
        prediction.given_labels,
        strict=True,
    ):
        remarks = []
        if nearest is None:
            remarks.append("too short, or a value is missing or not finite")
        elif nearest != label:
            remarks.append(f"nearest: {nearest}")
        if given and given != label:
            remarks.append(f"labelled: {given}")
        line = (
            f"{name:{name_width}}  {label:{label_width}}  {confidence:4.0%}  {'; '.join(remarks)}"
        )
        lines.append(line.rstrip())
        unknown += nearest != label
        labelled += bool(given)
        right += given == label
    totals = (
        f"{len(lines)} classified by model {prediction.model_id} "
        f"({prediction.engine} engine, on {prediction.runtime}): {unknown} unknown"
    )
    if labelled:
        totals += f", {right} of {labelled} as labelled"
    return "\n".join([*lines, totals + "."])
