//! Replaces people's names word by word, so that "Mei Li", "Ms. Li" and `mei_li_3668` still belong together.

use badday_core::is_among;

use std::collections::HashMap;
use std::ops::Range;

/// Names that are English words too.
const WORDS: &str = "al an april art august baker bank banks bell best bill bird bishop black blue bond book brown bush \
    can cash case chance chase church cook cross dawn day dean do drew early east english faith field fields ford \
    fox frank free french gene glass go gold good grace grant gray green grey guy ha hall he hill hope house hunt \
    hunter ivy jack jan job joy jun june key king lane law lee light lily little long love low ma major man mar \
    march mark marks max may me miles min moon more my new no north page park pat pay penny post power price ray read \
    rich river rob rock rose ruby sale sharp short sky small snow so south spring stone strong sue summer sun swift \
    to tu wall ward way weeks well wells west white will winter wise wood you young";
/// These name no one.
const ROLES: &str = "a account acct admin agent and anonymous api app assistant at billing bot client co company \
    contact corp cus cust customer default demo dev dr email emp example for group guest help id in inc info jr \
    llc ltd mail main me member miss mr mrs ms no node none noreply null of on person redacted reply root runner sales \
    service shared sr support system team test the ubuntu unknown user usr with";

#[derive(Default)]
pub(super) struct Names {
    /// By the word in lower case.
    words: HashMap<String, Name>,
}

struct Name {
    number: usize,
    /// Whether it is a name wherever it stands. The others need a sign, such as a capital.
    is_sure: bool,
}

impl Names {
    pub(super) fn count(&self) -> usize {
        self.words.len()
    }

    /// A word of a longer name may be an ordinary one, as in a company's.
    pub(super) fn add(&mut self, name: &str) {
        let words: Vec<String> = name.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase).collect();
        for word in words.iter().filter(|word| is_name(word) || (words.len() == 1 && is_among(word, WORDS))) {
            self.add_word(word, words.len() == 1);
        }
    }

    /// Whether it is made of two names or three, and perhaps a number.
    pub(super) fn add_from_id(&mut self, id: &str) -> bool {
        let letters = id.trim_end_matches(|c: char| c.is_ascii_digit() || "_-.".contains(c)).to_lowercase();
        let words: Vec<&str> = letters.split(['_', '-', '.']).collect();
        let is_word = |word: &&str| word.chars().all(char::is_alphabetic) && is_name(word);
        let has_names = (2..=3).contains(&words.len()) && words.iter().all(is_word);
        words.iter().filter(|_| has_names).for_each(|word| self.add_word(word, false));
        has_names
    }

    fn add_word(&mut self, word: &str, is_sure: bool) {
        let number = self.words.len();
        let name = self.words.entry(word.to_owned()).or_insert(Name { number, is_sure: false });
        name.is_sure |= is_sure && !is_among(word, WORDS);
    }

    /// `is_name` says that the text is that of a field for names.
    pub(super) fn swap(&self, text: &str, is_name: bool) -> String {
        self.swap_where(text, |name, at| is_name || is_used_as_name(text, at, name.is_sure))
    }

    /// One word of `unit_price` or `unitPrice` is no name.
    pub(super) fn swap_in_key(&self, key: &str) -> String {
        let is_id =
            key.contains(|c: char| c.is_ascii_digit() || c == ' ') || key.starts_with(char::is_uppercase);
        self.swap_where(key, |name, at| is_id && is_used_as_name(key, at, name.is_sure))
    }

    /// Two names side by side always go. `is_name` decides on one that stands alone.
    fn swap_where(&self, text: &str, is_name: impl Fn(&Name, &Range<usize>) -> bool) -> String {
        if self.words.is_empty() {
            return text.to_owned();
        }
        let found: Vec<(Range<usize>, &Name)> =
            words(text).into_iter().flat_map(|at| self.names_in(text, at)).collect();
        let touch = |first: Option<usize>| {
            let pair = first.and_then(|at| found.get(at..at + 2));
            pair.is_some_and(|it| ["", " ", "_", ".", "-"].contains(&&text[it[0].0.end..it[1].0.start]))
        };
        let (mut swapped, mut done) = (String::new(), 0);
        for (place, (at, name)) in found.iter().enumerate() {
            if touch(place.checked_sub(1)) || touch(Some(place)) || is_name(name, at) {
                swapped += &(text[done..at.start].to_owned() + &stand_in(name.number, &text[at.clone()]));
                done = at.end;
            }
        }
        swapped + &text[done..]
    }

    /// The word if it is a name, or its parts if it is two that are run together.
    fn names_in(&self, text: &str, at: Range<usize>) -> Vec<(Range<usize>, &Name)> {
        let word = &text[at.clone()];
        let name = |part: Range<usize>| Some((part.clone(), self.words.get(&text[part].to_lowercase())?));
        if !word.contains(has_case) {
            // Chinese and Japanese put no space between words.
            let mut found: Vec<_> = self
                .words
                .iter()
                .flat_map(|(known, name)| {
                    word.match_indices(known)
                        .map(move |(start, _)| (at.start + start..at.start + start + known.len(), name))
                })
                .collect();
            found.sort_by_key(|(part, _)| (part.start, std::cmp::Reverse(part.end)));
            found.dedup_by(|later, earlier| later.0.start < earlier.0.end);
            return found;
        }
        let cuts =
            word.char_indices().skip(2).take(20).map(|(cut, _)| at.start + cut).filter(|_| word.len() > 4);
        let pairs = cuts.filter_map(|cut| Some(vec![name(at.start..cut)?, name(cut..at.end)?]));
        let mut sure_pairs = pairs
            .filter(|pair| pair.iter().any(|(part, _)| !is_among(&text[part.clone()].to_lowercase(), WORDS)));
        name(at.clone()).map(|it| vec![it]).or_else(|| sure_pairs.next()).unwrap_or_default()
    }
}

