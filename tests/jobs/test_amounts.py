import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import enose as api
from enose.backends import backends
from enose_shared.heads.amount import LINEAR, LOG
from enose_shared.sniff import Sniff
from support.models import sniffs

GASES = {"acetone": (1, 0.2, 0.5), "ethanol": (0.3, 1, 0.1), "toluene": (0.1, 0.3, 1)}


def table(days, gases=GASES, seed=0, ppm=(10, 300), gain=1.0):
    """Three sensors tell the gases apart. The fourth is alike for all, and the steadiest gauge."""
    rng, rows = np.random.default_rng(seed), []
    for day in range(days):
        gains = gain * rng.lognormal(0, [0.05, 0.05, 0.05, 0.005])
        for gas in 12 * list(gases):
            amount = np.exp(rng.uniform(*np.log(ppm)))
            noise = rng.lognormal(0, [0.1, 0.1, 0.1, 0.01])
            readings = gains * noise * np.r_[GASES[gas], 1] * amount**0.6
            rows.append((gas, f"day{day}", amount, *readings, *rng.normal(size=6)))
    columns = ["label", "group", "ppm", *(f"s{n}.dr" for n in range(10))]
    return pd.DataFrame(rows, columns=columns)


def errors_of(model, frame):
    found = api.predict(model, frame.drop(columns="ppm"))
    return np.abs(np.array(found.amounts, float) / frame["ppm"] - 1), found


@pytest.fixture(scope="module")
def model(enose, tmp_path_factory):
    folder = tmp_path_factory.mktemp("amounts")
    table(10).to_csv(folder / "gases.csv", index=False)
    options = "--amount-column", "ppm", "--amount-unit", "ppm", "--out", folder / "model"
    assert "90% interval" in enose("train", folder / "gases.csv", *options).stdout
    return folder / "model"


def test_the_error_and_the_interval_hold_on_new_days(model):
    summary, later = api.info(model), table(40, seed=1)
    assert "s3.dr" in summary["features"] and "ppm" not in summary["features"]
    errors, found = errors_of(model, later)
    assert np.mean(found.labels == later["label"]) > 0.85
    assert np.nanmedian(errors) == pytest.approx(summary["amount_error"], rel=0.4)
    assert summary["amount_error"] < 0.04
    intervals = zip(found.amount_intervals, later["ppm"], strict=True)
    assert 0.8 < np.mean([ends[0] <= ppm <= ends[1] for ends, ppm in intervals if ends]) < 0.995


def test_every_engine_gives_the_amount_and_none_for_unknown(enose, model, tmp_path):
    rows = pd.concat([table(1, seed=2)[:6], table(3, seed=2, ppm=(320, 350))]).drop(columns="ppm")
    rows.iloc[0, 2:] *= -50
    rows.to_csv(tmp_path / "rows.csv", index=False)
    host = api.predict(model, rows)
    assert (host.labels[0], host.amounts[0]) == ("unknown", None)
    assert [amount > 300 for amount in host.amounts[6:] if amount].count(True) >= 2
    flagged = zip(host.amounts[6:], host.amounts_in_range[6:], strict=True)
    assert not any(in_range for amount, in_range in flagged if amount and amount > 300)
    assert "ppm" in (text := enose("predict", model, tmp_path / "rows.csv").stdout)
    assert "outside the trained range" in text
    for engine in (name for name, each in backends().items() if each.runtime()):
        arguments = model, tmp_path / "rows.csv", "--engine", engine, "--json"
        found = json.loads(enose("predict", *arguments).stdout)
        amounts = np.array(found["amounts"], float)
        np.testing.assert_allclose(amounts, np.array(host.amounts, float), rtol=1e-4)
        assert found["amounts_in_range"] == host.amounts_in_range


def test_an_amount_alone_needs_no_label(tmp_path):
    def alone(**options):
        return table(gases=["ethanol"], **options).drop(columns="label")

    summary = api.train(alone(days=8), tmp_path / "model", amount_column="ppm")
    assert summary["verdict"].startswith("Amounts had") and not summary["no_better_than_chance"]
    assert np.nanmedian(errors_of(tmp_path / "model", alone(days=10, seed=1))[0]) < 0.05
    shuffled = alone(days=8).assign(ppm=np.random.default_rng(0).uniform(1, 9, 96))
    assert api.train(shuffled, tmp_path / "noise", amount_column="ppm")["no_better_than_chance"]


