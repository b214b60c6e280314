//! Reads one entry of `suites` in a project file.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use badday_core::{Gate, Node, Place, Problem};

use super::setting;
use crate::cli::values::{at_least_one, seconds, share};
use crate::selection;

const GATE: [&str; 5] =
    ["min_pass_rate", "min_lower_bound", "min_suite_pass_rate", "max_drop", "max_p95_seconds"];

#[derive(Clone)]
pub struct Suite {
    pub name: String,
    pub trials: Option<NonZeroUsize>,
    pub gate: Gate,
    pub place: Place,
    folder: PathBuf,
    entries: Vec<(String, Place)>,
}

impl Suite {
    pub(super) fn read((name, body): &(Node, Node), folder: &Path) -> Result<Self, Problem> {
        if body.is_null() {
            return Err(name.problem("this suite has no `cases`"));
        }
        if let Some(stray) = GATE.into_iter().find_map(|key| body.get(key)) {
            return Err(stray.problem("this condition goes under `gate`"));
        }
        body.only_keys(&["cases", "trials", "gate"])?;
        let entries =
            body.items_of("cases").iter().map(|word| Ok((word.filled_text()?.to_owned(), word.place())));
        let entries: Vec<_> = entries.collect::<Result<_, Problem>>()?;
        if entries.is_empty() {
            return Err(name.problem("this suite has no `cases`"));
        }
        Ok(Self {
            name: name.filled_text()?.to_owned(),
            trials: setting(body, "trials", at_least_one)?,
            gate: body.optional("gate", read_gate)?.unwrap_or_default(),
            place: body.get("gate").unwrap_or(name).place(),
            folder: folder.to_owned(),
            entries,
        })
    }

    /// Its cases, as a command line would name them.
    pub fn words(&self) -> Result<Vec<PathBuf>, Problem> {
        let each = self.entries.iter().map(|(word, place)| {
            selection::expand(&self.folder, word).map_err(|(message, help)| place.problem(message).help(help))
        });
        Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

fn read_gate(node: &Node) -> Result<Gate, Problem> {
    node.only_keys(&GATE).map_err(|problem| match node.is_map() {
        true => problem,
        false => problem.help("write it like `gate: {min_pass_rate: 0.9}`"),
    })?;
    if let Some((key, _)) = node.entries()?.iter().find(|(_, limit)| limit.is_null()) {
        return Err(key.problem("this condition has no value"));
    }
    let gate = Gate {
        min_pass_rate: setting(node, "min_pass_rate", share)?,
        min_lower_bound: setting(node, "min_lower_bound", share)?,
        min_suite_pass_rate: setting(node, "min_suite_pass_rate", share)?,
        max_drop: setting(node, "max_drop", share)?,
        max_p95_seconds: setting(node, "max_p95_seconds", seconds)?,
    };
    if gate.min_lower_bound == Some(1.0) {
        let problem =
            node.require("min_lower_bound")?.problem("no number of trials brings a lower bound up to 1");
        return Err(problem.help("`min_pass_rate: 1` asks that every trial passes"));
    }
    Ok(gate)
}
