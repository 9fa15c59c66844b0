"""Finding the block of lines that a sketch prints again and again. A banner does not repeat."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from enose.formats.layout import COMPLAINT, DATE, TIME, merit_of
from enose.formats.names import distinct_names
from enose.formats.numbers import EITHER_MARK, EXPONENT, MISSING_WORDS, UNIT, Decimal, is_number
from enose.formats.series import takes_turns
from enose.formats.text import COLOUR_CODE, Question

MAX_LINE_CHARACTERS = 4096
MAX_REPEATS = 32  # of one kind of line within a block
# Of two layouts that read the same digits, the one that explains more wins.
MERIT_OF_NAMES = 1.2
MERIT_OF_A_BLOCK = 1.35  # over a table whose header is really a line of the block

NUMBERS = {
    "point": rf"(?>[-+]?(?:\d+(?:\.\d+)?|\.\d+){EXPONENT})(?!\.\d)",
    "comma": rf"(?>[-+]?\d+(?:[.,]\d+)?{EXPONENT})(?![.,]\d)",
}
SLOT_TIME = rf"(?:{TIME}|{DATE})"
SLOT_UNIT = rf" ?(?![Csh] +-?\d)(?:{UNIT})(?![\w/]|\s*[:=](?!\s*$))"
_WORD = r"[^\W\d][\w()/%°#\[\].-]*+"
_NAMES = (rf"{_WORD}(?: [\w(\[#][\w()/%°#\[\].-]*+){{0,6}}", rf"{_WORD}(?: {_WORD}){{0,6}}")
_NAME_BEFORE = re.compile(
    rf"({_NAMES[1]})\s+$|(?:^|[,;|\t]) *({_NAMES[1]}) *[,;|] *$|^\W*([A-Za-z]+)$"
)
_MARK = r"""["']*\s*(?:[-=]>|[:=\uff1a])\s*["']*"""


class Inferred(NamedTuple):
    lines: list[str]  # as `Template` takes them
    merit: float
    decimal: Decimal | None


class _Line(NamedTuple):
    text: str
    gaps: tuple[str, ...]  # before each value, and after the last
    values: tuple[str, ...]
    shape: tuple[str, ...] | str  # each value's name, "" or ":time"; or the text if it has none


def infer_template(text: str, sample: list[str], decimal: Decimal | None) -> Inferred | None:
    sample = [trimmed(line) for line in sample if len(line) < MAX_LINE_CHARACTERS]
    decimal = decimal or _decimal_mark(re.sub(TIME, "", "\n".join(sample)))
    number = NUMBERS[decimal or "point"]
    apart = r"(?:(?<![\w.])(?<![^\W\d]-)|(?<=\\t))"
    best = None
    # A number may be part of a name, as in `Sensor 1: 412`, or stuck to one, as in `A412B388`.
    for name, edge in ((_NAMES[0], apart), (_NAMES[1], apart), ("$^", "")):
        reading = rf"{number}(?:{SLOT_UNIT}|{'(?![A-Za-z_]+[0-9])' if edge else ''})"
        word = r"""[^\s,;|"':={\[]++(?!\s*[:=]| +[-+]?\d)"""
        token = re.compile(
            rf"{edge}(?:(?P<time>{SLOT_TIME})|(?P<name>{name}){_MARK}"
            rf"(?P<named>{SLOT_TIME}|{reading}|{word})|(?P<bare>{reading}|(?i:nan|inf|ovf)\b))"
        )
        lines = [_tokenised(line, token) for line in sample]
        block = _find_block(lines)
        share = sum(map(len, block)) / max(1, sum(bool(line.values) for line in lines))
        changes = any(own[0].values != line.values for own in block for line in own)
        if share > 0.25 and (edge or (changes and len(block[0]) > 2)):
            best = block, lines
            if share > 0.5:
                break
    return best and _described(*best, text, decimal)


def trimmed(line: str) -> str:
    """Without colours, and without a logger's last quote, which may come on the next line."""
    return (COLOUR_CODE.sub("", line) if "\x1b" in line else line).strip().rstrip('" \t')


def _decimal_mark(text: str) -> Decimal | None:
    """Comma, where named numbers are written as `CO: 4,5 ppm`."""
    found = re.findall(rf"[:=]\s*(-?\d+,\d+)( ?(?:{UNIT})\b|[\s;|]+[^\W\d].*[:=])?", text)
    if 2 * len(found) < len(re.findall(r"[:=]\s*-?\d+[^:]", text)) / 2 or not found:
        return None
    if re.search(r"\d,\d+,\d|[:=]\s*-?\d+\.\d", text):
        return None
    if not any(after or re.search(r",0\d", number) for number, after in found):
        raise Question(f": {found[0][0]} could be one number or two.", *EITHER_MARK)
    return "comma"


def _tokenised(text: str, token: re.Pattern[str]) -> _Line:
    gaps, values, shape, end = [], [], [], 0
    for found in token.finditer(text):
        kind = found.lastgroup or ""
        gaps.append(text[end : found.start(kind)])
        values.append(found[kind])
        shape.append(":time" if kind == "time" else found["name"] or "")
        end = found.end()
    words = ["" if own else _word_before(gap) for gap, own in zip(gaps, shape, strict=True)]
    if sum(map(bool, words)) > 1:  # `TVOC 12 eCO2 400`. One such word may be a label or a key.
        shape = [own or word for own, word in zip(shape, words, strict=True)]
    return _Line(text, (*gaps, text[end:]), tuple(values), tuple(shape) or text)


def _word_before(gap: str) -> str:
    found = _NAME_BEFORE.search(gap[-80:])
    return found[found.lastindex or 0] if found else ""


def _find_block(lines: list[_Line]) -> list[list[_Line]]:
    """For each place in the block, the lines that stand there."""
    counts = Counter(line.shape for line in lines)
    weights: Counter = Counter()
    for line in lines:
        pairs = zip(line.shape, line.values, strict=False)
        weights[line.shape] += sum(is_number(value) * (3 if name else 1) for name, value in pairs)
    numeric = [shape for shape in weights if weights[shape]]
    repeating = [shape for shape in numeric if counts[shape] > 1 or len(numeric) == 1]
    if not repeating:
        return []
    main = max(repeating, key=lambda shape: weights[shape])
    # The rarest line that comes with the same company each time marks out the longest block.
    for anchor in sorted(counts, key=lambda shape: counts[shape]):
        if counts[anchor] < max(2, counts[main] / (MAX_REPEATS + 1)):
            continue
        at = [place for place, line in enumerate(lines) if line.shape == anchor]
        between = [Counter(line.shape for line in lines[a:b]) for a, b in pairwise(at)]
        company = Counter(pair for each in between for pair in each.items())
        usual = {shape: n for (shape, n), seen in company.items() if seen > 0.7 * len(between)}
        block = _aligned([line for line in lines if line.shape in usual], usual)
        repeats = [place for place, own in enumerate(block) if own[0].shape == main]
        if repeats and (len(repeats) == 1 or _are_different_sensors(block, repeats)):
            return block
    return [[line for line in lines if line.shape == main]]


def _aligned(lines: list[_Line], usual: dict) -> list[list[_Line]]:
    """The block starts as the lines do, or after its one rule or blank line."""
    size, shapes = sum(usual.values()), [line.shape for line in lines]
    windows = [tuple(shapes[start : start + size]) for start in range(len(shapes) - size + 1)]
    seen = Counter(windows)
    order = next(
        (w for w in windows if 2 * seen[w] > max(seen.values()) and Counter(w) == usual), ()
    )
    rules = [at for at, s in enumerate(order) if isinstance(s, str) and not re.search(r"\w", s)]
    if len(rules) == 1:
        order = order[rules[0] + 1 :] + order[: rules[0] + 1]
    starts: list[int] = []
    for start, window in enumerate(windows):
        if window == order and (not starts or start >= starts[-1] + size):
            starts.append(start)
    return [[lines[start + at] for start in starts] for at in range(len(order))] if starts else []


def _are_different_sensors(block: list[list[_Line]], repeats: list[int]) -> bool:
    """Whether like lines within a block are told apart by their words, headings or levels."""
    if len(block[0]) < 2:
        return False
    words = [{(_heading(block, at), *line.gaps) for line in block[at]} for at in repeats]
    if all(len(own) == 1 for own in words) and len(set().union(*words)) == len(repeats):
        return True
    rows = [line.values for own in zip(*(block[at] for at in repeats), strict=True) for line in own]
    levels = [[_level(value) for value in row] for row in rows]
    turns = np.arange(len(levels)) % len(repeats)
    return any(takes_turns(values, turns) for values in np.array(levels).T)


def _level(value: str) -> float:
    return float(found[0]) if (found := re.match(r"-?\d+(\.\d+)?", value)) else np.nan


def _heading(block: list[list[_Line]], place: int) -> str:
    """The nearest line above that has words and no value."""
    above = (own[0] for own in reversed(block[:place]))
    return next((n.text for n in above if not n.values and re.search(r"[^\W\d]", n.text)), "")


def _described(
    block: list[list[_Line]], lines: list[_Line], text: str, decimal: Decimal | None
) -> Inferred:
    shapes = {own[0].shape for own in block}
    others: dict[Sequence[str], list[_Line]] = defaultdict(list)
    for line in (line for line in lines if line.shape not in shapes):
        others[line.shape].append(line)
    merit = sum(worth for own in block for _, _, worth in _slots(own))
    merit *= sum(line.shape in shapes for line in lines) / sum(map(len, block))  # the cut blocks
    block = [_without_ordinal(own, block) for own in block]
    names = _names(block, text)
    remaining, written = iter(names), []
    for own in block:
        written.append(_written(own, [(next(remaining), kind) for _, kind, _ in _slots(own)]))
        for shape, variant in list(others.items()):
            if len(variant) > 1 and _is_variant(shape, own[0].shape, len(variant) / len(own)):
                written.append(_written(variant, [slot[:2] for slot in _slots(variant)]))
                merit += sum(worth for _, _, worth in _slots(others.pop(shape)))
    if sum(bool(own[0].values) for own in block) > 1:
        merit *= MERIT_OF_A_BLOCK
    if sum(map(bool, names)) > 1:
        merit *= MERIT_OF_NAMES
    # A blank line counts only where nothing else shows where the block starts.
    if not (len({*written}) == 2 < len(written) and written.count("") == 1):
        written = list(filter(None, written))
    return Inferred(written, merit, decimal)


def _names(block: list[list[_Line]], text: str) -> list[str]:
    """A name for each slot, or "". One that comes twice gets the words that tell its heading."""
    by_line = []
    for slots in map(_slots, block):
        own = [name for name, _, _ in slots]
        by_line.append(own if any(own) else _names_above(text, slots) or own)
    counts = Counter(name for own in by_line for name in own)
    headings = [re.findall(r"\w[\w.-]*", _heading(block, at)) for at in range(len(block))]
    shared = set.intersection(*map(set, filter(None, headings))) if any(headings) else set()
    names = [
        " ".join([*(w for w in words if w not in shared), name])
        if name and counts[name] > 1
        else name
        for words, own in zip(headings, by_line, strict=True)
        for name in own
    ]
    return [new if old else "" for old, new in zip(names, distinct_names(names), strict=True)]


def _is_variant(shape: Sequence[str], usual: Sequence[str], share: float) -> bool:
    """Whether a line names the same values as the usual one and more, or often names fewer."""
    if isinstance(shape, str) or isinstance(usual, str) or not (all(shape) and all(usual)):
        return False
    return {*shape} >= {*usual} or (share > 0.25 and bool({*shape} & {*usual} - {":time"}))


def _without_ordinal(own: list[_Line], block: list[list[_Line]]) -> list[_Line]:
    """In headings such as `Sensor 1` and `TGS 2600`, the number is fixed text."""
    first = own[0]
    if not first.values or first.shape[0] or not re.search(r"[^\W\d]\W*$", first.gaps[0]):
        return own
    alike = [o[0] for o in block if (o[0].shape, o[0].gaps[0]) == (first.shape, first.gaps[0])]
    among_pairs = len(first.values) == 1 and any(o[0].values and all(o[0].shape) for o in block)
    steady = first.values[0].isdecimal() and len({line.values[0] for line in own}) == 1
    if not (steady and (len(alike) > 1 or among_pairs)):
        return own
    return [
        _Line(text, (gaps[0] + values[0] + gaps[1], *gaps[2:]), values[1:], shape[1:] or text)
        for text, gaps, values, shape in own
    ]


def _slots(own: list[_Line]) -> list[tuple[str, str, float]]:
    """The name, kind and merit of each value of a line."""
    slots = []
    for at, values in enumerate(zip(*(line.values for line in own), strict=True)):
        name = own[0].shape[at].removeprefix(":time")
        kind, worth = "", merit_of(values, bool(name)) * (MERIT_OF_NAMES if name else 1)
        if 2 * sum(bool(re.fullmatch(SLOT_TIME, value)) for value in values) > len(values):
            kind = ":time"
        elif not any(is_number(v) or v.lower() in MISSING_WORDS for v in values):
            kind, worth = "" if COMPLAINT.search(values[0]) else ":text", 0
        elif not name:
            before = {line.gaps[at] for line in own}
            name = _word_before(min(before)) if len(before) == 1 else ""
            name = "" if re.fullmatch(UNIT, name) and len(name) > 1 and at else name
            worth = merit_of(values, bool(name))
        slots.append((name.strip(" ."), kind, worth))
    return slots


def _written(own: list[_Line], slots: list[tuple[str, str]]) -> str:
    """Words that change, or stand alone and so may change, become a slot of their own."""
    line = ""
    for at, gaps in enumerate(zip(*(each.gaps for each in own), strict=True)):
        name, kind = slots[at] if at < len(slots) else ("", "")
        common = Counter(" ".join(gap.split(" ")) for gap in gaps).most_common(1)[0][0]
        seen = Counter(re.sub(r"\s+", "", gap) for gap in gaps)
        usual = [gap for gap in gaps if seen[re.sub(r"\s+", "", gap)] > (len(gaps) > 3)] or gaps
        if len({re.sub(r"\s+", "", gap) for gap in usual}) > 1:
            start = re.sub(r"[\w.-]+$", "", _common_start(usual))
            end = _common_start([gap[len(start) :][::-1] for gap in usual])[::-1]
            common = start + "{:text}" + re.sub(r"^[\w.-]+", "", end)
        elif slots and (at == len(slots) or not name):
            alone = r"(?:(?<=[,;|\t])|(?<=^ ))( *)(?!b')[^\W\d][\w !.-]*(?=[,;|\t]|$)"
            common = re.sub(alone, r"\1{:text}", common)
        line += re.sub(" +", " ", common) + (f"{{{name}{kind}}}" if at < len(slots) else "")
    return line


def _common_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return next((first[:at] for at, mark in enumerate(first) if mark != last[at]), first)


def _names_above(text: str, slots: list[tuple[str, str, float]]) -> list[str]:
    """The names on an early line that has no number, and a word for each."""
    kinds = [kind for _, kind, _ in slots]
    for line in text[:5000].split("\n")[:50] if kinds.count("") > 1 else ():
        cells = [cell.strip(" -=*_\"'<>[]") for cell in re.split(r"[,;|/\t]", line)]
        cells = [cell for cell in cells if cell]
        if all(re.match(r"[^\W\d]", cell) and ":" not in cell for cell in cells):
            if len(cells) == len(kinds):
                return cells
            if len(cells) == kinds.count("") and len(cells) > 2:
                return ["" if kind else cells.pop(0) for kind in kinds]
    return []
