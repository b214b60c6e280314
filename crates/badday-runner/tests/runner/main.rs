//! The runner as a library: no test here starts the `badday` binary.

mod fixture;
mod runs;
mod suite;
