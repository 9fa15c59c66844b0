"""The tie rule that the KNN and the SVM share."""

from enose_shared.portable import micropython, ptr32


@micropython.viper
def elect(classes: int, votes: ptr32, closest: ptr32) -> int:
    """The most votes win, and among those the class with the nearest vector."""
    winner = 0
    for label in range(1, classes):
        if votes[label] > votes[winner] or (
            votes[label] == votes[winner] and closest[label] < closest[winner]
        ):
            winner = label
    return winner
