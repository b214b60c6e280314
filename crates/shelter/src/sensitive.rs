//! Finds secrets and personal data in text, also in text that is still arriving.

use std::sync::LazyLock;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::{Anchored, Input, MatchKind, meta};
use serde_json::Value;

/// What `\b` stands for in the built-in patterns. A DFA can follow an ASCII boundary through any text, and `_` is Markdown.
const EDGE: &str = r"(?:(?-u:\b)|_)";
/// Text that is held back is looked at again only when it has grown by this part of itself, so the work stays linear.
const REGROWTH: usize = 32;

const SECRETS: [&str; 11] = [
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?:[A-Za-z0-9+/=\s]|\\n)*",
    r"\b(?:sk|rk)[-_][A-Za-z0-9_-]{20,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"\b(?:gh[pousr]_|github_pat_|glpat-)[A-Za-z0-9_-]{20,}",
    r"\bxox[abeprs]-[A-Za-z0-9-]{10,}",
    r"\bAIza[A-Za-z0-9_-]{30,}",
    r"\bwhsec_[A-Za-z0-9+/=]{20,}",
    r"\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"\b(?i-u:bearer) [A-Za-z0-9._~+/=-]{20,}",
    r"://[^\s:/@]{0,64}:[^\s/@]{1,128}@",
    // A value with a digit, so that "password: expired" is no secret.
    r#"(?i-u:password|passwd|secret|api[_ -]?key|access[_ -]?token)[\\"'*`]{0,3} ?[:=][ \\"'*`]{0,4}(?:[^\s"'\\]{5,}[0-9]|[^\s"'\\]{0,4}[0-9][^\s"'\\]{5})[^\s"'\\]*"#,
];

const CARD: &str = "[card number]";
const PERSONAL_DATA: [(&str, &str); 8] = [
    ("[email]", r"[A-Za-zÀ-ž0-9._%+-]{1,64}@(?:[A-Za-zÀ-ž0-9-]+\.)+[A-Za-z]{2,}"),
    (
        "[bank account]",
        r"\b[A-Z]{2}[0-9]{2} ?[A-Z0-9]{4} ?[0-9]{4}(?:(?: ?[A-Z0-9]{4}){1,5}(?: ?[A-Z0-9]{1,3})?| ?[0-9]{3})\b",
    ),
    (CARD, r"\b[2-6][0-9]{3}(?:[\p{Zs}-]?[0-9]{4}){3}\b"),
    (CARD, r"\b3[0-9]{3}[\p{Zs}-]?[0-9]{6}[\p{Zs}-]?[0-9]{4,5}\b"),
    ("[national id]", r"\b[0-9]{3}-[0-9]{2}-[0-9]{4}\b"),
    ("[phone]", r"\+[1-9](?:[ .()-]{0,2}[0-9]){7,14}\b"),
    ("[phone]", r"\([0-9]{3}\) ?[0-9]{3}[ .-][0-9]{4}\b"),
    ("[phone]", r"\b[0-9]{3}[ .-][0-9]{3}[ .-][0-9]{4}\b"),
];

/// Patterns, each with the label that stands for its matches.
pub struct Sieve {
    labels: Vec<&'static str>,
    finder: meta::Regex,
    /// Tells whether more text could still make, or lengthen, a match.
    prefixes: DFA,
}

/// One text on its way through a sieve.
pub struct Sifting<'a> {
    sieve: &'a Sieve,
    cache: Cache,
    text: String,
    released: usize,
    scanned: usize,
    first_replacement: Option<usize>,
}

impl Sieve {
    pub fn for_secrets(built_in: bool, own: &[String]) -> Result<Self, String> {
        Self::new(SECRETS.iter().filter(|_| built_in).map(|pattern| ("[secret]", *pattern)), "[secret]", own)
    }

    pub fn for_personal_data(built_in: bool, own: &[String]) -> Result<Self, String> {
        Self::new(PERSONAL_DATA.into_iter().filter(|_| built_in), "[masked]", own)
    }

