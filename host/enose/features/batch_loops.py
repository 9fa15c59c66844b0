"""numba loops that feed whole recordings to the board's steps.

Each track is stepped through every family at once, with all the states in registers. So the
loop is written out for the families at hand, from a template, and then compiled.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from textwrap import indent
from types import ModuleType
from typing import Any, get_type_hints

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from enose.features.compiled import batch_loop, share
from enose.features.families import added_files, name_of
from enose_shared import health, phases, response, timing, window
from enose_shared.layout import Layout

share(timing, response, window, health)

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# `values` is filled with every feature of every track, and then the track's baseline.
# `used` is work space, for the number and the times of each sample that the clock lets through.
_CYCLE_LOOP = """
def loop(
    times_us, sample_phases, used, readings, logs, sources, offsets, plans, finals_us, values
):
    plan, clock, step, track = plans[0], new_record(CLOCK), new_record(STEP), new_record(TRACK)
    steps.start_clock(clock, step)
    gas_on = gas_off = end = 0
    for sample in range(len(times_us)):
        tick_us = times_us[sample] - times_us[sample - 1] if sample else 0
        phase = steps.tick(clock, step, plan, sample_phases[sample], tick_us)
        if phase != steps.UNUSED:
            used[end, 0], used[end, 1], used[end, 2] = sample, step.time_us, step.tick_us
            used[end, 3], used[end, 4] = step.exposed_us, step.recovered_us
            end += 1
            gas_on += phase == phases.BASELINE
            gas_off += phase != phases.RECOVERY
    for number in range(len(sources)):
        channel = np.uint64(sources[number, 0])
        track.logged, track.offset = sources[number, 1] != 0, offsets[channel]
        scale = logs if track.logged else readings
        steps.start_track(track)
{start}
        for at in range(np.uint64(gas_on)):
            sample, step.tick_us = np.uint64(used[at, 0]), used[at, 2]
            steps.add_baseline(track, step, plan, readings[sample, channel], scale[sample, channel])
        for half in range(2):
            step.exposed = half == 0
            first, last = (gas_off, end) if half else (gas_on, gas_off)
            for at in range(np.uint64(first), np.uint64(last)):
                step.time_us, step.tick_us = used[at, 1], used[at, 2]
                step.exposed_us, step.recovered_us = used[at, 3], used[at, 4]
                if steps.add_response(track, step, plan, scale[np.uint64(used[at, 0]), channel]):
{add}
{values}
        values[number, -1] = track.baseline
"""
# The tracks of the first window come first, and then those of the next.
_WINDOW_LOOP = """
def loop(times_us, edges, readings, logs, sources, plans, finals_us, values):
    plan, step, track = plans[0], new_record(STEP), new_record(TRACK)
    for number in range(len(values)):
        row, source = divmod(number, len(sources))
        channel, first = np.uint64(sources[source, 0]), np.uint64(edges[row])
        scale = logs if sources[source, 1] else readings
        steps.start_track(track)
{start}
        for sample in range(first, np.uint64(edges[row + 1])):
            step.time_us = times_us[sample] - times_us[first]
            if steps.add_reading(track, step, plan, scale[sample, channel]):
{add}
{values}
"""


@cache
def dtype_of(record: type, slots: int = 0) -> np.dtype:
    """A record's numbers as a NumPy type, with room for a State's `kept`."""
    hints = get_type_hints(record).items()
    fields: list[Any] = [(name, kind) for name, kind in hints if kind in (int, float, bool)]
    return np.dtype(fields + [("kept", float, slots)] * bool(slots), align=True)


def as_record(plan: timing.Plan) -> np.ndarray:
    dtype = dtype_of(timing.Plan)
    return np.array([tuple(getattr(plan, name) for name in dtype.names or ())], dtype)


@intrinsic
def _new_record(typing_context: Any, dtype: Any) -> Any:
    """A record of zeros that nothing else can point to, so that it can live in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        record = cgutils.alloca_once(builder, context.get_data_type(dtype.dtype), zfill=True)
        record.align = 8
        return record

    return dtype.dtype(dtype), generate


new_record: Any = _new_record


def columns_by_family(families: tuple[ModuleType, ...]) -> dict[ModuleType, int]:
    """The column of a loop's `values` at which each family's features begin."""
    counts = [len(family.FEATURES) for family in families]
    return {family: sum(counts[:number]) for number, family in enumerate(families)}


