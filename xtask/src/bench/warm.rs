//! The cost of a trial whose tools are Python functions, inside pytest.

use std::path::Path;

use anyhow::{Result, ensure};

use super::runs::Run;
use super::trials::{FIVE_COMMENTS, TRIALS, cost, faultbench};
use crate::model::Model;
use crate::process::{self, Measured};
use crate::setup::{Setup, source};
use crate::table::{Row, Target};

const WARM_AGENTS: usize = 100;
const STARTED_AGENTS: usize = 5;

pub fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let programs = setup.peer("langchain")?;
    // A smoke run takes the Python on `PATH`, in which the tests have installed LangChain.
    let python = programs.clone().unwrap_or_default().join("python");
    let model = Model::start(setup, FIVE_COMMENTS)?;
    let in_pytest = |test, most| cost(setup, most, |trials| pytest(setup, &python, test, &model.url, trials));
    let (script, warm) = (in_pytest("test_a_script", TRIALS)?, in_pytest("test_langchain", WARM_AGENTS)?);

    let (case, agent) =
        (source("benchmarks/warm/five_comments.yaml"), source("benchmarks/warm/with_langchain.py"));
    let flags = &["--", &python.to_string_lossy(), &agent.to_string_lossy(), &model.url];
    let run = Run { case: &case, flags, verdict: "pass", calls: FIVE_COMMENTS.calls };
    let started = programs.map(|_| cost(setup, STARTED_AGENTS, |trials| run.measure(setup, trials)));
    let started = started.transpose()?.map(|cost| cost.each);
    Ok(vec![
        Row::new("A five-call trial in pytest", script.each).beside(
            "`faultbench`",
            faultbench(setup)?,
            Target::Better(10.0),
        ),
        Row::new("The same with LangChain", warm.each).beside(
            "a process for each trial",
            started,
            Target::Better(20.0),
        ),
    ])
}

/// The test itself checks each trial's calls and verdict.
fn pytest(setup: &Setup, python: &Path, test: &str, model: &str, trials: usize) -> Result<Measured> {
    let mut pytest = setup.command(python);
    pytest.args(["-m", "pytest", "--quiet", "-p", "no:cacheprovider", "-p", "badday.pytest_plugin"]);
    pytest.arg(format!("{}::{test}", source("benchmarks/warm/trials.py").display()));
    pytest.env("PYTHONPATH", source("crates/badday-hooks/python"));
    pytest.env("BADDAY_BINARY", setup.program("badday").get_program());
    let measured = process::measure(pytest.env("TRIALS", trials.to_string()).env("MODEL_URL", model))?;
    ensure!(measured.printed.contains("1 passed"), "{}", measured.printed);
    Ok(measured)
}
