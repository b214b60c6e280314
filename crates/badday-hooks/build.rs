fn main() {
    // `include_dir` does not notice a file that is added.
    for folder in ["python/startup", "python/badday_hook", "node/hook"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
