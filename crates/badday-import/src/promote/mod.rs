//! Makes a case of one run of a trace.

mod attempt;
mod careful;
mod commands;
mod errors;
mod faults;
mod fit;
mod goal;
mod intent;
mod normalize;
mod promoter;
mod redact;
mod report;
mod retries;
mod source;
mod steps;
mod world;

use std::fs;
use std::io::Write;
use std::path::Path;

use badday_core::CaseReader;
use badday_process::folder::relative_path;
use tokio_util::sync::CancellationToken;

use crate::error::ImportError;
use promoter::Promoter;
pub use report::Promotion;
pub use source::{Source, SourceOptions};

/// Writes the case to the file `to`, unless it is interrupted. `reader` gives a new reader each time.
pub async fn promote(
    source: Source,
    to: &Path,
    reader: impl Fn() -> CaseReader,
    interrupt: &CancellationToken,
) -> Result<Option<Promotion>, ImportError> {
    let name = to.file_stem().unwrap_or_default().to_string_lossy();
    let mut promoter = Promoter::new(source.run, &name, source.world.as_deref(), reader, interrupt)?;
    promoter.learn_goal().await?;
    let attempt = promoter.replay().await?;
    let careful = promoter.careful_script(&attempt).await;
    let mut promotion = promoter.finish(attempt, careful);
    if interrupt.is_cancelled() {
        return Ok(None);
    }
    let mut write = || {
        let folder = Path::new(".").join(to.parent().unwrap_or(Path::new("")));
        fs::create_dir_all(&folder)?;
        promoter.base.relocate(&mut promotion.yaml, &relative_path(&folder, Path::new("."))?);
        let mut draft = tempfile::Builder::new().make_in(&folder, |path| fs::File::create_new(path))?;
        draft.write_all(promotion.yaml.text().as_bytes())?;
        draft.persist(to).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|source| ImportError::Write { path: to.to_owned(), source })?;
    Ok(Some(promotion))
}
