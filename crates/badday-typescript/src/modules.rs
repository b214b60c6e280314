//! Finds and loads what `import` names: a file of the project, or a part of the stand-in for Vitest.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{Ctx, Exception, Module, Result};

use crate::{Files, strip};

const VITEST: &str = "/index.ts";
/// No path in a project begins with `/`, so its code cannot name these.
const OWN: [(&str, &str); 7] = [
    (VITEST, include_str!("../vitest/index.ts")),
    ("/runner.ts", include_str!("../vitest/runner.ts")),
    ("/expect.ts", include_str!("../vitest/expect.ts")),
    ("/globals.ts", include_str!("../vitest/globals.ts")),
    ("/matchers.ts", include_str!("../vitest/matchers.ts")),
    ("/mock.ts", include_str!("../vitest/mock.ts")),
    ("/values.ts", include_str!("../vitest/values.ts")),
];

const SCRIPTS: [&str; 4] = [".ts", ".mts", ".js", ".mjs"];

/// Whether the file is named like `a.test.ts` or `a.spec.js`.
pub fn is_test(path: &str) -> bool {
    let mut stems = SCRIPTS.iter().filter_map(|ending| path.strip_suffix(ending));
    stems.any(|stem| stem.ends_with(".test") || stem.ends_with(".spec"))
}

#[derive(Clone)]
pub(crate) struct Modules {
    files: Arc<Files>,
    /// What went wrong here that is not the code's doing.
    failure: Arc<Mutex<Option<io::Error>>>,
}

impl Modules {
    pub(crate) fn new(files: Arc<Files>) -> Self {
        Self { files, failure: Arc::default() }
    }

    pub(crate) fn take_failure(&self) -> Option<io::Error> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn find(&self, importer: &str, name: &str) -> Option<String> {
        if name == "vitest" {
            return Some(VITEST.to_owned());
        }
        if importer.starts_with('/') {
            return Some(name.strip_prefix("./").map_or_else(|| name.to_owned(), |own| format!("/{own}")));
        }
        let path = joined(importer, name)?;
        // TypeScript names a file by what it will be compiled to.
        let source = path.strip_suffix("js").map(|stem| format!("{stem}ts"));
        let completed =
            ["", "/index"].iter().flat_map(|index| SCRIPTS.map(|it| format!("{path}{index}{it}")));
        [path.clone()].into_iter().chain(source).chain(completed).find(|path| self.files.contains_key(path))
    }

    fn javascript(&self, path: &str) -> io::Result<std::result::Result<String, String>> {
        static STRIPPED: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
        if let Some((path, source)) = OWN.iter().find(|(own, _)| *own == path) {
            let mut stripped = STRIPPED.lock().unwrap_or_else(PoisonError::into_inner);
            if !stripped.contains_key(path) {
                stripped.insert(path, strip::to_javascript(path, source)?.map_err(io::Error::other)?);
            }
            return Ok(Ok(stripped[path].clone()));
        }
        let source = self.files.get(path).map_or("", String::as_str);
        match path.ends_with(".json") {
            true => strip::to_javascript(path, &format!("export default {source}")),
            false => strip::to_javascript(path, source),
        }
    }
}

/// `None` for a package's name, or a path that leads out of the project.
fn joined(importer: &str, name: &str) -> Option<String> {
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop().filter(|_| name.starts_with('.'))?;
    for part in name.split('/') {
        match part {
            "." | "" => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

impl Resolver for Modules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        importer: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        self.find(importer, name).ok_or_else(|| {
            Exception::throw_message(ctx, &format!("Cannot find module '{name}' imported from {importer}"))
        })
    }
}

impl Loader for Modules {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        path: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js>> {
        match self.javascript(path) {
            Ok(Ok(code)) => Module::declare(ctx.clone(), path, code),
            Ok(Err(mistake)) => Err(Exception::throw_syntax(ctx, &mistake)),
            Err(failure) => {
                *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(failure);
                Err(Exception::throw_internal(ctx, "the module could not be loaded"))
            }
        }
    }
}
