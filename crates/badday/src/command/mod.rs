//! One module for each subcommand.

pub mod check;
pub mod compare;
pub mod demo;
pub mod explore;
pub mod init;
pub mod list;
pub mod merge;
pub mod promote;
pub mod regrade;
pub mod report;
pub mod run;
pub mod serve;
