"""The cycle features in vectorised NumPy and SciPy, for evenly sampled, whole recordings.

It shares nothing with the streaming steps: the tests' reference, and the benchmark's peer.
"""

import numpy as np
from scipy.signal import lfilter


def numpy_features(time_s, phase, values):
    """Each feature's name and its value on every channel. `values` is samples x channels."""
    readings = np.ascontiguousarray(values.T)
    on, off = np.searchsorted(phase, [1, 2])
    level = readings[:, :on].mean(axis=1, keepdims=True)
    readings, time_s = readings[:, on - 1 :], time_s[on:] - time_s[on]
    plain = _of_response(time_s, readings - level, off - on)
    logged = _of_response(time_s, np.log(readings / level), off - on)
    plain["baseline"], plain["level"] = level[:, 0], readings[:, off - on]
    logged["baseline"], logged["level"] = np.log(level[:, 0]), np.log(readings[:, off - on])
    plain["dr_norm"] = plain["dr"] / np.abs(level[:, 0])
    return plain | {f"log_{name}": value for name, value in logged.items()}


def time_to_reach(time_s, size, level):
    """When each row of `size` first reaches its level, between samples."""
    rows = np.arange(len(size))
    after = (size >= level[:, None]).argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rise = size[rows, after] - size[rows, before]
    share = (level - size[rows, before]) / np.where(rise > 0, rise, 1)
    return time_s[before] + share * (time_s[after] - time_s[before])


def _of_response(time_s, response, exposed):
    """`response` starts with the last sample of the baseline, and `time_s` at gas-on."""
    period_s = time_s[1]
    changes = np.diff(response)
    gas, gas_s = response[:, 1 : exposed + 1], time_s[:exposed]
    high, low = np.maximum(gas.max(axis=1), 0), np.minimum(gas.min(axis=1), 0)
    rose = high >= -low
    found = {
        "max_response": np.where(rose, high, low),
        "dr": high - low,
        "max_slope": changes.max(axis=1) / period_s,
        "min_slope": changes.min(axis=1) / period_s,
        "integral": period_s * (gas.sum(axis=1) + (gas[:, -1] - gas[:, 0]) / 2),
    }
    size = np.abs(gas)
    for percent in (30, 60, 90):
        found[f"t{percent}"] = time_to_reach(gas_s, size, percent / 100 * np.maximum(high, -low))
    due_s = np.arange(1, 10) * exposed * period_s / 9
    samples = np.array([np.interp(due_s, gas_s, row) for row in gas])
    found |= {f"sample_{number + 1}": samples[:, number] for number in range(9)}
    recovery = response[:, exposed:]
    for number, parts in enumerate((27, 9, 3, 1), 1):
        left = recovery[:, (recovery.shape[1] - 1) // parts]
        found[f"left_{number}"] = left / found["max_response"]
    for span in (10, 100, 1000):
        ema = lfilter([1 / span], [1, 1 / span - 1], changes)
        during, after = ema[:, :exposed], ema[:, exposed:]
        highs = during.max(axis=1, initial=0), after.max(axis=1, initial=0)
        lows = during.min(axis=1, initial=0), after.min(axis=1, initial=0)
        found[f"ema_rise_{span}"] = np.where(rose, highs[0], lows[0])
        found[f"ema_fall_{span}"] = np.where(rose, lows[1], highs[1])
    return found
