//! How long shelter keeps what it stores.

use std::collections::BTreeMap;
use std::time::Duration;

use badday_files::problem::Problem;
use badday_files::yaml::Node;

use super::duration;

const MAX_PERIOD: Duration = Duration::from_hours(100 * 365 * 24);

/// In milliseconds, by the name of what is kept. What has none is kept for good.
#[derive(Default, PartialEq)]
pub struct Retention(pub BTreeMap<String, i64>);

impl Retention {
    pub(super) fn read(node: &Node) -> Result<Self, Problem> {
        node.only_keys(&["conversations", "proposals", "reads"])?;
        let period = |(key, value): &(Node, Node)| {
            // `6m` is far likelier to mean months than minutes here, and the mistake could not be undone.
            if value.text()?.trim().trim_start_matches(char::is_numeric).trim().eq_ignore_ascii_case("m") {
                return Err(value
                    .problem("this could mean minutes or months")
                    .help("write days, as in `180d`, or `min` for minutes"));
            }
            Ok((key.text()?.to_owned(), duration(value, MAX_PERIOD)?.as_millis() as i64))
        };
        node.entries()?.iter().map(period).collect::<Result<_, _>>().map(Self)
    }
}