    fn new(
        built_in: impl Iterator<Item = (&'static str, &'static str)>,
        own_label: &'static str,
        own: &[String],
    ) -> Result<Self, String> {
        let own = own.iter().map(|pattern| (own_label, format!("(?i){pattern}")));
        let (labels, patterns): (Vec<_>, Vec<String>) =
            built_in.map(|(label, pattern)| (label, pattern.replace(r"\b", EDGE))).chain(own).unzip();
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .unicode_word_boundary(true)
            .skip_cache_capacity_check(true);
        Ok(Self {
            labels,
            finder: meta::Regex::new_many(&patterns).map_err(|error| error.to_string())?,
            prefixes: DFA::builder()
                .configure(config)
                .build_many(&patterns)
                .map_err(|error| error.to_string())?,
        })
    }

    pub fn start(&self) -> Sifting<'_> {
        let cache = self.prefixes.create_cache();
        Sifting { sieve: self, cache, text: String::new(), released: 0, scanned: 0, first_replacement: None }
    }

    /// The first match that starts in `starts`, with its label.
    fn find(
        &self,
        text: &str,
        starts: std::ops::Range<usize>,
    ) -> Option<(std::ops::Range<usize>, &'static str)> {
        if starts.is_empty() {
            return None;
        }
        let found = self.finder.find_iter(Input::new(text).range(starts.start..));
        let labelled = found.map(|found| (found.range(), self.labels[found.pattern()]));
        let mut due = labelled.take_while(|(range, _)| range.start < starts.end);
        due.find(|(range, _)| !range.is_empty())
    }

    /// Appends `text[from..]` up to `limit` or the end of a match across it. Gives that end, and where in `out` the first label is.
    fn replace(&self, text: &str, mut from: usize, limit: usize, out: &mut String) -> (usize, Option<usize>) {
        let mut first = None;
        while let Some((range, label)) = self.find(text, from..limit) {
            out.push_str(&text[from..range.start]);
            if label == CARD && !passes_luhn(&text[range.clone()]) {
                // A true one may start inside it. Its first character is ASCII.
                out.push_str(&text[range.start..=range.start]);
                from = range.start + 1;
            } else {
                first.get_or_insert(out.len());
                out.push_str(label);
                from = range.end;
            }
        }
        out.push_str(&text[from..limit.max(from)]);
        (limit.max(from), first)
    }

    pub fn whole(&self, text: &str) -> String {
        let mut out = String::new();
        self.replace(text, 0, text.len(), &mut out);
        out
    }
}

impl Sifting<'_> {
    /// Takes more text, and gives what no later text can change, with its matches replaced.
    pub fn push(&mut self, more: &str) -> String {
        self.text.push_str(more);
        if (self.text.len() - self.scanned) * REGROWTH < self.text.len() - self.released {
            return self.release(self.released);
        }
        self.scanned = self.text.len();
        let starts = self.text[self.released..].char_indices().map(|(at, _)| self.released + at);
        let (dfa, text, cache) = (&self.sieve.prefixes, &self.text, &mut self.cache);
        let open = starts.into_iter().find(|start| is_open(dfa, cache, text, *start).unwrap_or(true));
        self.release(open.unwrap_or(self.text.len()))
    }

    /// Gives the rest.
    pub fn finish(&mut self) -> String {
        self.release(self.text.len())
    }

    /// Where the first label stands in the text that was last given.
    pub fn first_replacement(&self) -> Option<usize> {
        self.first_replacement
    }

    fn release(&mut self, limit: usize) -> String {
        let mut out = String::new();
        (self.released, self.first_replacement) =
            self.sieve.replace(&self.text, self.released, limit, &mut out);
        out
    }
}

/// Whether a match from `start` is undecided at the end of `text`. None if the DFA cannot tell.
fn is_open(dfa: &DFA, cache: &mut Cache, text: &str, start: usize) -> Option<bool> {
    let mut state =
        dfa.start_state_forward(cache, &Input::new(text).range(start..).anchored(Anchored::Yes)).ok()?;
    for byte in text[start..].bytes() {
        state = dfa.next_state(cache, state, byte).ok().filter(|state| !state.is_quit())?;
        if state.is_dead() {
            return Some(false);
        }
    }
    Some(true)
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10)).enumerate();
    let sum: u32 =
        digits.map(|(at, digit)| if at % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 }).sum();
    sum.is_multiple_of(10)
}

