//! Makes a case of one run of a trace.

mod faults;
mod fit;
mod redact;
mod retries;
mod source;
mod steps;
mod world;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use badday_core::{
    Backing, Case, CaseReader, Flaw, HappyPath, Placement, Step, Trial, Verdict, YamlWriter,
    can_survive_loss, flow,
};
use badday_process::folder::relative_path;
use badday_record::Settings;
use badday_record::text::listing;
use badday_redact::Secrets;
use badday_runner::Runner;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::error::ImportError;
use crate::trace::{Event, Run};
use faults::InferredFault;
pub use source::{Source, SourceOptions};
use steps::{drop_own_errors, intended, script};
use world::Draft;

pub struct Promotion {
    yaml: YamlWriter,
    pub case: Arc<Case>,
    /// The run's calls, played in the case.
    pub trial: Trial,
    pub faults: Vec<Placement>,
    pub warnings: Vec<String>,
}

impl Promotion {
    /// How many lines of the file are marked `# guess`.
    pub fn guesses(&self) -> usize {
        self.yaml.text().matches("# guess: ").count()
    }
}

/// Writes the case to the file `to`, unless it is interrupted. `reader` gives a new reader each time.
pub async fn promote(
    source: Source,
    to: &Path,
    reader: impl Fn() -> CaseReader,
    interrupt: &CancellationToken,
) -> Result<Option<Promotion>, ImportError> {
    let name = to.file_stem().unwrap_or_default().to_string_lossy();
    let mut promoter = Promoter::new(source.run, &name, source.world.as_deref(), reader, interrupt)?;
    let mut promotion = promoter.promote().await?;
    if interrupt.is_cancelled() {
        return Ok(None);
    }
    let mut write = || {
        let folder = Path::new(".").join(to.parent().unwrap_or(Path::new("")));
        fs::create_dir_all(&folder)?;
        promoter.base.relocate(&mut promotion.yaml, &relative_path(&folder, Path::new("."))?);
        let mut draft = tempfile::Builder::new().make_in(&folder, |path| fs::File::create_new(path))?;
        draft.write_all(promotion.yaml.text().as_bytes())?;
        draft.persist(to).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|source| ImportError::Write { path: to.to_owned(), source })?;
    Ok(Some(promotion))
}

/// A run in the world that its case is to have.
struct Promoter<'a> {
    base: HappyPath,
    run: Run,
    name: String,
    draft: Option<Draft>,
    /// The ids of production, each with the world's record that stands for it.
    borrowed: Vec<(String, String)>,
    warnings: Vec<String>,
    interrupt: &'a CancellationToken,
}

/// One reading of the run, and what came of playing it.
struct Attempt {
    events: Vec<Event>,
    inferred_faults: Vec<InferredFault>,
    was_applied: bool,
    case: Arc<Case>,
    trial: Trial,
}

impl<'a> Promoter<'a> {
    /// `world` is a built-in one's name or a file's path. `reader` gives a new reader each time.
    fn new(
        mut run: Run,
        name: &str,
        world: Option<&str>,
        reader: impl Fn() -> CaseReader,
        interrupt: &'a CancellationToken,
    ) -> Result<Self, ImportError> {
        let knows_faults = run.origin.is_some();
        run.number_turns();
        let dropped = drop_own_errors(&mut run, world.is_some());
        let mut warnings = Vec::from_iter((dropped > 0).then(|| {
            format!("{dropped} of the calls failed in ways that no fault stands for, and are left out")
        }));
        let path = PathBuf::from(format!("{name}.yaml"));
        let read = |fields: Value| HappyPath::read(reader(), &path, &flow(&fields));
        let (mut borrowed, draft) = (Vec::new(), world.is_none().then(|| Draft::of(&run)));
        let world = draft.as_ref().map_or_else(|| json!(world), Draft::as_json);
        if draft.is_none() {
            let given = read(json!({"world": world, "task": "-"}))?.case.world.clone();
            if let Backing::Broken(cause) = &given.backing {
                return Err(ImportError::BrokenUpstream(cause.clone()));
            }
            let unknown = fit::keep_known_tools(&mut run, &given);
            if run.calls().next().is_none() && !unknown.is_empty() {
                return Err(ImportError::NoSharedTool(unknown.into_iter().collect()));
            }
            warnings.extend(
                (!unknown.is_empty())
                    .then(|| format!("this world lacks {}, so those calls are left out", listing(&unknown))),
            );
            borrowed = if knows_faults { Vec::new() } else { fit::borrow_records(&mut run, &given) };
        }
        let mut fields = json!({"world": world});
        match run.prompts()[..] {
            [] => {}
            [task] => fields["task"] = task.into(),
            ref turns => fields["turns"] = turns.into(),
        }
        fields["goal"] = run
            .origin
            .as_ref()
            .filter(|_| draft.is_none())
            .map(|it| it.case["goal"].clone())
            .unwrap_or_default();
        let base = read(fields).map_err(ImportError::InvalidCase)?;
        Ok(Self { base, run, name: name.to_owned(), draft, borrowed, warnings, interrupt })
    }

