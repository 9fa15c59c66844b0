"""The MKMD and mRMR filters beside the mrmr-selection package, each ranking 50 features.

The package runs with its defaults (F-statistic and Pearson correlation) on one process and on
all cores, and the better time counts. Ours rank on one thread.
"""

from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from mrmr import mrmr_classif
from sklearn.datasets import make_classification

from enose.selection.filters.mkmd import rank_by_mkmd
from enose.selection.filters.mrmr import rank_by_mrmr
from harness import Targets, best_time_s
from paper_experiments import read_tabular

LENGTH = 50
TARGET_ON_PROSTATE = 10
FILTERS = {"mRMR": rank_by_mrmr, "MKMD": partial(rank_by_mkmd, length=LENGTH)}


def speed_ups(title: str, values: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    peer = partial(mrmr_classif, pd.DataFrame(values), pd.Series(classes), LENGTH)
    peer_s = min(
        best_time_s(partial(peer, n_jobs=n_jobs, show_progress=False), repeats=1)
        for n_jobs in (1, -1)
    )
    times_s = {
        name: best_time_s(lambda rank=rank: list(islice(rank(values, classes), LENGTH)))
        for name, rank in FILTERS.items()
    }
    ours = ", ".join(f"{name} {time_s:.3f} s" for name, time_s in times_s.items())
    print(f"{title}, {len(values):,} x {values.shape[1]:,}: mrmr-selection {peer_s:.2f} s, {ours}")
    return {name: peer_s / time_s for name, time_s in times_s.items()}


def main() -> None:
    prostate = read_tabular("prostate")
    classes = prostate.pop("label").to_numpy()
    targets = Targets()
    for name, speed_up in speed_ups("Prostate-GE", prostate.to_numpy(), classes).items():
        targets.at_least(f"{name} speed-up", speed_up, TARGET_ON_PROSTATE, "x")
    tall = make_classification(20_000, 128, n_informative=20, n_classes=6, random_state=0)
    speed_ups("Synthetic", *tall)
    targets.exit()


if __name__ == "__main__":
    main()