/// Changes each text in `value`, keys included.
pub fn map_texts(value: &Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_texts(item, change)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(key, field)| (change(key), map_texts(field, change))).collect())
        }
        Value::Number(number) if change(&number.to_string()) != number.to_string() => {
            change(&number.to_string()).into()
        }
        other => other.clone(),
    }
}

/// With every built-in pattern's matches replaced.
pub fn redact(text: &str) -> String {
    static SIEVES: LazyLock<[Sieve; 2]> = LazyLock::new(|| {
        [Sieve::for_secrets(true, &[]), Sieve::for_personal_data(true, &[])]
            .map(|sieve| sieve.expect("valid"))
    });
    SIEVES[1].whole(&SIEVES[0].whole(text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn secrets_and_personal_data_are_replaced() {
        for (text, redacted) in [
            ("write to a.b+c@example.com.", "write to [email]."),
            ("card 4242 4242 4242 4242, ok", "card [card number], ok"),
            ("call +1 (202) 555-0142 or 202-555-0143", "call [phone] or [phone]"),
            ("IBAN DE89 3704 0044 0532 0130 00", "IBAN [bank account]"),
            ("TKT-2002 4242 4242 4242 4242", "TKT-2002 [card number]"),
            ("_4242424242424242_ 4242\u{a0}4242\u{a0}4242\u{a0}4242", "[card number] [card number]"),
            ("NO93 8601 1117 947, FR14 2004 1010 0505 0001 3M02 606", "[bank account], [bank account]"),
            ("redis://:pw@cache", "redis[secret]cache"),
            ("key sk-test-0123456789abcdefghij!", "key [secret]!"),
            ("postgres://app:pw@db/x", "postgres[secret]db/x"),
            (r#"{"password": "hunter22"}"#, r#"{"[secret]"}"#),
        ] {
            assert_eq!(redact(text), redacted);
        }
    }

    #[test]
    fn ids_dates_and_amounts_are_left_alone() {
        let plain = "TKT-1042 on 2026-03-02 09:00:00, 1,234,567.89 EUR, order 4242424242424241, password: expired, \
            task-0123456789abcdefghijk, prop_0123456789abcdef01234567, 1772442000000, 10.100.200.1";
        assert_eq!(redact(plain), plain);
    }

    #[test]
    fn plain_words_are_released_as_they_come() {
        let sieve = Sieve::for_personal_data(true, &[]).unwrap();
        let mut sifting = sieve.start();
        let given = ["Write to ", "ops@exam", "ple.com now"].map(|more| sifting.push(more));
        assert_eq!(
            (given, sifting.finish()),
            (["Write to ", "", "[email] "].map(String::from), "now".into())
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..ProptestConfig::default() })]

        #[test]
        fn how_text_is_split_makes_no_difference(
            pieces in prop::collection::vec(prop::sample::select(&[
                " ", "é", "x", "-", ".", "@", "ops", "@example.com", "4242", "4242 4242 4242 4242", "+44 20", "7946 0958",
                "sk-", "0123456789abcdefghij", "password: ", "ACCT-12", "3", "\n",
            ][..]), 0..14),
            step in 1usize..6,
        ) {
            static SIEVES: LazyLock<[Sieve; 2]> = LazyLock::new(|| {
                [Sieve::for_secrets(true, &[]).unwrap(), Sieve::for_personal_data(true, &[r"\bacct-\d+\b".into()]).unwrap()]
            });
            let text = pieces.concat();
            let letters: Vec<char> = text.chars().collect();
            for sieve in SIEVES.iter() {
                let mut sifting = sieve.start();
                let given: String = letters.chunks(step).map(|chunk| sifting.push(&String::from_iter(chunk))).collect();
                prop_assert_eq!(given + &sifting.finish(), sieve.whole(&text));
            }
        }
    }
}
