//! The figures agree with SciPy, and a comparison errs as often as the manual says.

use std::collections::BTreeMap;

use badday_core::{Count, Estimate, Gate, Pair, Shift, pass_k, percentile};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, from_value};

const COMPARISONS: usize = 2000;
const TRIAL_COUNTS: [usize; 6] = [3, 5, 10, 20, 50, 100];

/// `tests/scipy_table.py` prints them.
fn scipy(name: &str) -> Vec<Value> {
    let table: Value = serde_json::from_str(include_str!("scipy.json")).unwrap();
    from_value(table[name].clone()).unwrap()
}

fn count(row: &Value) -> Count {
    Count {
        passes: from_value(row["passes"].clone()).unwrap(),
        trials: from_value(row["trials"].clone()).unwrap(),
    }
}

#[track_caller]
fn assert_near(ours: f64, theirs: &Value, row: &Value) {
    assert!((ours - theirs.as_f64().unwrap()).abs() < 1e-8, "{ours} is not {theirs}, in {row}");
}

#[test]
fn intervals_agree_with_scipy() {
    let exact = scipy("intervals").into_iter().map(|row| (Estimate::of(count(&row)), row));
    let means = scipy("means").into_iter().map(|row| {
        let counts: Vec<(usize, usize)> = from_value(row["counts"].clone()).unwrap();
        (Estimate::mean(counts.into_iter().map(|(passes, trials)| (1.0, Count { passes, trials }))), row)
    });
    for (estimate, row) in exact.chain(means) {
        assert_near(estimate.unwrap().low, &row["low"], &row);
        assert_near(estimate.unwrap().high, &row["high"], &row);
    }
}

#[test]
fn pass_k_and_percentiles_agree_with_scipy() {
    for row in scipy("pass_k") {
        assert_near(pass_k(count(&row), from_value(row["k"].clone()).unwrap()).unwrap(), &row["value"], &row);
    }
    for row in scipy("percentiles") {
        let mut times = BTreeMap::new();
        for time in from_value::<Vec<u64>>(row["times"].clone()).unwrap() {
            *times.entry(time).or_default() += 1;
        }
        assert_near(
            percentile(&times, from_value(row["percent"].clone()).unwrap()).unwrap() as f64,
            &row["value"],
            &row,
        );
    }
    assert_eq!((pass_k(Count { passes: 3, trials: 3 }, 4), percentile(&BTreeMap::new(), 50)), (None, None));
}

fn pair([a, m, b, n]: [usize; 4]) -> Pair {
    Pair {
        before: Count { passes: a, trials: m },
        after: Count { passes: b, trials: n },
        has_stopped_early: false,
    }
}

#[test]
fn tests_agree_with_scipy() {
    for row in scipy("shifts") {
        let cases: Vec<[usize; 4]> = from_value(row["cases"].clone()).unwrap();
        let shift = Shift::test(&cases.into_iter().map(pair).collect::<Vec<_>>());
        assert_near(shift.overall.p, &row["overall_p"], &row);
        for (index, case) in shift.cases.iter().enumerate() {
            assert_near(case.p, &row["p"][index], &row);
            assert_near(case.adjusted_p, &row["adjusted_p"][index], &row);
        }
    }
}

#[test]
fn a_rate_from_cases_of_unequal_length_is_their_mean() {
    let counts = [Count { passes: 20, trials: 20 }, Count { passes: 0, trials: 1 }];
    assert_eq!(Estimate::mean(counts.map(|count| (1.0, count))).unwrap().value, 0.5);
}

#[test]
fn three_trials_a_side_are_too_few_to_see_any_drop() {
    let least = |trials| Shift::test(&[pair([trials; 4])]).least_visible_drop(0);
    assert_eq!(least(3), None);
    // All four must fail, which at this drop they do four times in five.
    assert!((least(4).unwrap() - 0.8f64.powf(0.25)).abs() < 1e-8);
}

/// For the run before and the run after, the pass rate of the gate at which it stops early, if it does.
type Stops = [Option<f64>; 2];

/// The share of comparisons that find a regression. `rates` has each case's true rate, before and after.
fn alarms(rates: &[[f64; 2]], trials: usize, stops: Stops) -> f64 {
    let mut random = StdRng::seed_from_u64(1);
    let needed =
        stops.map(|rate| Gate { min_pass_rate: Some(rate?), ..Gate::default() }.passes_needed(trials));
    let mut run = |rate: f64, needed: Option<usize>| {
        let (mut passed, mut passes) = (Vec::new(), 0);
        while passed.len() < trials
            && needed.is_none_or(|needed| passes < needed && passed.len() - passes <= trials - needed)
        {
            passed.push(random.random_bool(rate));
            passes += usize::from(passed[passed.len() - 1]);
        }
        passed
    };
    let is_alarm = |_: &usize| {
        let pairs = rates.iter().map(|rate| {
            let [before, after] = [0, 1].map(|side| run(rate[side], needed[side]));
            Pair::of(&before, &after, before.len().min(after.len()) < trials)
        });
        Shift::test(&pairs.collect::<Vec<_>>()).is_beyond_chance()
    };
    (0..COMPARISONS).filter(is_alarm).count() as f64 / COMPARISONS as f64
}

/// In percent, for the suite and the number of trials at which equal agents raise the most.
fn most_false_alarms(ways: &[Stops]) -> f64 {
    let mixed = |cases: usize| (0..cases).map(|case| 1.0 - 0.9 * case as f64 / cases as f64).collect();
    let mut most: f64 = 0.0;
    for rates in [vec![0.5], vec![0.5; 20], vec![0.9; 20], mixed(5), mixed(40)] {
        let rates: Vec<[f64; 2]> = rates.into_iter().map(|rate| [rate; 2]).collect();
        for trials in [1, 5, 20, 50] {
            most = ways.iter().map(|stops| 100.0 * alarms(&rates, trials, *stops)).fold(most, f64::max);
        }
    }
    assert!(most <= 5.0, "{most}");
    most
}

#[test]
fn equal_agents_raise_a_false_alarm_in_at_most_one_run_of_twenty() {
    assert_in_manual(&format!("| Both in full | {:.1}% |", most_false_alarms(&[[None; 2]])));
}

#[test]
fn so_they_do_when_either_run_stops_early() {
    let ways = [0.8, 1.0].map(Some).map(|gate| [[gate, gate], [gate, None], [None, gate]]).concat();
    assert_in_manual(&format!("| One or both with `--stop-early` | {:.1}% |", most_false_alarms(&ways)));
}

#[test]
fn the_power_is_what_the_manual_says() {
    let rows = [(1, 0.0), (1, 0.5), (1, 0.75), (5, 0.75), (20, 0.85), (20, 0.9)].map(
        |(falling, rate): (usize, f64)| {
            let rates: Vec<_> =
                (0..20).map(|case| [0.95, if case < falling { rate } else { 0.95 }]).collect();
            let found =
                TRIAL_COUNTS.map(|trials| format!("{:.0}%", 100.0 * alarms(&rates, trials, [None; 2])));
            format!("| {falling} to {:.0}% | {} |", 100.0 * rate, found.join(" | "))
        },
    );
    assert_in_manual(&rows.join("\n"));
}

#[track_caller]
fn assert_in_manual(text: &str) {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/statistics.md")).unwrap();
    assert!(manual.contains(text), "docs/statistics.md should have:\n{text}");
}
