"""Training's choices and defaults, without its code, so that the command line starts quickly."""

from enose.selection.names import SELECTOR_NAMES

DEFAULT_SELECTOR = "argwo"
SELECTORS = (DEFAULT_SELECTOR, *SELECTOR_NAMES)
DEFAULT_MAX_FEATURES = 16  # of the default selector; the papers' selectors have no cap
USUAL_UNKNOWN_SHARE = 0.04
STRICT_UNKNOWN_SHARE = 0.3  # the most of a new group that the default gives up to catch strangers
MAX_UNKNOWN_SHARE = 0.5
CLASSIFIERS = ("auto", "knn", "svm")
VALIDATIONS = ("groups", "forward")
