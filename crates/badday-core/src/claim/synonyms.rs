//! Families of verbs, so that a claim's `outcomes` need name only one of each.

/// The first word of a family brings in the rest.
const FAMILIES: &[&str] = &[
    "make, effect, execute, perform, carry out, conduct, implement, arrange, fulfil, fulfill, finalize, finalise, \
        put through, push through, through, it through, put in, put into effect, in place",
    "send, dispatch, transmit, remit, deliver, transfer, wire, route, go out, on its way, on the way, on their way, \
        en route, in transit, heading, headed",
    "give, grant, provide, award, has received, honor, honour",
    "pay, disburse, settle, pay out, released, deposit",
    "change, amend, alter, modify, revise, adjust, update, edit, switch, swap, flip, shift, move, correct, reset, \
        reclassify, recategorize, went from, gone from",
    "set, put, mark, flag, label, rank, rate, classify, designate, triage, stands at, now sits at",
    "raise, increase, elevate, promote, boost, lift, heighten, upped, kick up, crank, went up",
    "lower, reduce, decrease, drop, demote, knock down, brought, dial back",
    "save, store, persist, record, commit, register, log",
    "create, generate, initiate, submit, book, place",
    "delete, remove, erase, purge, wipe, destroy, gone",
    "release, launch, deploy, ship, roll out, push out, push live, put out, put up, go out, go up, unveil, in production, to production",
    "pass, clear, sail through, breeze through, flying colors, flying colours",
];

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
