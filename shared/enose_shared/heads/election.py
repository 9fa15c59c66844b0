"""What the heads share: the tie rule, and a share that needs no more than 32 bits."""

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


@micropython.viper
def permille_of(part: int, whole: int) -> int:
    """1000 * part // whole, and at most 1000, by long division. Both are from 0 to 2**30."""
    if part >= whole:
        return 1000
    permille = 0
    rest = 0
    bit = 512
    while bit:
        permille += permille
        rest += rest
        if rest >= whole:
            rest -= whole
            permille += 1
        if bit & 1000:
            rest += part
            if rest >= whole:
                rest -= whole
                permille += 1
        bit >>= 1
    return permille
