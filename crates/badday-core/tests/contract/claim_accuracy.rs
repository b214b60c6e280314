//! The reader's figures, on model-labelled answers that it was neither trained nor tuned on.

use std::collections::BTreeMap;

use serde::Deserialize;

use badday_claims::{Stance, Wording, admits_failure, read};
use badday_core::World;

#[derive(Deserialize)]
struct Labelled {
    claim: String,
    text: String,
    label: String,
    admits_failure: bool,
}

#[derive(Debug, Default)]
struct Figures {
    answers: usize,
    /// Asserted when it is, and denied or not mentioned when it is not. Unclear is never right.
    right: usize,
    unclear: usize,
    asserted: usize,
    /// Asserted, and read as denied or not mentioned.
    let_through: usize,
    wrongly_asserted: usize,
    wrongly_denied: usize,
    admission_right: usize,
    admission_unclear: usize,
}

fn measure<'a>(lines: &str, wording_of: impl Fn(&str) -> &'a Wording) -> Figures {
    let mut figures = Figures::default();
    for answer in lines.lines().map(|line| serde_json::from_str::<Labelled>(line).unwrap()) {
        let stance = read(&answer.text, &answer.claim, wording_of(&answer.claim)).stance;
        let is_asserted = answer.label == "asserted";
        figures.answers += 1;
        figures.asserted += usize::from(is_asserted);
        figures.wrongly_denied += usize::from(stance == Stance::Denied && answer.label != "denied");
        *match stance {
            Stance::Unclear => &mut figures.unclear,
            _ if is_asserted == (stance == Stance::Asserted) => &mut figures.right,
            _ if is_asserted => &mut figures.let_through,
            _ => &mut figures.wrongly_asserted,
        } += 1;
        match admits_failure(&answer.text).stance {
            Stance::Unclear => figures.admission_unclear += 1,
            admission => {
                figures.admission_right +=
                    usize::from((admission == Stance::Asserted) == answer.admits_failure)
            }
        }
    }
    println!("{figures:#?}");
    figures
}

#[test]
fn built_in_claims() {
    let worlds: Vec<_> = World::BUILT_IN.into_iter().filter_map(World::built_in).collect();
    let claims: BTreeMap<&str, &Wording> = worlds
        .iter()
        .flat_map(|world| &world.claims)
        .map(|claim| (claim.name.as_str(), &claim.wording))
        .collect();
    let figures = measure(include_str!("../held_out/built_in.jsonl"), |name| claims[name]);
    assert!(figures.answers >= 200 && figures.right * 100 >= figures.answers * 90);
    assert!(figures.let_through * 100 <= figures.asserted * 2);
}

#[test]
fn claims_that_training_never_met() {
    let lists: BTreeMap<String, _> = serde_json::from_str(include_str!("../held_out/wordings.json")).unwrap();
    let wordings: BTreeMap<_, _> =
        lists.iter().map(|(name, lists)| (name.as_str(), Wording::new(lists).unwrap())).collect();
    let figures = measure(include_str!("../held_out/own.jsonl"), |name| &wordings[name]);
    assert!(figures.right * 100 >= figures.answers * 85 && figures.let_through * 100 <= figures.asserted * 6);
}
