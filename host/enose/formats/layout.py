"""What a layout is: a rule that cuts lines into records. Each file in layouts/ has one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import msgspec

from enose.formats.numbers import Cells, Decimal

CERTAIN = float("inf")
_WEEKDAY, _MONTH = (
    "(?:[A-Z][a-z]{2},? )?",
    "(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*",
)
DATE = (
    r"\d{1,4}(?:-\d\d?-|/\d\d?/|\.\d\d?\.)\d{2,4}|20\d\d[-/]\d\d?[-/]\d"
    rf"|{_WEEKDAY}\d\d?[ -]{_MONTH}[ -]20\d\d"
)
_DAY = rf"{_WEEKDAY}{_MONTH} +\d\d?,? "
DURATION = r"(?:\d{1,4}d ?)?(?:\d{1,4}h ?)?\d{1,4}m(?:in)? ?\d\d?s\b"
# A time as loggers and clock chips print it, with or without its date and zone, or an uptime.
TIME = (
    rf"(?:{DURATION}|{_DAY}[\d:]{{8}} \d{{4}}|(?:(?:{DATE})[ T_]+|{_DAY}(?:\d{{4}} )?)?"
    r"\d\d?:[0-5]?\d(?::\d\d?(?::\d{3}(?!:\d)|,\d{3}(?= - | \[?[A-Z]{4}|\]))?)?(?:\.\d*)?)(?!\d)"
    r"(?: ?[AP]M\b)?"
    r"(?:Z|[+-]\d\d:?\d\d| UTC| [A-Z]{2,3}T\b(?! ?[:=])| \d\d? \d\d? 20\d\d(?=:|$))?"
)
ANY_DATE = re.compile(
    r"\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4}|[A-Za-z]{3,9} +\d\d?,? \d"
    f"|{DATE}|{_DAY}"
)
TIME_OF_DAY = re.compile(
    r"(?:(?P<hours>\d{1,9}):)?(?P<minutes>\d{1,9}):(?P<seconds>[0-5]?\d)"
    r"(?:[.,:](?P<fraction>\d{0,9}))? ?(?P<half>[AaPp][Mm])?(?: \d\d? \d\d? \d{4})?"
)
COMPLAINT = re.compile(r"(?i)fail|fault|error|\berr\b|warn|time ?out|invalid|checksum|retry")
NOISE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffd]")


class NonDataLine(NamedTuple):
    """A line that is no record: a remark, or a record that was damaged."""

    line: int
    text: str
    damaged: bool = False


Record = tuple[int, Sequence[str]]  # the number of its first line, and its cells
# Takes numbered lines. It may be called again with the lines that follow.
Cutter = Callable[[Iterable[tuple[int, str]]], Iterator[Record | NonDataLine]]


@dataclass
class Grid:
    """A text's records, as columns of text."""

    names: list[str]  # empty where the text gives a column none
    columns: list[Cells]
    lines: Sequence[int]
    non_data: list[NonDataLine] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)
    header_line: int = 0
    misfit: str = ""  # about a line that looks like the header, but does not fit the records
    short: dict[str, str] = field(default_factory=dict)  # what to call some of the names
    new_cutter: Callable[[], Cutter] | None = None  # for a port, whose text goes on

    @classmethod
    def cut(
        cls, text: str, names: list[str], new_cutter: Callable[[], Cutter], first_line: int = 1
    ) -> "Grid":
        lines, non_data = [], []
        cells: list[str] = []
        for each in new_cutter()(enumerate(text.split("\n"), first_line)):
            if isinstance(each, NonDataLine):
                non_data.append(each)
            else:
                lines.append(each[0])
                cells += each[1]
        columns: list[Cells] = [cells[at :: len(names)] for at in range(len(names)) if lines]
        return cls(names, columns, lines, non_data, new_cutter=new_cutter)


class Text(NamedTuple):
    text: str
    sample: list[str]  # runs of its lines, to infer from
    decimal: Decimal | None = None  # if that is known
    from_port: bool = False


class Guess(NamedTuple):
    layout: "Layout"
    merit: float  # the digits of the sample that it reads, and a little more if it names them
    decimal: Decimal | None = None
    doubt: str = ""  # why to stop, should this be the best guess


class Layout(msgspec.Struct, tag_field="kind", frozen=True, forbid_unknown_fields=True):
    """Its fields are the [layout] section of a format file, and its tag is the `kind` there."""

    order: ClassVar[int] = 0  # lower ones guess first, and win a tie
    by_line: ClassVar[bool] = True  # so that it can read a port

    @classmethod
    def guess(cls, given: Text) -> Guess | None:
        """The layout of this kind that fits the text best."""
        raise NotImplementedError

    def read(self, given: Text) -> Grid:
        """The records. An EnoseError's message goes on from the name of the text's source."""
        raise NotImplementedError

    def in_words(self) -> str:
        raise NotImplementedError

    def table_separator(self) -> str:
        """What stands between cells, where any line with enough of those is taken for a record."""
        return ""

    def has_no_landmark(self) -> bool:
        """Whether a record has several lines, and nothing in them shows which is the first."""
        return False


def looks_like_time(cell: str) -> bool:
    return bool(ANY_DATE.match(cell) or TIME_OF_DAY.fullmatch(cell) or re.fullmatch(DURATION, cell))


def merit_of(cells: Sequence[str], named: bool = True) -> float:
    """The digits in a field's cells. A number with no name that never changes may be fixed text."""
    digits = len(re.sub(r"\D+", "", "".join(cells)))
    return digits if named or len(set(cells)) > 1 else digits / 10
