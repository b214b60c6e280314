//! Reads a fault's name, and the number in it.

use badday_files::terminal::count;

use super::{Category, FAULTS, Fault};
use crate::problem::Problem;
use crate::yaml::Node;

const MAX_NUMBER: usize = 1_000_000_000;

pub(crate) fn parse(node: &Node) -> Result<(&'static Fault, usize), Problem> {
    let name = node.text()?;
    let Some((fault, digits)) = FAULTS.iter().find_map(|fault| Some((fault, number_in(name, fault.name)?)))
    else {
        // The user's own number goes into the suggestion.
        let digits = name.split(|c: char| !c.is_ascii_digit()).find(|run| !run.is_empty()).unwrap_or("N");
        return Err(node.unknown("fault", FAULTS.iter().map(|fault| fault.name.replace('N', digits))));
    };
    let least = usize::from(fault.category != Category::Partial);
    match digits.parse() {
        Ok(number) if (least..=MAX_NUMBER).contains(&number) => Ok((fault, number)),
        _ => Err(node.problem(format!(
            "the N of `{}` must be a whole number from {least} to {MAX_NUMBER}",
            fault.name
        ))),
    }
}

pub(crate) fn named(name: &str) -> Option<&'static Fault> {
    FAULTS.iter().find(|fault| number_in(name, fault.name).is_some())
}

/// One sentence that says what the fault of this name did. A record of a later release may have a name that is unknown.
pub fn explain_fault(name: &str) -> Option<String> {
    let fault = named(name)?;
    let number = number_in(name, fault.name)?;
    let amount = match fault.name.split_once("N_").map_or("", |(_, unit)| unit) {
        // An exploration's map has the name with its `N`.
        unit if number == "N" => format!("N {unit}"),
        "ms" => format!("{} ms", number.parse::<usize>().ok()?),
        unit => count(number.parse().ok()?, unit.trim_end_matches('s')),
    };
    Some(fault.explanation.replace("{N}", &amount))
}

/// What `name` has for the pattern's `N`, or 1 if the pattern has none. A unit may be singular.
fn number_in<'a>(name: &'a str, pattern: &str) -> Option<&'a str> {
    let Some((start, unit)) = pattern.split_once('N') else { return (name == pattern).then_some("1") };
    let rest = name.strip_prefix(start)?;
    rest.strip_suffix(unit)
        .or_else(|| rest.strip_suffix(unit.strip_suffix('s').filter(|unit| unit.len() > 2)?))
}

#[cfg(test)]
mod tests {
    fn parse(name: &str) -> Result<(&'static str, usize), String> {
        let node = crate::yaml::parse("case.yaml", name.as_bytes()).unwrap();
        super::parse(&node).map(|(fault, number)| (fault.name, number)).map_err(|problem| problem.to_string())
    }

    #[test]
    fn the_number_is_read_with_a_plural_or_a_singular_unit() {
        assert_eq!(parse("partial_write_after_0_bytes"), Ok(("partial_write_after_N_bytes", 0)));
        assert_eq!(parse("visible_after_1_call"), Ok(("visible_after_N_calls", 1)));
    }

    #[test]
    fn each_fault_has_a_sentence_of_its_own_with_its_number() {
        let mut sentences = std::collections::HashSet::new();
        for fault in &super::FAULTS {
            let sentence = super::explain_fault(&fault.name.replace('N', "37")).unwrap();
            assert_eq!(sentence.contains("37"), fault.name.contains('N'), "{sentence}");
            assert_eq!(sentence.find('.'), Some(sentence.len() - 1), "{sentence}");
            assert!(!sentence.contains(['_', '{']) && sentences.insert(sentence), "{}", fault.name);
        }
        assert!(super::explain_fault("visible_after_1_calls").unwrap().ends_with("up to 1 call."));
        assert_eq!(super::explain_fault("of_a_later_release"), None);
    }

    #[test]
    fn a_suggestion_keeps_the_number() {
        assert!(
            parse("partial_wrote_after_1200_bytes")
                .unwrap_err()
                .contains("`partial_write_after_1200_bytes`?")
        );
    }

    #[test]
    fn a_number_out_of_range_is_refused() {
        for name in [
            "slow_by_N_ms",
            "slow_by_-5_ms",
            "slow_by_1.5_ms",
            "rate_limited_for_0_seconds",
            "slow_by_99999999999999999999_ms",
        ] {
            assert!(parse(name).unwrap_err().contains("must be a whole number from 1"), "{name}");
        }
    }
}
