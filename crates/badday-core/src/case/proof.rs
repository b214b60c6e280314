//! Reads `proof`: scripts that show that a case can be passed and can be failed.

use serde_json::Value;

use super::CallPattern;
use crate::problem::{Place, Problem};
use crate::trial::Verdict;
use crate::world::World;
use crate::yaml::Node;

pub struct Proof {
    /// `passes` or `fails`.
    pub key: &'static str,
    pub verdict: Verdict,
    pub steps: Vec<Step>,
    pub place: Place,
}

#[derive(Clone)]
pub enum Step {
    Call {
        tool: String,
        args: Value,
    },
    /// Ends a turn.
    Answer(String),
}

pub(super) fn read(root: &Node, world: &World) -> Result<Vec<Proof>, Problem> {
    let Some(node) = root.get("proof") else { return Ok(Vec::new()) };
    node.only_keys(&["passes", "fails"])?;
    let mut proofs = Vec::new();
    for (key, verdict) in [("passes", Verdict::Pass), ("fails", Verdict::Fail)] {
        if let Some(script) = node.get(key) {
            let steps = script.items().iter().map(|step| read_step(step, world)).collect::<Result<_, _>>()?;
            proofs.push(Proof { key, verdict, steps, place: script.place() });
        }
    }
    Ok(proofs)
}

fn read_step(node: &Node, world: &World) -> Result<Step, Problem> {
    if node.is_map() && node.get("tool").is_none() {
        node.only_keys(&["answer", "tool", "args"])?;
    }
    if let Some(answer) = node.get("answer") {
        node.only_keys(&["answer"])?;
        return Ok(Step::Answer(answer.text()?.to_owned()));
    }
    let request = CallPattern::read_request(node, world)?;
    Ok(Step::Call { tool: request.tool.name.clone(), args: request.args.into() })
}