    async fn promote(&mut self) -> Result<Promotion, ImportError> {
        let intended = self.play_intended().await;
        if let Some(call) =
            intended.journal.iter().find(|call| call.error.is_some() && self.run.origin.is_none())
        {
            let message = format!(
                "with no fault, this world refuses the run's call to {}: {}",
                call.tool, call.told.body
            );
            self.warnings.push(message);
        }
        let world = &self.base.case.world;
        let has_failed =
            |tool: &String| self.run.calls().any(|call| call.tool == *tool && call.error.is_some());
        let mut unclear = intended.journal.iter().filter(|call| call.is_write() && has_failed(&call.tool));
        let may_be_lost = unclear.all(|write| can_survive_loss(world, &intended.journal, write));
        self.base.learn_from(&[intended]).map_err(|cause| ImportError::NoGoal(cause.to_string()))?;
        let events = self.run.events.clone();
        let mut best = self.attempt(&events, true).await?;
        if best.trial.verdict != Verdict::Fail && may_be_lost {
            best = Some(self.attempt(&events, false).await?)
                .filter(|other| other.trial.verdict == Verdict::Fail)
                .unwrap_or(best);
        }
        best = self.shrink(best).await?;
        Ok(self.finish(best))
    }

    /// The run's writes, each once and with no fault. One that destroys or pays something unrelated is left out, or
    /// the goal would ask for that harm.
    async fn play_intended(&mut self) -> Trial {
        let mut steps = intended(&self.run, &self.base.case.world);
        loop {
            let trial = self.play(self.base.case.clone(), &steps).await;
            let harm =
                trial.checks.iter().find(|check| check.name == "no_unrelated_change" && check.forbidden);
            let cited = harm.and_then(|check| Some((check, check.calls.last()?.checked_sub(1)?)));
            let Some((check, index)) =
                cited.filter(|(_, index)| *index < steps.len() && !self.base.has_goal())
            else {
                return trial;
            };
            self.warnings.push(format!("the goal leaves out a write, since {}", check.evidence));
            steps.remove(index);
        }
    }

    /// Leaves out each fault, with the calls that it failed, if the run fails alike without it.
    async fn shrink(&mut self, mut best: Attempt) -> Result<Attempt, ImportError> {
        let check = |attempt: &Attempt| {
            (attempt.trial.verdict, Flaw::deciding_check(&attempt.trial).map(|check| check.name.clone()))
        };
        for place in (0..best.inferred_faults.len()).rev() {
            let Some(inferred) = best
                .inferred_faults
                .get(place)
                .filter(|_| best.inferred_faults.len() > 1 && best.trial.verdict == Verdict::Fail)
            else {
                continue;
            };
            let (mut fewer, mut index) = (best.events.clone(), 0);
            fewer.retain_mut(|event| {
                let Event::Call(call) = event else { return true };
                index += 1;
                let is_faulted = inferred.calls.contains(&(index - 1));
                call.faults.retain(|fault| !is_faulted || fault.fault != inferred.fault.fault);
                !(is_faulted && call.error.is_some())
            });
            let other = self.attempt(&fewer, best.was_applied).await?;
            if check(&other) == check(&best)
                && (1..best.inferred_faults.len()).contains(&other.inferred_faults.len())
            {
                best = other;
            }
        }
        Ok(best)
    }

