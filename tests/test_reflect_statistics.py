"""The statistics against SciPy and statsmodels, and the error rates in a short simulation."""

import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable, mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks import error_rates
from rbank.reflect.stats import distributions, estimates, outliers
from rbank.reflect.stats.sample import Sample


def sample(result, strata=None, tasks=None):
    rows = np.arange(len(result))
    return Sample(rows, np.asarray(result, bool), rows if tasks is None else tasks, strata)


def from_tables(*tables):
    """Each table is [[member hits, member misses], [other hits, other misses]]."""
    cells = [
        (stratum, not side, not miss)
        for stratum, table in enumerate(tables)
        for side, miss in itertools.product((0, 1), repeat=2)
        for _ in range(table[side][miss])
    ]
    strata, member, result = np.array(cells).T
    return sample(result, strata).contrast(np.flatnonzero(member))


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 1000, 100_000])
def test_student(freedom):
    for t in (-2, 0, 0.3, 2, 6, 25):
        assert distributions.t_tail(t, freedom) == pytest.approx(stats.t.sf(t, freedom), rel=1e-7)
    assert distributions.t95(freedom) == pytest.approx(stats.t.isf(0.025, freedom))


@pytest.mark.parametrize("case", [(0, 5, 0.5), (5, 5, 0.5), (8, 25, 0.07), (50_400, 100_000, 0.5)])
def test_binomial(case):
    count, trials, chance = case
    assert distributions.binomial_tail(*case) == pytest.approx(stats.binom.sf(count - 1, trials, chance))


@pytest.mark.parametrize(
    "table", [[[8, 2], [1, 5]], [[0, 9], [7, 7]], [[30, 45], [158, 67]], [[4, 0], [0, 4]]]
)
def test_one_stratum_is_fisher_and_newcombe(table):
    contrast = from_tables(table)
    assert contrast.p_value() == pytest.approx(stats.fisher_exact(table).pvalue)
    assert contrast.p_value(upward=True) == pytest.approx(stats.fisher_exact(table, "greater").pvalue)
    (a, b), (c, d) = table
    expected = confint_proportions_2indep(a, a + b, c, c + d, method="newcomb")
    assert contrast.difference()[1:] == pytest.approx(expected)


def test_large_strata_give_mantel_haenszel():
    tables = [[[220, 180], [510, 490]], [[310, 90], [420, 160]]]
    expected = StratifiedTable(tables).test_null_odds(correction=True).pvalue
    assert from_tables(*tables).p_value() == pytest.approx(expected)


def test_small_strata_count_every_table():
    tables = [[[3, 0], [1, 3]], [[2, 1], [0, 4]], [[2, 0], [3, 0]]]
    draws = [stats.hypergeom(np.sum(table), table[0][0] + table[1][0], sum(table[0])) for table in tables]
    expected = sum(
        np.prod([draw.pmf(count) for draw, count in zip(draws, counts, strict=True)])
        for counts in itertools.product(range(4), repeat=3)
        if sum(counts) >= 7
    )
    assert from_tables(*tables).p_value(upward=True) == pytest.approx(expected)


def test_strata_undo_simpsons_paradox():
    assert from_tables([[9, 1], [81, 9]], [[27, 63], [3, 7]]).difference().value == pytest.approx(0)


def test_rank_test_is_mann_whitney_with_ties():
    draw = np.random.default_rng(1)
    result = draw.random(80) < 0.6
    values = (draw.integers(0, 5, 80) + result).astype(float)
    expected = stats.mannwhitneyu(values[result], values[~result], use_continuity=False, method="asymptotic")
    slope = sample(result).slope(values)
    assert slope.p_value == pytest.approx(expected.pvalue)
    assert slope.change.value == pytest.approx(
        stats.linregress(stats.rankdata(values) / 80, result).slope / 2
    )


