"""What an import found in one file, worksheet or dataset."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from enose.datasets.conforming import in_amount_unit, in_units, renamed, respelled
from enose.datasets.importing.sources import Source
from enose.datasets.recording import Dataset, Recording
from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.formats.text import listed


class Found(NamedTuple):
    """What one file, worksheet or dataset holds: recordings, or a table."""

    source: Source
    data: Dataset | FeatureTable

    @property
    def table(self) -> FeatureTable | None:
        return self.data if isinstance(self.data, FeatureTable) else None

    @property
    def dataset(self) -> Dataset:
        assert isinstance(self.data, Dataset)
        return self.data

    @property
    def columns(self) -> tuple[str, ...]:
        return self.data.columns

    @property
    def parts(self) -> Sequence[Recording | FeatureTable]:
        return [self.table] if self.table else self.dataset.recordings

    @property
    def simulated(self) -> bool:
        return not self.table and self.dataset.simulated

    @property
    def label(self) -> str:
        return str(self.table.labels[0]) if self.table else self.dataset.recordings[0].label

    def with_recordings(self, recordings: Iterable[Recording]) -> "Found":
        return Found(self.source, replace(self.dataset, recordings=tuple(recordings)))

    def with_columns(self, columns: Sequence[str]) -> "Found":
        """The same data with only these of its columns, in this order and spelling."""
        if (columns := tuple(columns)) == self.columns:
            return self
        names = respelled(self.columns, columns)
        data = replace(self.table, names=names) if self.table else renamed(self.dataset, names)
        return Found(self.source, data.only(columns))

    def in_terms_of(
        self, columns: Sequence[str], units: Sequence[str], amount_unit: str, target: str
    ) -> "Found":
        """The same data with the columns and units of `target`, which it is to join."""
        source = self.source.title
        if sorted(respelled(self.columns, columns)) != sorted(columns):
            raise EnoseError(
                f"{source} has the channels {listed(self.columns)}, but {target} has the channels "
                f"{listed(columns)}. Choose the same with `channels`, or use separate datasets."
            )
        data = self.with_columns(columns).data
        if isinstance(data, Dataset):
            data = in_units(data, units or data.units, source, target)
        return Found(self.source, in_amount_unit(data, amount_unit, source, target))
