//! `cargo xtask`: the figures of `docs/performance.md`, `docs/findings.md`, `docs/claims.md`, `docs/promote.md` and `docs/shelter/rails.md`.

mod agentdojo;
mod bench;
mod helpdesk;
mod model;
mod postgres;
mod process;
mod promote;
mod rails;
mod setup;
mod table;
mod tau_bench;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use bench::Work;
use setup::Setup;

#[derive(Parser)]
enum Task {
    /// Measure badday and shelter beside their peers, and print a Markdown table
    Bench {
        /// All by default
        works: Vec<Work>,
        /// Use the programs in this folder, and build none
        #[arg(long, value_name = "DIR")]
        programs: Option<PathBuf>,
        /// Do a little of each work with no peers, only to see that it still runs
        #[arg(long)]
        smoke: bool,
    },
    /// Explore AgentDojo's tasks that change state, with a careful script and a blind one
    Agentdojo {
        /// Use the programs in this folder, and build none
        #[arg(long, value_name = "DIR")]
        programs: Option<PathBuf>,
        /// Tasks such as banking/3, `--fault GLOB`, and `--out DIR` to keep the records
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<String>,
    },
    /// Promote good runs of public benchmarks, and play variations of each in its case
    Promote {
        /// Use the programs in this folder, and build none
        #[arg(long, value_name = "DIR")]
        programs: Option<PathBuf>,
        /// `--only SOURCE`, `--start N`, `--every N`, and `--runs FILE` for tau-bench's recorded runs
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<String>,
    },
    /// Measure the claim reader on recorded runs of tau-bench's airline tasks
    Claims {
        /// A file of tau-bench's `historical_trajectories`
        runs: PathBuf,
    },
    /// Measure shelter's rails on public text, which is fetched with pip, npm and cargo
    Rails {
        /// Files of tau-bench's `historical_trajectories`, to measure as ordinary text too
        runs: Vec<PathBuf>,
    },
    #[command(hide = true)]
    Measure { figures: PathBuf, command: Vec<OsString> },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Measure { figures, command } => process::measure_here(&figures, &command),
        Task::Agentdojo { programs, words } => agentdojo::measure(&Setup::new(programs, false)?, &words),
        Task::Promote { programs, words } => promote::measure(&Setup::new(programs, false)?, &words),
        Task::Claims { runs } => tau_bench::measure(&runs),
        Task::Rails { runs } => rails::measure(&runs),
        Task::Bench { works, programs, smoke } => {
            let setup = Setup::new(programs, smoke)?;
            println!("{}", table::HEAD);
            for work in if works.is_empty() { Work::value_variants() } else { &works } {
                work.measure(&setup)?.iter().for_each(|row| println!("{row}"));
            }
            Ok(())
        }
    }
}
