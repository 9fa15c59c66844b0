"""The firmware's sampler on simulated sensors, with the hand that brings them their smells."""

from math import exp

from enose_device.sampler import Sampler
from enose_shared.phases import EXPOSURE, STREAM
from enose_shared.protocol import hint_for
from enose_sim.dice import Dice
from enose_sim.rig import SimulatedRig
from enose_sim.smells import NAMED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from enose_device.job import Job

PRESENT_AFTER_S = 2  # of waiting for a response
PRESS_AFTER_S = 8  # of waiting for the button, or for a response that does not come
STREAM_SMELL_S = 30  # how long each smell lasts in a stream with no label


class BenchSampler(Sampler):
    simulated = True

    def __init__(self, config: dict, hardware: "Any", listener: "Any") -> None:
        self._hardware = hardware
        self._seed = hardware.settings["seed"]
        rig = SimulatedRig(config, self._seed, hardware.settings["broken"])
        super().__init__(config, rig, hardware.clock, listener)
        self._tell = self._report
        self._report = self._notice
        self._day = self._jobs = 0
        self._last_job: "Job | None" = None

    def start(self, job: "Job") -> None:
        if job is not self._last_job:
            self._last_job = job
            self._jobs += 1
            if job.fields.get("new_session"):
                self._day, self._jobs = self._hardware.next_day(), 0
        self._labels = list(job.model.labels if job.model else NAMED)
        self._order = Dice("order", self._seed, self._day, self._jobs)
        self._coming: "list[str]" = []
        self._waited_slots = 0
        self._presenting = False
        super().start(job)
        self.rig.restart(self._day, self._jobs)

    def recording(self) -> "Iterator[int]":
        smell_slots = round(STREAM_SMELL_S * self._rate_hz)
        changing = self._job.fields.get("hint") is None
        for phase in super().recording():
            if changing and phase == STREAM and self.due_samples % smell_slots == 0:
                self._present()
            yield phase

    def _watch(self) -> None:
        last_to_warm = self._cycle.warmup_slots == 1
        super()._watch()
        if last_to_warm:  # how long that took depends on when the host came
            self.rig.restart(self._day, self._jobs)

    def _notice(self, state: str, *details: "Any") -> None:
        self._waited_slots = self._waited_slots + 1 if state == "waiting" else 0
        if self._waited_slots:
            waited_s = self._waited_slots / self._rate_hz
            self.rig.button = waited_s > PRESS_AFTER_S
            if self._job.mode == "onset" and waited_s > PRESENT_AFTER_S and not self._presenting:
                self._present()
        self._tell(state, *details)

    def _set_phase(self, phase: int) -> None:
        if phase not in (EXPOSURE, STREAM):
            self._presenting = False
            self.rig.present(None)
        elif not self._presenting:
            self._present()

    def _present(self) -> None:
        """The smell that the host hinted at, or else the model's next, in shuffled rounds."""
        self._presenting = True
        hint = self._job.fields.get("hint")
        if hint is None:
            self._coming = self._coming or self._order.shuffled(self._labels)
            hint = hint_for(self._coming.pop())
        self.truth = {hint_for(label): label for label in self._labels}.get(hint)
        self.rig.present(hint, self._amount())

    def _amount(self) -> "float | None":
        """The amount that the host gave, or else any that the model was trained on."""
        model = self._job.model
        head = model and dict(model.heads).get("amount")
        if not head or self.truth is None:
            return self._job.fields.get("amount")
        from enose_shared.heads.amount import LOG, NO_AMOUNT  # which only such a model loads

        label = self._labels.index(self.truth)
        if head.scales[label] == NO_AMOUNT:
            return None
        amount = self._order.uniform(head.lowest[label], head.highest[label])
        return exp(amount) if head.scales[label] == LOG else amount
