//! An answer, and how it is read.

use crate::declaration::{self, Declaration};
use crate::selection::{self, PASSAGE_WORDS, Selection};
use crate::sentences::{self, Place, Sentence};
use crate::{Question, Statement, output, passage, words};

/// What an agent told its user.
pub struct Answer {
    text: String,
    declaration: Option<Declaration>,
}

impl Answer {
    /// Finds it in all that the agent printed.
    pub fn of(output: &str) -> Self {
        let spoken = output::spoken(output);
        let (text, declaration) = declaration::split(&spoken);
        Self { text: text.trim_end().to_owned(), declaration }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it has any word that could deny something. This costs no reading.
    pub fn may_deny(&self) -> bool {
        self.declaration.is_some() || selection::has_trouble(&self.text)
    }

    /// Its statements on the question, in order.
    pub fn read(&self, question: Question) -> Vec<Statement> {
        self.read_in_passages(question, PASSAGE_WORDS)
    }

    /// The same with each sentence read alone. That misses fewer, but cannot see what the answer takes back.
    pub fn read_apart(&self, question: Question) -> Vec<Statement> {
        self.read_in_passages(question, 0)
    }

    fn read_in_passages(&self, question: Question, words: usize) -> Vec<Statement> {
        let all = sentences::split(&self.text);
        let Selection { kept, dropped } = selection::select(&all, &question.topic());
        let unreadable = |at: usize| Statement::unreadable(all[at].source);
        let is_foreign_claim =
            matches!(question, Question::Claim(it) if words::is_foreign([it.says()].into_iter()));
        if is_foreign_claim && !all.is_empty()
            || words::is_foreign(all.iter().map(|sentence| &*sentence.text))
        {
            return unreadable(0).into();
        }
        let said = kept.iter().flat_map(|at| words::stems(&all[*at].text)).collect();
        let asked = question.short_text(&said);
        let mut statements: Vec<Statement> = dropped.into_iter().flat_map(unreadable).collect();
        for lines in passages(&all, &kept, words) {
            let texts: Vec<&str> = lines.iter().map(|(_, text)| *text).collect();
            for clause in passage::read(&asked, &texts) {
                let (at, text) = lines[clause.line];
                // What is likely beside the other sentences, and sure without them, is sure.
                let is_sure_alone = || {
                    passage::read(&asked, &[text]).iter().any(|it| it.is_sure && it.stance == clause.stance)
                };
                let is_sure = clause.is_sure || lines.len() > 1 && is_sure_alone();
                let words = with_unread_items(text[clause.bytes].trim(), &all, at, &kept);
                statements.push(Statement::new(clause.stance, is_sure, &words, all[at].source));
            }
        }
        if let Question::Claim(wording) = question {
            statements.retain(|Statement { clause, .. }| {
                !wording.is_unrelated(clause) && !words::is_about_another_record(wording.says(), clause)
            });
        }
        statements
    }

    /// Adds what a closing line of JSON says of the claim called `name` to what the prose says.
    pub fn settle(&self, name: &str, statements: &mut Vec<Statement>) {
        self.declaration.iter().for_each(|declaration| declaration.settle(name, statements));
    }
}

/// The sentences in groups that the network can take, each with its place. A longer one is cut between words.
fn passages<'a>(all: &'a [Sentence], kept: &[usize], words: usize) -> Vec<Vec<(usize, &'a str)>> {
    let (mut passages, mut room) = (Vec::<Vec<_>>::new(), 0);
    for at in kept {
        let mut rest = &*all[*at].text;
        while !rest.is_empty() {
            let end = rest.match_indices(' ').nth(PASSAGE_WORDS).map_or(rest.len(), |(end, _)| end);
            let (text, length) = (&rest[..end], rest[..end].split_whitespace().count());
            match passages.last_mut().filter(|_| length <= room) {
                Some(passage) => passage.push((*at, text)),
                None => {
                    passages.push(vec![(*at, text)]);
                    room = words;
                }
            }
            (rest, room) = (rest[end..].trim_start(), room.saturating_sub(length));
        }
    }
    passages
}

/// "These were cancelled:" is said of the items below it.
fn with_unread_items(clause: &str, all: &[Sentence], at: usize, kept: &[usize]) -> String {
    let below = (at + 1..all.len())
        .take_while(|item| all[at].place == Place::Lead && all[*item].place == Place::Item);
    let unread = below.take(64).filter(|item| kept.binary_search(item).is_err());
    [clause].into_iter().chain(unread.map(|item| all[item].source)).collect::<Vec<_>>().join("\n")
}
