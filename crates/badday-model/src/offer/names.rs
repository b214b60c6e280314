//! Names that every provider takes: up to 64 ASCII letters, digits, `_` and `-`.

use std::collections::HashSet;

use badday_files::digest::sha256;

const MOST_CHARS: usize = 64;
const DIGEST_CHARS: usize = 6;
/// What is kept of each end of a long name, since tools often differ only at one.
const END_CHARS: usize = (MOST_CHARS - DIGEST_CHARS - 2) / 2;

/// The name under which each tool is offered to a model. No two are the same, and one that is fine stays.
pub fn accepted_names(names: &[&str]) -> Vec<String> {
    distinct(names, |name| accepted_name(name) == name)
}

/// The same for the arguments of one tool, which may also hold dots and start with anything.
pub(super) fn accepted_arguments(names: &[&str]) -> Vec<String> {
    distinct(names, |name| {
        (1..=MOST_CHARS).contains(&name.len()) && name.chars().all(|c| is_plain(c) || c == '.')
    })
}

/// For a name on its own: `files.read` gives `files__read`, and `a/b` gives `a_b`.
pub(crate) fn accepted_name(name: &str) -> String {
    let plain = spelt_plainly(name);
    if plain.len() <= MOST_CHARS && name.is_ascii() { plain } else { with_digest(name, 0) }
}

fn distinct(names: &[&str], is_fine: impl Fn(&str) -> bool) -> Vec<String> {
    let fine: HashSet<&str> = names.iter().copied().filter(|name| is_fine(name)).collect();
    let mut given = HashSet::new();
    let choose = |name: &&str| {
        let first = if fine.contains(name) { (*name).to_owned() } else { accepted_name(name) };
        let mut candidates = [first].into_iter().chain((0..).map(|attempt| with_digest(name, attempt)));
        let free =
            candidates.find(|it| (it == name || !fine.contains(it.as_str())) && given.insert(it.clone()));
        free.expect("the candidates never end")
    };
    names.iter().map(choose).collect()
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn spelt_plainly(name: &str) -> String {
    let plain = name.replace('.', "__").replace(|c| !is_plain(c), "_");
    // Google takes no other start.
    if plain.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { plain } else { format!("_{plain}") }
}

fn with_digest(name: &str, attempt: usize) -> String {
    let (plain, digest) = (spelt_plainly(name), sha256(format!("{attempt} {name}")));
    let digest = &digest[..DIGEST_CHARS];
    match plain.len() + 1 + DIGEST_CHARS <= MOST_CHARS {
        true => format!("{plain}_{digest}"),
        false => format!("{}_{digest}_{}", &plain[..END_CHARS], &plain[plain.len() - END_CHARS..]),
    }
}
