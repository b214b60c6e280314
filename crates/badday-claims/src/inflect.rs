//! English inflection, so that a list needs only one form of each word.

/// Base, simple past and participle.
const IRREGULAR: &str = "go went gone, send sent sent, make made made, give gave given, \
    pay paid paid, repay repaid repaid, run ran run, rerun reran rerun, take took taken, \
    get got gotten, come came come, write wrote written, rewrite rewrote rewritten, \
    find found found, leave left left, keep kept kept, break broke broken, build built built, \
    buy bought bought, sell sold sold, tell told told, say said said, see saw seen, \
    show showed shown, hold held held, lose lost lost, bring brought brought, \
    throw threw thrown, stick stuck stuck, do did done, undo undid undone, set set set, \
    reset reset reset, put put put, cut cut cut, shut shut shut, hit hit hit, \
    freeze froze frozen, withdraw withdrew withdrawn, choose chose chosen, hang hung hung";

fn irregular(word: &str) -> Option<&'static Vec<&'static str>> {
    use std::{collections::HashMap, sync::LazyLock};
    static VERBS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let verbs = IRREGULAR.split(',').map(str::split_whitespace);
        verbs.flat_map(|forms| forms.clone().map(move |form| (form, forms.clone().collect()))).collect()
    });
    VERBS.get(word)
}

pub(super) fn is_past(word: &str) -> bool {
    match irregular(word) {
        Some(forms) => forms[1..].contains(&word) && !matches!(word, "run" | "rerun" | "come"),
        None => word.len() > 3 && word.ends_with("ed") && !word.ends_with("eed"),
    }
}

pub(super) fn is_gerund(word: &str) -> bool {
    word.len() > 5 && word.ends_with("ing") && !word.ends_with("thing") || word == "going"
}

/// Every form of `word`, and some non-words, which no answer contains.
pub(super) fn forms(word: &str) -> Vec<String> {
    let mut forms = vec![word.to_owned()];
    if word.len() < 2 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return forms;
    }
    let listed = irregular(word);
    forms.extend(listed.into_iter().flatten().map(|form| form.to_string()));
    for base in listed.map_or_else(|| bases(word), |forms| vec![forms[0].to_owned()]) {
        let (stem, last) = base.split_at(base.len() - 1);
        match last {
            "e" => forms.extend(["es", "ed", "ing"].map(|end| format!("{stem}{end}"))),
            "y" => forms.extend(["ies", "ied", "ys", "yed", "ying"].map(|end| format!("{stem}{end}"))),
            _ => {
                forms.extend(["s", "es", "ed", "ing"].map(|end| format!("{base}{end}")));
                forms.extend(["ed", "ing"].map(|end| format!("{base}{last}{end}")));
            }
        }
        forms.push(base);
    }
    forms
}

/// The words of which `word` could be the past tense, or else the word itself.
fn bases(word: &str) -> Vec<String> {
    let Some(stem) = word.strip_suffix("ed").filter(|stem| stem.len() > 2 && is_past(word)) else {
        return vec![word.to_owned()];
    };
    let (shorter, last) = stem.split_at(stem.len() - 1);
    let mut bases = vec![stem.to_owned(), format!("{stem}e")];
    if last == "i" {
        bases.push(format!("{shorter}y"));
    } else if shorter.ends_with(last) {
        bases.push(shorter.to_owned());
    }
    bases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_and_its_past_tense_lead_to_each_other() {
        for (base, past) in
            [("ship", "shipped"), ("issue", "issued"), ("notify", "notified"), ("send", "sent")]
        {
            assert!(forms(base).contains(&past.to_owned()), "{base}");
            assert!(forms(past).contains(&base.to_owned()), "{past}");
        }
    }

    #[test]
    fn lookalikes_are_not_inflected_forms() {
        assert!(!is_past("need") && !is_past("red") && !is_gerund("nothing"));
    }
}
