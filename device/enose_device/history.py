"""The latest samples, kept so that a sniff can begin before the response that starts it."""

from array import array


class History:
    """A queue of samples with their slot numbers. When it is full, the oldest gives way."""

    def __init__(self, capacity: int, values: "array[float]") -> None:
        self._values = values
        self._kept = array("f", range(capacity * len(values)))
        self._slots = [0] * capacity
        self._oldest = 0
        self.size = 0

    def push(self, slot: int) -> None:
        """Keep the current values."""
        if self.size == len(self._slots):
            self._forget_oldest()
        place = (self._oldest + self.size) % len(self._slots)
        width = len(self._values)
        self._kept[place * width : (place + 1) * width] = self._values
        self._slots[place] = slot
        self.size += 1

    def pop(self) -> int:
        """Put the oldest values back, and return their slot."""
        place, width = self._oldest, len(self._values)
        self._values[:] = self._kept[place * width : (place + 1) * width]
        self._forget_oldest()
        return self._slots[place]

    def _forget_oldest(self) -> None:
        self._oldest = (self._oldest + 1) % len(self._slots)
        self.size -= 1
