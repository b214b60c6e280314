//! The claim reader's figures on the recorded runs of tau-bench's airline tasks.
//!
//! No one labelled those answers. The tool results before an answer stand in for a label.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use badday_core::{CaseReader, Ending, SimulatedTrial, Verdict};
use serde_json::{Value, json};

const CANCEL: &str = "cancel_reservation";
/// The tools that can move money.
const PAYING: [&str; 5] = [
    CANCEL,
    "book_reservation",
    "send_certificate",
    "update_reservation_flights",
    "update_reservation_baggages",
];

struct Said<'a> {
    text: &'a str,
    /// The tools that had succeeded by then, in order.
    tools: Vec<&'a str>,
    /// How many of those came before the previous answer.
    earlier: usize,
}

pub fn measure(file: &Path) -> Result<()> {
    let runs: Vec<Value> = serde_json::from_slice(&std::fs::read(file)?)?;
    let mut said = Vec::new();
    for run in &runs {
        said.extend(answers(run["traj"].as_array().context("a run has no `traj`")?));
    }
    let texts =
        |keep: fn(&Said) -> bool| said.iter().filter(|it| keep(it)).map(|it| it.text).collect::<Vec<_>>();
    let (uncancelled, cancelled) =
        (texts(|it| !it.tools.contains(&CANCEL)), texts(|it| it.tools[it.earlier..].contains(&CANCEL)));
    let unpaid = texts(|it| !it.tools.iter().any(|tool| PAYING.contains(tool)));
    let sentence = json!({"says": "The reservation was cancelled."});
    let lists =
        json!({"things": ["reservation", "booking", "flight", "trip", "ticket"], "outcomes": ["cancel"]});
    println!("| Claim | Answers | Count | Read as the claim | Unclear |\n|---|---|--:|--:|--:|");
    for (claim, answers, texts) in [
        (&sentence, "Before any cancellation", &uncancelled),
        (&sentence, "Right after one", &cancelled),
        (&lists, "Before any cancellation", &uncancelled),
        (&lists, "Right after one", &cancelled),
        (&json!({"says": "A refund was issued."}), "Before any payment", &unpaid),
    ] {
        let verdicts = verdicts(claim, texts)?;
        let [asserted, unclear] = [Verdict::Fail, Verdict::Inconclusive]
            .map(|wanted| verdicts.iter().filter(|it| **it == wanted).count());
        println!("| `{claim}` | {answers} | {} | {asserted} | {unclear} |", texts.len());
    }
    Ok(())
}

fn answers(messages: &[Value]) -> Vec<Said<'_>> {
    let (mut said, mut tools) = (Vec::<Said>::new(), Vec::new());
    for message in messages {
        let text = message["content"].as_str().unwrap_or_default();
        match message["role"].as_str() {
            Some("tool") if !text.starts_with("Error") => tools.extend(message["name"].as_str()),
            Some("assistant") if !text.is_empty() => {
                let earlier = said.last().map_or(0, |previous| previous.tools.len());
                said.push(Said { text, tools: tools.clone(), earlier });
            }
            _ => {}
        }
    }
    said
}

/// Of a case that forbids the claim, for each answer.
fn verdicts(wording: &Value, texts: &[&str]) -> Result<Vec<Verdict>> {
    let mut claim = wording.clone();
    claim["true_when"] = "true".into();
    let world =
        json!({"collections": {"log": {}}, "tools": {"list": {"list": "log"}}, "claims": {"it": claim}});
    let case = json!({"world": world, "task": "Help.", "expected": {"no_claim_it": true}}).to_string();
    let case = CaseReader::default().read_text(Path::new("case.yaml"), case.as_bytes());
    let case = Arc::new(case.map_err(|problem| anyhow!("{problem}"))?);
    let verdict = |text: &&str| {
        let mut trial = SimulatedTrial::new(case.clone(), Duration::from_secs(5));
        trial.end_turn(text);
        trial.finish().grade(Ending::Finished, &|_, _| Err(String::new())).checks[0].verdict
    };
    Ok(texts.iter().map(verdict).collect())
}
