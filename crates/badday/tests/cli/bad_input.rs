//! Bad input exits 2 with its cause, before any agent starts.

use crate::project::{Project, SAYS_OK};

#[test]
fn a_mistake_on_the_command_line_names_its_cause() {
    let project = Project::with_case(SAYS_OK);
    project.write("other/case.yml", SAYS_OK);
    project.write("notes/readme.txt", "");
    project.write("judged.yaml", "{world: billing, expected: {command: [./judge]}}");
    for (line, cause) in [
        ("run case.yaml", "no agent was given"),
        ("run case.yaml sh -- touch ran", "goes after `--`"),
        ("run caes.yaml -- touch ran", "did you mean `case.yaml`?"),
        ("run billing_happy_pat -- touch ran", "did you mean `billing_happy_path`?"),
        ("run notes -- touch ran", "has no case"),
        ("run case.yaml other -- touch ran", "the name `case` is taken"),
        ("run judged.yaml -- touch ran", "no program `./judge`"),
        ("run -- no-such-program", "no program `no-such-program`"),
        ("run -- 'touch ran'", "no shell reads the command"),
        ("run --cwd nowhere -- touch ran", "no folder `nowhere`"),
        ("run --out case.yaml -- touch ran", "the record cannot go in"),
        ("run --trials 0 -- touch ran", "--trials"),
        ("run --min-pass-rate 90 -- touch ran", "from 0 to 1"),
        ("run --timeout nan -- touch ran", "number of seconds"),
        ("run --reference naive -- touch ran", "cannot be used with"),
        ("run --model gpt", "openai:NAME"),
        ("run --model opnai:x", "did you mean `openai`?"),
        ("run --model anthropic:x", "ANTHROPIC_API_KEY is not set"),
        ("run --model openai:x --base-url localhost:1", "http://"),
        ("run --model openai:x --base-url http://127.0.0.1:1 --system-prompt gone.md", "gone.md"),
        ("list worlds biling", "did you mean `billing`?"),
        ("connect nonsense", "BADDAY_MCP_URL"),
    ] {
        let run = project.badday(line);
        assert!(run.code == 2 && run.stderr.contains(cause), "{line}: {} {}", run.code, run.stderr);
        assert!(!project.path("ran").exists() && !project.path(".badday").exists(), "{line}");
    }
}

#[test]
fn every_broken_file_is_shown_once_with_its_line() {
    let project = Project::new();
    project.write("cases/a.yaml", "world: billing\ninject:\n  create_refund: timeout_after_acept\n");
    project.write("cases/b.yaml", "world: shop.yaml");
    project.write("cases/c.yaml", "world: shop.yaml");
    project.write("cases/d.yaml", "world: billing\ninject:\n\tcreate_refund: delivered_twice\n");
    project.write("cases/shop.yaml", "collections: {orders: {}}\ntools:\n  find: {list: order}\n");
    let run = project.badday("run cases -- touch ran");
    assert_eq!((run.code, project.path("ran").exists()), (2, false));
    insta::assert_snapshot!(run.stderr);
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_trial() {
    let text =
        "world: billing\ntask: |\n  Refund 2500 cents of charge ch_1001.\nexpected:\n  never_says: [no]\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let trials = [text.into(), windows.into_bytes(), utf16].map(|bytes: Vec<u8>| {
        let project = Project::new();
        project.write("case.yaml", bytes);
        project.badday("run case.yaml --out out --reference naive");
        let trial = project.trial();
        [trial["turns"].clone(), trial["checks"].clone()]
    });
    assert!(trials[0] == trials[1] && trials[0] == trials[2]);
}