@cache
def feature_loop(families: tuple[ModuleType, ...]) -> Callable[..., None]:
    """The loop for these families, which are all of one mode."""
    share(*families)
    is_cycle = families[0].MODE == "cycle"
    steps: Any = response if is_cycle else window
    names = [f"any.{feature.name}" for family in families for feature in family.FEATURES]
    scope: dict[str, Any] = globals() | {
        "phases": phases,
        "steps": steps,
        "CLOCK": dtype_of(response.Clock),
        "STEP": dtype_of(steps.Step),
        "TRACK": dtype_of(steps.Track),
    }
    scope |= {f"family_{name_of(family)}": family for family in families}
    columns = columns_by_family(families)
    start: list[str] = []
    add: list[str] = []
    values: list[str] = []
    for family in families:
        if not hasattr(family, "State"):
            values += _value_lines(family, "", range(len(family.FEATURES)), columns[family])
    for number, spec in enumerate(Layout(names, families).states[0]):
        state, family_name = f"state_{number}", f"family_{name_of(spec.family)}"
        scope[state.upper()] = dtype_of(spec.family.State, spec.slots)
        start.append(f"{state} = new_record({state.upper()})")
        start += [f"{state}.{field} = {value}" for field, value in spec.constants().items()]
        start.append(f"{family_name}.start({state})")
        only_exposed = is_cycle and spec.last_phase < phases.RECOVERY
        add.append("if step.exposed: " * only_exposed + f"{family_name}.add({state}, step, plan)")
        values += _value_lines(spec.family, f"{state}, ", spec.kinds, columns[spec.family])
    values.append("for column in range(len(finals_us)):")
    values.append("    if not steps.is_covered(track, step, plan, finals_us[column]):")
    values.append("        values[number, column] = np.nan")
    source = (_CYCLE_LOOP if is_cycle else _WINDOW_LOOP).format(
        start=_block(start, 8), add=_block(add, 20 if is_cycle else 16), values=_block(values, 8)
    )
    # numba caches a function by its name, and beside the file that it says it is from.
    exec(compile(source, __file__, "exec"), scope)
    own = [each for each in added_files() if each[0] in map(name_of, families)]
    digest = hashlib.sha256(f"{source}{own}".encode()).hexdigest()[:12]
    scope["loop"].__qualname__ = f"{families[0].MODE}_loop_{digest}"
    return batch_loop(scope["loop"])


def _value_lines(family: ModuleType, state: str, kinds: Any, column: int) -> Iterator[str]:
    yield f"for kind in {tuple(kinds)}:"
    value = f"family_{name_of(family)}.value({state}track, plan, kind)"
    yield f"    values[number, {column} + kind] = {value}"


def _block(lines: list[str], spaces: int) -> str:
    return indent("\n".join(lines), " " * spaces)


_CLOCK, _STEP, _WATCH = map(dtype_of, (response.Clock, response.Step, health.Watch))


@batch_loop
def find_windows(times_us: Integers, period_us: int, window_us: int, edges: Integers) -> int:
    """Fill `edges` with 0 and the end of each whole window, back to back. Returns their number."""
    count = edges[0] = 0
    for sample in range(len(times_us)):
        if timing.is_last(times_us[sample] - times_us[edges[count]], window_us, period_us):
            count += 1
            edges[count] = sample + 1
    return count


@batch_loop
def find_needed(ticks_us: Integers, sample_phases: Any, plans: Any, needed: Any) -> None:
    """Fill `needed` with whether each sample of a cycle comes before its features are final."""
    clock, step = new_record(_CLOCK), new_record(_STEP)
    response.start_clock(clock, step)
    for sample in range(len(ticks_us)):
        phase = response.tick(clock, step, plans[0], sample_phases[sample], ticks_us[sample])
        needed[sample] = response.is_needed(step, plans[0], phase)


@batch_loop
def find_faults(
    readings: Floats,
    edges: Integers,
    levels: Floats,
    stuck_samples: Any,
    credible: Any,
    faults: Integers,
) -> None:
    """Fill `faults`, rows x sensors, with codes of `health`. A row is between two `edges`."""
    watch = new_record(_WATCH)
    for sensor in range(len(stuck_samples)):
        health.start_watch(watch)
        for row in range(len(faults)):
            for sample in range(edges[row], edges[row + 1]):
                health.watch_reading(watch, readings[sample, sensor], stuck_samples[sensor])
            fault = health.stillness_fault(watch, stuck_samples[sensor])
            if fault == health.SOUND:
                lowest, highest = credible[2 * sensor], credible[2 * sensor + 1]
                fault = health.level_fault(levels[row, sensor], lowest, highest)
            faults[row, sensor] = fault
