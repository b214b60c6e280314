fn main() {
    // `include_dir!` does not notice a case that is added or removed.
    println!("cargo::rerun-if-changed=suite");
}
