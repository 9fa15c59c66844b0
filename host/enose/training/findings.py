"""The verdict on a model and its controls, in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

from enose.datasets.wording import counted, listed
from enose.training.defaults import USUAL_UNKNOWN_SHARE

_HELD_OUT = {
    "groups": "groups it had not seen",
    "later groups": "groups later than any it had seen",
    "recordings": "recordings it had not seen",
}


def verdict(facts: Mapping[str, Any]) -> str:
    if facts["accuracy"] is None:
        return "Not validated: that takes two new sniffs or more of at least two classes."
    low, high = facts["accuracy_interval"]
    return (
        f"{facts['accuracy']:.1%} right on {_HELD_OUT[facts['held_out']]} "
        f"(95% interval {low:.0%} to {high:.0%}; {facts['balanced_accuracy']:.1%} with classes "
        f"weighted equally). It called {facts['unknown_share']:.1%} unknown, "
        "which count by their nearest class."
    )


def controls(facts: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each has a `text`, and a `warning` flag where it is a reason to doubt the accuracy."""
    return [{"warning": bool(warning), "text": text} for warning, text in _controls(facts)]


def _controls(facts: Mapping[str, Any]) -> Iterator[tuple[bool, str]]:
    if facts["simulated"]:
        yield True, "The data is simulated, so these figures say nothing of real sensors."
    if facts["accuracy"] is not None:
        yield _chance(facts)
        yield _sessions(facts)
        if facts.get("baseline_accuracy") is not None:
            yield _baseline(facts)
        yield _duplicates(facts["duplicates"])
        if untested := facts["untested_labels"]:
            yield (
                True,
                f"Learnt but not tested, for want of others to learn from: {listed(untested)}.",
            )
    if facts["strangers_caught"] is not None:
        yield _strangers(facts)
    if facts.get("cut_short"):
        yield True, "The search was cut short, in the validation too. A full one may do better."
    if facts["left_out"]:
        yield True, f"Left out: {'; '.join(facts['left_out'])}."


def _chance(facts: Mapping[str, Any]) -> tuple[bool, str]:
    text = f"Chance level: always naming the largest class scores {facts['chance']:.1%}."
    if facts["accuracy_interval"][0] > facts["chance"]:
        return False, text
    return True, f"{text} This model is not shown to be better than that."


def _sessions(facts: Mapping[str, Any]) -> tuple[bool, str]:
    lonely = facts["single_group_labels"]
    if facts["held_out"] != "recordings":
        if not lonely:
            return False, "Every class was seen in two groups or more."
        return True, (
            f"Seen in only one group: {listed(lonely)}. The model may have learnt that session "
            "and not the smell. Record the class again on another day."
        )
    if facts["groups"] > 1:
        return True, (
            f"Seen in only one group: {listed(lonely)}. So no group could be held out, and this "
            "accuracy can't tell the smell from the session. Record every class in each session."
        )
    return True, (
        "The data has one group or none, so this accuracy is of the same session, and a new day "
        "is likely to be worse. Add a session from another day, or name the groups."
    )


def _baseline(facts: Mapping[str, Any]) -> tuple[bool, str]:
    score, chance = facts["baseline_accuracy"], facts["chance"]
    text = f"The baseline alone, before any gas arrives, scores {score:.1%}."
    if score - chance < 0.25 * (1 - chance):
        return False, f"{text} It gives little away."
    return True, (
        f"{text} So much of this accuracy may be the session and not the smell. "
        "Record the classes in mixed order within each session."
    )


def _strangers(facts: Mapping[str, Any]) -> tuple[bool, str]:
    caught = facts["strangers_caught"]
    text = f"With each class left out of the fit in turn, {caught:.0%} of it was called unknown."
    if facts["strict_unknown"]:
        return True, (
            f"{text} That took a strict limit, since a new day can lie as far off as a new "
            "smell. Recalibrate when known smells come out unknown, or give "
            f"--unknown-share {USUAL_UNKNOWN_SHARE} to name them, and most strangers too."
        )
    if caught < 0.5:
        return True, (
            f"{text} So expect a new smell to get a known name. "
            "A larger --unknown-share catches more."
        )
    return False, f"{text} A new smell may be harder, as the features were not chosen for it."


def _duplicates(count: int) -> tuple[bool, str]:
    if not count:
        return False, "No duplicate recordings lie across folds."
    return True, (
        f"Duplicates: {counted(count, 'row')} had an exact copy in another fold. "
        "The copies were kept out of training while it was tested."
    )
