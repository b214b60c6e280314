//! `report.html`: one file, which fetches nothing.
//!
//! The page opens on a small index. Trials lie beside it in compressed bundles, and one is unpacked when it is
//! looked at. So the page opens as quickly for many trials as for few.

mod bundle;
mod causes;
mod index;
mod messages;
mod trials;
mod view;

use std::io::{self, Write};

use badday_record::Record;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::comparison::Comparison;
use crate::overview;

const STYLE: &str = include_str!("../../page/style.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("../../page/data.js"),
    include_str!("../../page/parts.js"),
    include_str!("../../page/address.js"),
    include_str!("../../page/filters.js"),
    include_str!("../../page/grid.js"),
    include_str!("../../page/exploration.js"),
    include_str!("../../page/baseline.js"),
    include_str!("../../page/diff.js"),
    include_str!("../../page/timeline.js"),
    include_str!("../../page/trial.js"),
    include_str!("../../page/panel.js"),
    include_str!("../../page/main.js"),
);

pub(crate) fn write_page(
    record: &Record,
    baseline: Option<(&Record, &Comparison)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(
        out,
        include_str!("../../page/start.html"),
        title = overview::headline(record),
        script_digest = BASE64_STANDARD.encode(Sha256::digest(SCRIPT)),
        style_digest = BASE64_STANDARD.encode(Sha256::digest(STYLE)),
        style = STYLE,
    )?;
    let earlier = baseline.iter().flat_map(|(before, _)| {
        record.manifest.cases.iter().filter_map(|case| Some((*before, before.results.index_of(&case.name)?)))
    });
    let cases: Vec<_> =
        (0..record.manifest.cases.len()).map(|index| (record, index)).chain(earlier).collect();
    let causes = trials::write(&cases, out)?;
    // No text can end the element, or open a comment in it.
    let index = index::index(record, baseline, &cases, &causes).to_string().replace('<', "\\u003c");
    write!(out, include_str!("../../page/end.html"), index = index, script = SCRIPT)
}
