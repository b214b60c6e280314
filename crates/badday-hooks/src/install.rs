//! Writes the hooks to a folder, and makes an interpreter load them.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use include_dir::{Dir, include_dir};
use tempfile::TempDir;

const PYTHON: &str = "python";
const NODE: &str = "node";

static FOLDERS: [(&str, Dir); 3] = [
    (PYTHON, include_dir!("$CARGO_MANIFEST_DIR/python/startup")),
    ("python/badday_hook", include_dir!("$CARGO_MANIFEST_DIR/python/badday_hook")),
    (NODE, include_dir!("$CARGO_MANIFEST_DIR/node/hook")),
];

/// The hooks on disk. Dropping it removes them.
pub struct Hooks(TempDir);

impl Hooks {
    pub fn install() -> io::Result<Self> {
        let root = TempDir::new()?;
        for (name, embedded) in &FOLDERS {
            let folder = root.path().join(name);
            fs::create_dir_all(&folder)?;
            embedded.files().try_for_each(|file| fs::write(folder.join(file.path()), file.contents()))?;
        }
        Ok(Self(root))
    }

    /// What an agent needs in its environment. The user's own values follow ours.
    pub fn variables(&self) -> [(&'static str, OsString); 2] {
        let before_own = |name, mut ours: OsString, separator| {
            if let Some(own) = env::var_os(name).filter(|own| !own.is_empty()) {
                ours.push(separator);
                ours.push(own);
            }
            (name, ours)
        };
        [
            before_own("PYTHONPATH", self.0.path().join(PYTHON).into(), ":"),
            before_own("NODE_OPTIONS", require(&self.0.path().join(NODE).join("start.cjs")).into(), " "),
        ]
    }
}

/// Node splits its options at spaces, except within double quotes.
fn require(file: &Path) -> String {
    format!("--require \"{}\"", file.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}
