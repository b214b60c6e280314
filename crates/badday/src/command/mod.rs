//! One module for each subcommand.

pub mod check;
pub mod demo;
pub mod init;
pub mod list;
pub mod run;
pub mod serve;
