"""What a list of features needs: which tracks are stepped, and which states are kept."""

from enose_shared.features import LOG_PREFIX
from enose_shared.importing import import_shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from enose_shared.features import Feature

PACKAGE = "enose_shared.features."


def import_family(name: str) -> "Any":
    return import_shared("features." + name)


def find_feature(name: str, families: "Sequence[Any]") -> "tuple[Any, int, bool]":
    """The family of a feature named without its channel, its kind, and whether it is logged."""
    for family in families:
        for kind, feature in enumerate(family.FEATURES):
            if name == feature.name or (feature.has_log and name == LOG_PREFIX + feature.name):
                return family, kind, name != feature.name
    raise ValueError(f"there is no feature {name}: upgrade enose")


class StateSpec:
    """A State that some features share."""

    def __init__(self, family: "Any", setting: int) -> None:
        self.family, self.setting = family, setting
        self.slots = self.last_phase = 0
        self.kinds: "list[int]" = []
        self.state: "Any" = None  # the latest that was made to it

    def include(self, kind: int) -> None:
        feature: "Feature" = self.family.FEATURES[kind]
        self.kinds.append(kind)
        self.slots = max(self.slots, feature.slots)
        self.last_phase = max(self.last_phase, feature.phases[-1])

    def constants(self) -> "dict[str, int]":
        """The fields that the State is given once, of those that its family asks for."""
        return {
            name: getattr(self, name)
            for name in ("setting", "slots")
            if any(getattr(feature, name) for feature in self.family.FEATURES)
        }


class Layout:
    """Lays out features named CHANNEL.feature.

    tracks: for each, its channel's name and whether it is logged.
    states: for each track, its StateSpecs.
    outputs: for each feature its track, family and kind, and its StateSpec if it has one.
    """

    def __init__(self, names: "Sequence[str]", families: "Sequence[Any]") -> None:
        self.tracks: "list[tuple[str, bool]]" = []
        self.states: "list[list[StateSpec]]" = []
        self.outputs: "list[tuple[int, Any, int, StateSpec | None]]" = []
        found: "dict[str, tuple[Any, int, bool]]" = {}
        for name in names:
            channel, feature = name.rsplit(".", 1)
            if feature not in found:
                found[feature] = find_feature(feature, families)
            family, kind, logged = found[feature]
            if (channel, logged) not in self.tracks:
                self.tracks.append((channel, logged))
                self.states.append([])
            track = self.tracks.index((channel, logged))
            self.outputs.append((track, family, kind, self._spec(track, family, kind)))

    def _spec(self, track: int, family: "Any", kind: int) -> "StateSpec | None":
        if not hasattr(family, "State"):
            return None
        setting = family.FEATURES[kind].setting
        specs = [s for s in self.states[track] if s.family is family and s.setting == setting]
        if not specs:
            specs.append(StateSpec(family, setting))
            self.states[track] += specs
        specs[0].include(kind)
        return specs[0]
