"""MiniRocket (aeon) with a ridge classifier. It runs in a Python of its own, as aeon pins NumPy.

`minirocket.py IN.npz OUT.npz`: IN has `curves`, `labels` and, for each split, a row of `roles`
(1 trains, 2 is tested). OUT has each split's predicted labels.
"""

import sys

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

given = np.load(sys.argv[1])
curves, labels = given["curves"], given["labels"]
predictions = [
    MiniRocketClassifier(random_state=0)
    .fit(curves[roles == 1], labels[roles == 1])
    .predict(curves[roles == 2])
    for roles in given["roles"]
]
np.savez(sys.argv[2], *predictions)
