"""A stream model over 30 simulated days, with baselines that wander by 30% and a daily humidity.

The features are those of the batch loops, which the tests hold to the board's.
"""

import sys
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from enose.features.extraction import measure
from enose.jobs.training import train_model
from harness import Targets

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.room import CLEAN_AIR, Room

RATE_HZ = 0.1  # so that a month takes seconds to simulate
DAYS = 30
SEEDS = range(3)


def shown_right(deployed, plan, month, labels):
    """For each sample, whether the label on show is its own: that of the last whole window."""
    table, _, displaced = measure(month, plan, deployed.features)
    verdicts = deployed.classify(table.values)
    shown = np.where(
        verdicts.unknown | displaced, "unknown", np.array(deployed.labels)[verdicts.nearest]
    )
    size = round(plan.window_s * plan.rate_hz)
    on_show = np.r_[[""] * (size - 1), np.repeat(shown, size)]
    return on_show[: len(labels)] == labels


def main():
    targets = Targets()
    for training_days in 1, 3:
        shares = []
        for seed in SEEDS:
            room = Room(seed, RATE_HZ)
            deployed = train_model(room.training_set(training_days)).deployed
            month, labels, lasted_s = room.run(DAYS)
            right = shown_right(deployed, deployed.plan, month, labels)
            held = shown_right(deployed, replace(deployed.plan, clean_class=None), month, labels)
            smell = labels != CLEAN_AIR
            early, late = smell & (lasted_s > 300) & (lasted_s < 600), smell & (lasted_s > 3300)
            shares.append([100 * each.mean() for each in (right, held, right[early], right[late])])
            print(f"     seed {seed}: {np.round(shares[-1], 1)}")
        followed, held, early, late = np.mean(shares, axis=0)
        targets.at_least(f"trained on {training_days} days, right label shown", followed, 90, "%")
        print(f"     without following {held:.1f}%", end="; ")
        print(f"a smell after 5 to 10 minutes {early:.1f}%, and after 55 to 60 {late:.1f}%")
    targets.exit()


if __name__ == "__main__":
    main()