def test_recalibration_tells_drift_from_a_stronger_sniff(model, tmp_path):
    today, later = table(1, seed=3, ppm=(100, 300), gain=1.3)[:15], table(10, seed=4, gain=1.3)
    api.recalibrate(model, today, tmp_path / "new", amount_column="ppm")
    before, after = (np.nanmedian(errors_of(of, later)[0]) for of in (model, tmp_path / "new"))
    assert after < 0.1 < 0.3 < before
    with pytest.raises(api.EnoseError, match="5 new rows came with none"):
        partly = today.assign(ppm=today["ppm"][:10])
        api.recalibrate(model, partly, tmp_path / "newer", amount_column="ppm")


def test_sniffs_with_no_amounts_adapt_only_the_labels(model, tmp_path):
    today, later = (table(days, seed=days, gain=1.3).drop(columns="ppm") for days in (1, 5))
    api.recalibrate(model, today[:15], tmp_path / "new")
    found = api.predict(tmp_path / "new", later)
    assert np.mean(found.nearest == later["label"]) > 0.9 and set(found.amounts) == {None}


def test_one_reference_amount_is_enough_to_recalibrate(model, tmp_path):
    today = table(1, seed=3, ppm=(50, 50), gain=1.3)[:15]
    new = api.recalibrate(model, today, tmp_path / "new", amount_column="ppm")
    assert not any("no better" in each["text"] for each in new["controls"])
    assert np.nanmedian(errors_of(tmp_path / "new", table(10, seed=4, gain=1.3))[0]) < 0.1


def test_a_board_gives_the_amount_of_a_sniff(tmp_path):
    def dosed(repeats, seed):
        dataset = sniffs(repeats, seed)
        doses = np.random.default_rng(seed).uniform(0.4, 1, len(dataset.recordings))
        recordings = (
            replace(each, values=20_000 + dose * (each.values - 20_000), amount=100 * dose)
            for each, dose in zip(dataset.recordings, doses, strict=True)
        )
        return replace(dataset, recordings=tuple(recordings), amount_unit="ppm")

    api.train(dosed(15, 0), tmp_path / "model")
    new, sniff = dosed(1, 1), Sniff(api.read_model(tmp_path / "model").deployed.device)
    first = new.recordings[0]
    for time_s, phase, values in zip(first.time_s, first.phase, first.values, strict=True):
        sniff.add(round(time_s * 1e6), int(phase), values)
    amount, low, high, _ = sniff.amount()
    assert amount == pytest.approx(api.predict(tmp_path / "model", new).amounts[0], rel=1e-4)
    assert low < amount == pytest.approx(first.amount, rel=0.2) and amount < high
    assert sniff.model.amount_unit == "ppm"
    sniff.reset()
    assert sniff.amount() is None


def test_the_interval_widens_away_from_training(model):
    def half_widths(frame):
        ends = np.array([each for each in errors_of(model, frame)[1].amount_intervals if each])
        return np.log(ends[:, 1] / ends[:, 0]) / 2

    usual = table(5, seed=1)
    drifted = usual.assign(**{"s0.dr": usual["s0.dr"] * 1.4, "s3.dr": usual["s3.dr"] / 1.2})
    assert np.median(half_widths(drifted)) > 1.2 * np.median(half_widths(usual))


def test_a_gas_trained_at_one_amount_borrows_the_others_slope(tmp_path):
    once = table(6, ["toluene"], seed=1, ppm=(50, 50))
    training = pd.concat([table(6, ["acetone", "ethanol"]), once])
    api.train(training, tmp_path / "model", amount_column="ppm", unknown_share=0)
    errors, found = errors_of(tmp_path / "model", table(5, ["toluene"], seed=2, ppm=(80, 80)))
    assert np.nanmedian(errors) < 0.25 and not any(found.amounts_in_range)  # 50 would be 0.375


@pytest.mark.parametrize(("given", "scale"), [(np.log10, LINEAR), (np.abs, LOG)])
def test_an_amount_that_is_already_a_log_is_not_logged_again(tmp_path, given, scale):
    frame = table(8, ["ethanol"], ppm=(1.5, 1e4)).drop(columns="label")
    api.train(frame.assign(ppm=given(frame["ppm"])), tmp_path / "model", amount_column="ppm")
    heads = dict(api.read_model(tmp_path / "model").deployed.device.heads)
    assert list(heads["amount"].scales) == [scale]


