//! Tests a case with no agent: an idle one must not pass it, and each proof must get its verdict.

use std::sync::Arc;

use badday_core::{Case, CheckResult, Ending, Step, Trial, Verdict};
use badday_record::{Settings, split_output};
use tokio_util::sync::CancellationToken;

use crate::runner::Runner;

pub enum Finding {
    /// The world broke, which is no mistake in the case. No proof was played.
    Outage {
        cause: String,
    },
    /// Its functions run only inside an agent, so nothing was played.
    NeedsAgent,
    IdleAgentPasses,
    /// So an agent that gives up at the fault passes.
    IdleAgentMeetsEveryCheck,
    /// One that no work of an agent would mend.
    BrokenCondition {
        evidence: String,
    },
    /// A project's tests fail before the agent has worked, as they should if the task is to fix them.
    TestsFail {
        output: String,
    },
    /// `proof` is an index into the case's proofs.
    WrongProof {
        proof: usize,
        trial: Box<Trial>,
    },
}

pub async fn validate(case: &Arc<Case>, interrupt: &CancellationToken) -> Vec<Finding> {
    if case.world.functions().is_some() {
        return vec![Finding::NeedsAgent];
    }
    let play = async |steps: &[Step]| {
        Runner::play_script(case.clone(), steps.to_vec(), Settings::DEFAULT.timeout(), interrupt).await
    };
    let idle = play(&[]).await;
    if let Ending::Outage(cause) = idle.ending {
        return vec![Finding::Outage { cause }];
    }
    let mut findings = Vec::new();
    let unmet: Vec<&CheckResult> =
        idle.checks.iter().filter(|check| check.verdict != Verdict::Pass).collect();
    if idle.verdict == Verdict::Pass {
        findings.push(Finding::IdleAgentPasses);
    } else if unmet.is_empty() {
        findings.push(Finding::IdleAgentMeetsEveryCheck);
    }
    for check in unmet {
        let (evidence, output) = split_output(&check.evidence);
        if case.world.is_observed() && check.has_broken_condition {
            findings.push(Finding::BrokenCondition { evidence: evidence.to_owned() });
        }
        if check.name == "task_done" && !output.is_empty() {
            findings.push(Finding::TestsFail { output: output.to_owned() });
        }
    }
    for (index, proof) in case.proofs.iter().enumerate() {
        let trial = play(&proof.steps).await;
        if trial.verdict != proof.verdict {
            findings.push(Finding::WrongProof { proof: index, trial: Box::new(trial) });
        }
    }
    findings
}