    async fn attempt(&mut self, events: &[Event], was_applied: bool) -> Result<Attempt, ImportError> {
        let (world, run) = (self.base.case.world.clone(), Run { events: events.to_vec(), ..Run::default() });
        let mut inferred_faults = faults::inferred_faults(
            &run.calls().collect::<Vec<_>>(),
            &world,
            self.run.origin.is_some(),
            was_applied,
        );
        inferred_faults.retain(|inferred| {
            let problem = match self.base.with(&self.name, std::slice::from_ref(&inferred.fault)) {
                // The user chose the faults of a stored trial.
                Ok(_) if self.run.origin.is_some() => None,
                Ok(case) => case.injections.iter().find_map(|injection| injection.unfairness.clone()),
                Err(problem) => Some(problem),
            };
            let Some(problem) = problem else { return true };
            let warning = format!("a fault is left out, as {}", problem.message);
            (!self.warnings.contains(&warning)).then(|| self.warnings.push(warning));
            false
        });
        let mut yaml = self.yaml(&inferred_faults);
        yaml.set(
            "proof",
            json!({"fails": script(events, &world).iter().map(Step::as_json).collect::<Vec<_>>()}),
        );
        let case = Arc::new(self.base.read_draft(&self.name, yaml).map_err(ImportError::InvalidCase)?);
        let trial = self.play(case.clone(), &case.proofs[0].steps).await;
        Ok(Attempt { events: events.to_vec(), inferred_faults, was_applied, case, trial })
    }

    fn yaml(&self, inferred_faults: &[InferredFault]) -> YamlWriter {
        let mut yaml = self.base.yaml(&inferred_faults.iter().map(|it| it.fault.clone()).collect::<Vec<_>>());
        let stated = self
            .run
            .origin
            .iter()
            .filter(|_| self.draft.is_none())
            .flat_map(|it| it.case["expected"].as_object());
        for (check, value) in stated.flatten().filter(|(check, _)| *check != "command") {
            yaml.fields.entry("expected").or_insert(Value::Null)[check] = value.clone();
        }
        yaml
    }

    fn finish(&mut self, Attempt { inferred_faults, case, trial, .. }: Attempt) -> Promotion {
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
        yaml.drop_notes("goal");
        if self.base.learnt_goal.is_some() {
            yaml.note(&["goal"], "guess: what the run's writes do when each is made once and nothing fails");
        }
        for (old, new) in &self.borrowed {
            yaml.note(&["world"], &format!("guess: {new} stands for the trace's {old}"));
        }
        for (fault, guess) in inferred_faults.iter().filter_map(|it| Some((&it.fault, it.guess?))) {
            yaml.note(&["inject", fault.keys().0], &format!("guess: {guess}"));
        }
        self.draft.iter().for_each(|draft| draft.annotate(&mut yaml));
        let steps: Vec<Value> = case.proofs[0].steps.iter().map(Step::as_json).collect();
        match trial.verdict {
            Verdict::Fail => yaml.set("proof", json!({"fails": steps})),
            Verdict::Pass => yaml.set("proof", json!({"passes": steps})),
            Verdict::Error | Verdict::Inconclusive => {}
        }
        flaw.inspect(|flaw| yaml.note(&["proof"], &format!("The usual remedy: {}", flaw.remedy)));
        Promotion { yaml, case, trial, faults, warnings: std::mem::take(&mut self.warnings) }
    }

    async fn play(&self, case: Arc<Case>, steps: &[Step]) -> Trial {
        Runner::play_script(case, steps.to_vec(), Settings::DEFAULT.timeout(), self.interrupt).await
    }
}