def test_a_few_wrong_amounts_do_not_bend_the_line(tmp_path):
    spoilt = table(10)
    spoilt.loc[::17, "ppm"] *= 10
    api.train(spoilt, tmp_path / "model", amount_column="ppm")
    assert np.nanmedian(errors_of(tmp_path / "model", table(10, seed=1))[0]) < 0.1


def test_a_model_of_one_gas_gives_another_no_amount(tmp_path):
    def sensed(gas, seed):
        """Eight sensors with four features each, which all follow the amount."""
        rng = np.random.default_rng(seed)
        ppm = np.exp(rng.uniform(2, 5, 120))
        pattern = np.random.default_rng(gas).lognormal(0, 0.5, 8).repeat(4)
        values = pattern * ppm[:, None] ** 0.6 * rng.lognormal(0, 0.03, (120, 32))
        frame = pd.DataFrame(values, columns=[f"s{n // 4}.f{n % 4}" for n in range(32)])
        return frame.assign(ppm=ppm, group=np.arange(120) % 6)

    api.train(sensed(0, seed=0), tmp_path / "model", amount_column="ppm")
    own, other = (errors_of(tmp_path / "model", sensed(gas, seed=1))[1] for gas in (0, 1))
    assert own.amounts.count(None) < 12 and other.amounts.count(None) > 108


def test_grades_of_the_amount_share_one_regression(tmp_path):
    """Else a sniff that is given the next grade would be given that grade's amount too."""
    frame = table(6, ["ethanol"], ppm=(10, 100))
    graded = np.digitize(frame["ppm"], [20, 35, 60]).astype(str)
    noisy = frame.assign(label=graded, **{"s3.dr": frame["s0.dr"] * frame["s1.dr"]})
    api.train(noisy, tmp_path / "model", amount_column="ppm")
    head = dict(api.read_model(tmp_path / "model").deployed.device.heads)["amount"]
    assert max(head.lowest) == min(head.lowest) and len(head.lowest) == 4


def test_clean_air_beside_a_gas_keeps_its_amount_of_zero(tmp_path):
    def dosed(seed):
        air = table(5, ["acetone"], seed + 1, ppm=(1e-3, 1e-3)).assign(label="air", ppm=0.0)
        return pd.concat([table(5, ["ethanol"], seed, ppm=(50, 150)), air])

    api.train(dosed(0), tmp_path / "model", amount_column="ppm")
    errors, found = errors_of(tmp_path / "model", dosed(2))
    assert set(found.amounts[60:]) <= {0, None} and np.nanmedian(errors[:60]) < 0.1


def test_blanks_in_a_series_of_doses_cost_the_others_no_accuracy(tmp_path):
    def series(seed):
        rng = np.random.default_rng(seed)
        ppm = np.tile([0, 10, 20, 50, 100, 200], 12)
        values = (ppm[:, None] ** 0.6 + 0.5) * rng.lognormal(0, 0.02, (72, 6))
        frame = pd.DataFrame(values, columns=[f"s{n}.dr" for n in range(6)])
        return frame.assign(ppm=ppm, group=np.arange(72) // 12)

    api.train(series(0), tmp_path / "model", amount_column="ppm")  # which checks every engine
    later = series(1)
    errors, found = errors_of(tmp_path / "model", later)
    assert np.nanmedian(errors[later["ppm"] > 0]) < 0.05
    assert False not in np.array(found.amounts_in_range)[later["ppm"] == 0].tolist()
    assert all(0 <= amount < 1 for amount in found.amounts[::6] if amount is not None)


def test_amounts_of_one_day_among_several_still_have_an_interval(tmp_path):
    rows = table(3)
    rows.loc[rows["group"] != "day2", "ppm"] = np.nan
    summary = api.train(rows, tmp_path / "model", amount_column="ppm")
    assert "No amount could be validated" in summary["amount_verdict"]
    intervals = errors_of(tmp_path / "model", table(1, seed=1))[1].amount_intervals
    assert min(high / low for low, high in filter(None, intervals)) > 1.01
