//! The figures of a measured program are its own.

use std::process::Command;

fn measure(script: &str) -> Option<(f64, f64)> {
    let figures = tempfile::NamedTempFile::new().unwrap();
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.arg("measure").arg(figures.path()).args(["--", "sh", "-c", script]).output().unwrap();
    serde_json::from_reader(figures).ok()
}

#[test]
fn peak_memory_is_in_bytes_and_a_crash_gives_no_figures() {
    let (_, idle) = measure("true").unwrap();
    let (_, busy) = measure("dd if=/dev/zero of=/dev/null bs=100000000 count=1").unwrap();
    assert!(idle < 30e6 && (100e6..130e6).contains(&busy), "{idle} {busy}");
    assert_eq!(measure("exit 3"), None);
}
