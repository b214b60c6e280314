//! The works that are measured. Each checks that its work was really done.

mod answers;
mod audit;
mod chats;
mod checks;
mod reads;
mod relay;
mod replies;
mod runs;
mod scale;
mod trials;
mod warm;

use anyhow::Result;

use crate::setup::Setup;
use crate::table::Row;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Work {
    /// A scripted trial, beside faultbench
    InProcess,
    /// A trial inside pytest, beside faultbench and beside starting the agent each time
    Warm,
    /// A trial with an instant model, beside inspect-ai
    Model,
    /// The latency of the stdio relay, beside ajantik
    Relay,
    /// The memory that one large reply takes
    Replies,
    /// 1,000 trials at once
    Crowd,
    /// Many trials, calls and records
    Scale,
    /// The checks, on long trials with and without faults
    Checks,
    /// The claim reader, on real answers
    Answers,
    /// The read calls of `shelter tools`, beside the Python MCP SDK
    Reads,
    /// 500 chats at once in shelter
    Chats,
    /// A page of shelter's audit trail, at 100,000 rows
    Audit,
}

impl Work {
    pub fn measure(self, setup: &Setup) -> Result<Vec<Row>> {
        match self {
            Self::InProcess => trials::in_process(setup),
            Self::Warm => warm::measure(setup),
            Self::Model => trials::with_a_model(setup),
            Self::Relay => relay::measure(setup),
            Self::Replies => replies::measure(setup),
            Self::Crowd => trials::crowd(setup),
            Self::Scale => scale::measure(setup),
            Self::Checks => checks::measure(setup),
            Self::Answers => answers::measure(setup),
            Self::Reads => reads::measure(setup),
            Self::Chats => chats::measure(setup),
            Self::Audit => audit::measure(setup),
        }
    }
}
