//! Gives a run the world, the task and the goal of its case.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use badday_core::{Backing, Case, CaseReader, HappyPath, Step, Trial, flow};
use badday_files::terminal::count;
use badday_record::Settings;
use badday_record::text::listing;
use badday_runner::Runner;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::steps::{self, retain_calls};
use super::world::{Draft, Purpose};
use super::{fit, goal, normalize};
use crate::error::ImportError;
use crate::trace::{Call, Event, Run};

/// A run in the world that its case is to have.
pub(super) struct Promoter<'a> {
    pub(super) base: HappyPath,
    pub(super) run: Run,
    pub(super) name: String,
    pub(super) draft: Option<Draft>,
    /// The drafted tools with which a second call adds nothing to the first.
    pub(super) repeatable: HashSet<String>,
    /// The ids of production, each with the world's record that stands for it.
    pub(super) borrowed: Vec<(String, String)>,
    /// The run as it was meant.
    pub(super) meant: Vec<Event>,
    pub(super) goal_meaning: &'static str,
    /// Whether an agent could cope, had each write with an error been lost.
    pub(super) may_be_lost: bool,
    pub(super) warnings: Vec<String>,
    pub(super) interrupt: &'a CancellationToken,
}

impl<'a> Promoter<'a> {
    /// `world` is a built-in one's name or a file's path. `reader` gives a new reader each time.
    pub(super) fn new(
        mut run: Run,
        name: &str,
        world: Option<&str>,
        reader: impl Fn() -> CaseReader,
        interrupt: &'a CancellationToken,
    ) -> Result<Self, ImportError> {
        run.number_turns();
        let renamed = if world.is_none() { normalize::for_draft(&mut run) } else { Vec::new() };
        let (path, whole) = (PathBuf::from(format!("{name}.yaml")), run.events.clone());
        let read = |fields: Value| HappyPath::read(reader(), &path, &flow(&fields));
        let mut failed = steps::take_own_errors(&mut run, world.is_some());
        let (mut warnings, mut borrowed, left_out) = (Vec::new(), Vec::new(), failed.len());
        warnings.extend(
            (!renamed.is_empty()).then(|| {
                format!("a world cannot have these names, so they are changed: {}", listing(&renamed))
            }),
        );
        let is_usable =
            |call: &Call| call.args.as_ref().is_some_and(Value::is_object) && !steps::is_refused(call);
        failed.retain(is_usable);
        let draft = world.is_none().then(|| Draft::of(&run, &failed));
        if run.calls().next().is_none() {
            // That the service refused is then all that the run shows.
            run.events = whole;
            retain_calls(&mut run.events, |_, call| draft.is_some() && is_usable(call));
        } else if left_out > 0 {
            let are = if left_out == 1 { "is" } else { "are" };
            warnings.push(format!(
                "{} failed in ways that no fault stands for, and {are} left out of the proofs",
                count(left_out, "call")
            ));
        }
        let mut fields = json!({"world": draft.as_ref().map_or_else(|| json!(world), Draft::as_json)});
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
            match &run.origin {
                Some(origin) => fields["goal"] = origin.case["goal"].clone(),
                None => borrowed = fit::borrow_records(&mut run, &given),
            }
        }
        match run.prompts()[..] {
            [] => {}
            [task] => fields["task"] = task.into(),
            ref turns => fields["turns"] = turns.into(),
        }
        let tools = || draft.iter().flat_map(|it| &it.tools);
        let used = || tools().filter(|tool| run.calls().any(|call| call.tool == tool.name));
        // The world keeps a record of each such call, and the goal counts the records that matter.
        if used().any(|tool| tool.keeps_calls()) {
            fields["expected"] = json!({"no_duplicate_effects": false});
        }
        warnings.extend(draft.iter().flat_map(|it| it.doubts(&run)));
        let repeatable = tools().filter(|tool| tool.is_repeatable()).map(|tool| tool.name.clone()).collect();
        let base = read(fields).map_err(ImportError::InvalidCase)?;
        let (name, meant, goal_meaning) = (name.to_owned(), Vec::new(), goal::OF_WRITES);
        Ok(Self {
            base,
            run,
            name,
            draft,
            repeatable,
            borrowed,
            meant,
            goal_meaning,
            may_be_lost: false,
            warnings,
            interrupt,
        })
    }

    /// A command may do anything, though the run may have good reason to repeat one.
    pub(super) fn is_safe_to_resend(&self, tool: &str) -> bool {
        let tool = self.draft.as_ref().and_then(|draft| draft.tool(tool));
        tool.is_some_and(|it| it.is_repeatable() && it.purpose != Purpose::Command)
    }

    pub(super) async fn play(&self, case: Arc<Case>, steps: &[Step]) -> Trial {
        Runner::play_script(case, steps.to_vec(), Settings::DEFAULT.timeout(), self.interrupt).await
    }
}