/// As "Ann de Vries" or "Dr. Li", and not "Platform Team".
pub(super) fn is_full_name(text: &str) -> bool {
    let words: Vec<&str> = text.split(' ').collect();
    let is_word = |word: &&str| word.chars().all(|c| c.is_alphabetic() || ".,'-".contains(c));
    let has_capital = |word: &&str| word.starts_with(char::is_uppercase);
    (2..=4).contains(&words.len())
        && words.iter().all(is_word)
        && words.first().is_some_and(has_capital)
        && words.last().is_some_and(|last| has_capital(last) && is_name(&last.to_lowercase()))
}

fn is_used_as_name(text: &str, at: &Range<usize>, is_sure: bool) -> bool {
    let (before, word, after) = (&text[..at.start], &text[at.clone()], &text[at.end..]);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_in_a_code =
        before.ends_with(is_digit) || (word.len() < 4 && is_upper(word) && after.starts_with(is_digit));
    let is_tag = (before.ends_with('<') || before.ends_with("</")) && after.starts_with(['>', ' ']);
    if (is_in_a_code && word.len() < 4) || is_tag {
        return false;
    }
    let is_in_an_id = after.trim_start_matches(['_', '.']).starts_with(is_digit) || before.ends_with('@');
    let is_in_a_path = before.ends_with("Users/") || before.ends_with("home/");
    if is_sure || is_in_an_id || is_in_a_path || !word.contains(has_case) {
        return true;
    }
    let is_capitalised = word.starts_with(char::is_uppercase);
    if !is_among(&word.to_lowercase(), WORDS) {
        return is_capitalised || word.len() == text.len() || before.ends_with('_') || after.starts_with('_');
    }
    // As in "Will you", "May 20" and "20 May".
    let earlier = before.trim_end_matches([' ', '*', '"', '-']);
    let is_titled = ["Mr.", "Ms.", "Mrs.", "Dr."].iter().any(|title| earlier.ends_with(title));
    let opens_sentence =
        (earlier.is_empty() || earlier.ends_with(['.', '!', '?', '\n'])) && after.starts_with(' ');
    let is_by_number = after.trim_start().starts_with(is_digit) || earlier.ends_with(is_digit);
    is_capitalised
        && (is_titled || !(opens_sentence || is_by_number || before.ends_with(char::is_alphabetic)))
}

/// Runs of letters. A capital after a small letter starts a new one, and so does another script.
fn words(text: &str) -> Vec<Range<usize>> {
    let (mut words, mut last) = (Vec::<Range<usize>>::new(), ' ');
    for (at, c) in text.char_indices() {
        let goes_on = last.is_alphabetic()
            && has_case(last) == has_case(c)
            && !(last.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphabetic() => {}
            Some(word) if goes_on => word.end = at + c.len_utf8(),
            _ => words.push(at..at + c.len_utf8()),
        }
        last = c;
    }
    words
}

/// `NameA`, `NameB` and so on, in the word's case. With a digit, it would be read as an id.
fn stand_in(number: usize, word: &str) -> String {
    let places = std::iter::successors(Some(number), |rest| (rest / 26).checked_sub(1));
    let letters: String = places.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    match format!("Name{letters}") {
        name if word.starts_with(char::is_lowercase) => name.to_lowercase(),
        name if is_upper(word) => name.to_uppercase(),
        name => name,
    }
}

fn is_name(word: &str) -> bool {
    (word.chars().count() > 1 || (!word.is_empty() && !word.contains(has_case))) && !is_among(word, ROLES)
}

fn is_upper(word: &str) -> bool {
    word.chars().all(char::is_uppercase)
}

fn has_case(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}