def test_rank_test_in_strata_is_van_elteren():
    draw = np.random.default_rng(2)
    strata, result = draw.integers(0, 3, 120), draw.random(120) < 0.5
    values = draw.integers(0, 9, 120) + 10.0 * strata + result
    total = variance = 0
    for stratum in range(3):
        won, own = result[strata == stratum], values[strata == stratum]
        ranks, n, k = stats.rankdata(own), len(own), won.sum()
        total += ranks[won].sum() / (n + 1) - k / 2
        variance += k * (n - k) / (12 * (n + 1)) * stats.tiecorrect(ranks)
    expected = 2 * stats.norm.sf(abs(total) / variance**0.5)
    assert sample(result, strata).slope(values).p_value == pytest.approx(expected)


def test_copies_of_a_run_add_no_evidence():
    result = np.array([1] * 14 + [0] * 6 + [1] * 8 + [0] * 12)
    once, copied = sample(result), sample(np.repeat(result, 5), tasks=np.repeat(np.arange(40), 5))
    assert copied.rate() == pytest.approx(once.rate())
    expected = once.contrast(np.arange(20)).difference()
    assert copied.contrast(np.arange(100)).difference() == pytest.approx(expected, abs=0.005)
    assert copied.contrast(np.arange(100)).p_value() > 0.05
    assert sample([1] * 12, tasks=np.repeat(np.arange(3), 4)).rate() == sample([1] * 3).rate()


def test_intervals():
    assert estimates.wilson(0.49, 100)[1:] == pytest.approx(proportion_confint(49, 100, method="wilson"))
    draw = np.random.default_rng(3)
    first, second = draw.normal(1, 1, 40), draw.normal(0, 0.5, 60)
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert estimates.ratio(first, second)[1:] == pytest.approx(np.exp(welch), rel=1e-3)
    gaps = draw.integers(-2, 4, 25) / 4
    assert estimates.paired(gaps)[1:] == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval())
    assert estimates.paired(np.ones(3)).low < 0


def test_sign_flip():
    gaps = np.array([0.25, 0.5, -0.25, 1, 0, 0.75, 1 / 3, -0.5, 0.25])
    expected = stats.permutation_test((gaps,), np.mean, permutation_type="samples").pvalue
    assert estimates.sign_flip(gaps) == pytest.approx(expected)
    for won, lost in ((12, 3), (180, 140)):
        expected = mcnemar([[0, won], [lost, 0]], exact=won < 100).pvalue
        assert estimates.sign_flip(np.array([1.0] * won + [-1.0] * lost)) == pytest.approx(expected)


def test_benjamini_hochberg():
    p_values = np.random.default_rng(4).random(30) ** 3
    assert estimates.benjamini_hochberg(p_values) == pytest.approx(
        multipletests(p_values, method="fdr_bh")[1]
    )


def test_an_outlier_depends_on_the_tails():
    shares = np.linspace(0.005, 0.995, 100)
    light, heavy, new = stats.norm.ppf(shares), stats.t.ppf(shares, 2), np.array([0.0, 14.0])
    assert outliers.prediction_p(light, 3) == pytest.approx(stats.ttest_ind([3], light).pvalue)
    assert [found.position for found in outliers.find_outliers([(light, new)], 1e-3, 5)] == [1]
    assert outliers.find_outliers([(heavy, new)], 1e-3, 5) == []


@pytest.mark.parametrize(
    ("world", "check", "low", "high"),
    [
        (error_rates.World(100), "any factor", 0, 0.1),
        (error_rates.World(100, tail="log-t2"), "any anomaly", 0, 0.1),
        (error_rates.BAD_TOOL, "tool is a factor", 0.8, 1),
        (error_rates.HARD_TOOL, "tool is a factor", 0, 0.04),
        (error_rates.SPIKE, "spike", 0.7, 1),
        (error_rates.Bank(400, trials=5, task_spread=0.3), "helps or hurts", 0, 0.1),
    ],
)
def test_error_rates_in_brief(world, check, low, high):
    assert low <= error_rates.measure(world, [check], 50, "test")[check] <= high
