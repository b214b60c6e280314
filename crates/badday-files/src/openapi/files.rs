//! An OpenAPI document and the files that it refers to, with each `$ref` made absolute.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::problem::{Place, Problem};
use crate::{text, yaml};

const MOST_FILES: usize = 10_000;
const MOST_HOPS: usize = 32;
const ENDINGS: [&str; 3] = ["json", "yaml", "yml"];

pub(super) struct Files {
    pub(super) place: Place,
    /// The document comes first. A file that cannot be read is an error only where it is needed.
    contents: Vec<Result<Value, Problem>>,
}

/// The files that have been referred to. A reference names one by its place here.
#[derive(Default)]
struct Paths(Vec<PathBuf>, HashMap<PathBuf, usize>);

impl Files {
    pub(super) fn read(path: &Path) -> Result<Self, Problem> {
        let (place, mut paths, mut contents) =
            (Place::whole_file(&path.display().to_string()), Paths::default(), Vec::new());
        paths.number_of(path.to_owned());
        while let Some(path) = paths.0.get(contents.len()).cloned() {
            if contents.len() == MOST_FILES {
                return Err(place.problem(format!("this document refers to over {MOST_FILES} files")));
            }
            let mut content =
                text::read_text(&path).and_then(|text| parse(&path.display().to_string(), text.as_bytes()));
            content.iter_mut().for_each(|it| make_absolute(it, contents.len(), &mut paths));
            contents.push(content);
        }
        contents[0].as_ref().map_err(Problem::clone)?;
        Ok(Self { place, contents })
    }

    pub(super) fn lone(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let (mut content, mut paths) = (parse(name, bytes)?, Paths(vec![PathBuf::new()], HashMap::new()));
        make_absolute(&mut content, 0, &mut paths);
        Ok(Self { place: Place::whole_file(name), contents: vec![Ok(content)] })
    }

    pub(super) fn root(&self) -> &Value {
        self.contents[0].as_ref().expect("it was checked")
    }

    /// The value, or what it refers to.
    pub(super) fn follow<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, Problem> {
        for _ in 0..MOST_HOPS {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            let split =
                reference.split_once('#').and_then(|(file, rest)| Some((file.parse::<usize>().ok()?, rest)));
            let Some((content, pointer)) =
                split.and_then(|(file, rest)| Some((self.contents.get(file)?, rest)))
            else {
                let help = "nothing is downloaded; save it as a .json or .yaml file beside this one, and refer to that";
                return Err(self
                    .place
                    .problem(format!("`$ref: {reference}` names no local file"))
                    .help(help));
            };
            let found = content.as_ref().map_err(Problem::clone)?.pointer(pointer);
            value = found.ok_or_else(|| {
                self.place.problem(format!("a `$ref` names `#{pointer}`, which is not there"))
            })?;
        }
        Err(self.place.problem("its `$ref`s go in a circle"))
    }
}

impl Paths {
    fn number_of(&mut self, path: PathBuf) -> usize {
        *self.1.entry(path.canonicalize().unwrap_or(path.clone())).or_insert_with(|| {
            self.0.push(path);
            self.0.len() - 1
        })
    }
}

/// JSON is YAML too, but its own parser is far quicker on a large document.
fn parse(name: &str, bytes: &[u8]) -> Result<Value, Problem> {
    serde_json::from_slice(bytes).or_else(|_| yaml::parse(name, bytes)?.json())
}

fn make_absolute(value: &mut Value, own: usize, paths: &mut Paths) {
    if let Some(Value::String(reference)) = value.get_mut("$ref") {
        let decoded = percent_decode_str(reference).decode_utf8_lossy().into_owned();
        let (file, pointer) = decoded.split_once('#').unwrap_or((&decoded, ""));
        let path = paths.0[own].with_file_name(file);
        let is_document =
            path.extension().is_some_and(|it| ENDINGS.iter().any(|ending| it.eq_ignore_ascii_case(ending)));
        if file.is_empty() {
            *reference = format!("{own}#{pointer}");
        } else if is_document && !file.contains("://") {
            *reference = format!("{}#{pointer}", paths.number_of(path));
        }
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| make_absolute(item, own, paths)),
        Value::Object(fields) => fields.values_mut().for_each(|field| make_absolute(field, own, paths)),
        _ => {}
    }
}
