//! What the page knows of a run before it unpacks a trial. `page/types.js` has the types.

use badday_core::explain_fault;
use badday_files::terminal::clean;
use badday_record::Record;
use badday_record::exploration::Exploration;
use badday_record::text::{clean_lines, shell_words};
use serde_json::{Map, Value, json};

use super::causes::Causes;
use crate::comparison::Comparison;
use crate::overview;
use crate::wording::rate_in_words;

/// `cases` are the run's own, and then those of the baseline.
pub(super) fn index(
    record: &Record,
    baseline: Option<(&Record, &Comparison)>,
    cases: &[(&Record, usize)],
    causes: &Causes,
) -> Value {
    let (run, summary) = (&record.manifest, record.summary());
    let (own, earlier) = cases.split_at(run.cases.len());
    let suites = run
        .suites
        .iter()
        .map(|suite| json!({"name": suite.name, "gate_results": suite.gate_results, "statistics": suite.statistics}));
    let baseline = baseline.map(|(before, comparison)| {
        json!({
            "conditions": conditions(before),
            "cases": earlier.iter().map(case).collect::<Value>(),
            "comparison": comparison.for_page(),
        })
    });
    let mut index = json!({
        "headline": overview::headline(record),
        "totals": overview::totals(record),
        "k": overview::shown_k(record),
        "summary": summary,
        "suites": suites.collect::<Value>(),
        "conditions": conditions(record),
        "cases": own.iter().map(case).collect::<Value>(),
        "baseline": baseline,
        "causes": causes.lists,
        "checks": causes.checks,
        "exploration": run.exploration,
        "finding_rates": run.exploration.iter().flat_map(|it| &it.findings).map(rate_in_words).collect::<Vec<_>>(),
        "fault_sentences": run.exploration.as_ref().map(fault_sentences).unwrap_or_default(),
    });
    clean_all(&mut index);
    index
}

fn case(&(record, index): &(&Record, usize)) -> Value {
    let (run, case) = (&record.manifest, &record.manifest.cases[index]);
    let suites = run.suites.iter().filter(|suite| suite.cases.contains(&index));
    json!({
        "name": case.name,
        "description": case.description,
        "file": case.file_name(),
        "world": run.worlds[case.world].name,
        "suites": suites.filter_map(|suite| suite.name.as_ref()).collect::<Vec<_>>(),
        "categories": case.categories,
        "verdict": case.verdict,
        "least_rate": record.results.cases[index].least_rate(),
        "turns": case.turns,
        "statistics": case.statistics,
        "rerun": run.rerun_words(index).map(|words| format!("badday {}", shell_words(&words))),
        "trials": [],
    })
}

fn conditions(record: &Record) -> Vec<[String; 2]> {
    overview::conditions(record).into_iter().map(|(name, value)| [clean(&name), value]).collect()
}

/// For each fault of the map and of a finding, as it is written there: its name, and then perhaps where it struck.
fn fault_sentences(exploration: &Exploration) -> Map<String, Value> {
    let found = exploration.findings.iter().flat_map(|finding| &finding.faults);
    let explained =
        |fault: &String| Some((clean_lines(fault), explain_fault(fault.split(' ').next()?)?.into()));
    exploration.map.faults.iter().chain(found).filter_map(explained).collect()
}

fn clean_all(value: &mut Value) {
    match value {
        Value::String(text) => *text = clean_lines(text),
        Value::Array(items) => items.iter_mut().for_each(clean_all),
        Value::Object(fields) => fields.values_mut().for_each(clean_all),
        _ => {}
    }
}
