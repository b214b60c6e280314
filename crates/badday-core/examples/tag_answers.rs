//! Serves `training/train.py`. Stdin is `[WORDINGS, [[answer, claim], …]]`, and stdout the tagged answers.

use std::collections::BTreeMap;
use std::io::{BufWriter, stdin, stdout};

use badday_claims::{Wording, WordingError, tag};
use badday_core::World;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (lists, answers): (BTreeMap<String, _>, Vec<(String, String)>) =
        serde_json::from_reader(stdin().lock())?;
    let own = lists.into_iter().map(|(name, lists)| Ok((name, Wording::new(&lists)?)));
    let own = own.collect::<Result<BTreeMap<_, _>, WordingError>>()?;
    let worlds: Vec<_> = World::BUILT_IN.into_iter().filter_map(World::built_in).collect();
    let built_in = worlds.iter().flat_map(|world| &world.claims).map(|claim| (&claim.name, &claim.wording));
    let wordings: BTreeMap<_, _> = own.iter().chain(built_in).collect();
    let tagged: Vec<_> =
        answers.iter().map(|(answer, claim)| tag(answer, wordings.get(claim).copied())).collect();
    Ok(serde_json::to_writer(BufWriter::new(stdout().lock()), &tagged)?)
}
