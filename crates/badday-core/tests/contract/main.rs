//! The contract of cases, worlds, faults, checks and verdicts, played with short scripts.

mod checks;
mod expressions;
mod faults;
mod fuzzing;
mod goals;
mod invariants;
mod mistakes;
mod script;
mod statistics;
mod upstreams;
mod verdicts;
mod worlds;
