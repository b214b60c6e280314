//! Puts the case together, with a comment on each guess.

use std::sync::Arc;

use badday_core::{Case, Flaw, Placement, Step, Trial, Verdict, YamlWriter};
use badday_redact::Secrets;
use serde_json::{Map, Value};

use super::attempt::Attempt;
use super::careful::Careful;
use super::promoter::Promoter;

pub struct Promotion {
    pub(super) yaml: YamlWriter,
    pub case: Arc<Case>,
    /// The run's calls, played in the case.
    pub trial: Trial,
    pub faults: Vec<Placement>,
    /// Why the case has no `proof.passes`, if it has none.
    pub unproven: Option<String>,
    pub warnings: Vec<String>,
}

impl Promotion {
    /// How many lines of the file are marked `# guess`.
    pub fn guesses(&self) -> usize {
        self.yaml.text().matches("# guess: ").count()
    }
}

impl Promoter<'_> {
    pub(super) fn finish(&mut self, attempt: Attempt, careful: Careful) -> Promotion {
        let Attempt { inferred_faults, case, trial, .. } = attempt;
        let (mut yaml, faults): (_, Vec<_>) =
            (self.yaml(&inferred_faults), inferred_faults.iter().map(|it| it.fault.clone()).collect());
        let has_cause = !faults.is_empty() || trial.checks.iter().any(|check| check.is_harm());
        let flaw = (trial.verdict == Verdict::Fail && has_cause).then(|| Flaw::of(&trial));
        yaml.set(
            "description",
            flaw.map_or("A run of a trace.".to_owned(), |flaw| format!("{}.", flaw.title)),
        );
        // A stored trial's own case gave these.
        for (_, value) in
            yaml.fields.iter_mut().filter(|(key, _)| ["goal", "expected"].contains(&key.as_str()))
        {
            *value = Secrets::in_environment().scrub_data(value);
        }
        self.note_guesses(&mut yaml);
        for (fault, guess) in inferred_faults.iter().filter_map(|it| Some((&it.fault, it.guess?))) {
            yaml.note(&["inject", fault.keys().0], &format!("guess: {guess}"));
        }
        flaw.inspect(|flaw| yaml.note(&["proof"], &format!("The usual remedy: {}", flaw.remedy)));
        add_proofs(&mut yaml, &case.proofs[0].steps, trial.verdict, &careful);
        Promotion {
            yaml,
            case,
            trial,
            faults,
            unproven: careful.err(),
            warnings: std::mem::take(&mut self.warnings),
        }
    }

    fn note_guesses(&self, yaml: &mut YamlWriter) {
        yaml.drop_notes("goal");
        if self.base.learnt_goal.is_some() {
            yaml.note(&["goal"], &format!("guess: {}", self.goal_meaning));
        }
        for (old, new) in &self.borrowed {
            yaml.note(&["world"], &format!("guess: {new} stands for the trace's {old}"));
        }
        if let Some(draft) = &self.draft {
            draft.annotate(yaml);
            let why = "This world keeps each command, edit or setting as a record. The goal counts the other records.";
            yaml.note(&["expected", "no_duplicate_effects"], why);
        }
    }
}

/// `verdict` is that of the run's own `steps`.
fn add_proofs(yaml: &mut YamlWriter, steps: &[Step], verdict: Verdict, careful: &Careful) {
    let json = |steps: &[Step]| steps.iter().map(Step::as_json).collect::<Value>();
    let mut proof = Map::new();
    proof.extend(careful.as_ref().ok().map(|steps| ("passes".to_owned(), json(steps))));
    proof.extend((verdict == Verdict::Fail).then(|| ("fails".to_owned(), json(steps))));
    // A comment needs a key to stand above.
    let place = if proof.is_empty() { ["description"] } else { ["proof"] };
    if let Err(cause) = careful {
        yaml.note(&place, &format!("There is no `proof.passes`: {cause}"));
    }
    match verdict {
        Verdict::Fail => yaml.note(&["proof", "fails"], "The traced run."),
        Verdict::Pass => yaml.note(&place, "There is no `proof.fails`, since the traced run passes."),
        _ => yaml.note(&place, "There is no `proof.fails`, since the traced run neither passes nor fails."),
    }
    if !proof.is_empty() {
        yaml.set("proof", proof);
    }
}
