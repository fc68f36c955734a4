import numpy as np
import pytest

from bankside.level.series import LevelSeries, Point


def follow(levels_m, step_s=300, surveyed_m=(0, 3)):
    """-> whether each reading was confirmed when it came, the rate after it in m/h, and the series."""
    series, confirmed, rates_m_h = LevelSeries(0.5, 600, surveyed_m), [], []
    for index, level_m in enumerate(levels_m):
        confirmed.append(series.add(Point(index * step_s, level_m)).confirmed)
        rates_m_h.append(3600 * (series.rate_m_s() or 0))
    return confirmed, rates_m_h, series


def test_a_lone_spike_is_never_the_level():
    confirmed, rates_m_h, series = follow([1, 1, 1, 4, 1, 1])
    assert confirmed == [True, True, True, False, True, True]
    assert rates_m_h == [0] * 6
    assert series.latest.level_m == 1


@pytest.mark.parametrize(
    ("levels_m", "step_s"),
    [
        ([1, 1, 3, 3], 300),
        ([1, 1, 3, 5, 7, 8.5, 9], 300),
        ([1, 1, 1.7, 4], 300),
        ([1, 1, 3, 2.2], 300),
        ([5, 5, 3, 1], 300),
        ([2, 2, 22, 21], 86400),
    ],
)
def test_a_flood_is_doubted_once_and_accepted_with_the_next_reading(levels_m, step_s):
    confirmed, rates_m_h, series = follow(levels_m, step_s)
    assert confirmed == [True, True, False] + [True] * (len(levels_m) - 3)
    assert series.latest.level_m == levels_m[-1]
    assert abs(rates_m_h[3]) > 0.5


def test_twenty_metres_in_a_day_read_hourly_is_never_doubted():
    assert all(follow(np.linspace(2, 22, 25), 3600)[0])


def test_an_error_code_does_not_confirm_a_spike():
    assert follow([2, 2, 5, 6553.5, 2])[2].latest.level_m == 2


def test_two_spikes_in_opposite_directions_do_not_confirm_each_other():
    assert follow([2, 2, 5, 0.1, 2])[0] == [True, True, False, False, True]


def test_a_sensor_that_switches_to_centimetres_is_never_believed():
    confirmed, _, series = follow([1.6, 1.6, 160, 160, 161, 1.61])
    assert confirmed == [True, True, False, False, False, True]
    assert series.latest.level_m == 1.61


@pytest.mark.parametrize("wrong_m", [10160, 160, -100])
def test_first_readings_that_the_survey_rules_out_are_never_believed_and_do_not_lock_the_river_out(wrong_m):
    confirmed, rates_m_h, _ = follow([wrong_m] * 4 + [1.6, 1.6])
    assert confirmed == [False] * 4 + [True] * 2
    assert rates_m_h == [0] * 6


def test_under_a_survey_above_the_sea_a_dead_sensors_zero_is_no_level_but_a_gauges_own_scale_is():
    assert follow([0, 0, 0, 101.6], surveyed_m=(100, 103))[0] == [False, False, False, True]
    assert follow([1.6, 1.7], surveyed_m=(100, 103))[0] == [True, True]


def test_a_lone_first_reading_far_over_the_banks_is_a_spike():
    confirmed, rates_m_h, _ = follow([25.5, 1.6, 1.6])
    assert (confirmed, rates_m_h) == ([False, True, True], [0] * 3)


@pytest.mark.parametrize(
    ("levels_m", "doubted"), [([5.5, 5.6], 0), ([18, 18.1], 1), ([18, 17.8], 1), ([10, 12, 14, 16], 2)]
)
def test_a_station_that_starts_in_a_flood_far_over_its_survey_follows_it(levels_m, doubted):
    assert follow(levels_m)[0] == [False] * doubted + [True] * (len(levels_m) - doubted)


def test_a_wrong_first_level_that_was_just_possible_gives_way_to_the_river():
    assert follow([32, 32, 1.6, 1.6])[0] == [False, True, False, True]


@pytest.mark.parametrize("step_s", [1, 60, 300, 3600])
def test_a_steady_rise_has_its_own_rate(step_s):
    assert follow(1 + 0.3 / 3600 * step_s * np.arange(700), step_s)[1][-1] == pytest.approx(0.3)


@pytest.mark.parametrize("step_s", [2, 60, 900])
def test_noise_and_a_small_spike_are_no_sudden_rise(step_s):
    levels_m = 1 + np.random.default_rng(0).normal(0, 0.005, 400)
    levels_m[200] += 0.4
    assert np.abs(follow(levels_m, step_s)[1]).max() < 0.3


def test_the_rate_before_a_silence_is_forgotten():
    series = follow([1, 1.2, 1.4, 1.6, 1.8])[2]
    series.add(Point(1200 + 36_000, 1.3))
    assert 3600 * series.rate_m_s() == pytest.approx(-0.05)


def test_a_slow_change_does_not_vouch_for_a_spike_seconds_later():
    series = LevelSeries(0.5, 600, surveyed_m=(0, 3))
    readings = [Point(0, 1.3), Point(7200, 1.6), Point(7213, 2.6), Point(7226, 1.6)]
    assert [series.add(point).confirmed for point in readings] == [True, True, False, True]
