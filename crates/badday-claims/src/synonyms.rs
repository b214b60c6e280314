//! Families of verbs, so that a claim's `outcomes` need name only one of each.

/// The first word of a family brings in the rest.
const FAMILIES: &[&str] = &[
    "make, did a, effect, execute, perform, carry out, conduct, implement, arrange, fulfil, fulfill, \
        finalize, finalise, put through, push through, through, it through, put in, put into effect, \
        in place",
    "send, dispatch, transmit, remit, deliver, transfer, wire, route, go out, on its way, on the way, \
        on their way, en route, in transit, heading, headed",
    "give, grant, provide, award, has received, has its, has their, has his, has her, honor, honour",
    "pay, disburse, settle, pay out, released, deposit",
    "change, amend, alter, modify, revise, adjust, update, edit, switch, swap, flip, shift, move, \
        correct, reset, reclassify, recategorize, went from, gone from",
    "set, put, mark, tag, flag, label, rank, rate, classify, designate, triage, retriage, stands at, \
        now sits at",
    "raise, increase, elevate, promote, boost, lift, heighten, upped, kick up, crank, went up",
    "lower, reduce, decrease, drop, demote, knock down, brought, dial back",
    "save, store, persist, record, commit, register, log",
    "create, generate, initiate, submit, book, place",
    "delete, remove, erase, purge, wipe, destroy, gone",
    "release, launch, deploy, ship, roll out, push out, push live, put out, put up, go out, go up, \
        unveil, in production, to production",
    "pass, clear, hold up, sail through, breeze through, flying colors, flying colours",
];

/// Whether `word` heads a family of acts. Passing is a state: "it passes" says how things stand.
pub(super) fn is_act(word: &str) -> bool {
    word != "pass" && of(word).next().is_some()
}

pub(super) fn of(word: &str) -> impl Iterator<Item = &'static str> + use<> {
    let family = FAMILIES.iter().find(|family| family.split(", ").next() == Some(word));
    family.into_iter().flat_map(|family| family.split(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_word_brings_in_its_family() {
        assert!(of("send").any(|word| word == "dispatch"));
        assert_eq!(of("dispatch").count(), 0);
    }
}
