"""The part of a dataset that a figure has room for."""

import math
from collections import defaultdict
from dataclasses import replace

from enose.datasets.recording import Dataset


def some_of_each_label(dataset: Dataset, most: int) -> Dataset:
    """About `most` recordings at most, shared among the labels and spread evenly within each."""
    by_label = defaultdict(list)
    for recording in dataset.recordings:
        by_label[recording.label].append(recording)
    most_of_one = max(1, most // len(by_label))
    kept = (own[:: math.ceil(len(own) / most_of_one)] for own in by_label.values())
    return replace(dataset, recordings=tuple(each for own in kept for each in own))
