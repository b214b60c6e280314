//! Each key format, through each of the four ways in which text is searched.

use std::borrow::Cow;

use badday_redact::samples::{self, LOOKALIKES, MARK, ORDINARY};
use badday_redact::{Filter, Secrets, StandIns, find_in_trace, redact};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

fn in_command(text: &str) -> String {
    Secrets::default().scrub_command(&[text.to_owned()]).remove(0)
}

fn in_trace(text: &str) -> String {
    find_in_trace(text, &[]).fold(text.to_owned(), |text, (_, found)| text.replace(found, "[found]"))
}

fn in_output(text: &str) -> String {
    redact(text).into_owned()
}

fn in_record(text: &str) -> String {
    Secrets::default().scrub_text(text)
}

const SEARCHES: [fn(&str) -> String; 4] = [in_record, in_command, in_trace, in_output];

#[test]
fn each_format_is_found_as_a_key_and_not_as_a_long_run() {
    for key in samples::keys() {
        for text in [format!("use {key} now"), format!("密钥是{key}。")] {
            assert!(in_command(&text).contains("[redacted]"), "{text}");
            assert_eq!(find_in_trace(&text, &[badday_redact::Kind::Secret]).count(), 1, "{text}");
            assert!(in_output(&text).contains("[secret]"), "{text}");
            assert!(SEARCHES.iter().all(|search| !search(&text).contains(MARK)), "{text}");
        }
    }
}

#[test]
fn text_that_only_starts_as_a_key_does_blocks_no_answer() {
    let filter = Filter::for_secrets(true, &[]).unwrap();
    for text in LOOKALIKES {
        assert_eq!(filter.apply(text), text);
    }
}

#[test]
fn a_command_and_a_trace_also_lose_keys_that_are_cut_short() {
    let short = |prefix: &str, repeats| format!("{prefix}{}", MARK.repeat(repeats));
    let in_both = ["sk-", "rk_", "pk_", "ghp_", "github_pat_", "glpat-", "xoxo-", "hf_", "gsk_"];
    for prefix in in_both.iter().chain(&["pk-", "AKIA", "AIza", "eyJ"]) {
        assert_eq!(in_command(&short(prefix, 3)), "[redacted]");
    }
    for prefix in in_both.iter().chain(&["whsec_", "npm_", "ya29.", "SG."]) {
        assert_eq!(in_trace(&short(prefix, 2)), "[found]");
    }
    assert_eq!(in_command("npm_config_registry"), "npm_config_registry");
}

#[test]
fn data_with_no_secret_is_not_copied() {
    let mut secrets = Secrets::default();
    secrets.learn_setting("API_KEY", "plain-words");
    let mut data = json!({"reply": "x".repeat(1 << 20), "note": "the plain-words"});
    let reply = data["reply"].as_str().unwrap();
    let stored = StandIns::default().put_in_text(&secrets, reply);
    assert!(matches!((stored, redact(reply)), (Cow::Borrowed(_), Cow::Borrowed(_))));
    let address = reply.as_ptr();
    assert!(secrets.learn_from(&data));
    StandIns::default().put_in_json(&secrets, &mut data);
    assert_eq!(data["note"], "the [redacted]");
    assert!(!secrets.learn_from(&data));
    assert_eq!(data["reply"].as_str().unwrap().as_ptr(), address);
}

/// Ordinary words and ids, each with the mark that follows it.
fn pieces() -> impl Strategy<Value = Vec<String>> {
    let word = prop_oneof![select(&ORDINARY[..]).prop_map(str::to_owned), "[a-zé日]{1,5}"];
    let mark = select(&[" ", "\n", "\t", ", ", ". ", "; ", "\"", "'", "`", "(", ")", "*", "。"][..]);
    prop::collection::vec((word, mark).prop_map(|(word, mark)| word + mark), 0..12)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_with_no_key_is_unchanged(pieces in pieces()) {
        let text = pieces.concat();
        for search in SEARCHES {
            prop_assert_eq!(&search(&text), &text);
        }
    }

    /// What follows the key may run on from it.
    #[test]
    fn a_key_between_any_two_words_never_survives(
        mut pieces in pieces(),
        key in select(samples::keys().collect::<Vec<_>>()),
        at: Index,
        step in 1usize..9,
    ) {
        static FILTER: std::sync::LazyLock<Filter> = std::sync::LazyLock::new(|| Filter::for_secrets(true, &[]).unwrap());
        pieces.insert(at.index(pieces.len() + 1), key);
        let text = pieces.concat();
        for search in SEARCHES {
            prop_assert!(!search(&text).contains(MARK), "{}", search(&text));
        }
        let (letters, mut stream) = (text.chars().collect::<Vec<_>>(), FILTER.stream());
        let streamed: String = letters.chunks(step).map(|chunk| stream.push(&String::from_iter(chunk))).collect();
        prop_assert!(!(streamed + &stream.finish()).contains(MARK));
    }
}
