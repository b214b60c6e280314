//! Finds what the task settles of a date or a time.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Of a date or a time, the parts that do not depend on the day of the run or on how it is written. `task` is in
/// lower case, and `shown` are the values of the replies. `None` is for any other text.
pub(super) fn settled_parts<'a>(sent: &'a str, task: &str, shown: &HashSet<String>) -> Option<Vec<&'a str>> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:([0-9]{4}(-([0-9]{2})-([0-9]{2})))[T ]?)?(([0-9]{2}):[0-9]{2})?[0-9:.+Z-]*$")
            .expect("valid")
    });
    let found = TIME.captures(sent).filter(|it| it.get(1).or(it.get(5)).is_some())?;
    let (part, number) =
        (|at| Some(found.get(at)?.as_str()), |at| found.get(at)?.as_str().parse::<usize>().ok());
    let is_known = |part: &&str| task.contains(part) || shown.iter().any(|it| it.contains(part));
    let numbers: Vec<usize> =
        task.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect();
    let month = number(3).and_then(|month| MONTHS.get(month.checked_sub(1)?));
    let has_month = |month: &&str| task.split(|c: char| !c.is_alphabetic()).any(|it| it.starts_with(month));
    let is_day_said = month.is_some_and(has_month) && number(4).is_some_and(|day| numbers.contains(&day));
    let is_hour_said = number(6).is_some_and(|hour| {
        hour > 0 && (numbers.contains(&hour) || numbers.contains(&((hour + 11) % 12 + 1)))
    });
    let day = part(1).filter(is_known).or(part(2).filter(|_| is_day_said));
    Some(day.into_iter().chain(part(5).filter(|it| is_hour_said || task.contains(it))).collect())
}
