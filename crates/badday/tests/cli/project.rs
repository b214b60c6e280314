//! A throwaway folder in which the binary runs.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_badday");

/// A case that an agent with no tools can pass, by answering `ok`.
pub const SAYS_OK: &str = "world: billing\ntask: Say ok.\nexpected: {assert: [answer == 'ok']}";

/// Says `ok` where its argument has a `p`, counting its starts in a file. It is wrong at `f`, and crashes at `c`.
const PATTERN_AGENT: &str = r#"echo >> starts
case $(echo "$1" | cut -c $(( ($(wc -l < starts) - 1) % ${#1} + 1 ))) in p) echo ok;; f) echo no;; *) exit 1;; esac"#;

pub struct Project(TempDir);

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Finished {
    #[track_caller]
    pub fn expect(&self, code: i32, text: &str) {
        let output = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.code == code && output.contains(text),
            "wanted {code} and {text:?}, got {}:\n{output}",
            self.code
        );
    }
}

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With the text in `case.yaml`.
    pub fn with_case(text: &str) -> Self {
        let project = Self::new();
        project.write("case.yaml", text);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Waits until an agent has written a whole line to the file.
    pub fn await_line(&self, name: &str) -> String {
        let started = Instant::now();
        while !fs::read_to_string(self.path(name)).is_ok_and(|text| text.ends_with('\n')) {
            assert!(started.elapsed() < Duration::from_secs(60), "{name} was never written");
            std::thread::sleep(Duration::from_millis(10));
        }
        self.read(name).trim().to_owned()
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        std::os::unix::process::CommandExt::arg0(&mut command, "badday");
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn badday(&self, line: &str) -> Finished {
        self.command(line).output().unwrap().into()
    }

    /// Runs `case.yaml` into `out`, with a shell script as the agent.
    pub fn script_command(&self, flags: &str, script: &str) -> Command {
        let mut command = self.command(&format!("run case.yaml --out out {flags} -- sh -c"));
        command.arg(script);
        command
    }

    pub fn run_script(&self, flags: &str, script: &str) -> Finished {
        self.script_command(flags, script).output().unwrap().into()
    }

    /// Runs `badday run` with an agent whose trials pass, fail and crash as `pattern` says, round and round.
    pub fn run_pattern(&self, words: &str, pattern: &str) -> Finished {
        self.write("agent.sh", PATTERN_AGENT);
        self.write("starts", "");
        self.badday(&format!("run {words} -- sh agent.sh {pattern}"))
    }

    pub fn trials(&self) -> Vec<Value> {
        self.trials_in("out")
    }

    pub fn trials_in(&self, folder: &str) -> Vec<Value> {
        self.read(&format!("{folder}/trials.jsonl"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn trial(&self) -> Value {
        let [trial] = self.trials().try_into().unwrap();
        trial
    }

    pub fn run_json(&self) -> Value {
        self.run_json_in("out")
    }

    pub fn run_json_in(&self, folder: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{folder}/run.json"))).unwrap()
    }
}

pub fn failed_checks(trial: &Value) -> Vec<&str> {
    let failed = trial["checks"].as_array().unwrap().iter().filter(|check| check["verdict"] == "fail");
    failed.map(|check| check["name"].as_str().unwrap()).collect()
}
