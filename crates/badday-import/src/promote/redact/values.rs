//! Replaces whole values: secrets, addresses, numbers and dates.

use std::collections::BTreeMap;

use badday_redact::{Kind as Found, is_redacted, stand_in};

/// A shorter secret is too likely to be ordinary text somewhere else.
const SHORTEST_SECRET: usize = 3;
/// A shorter value goes only where it is a whole word.
const SHORTEST_IN_A_WORD: usize = 6;
/// A shorter detail goes only in its own capitals, and a shorter number only from its field.
const SHORTEST_DETAIL: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Secret,
    Token,
    Email,
    Phone,
    Card,
    Address,
    Detail,
}

impl From<Found> for Kind {
    fn from(found: Found) -> Self {
        match found {
            Found::Secret => Self::Secret,
            Found::Token => Self::Token,
            Found::Email => Self::Email,
            Found::Phone => Self::Phone,
            Found::Card => Self::Card,
            Found::IpAddress => Self::Address,
            Found::BankAccount | Found::NationalId => Self::Detail,
        }
    }
}

#[derive(Default)]
pub(super) struct Values {
    /// Each value that is to go, with its stand-in.
    found: BTreeMap<String, (Kind, String)>,
    /// How many of each kind there are. Another spelling of a value does not count.
    pub(super) counts: BTreeMap<Kind, usize>,
}

impl Values {
    pub(super) fn add(&mut self, kind: Kind, value: &str) {
        let is_too_short = value.trim().is_empty() || (kind <= Kind::Token && value.len() < SHORTEST_SECRET);
        if is_too_short || is_redacted(value) || self.stand_in(kind, value).is_some() {
            return;
        }
        let number = *self.counts.entry(kind).and_modify(|count| *count += 1).or_insert(1);
        // From the ranges that are kept for examples, so that a tool which checks a shape still takes them.
        let stand_in = match kind {
            Kind::Secret => stand_in(number),
            Kind::Token => format!("token{number}"),
            Kind::Email => format!("person{number}@example.com"),
            Kind::Phone => format!("+1 202 555 {:04}", 100 + number),
            Kind::Card => format!("[card {number}]"),
            Kind::Address => format!("192.0.2.{number}"),
            Kind::Detail => format!("[personal {number}]"),
        };
        for spelling in spellings(kind, value) {
            self.found.entry(spelling).or_insert((kind, stand_in.clone()));
        }
    }

    /// The one that the value has, if it is known, perhaps as another kind.
    pub(super) fn stand_in(&self, kind: Kind, value: &str) -> Option<&String> {
        let folded = || self.found.get(&key(kind, value));
        self.found
            .get(value)
            .or_else(folded)
            .or_else(|| self.found.get(&key(Kind::Email, value)).filter(|it| it.0 == Kind::Email))
            .map(|it| &it.1)
    }

    /// In one pass, so that no stand-in is changed again. `rest` changes the text between the values.
    pub(super) fn swap(&self, text: &str, rest: impl Fn(&str) -> String) -> String {
        let lower = text.to_ascii_lowercase();
        let places = self.found.iter().flat_map(|(value, (kind, stand_in))| {
            let within = if ignores_case(*kind, value) { &lower } else { text };
            let ranges = within.match_indices(value.as_str()).map(|(at, _)| at..at + value.len());
            ranges
                .filter(|it| stands_alone(*kind, &text[..it.start], value, &text[it.end..]))
                .map(move |it| (it, stand_in))
        });
        let mut places: Vec<_> = places.collect();
        places.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut swapped, mut done) = (String::new(), 0);
        for (range, stand_in) in places {
            if range.start >= done {
                swapped += &(rest(&text[done..range.start]) + stand_in);
                done = range.end;
            }
        }
        swapped + &rest(&text[done..])
    }

    /// Whether a JSON number that is written so can be nothing else. Four digits may be an amount.
    pub(super) fn is_private_number(&self, written: &str) -> bool {
        self.found
            .get(written)
            .is_some_and(|(kind, _)| *kind != Kind::Detail || written.len() > SHORTEST_DETAIL)
    }
}

fn ignores_case(kind: Kind, value: &str) -> bool {
    kind == Kind::Email || (kind == Kind::Detail && value.len() >= SHORTEST_DETAIL)
}

fn key(kind: Kind, value: &str) -> String {
    if ignores_case(kind, value) { value.to_ascii_lowercase() } else { value.to_owned() }
}

/// A person writes a date or a long number in other ways than a record has it.
fn spellings(kind: Kind, value: &str) -> Vec<String> {
    let mut all = vec![key(kind, value)];
    if let Some(date) =
        value.get(..10).and_then(|it| it.parse::<jiff::civil::Date>().ok()).filter(|_| kind == Kind::Detail)
    {
        let days = ["%-d", "%d", "%-dst", "%-dnd", "%-drd", "%-dth"];
        let worded =
            days.iter().flat_map(|day| ["%B", "%b"].map(|month| (day, month))).flat_map(|(day, month)| {
                [format!("{month} {day}, %Y"), format!("{month} {day} %Y"), format!("{day} {month} %Y")]
            });
        let numbered = ["%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%-m/%-d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%Y"];
        let formats = worded.chain(numbered.map(str::to_owned));
        all.extend(formats.map(|format| date.strftime(&format).to_string().to_ascii_lowercase()));
    }
    let digits: String = value.chars().filter(char::is_ascii_digit).collect();
    if matches!(kind, Kind::Card | Kind::Phone) && digits.len() > 8 {
        all.push(digits);
    }
    all
}

fn stands_alone(kind: Kind, before: &str, value: &str, after: &str) -> bool {
    // Chinese and Japanese put no space between words.
    let is_of_a_word = |c: char| c.is_numeric() || c.is_lowercase() || c.is_uppercase();
    let is_whole = !before.ends_with(is_of_a_word) && !after.starts_with(is_of_a_word);
    if kind != Kind::Detail {
        return is_whole || value.len() >= SHORTEST_IN_A_WORD;
    }
    if value.len() <= SHORTEST_DETAIL && value.bytes().all(|it| it.is_ascii_digit()) {
        let joins = ['-', '.', '/', ':'];
        let is_digit = |c: char| c.is_ascii_digit();
        let goes_on = after.strip_prefix(joins).is_some_and(|it| it.starts_with(is_digit))
            || before.strip_suffix(joins).is_some_and(|it| it.ends_with(is_digit));
        return is_whole && value.len() == SHORTEST_DETAIL && !goes_on && !before.ends_with(['$', '€', '£']);
    }
    // "no" and "A" are words, where `NO` is a country.
    is_whole
        && (value.len() >= SHORTEST_DETAIL
            || (value.len() > 1 && value.contains(|c: char| !c.is_lowercase())))
}
