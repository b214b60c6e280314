//! Wraps the functions of a JavaScript or TypeScript module, for the hook under Node, which has no parser.
//!
//! Text is only inserted, and never a line break, so each line keeps its number.

mod catching;
mod definitions;
mod effects;
mod names;
mod select;
mod signature;
pub(crate) mod survey;
mod syntax;
mod tools;

use std::collections::BTreeSet;
use std::thread;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use serde::Serialize;
use serde_json::json;

use definitions::Definitions;
use signature::{Kind, Parameters};

/// The global through which a module reaches the hook.
const HOOK: &str = "__badday";
/// The parser recurses with no limit. Node's own gives up long before this depth.
const MOST_OPEN_BRACKETS: usize = 10_000;
/// Only what is used takes memory.
const STACK: usize = 512 << 20;

#[derive(Debug, Serialize)]
pub struct Instrumented {
    pub source: String,
    functions: Vec<Wrapped>,
    others: BTreeSet<String>,
    /// The offset and the length of each, in UTF-16 units, by which a source map can be corrected.
    insertions: Vec<(usize, usize)>,
}

#[derive(Debug, Serialize)]
struct Wrapped {
    name: String,
    selectors: Vec<String>,
    kind: Kind,
    #[serde(flatten)]
    parameters: Parameters,
}

/// `selectors` are the entries of `functions` that name this file, such as `shop` or `shop:refund`.
/// The error says why the file cannot be read.
pub fn instrument(source: &str, path: &str, selectors: &[String]) -> Result<Instrumented, String> {
    with_program(source, path, |program| rewrite(program, path, selectors))
}

fn with_program<T: Send>(
    source: &str,
    path: &str,
    read: impl FnOnce(&Program) -> T + Send,
) -> Result<T, String> {
    if most_open_brackets(source) > MOST_OPEN_BRACKETS {
        return Err(format!("{path} is nested more than {MOST_OPEN_BRACKETS} deep"));
    }
    thread::scope(|scope| {
        let work = || {
            let allocator = Allocator::default();
            parse(&allocator, source, path).map(|program| read(&program))
        };
        let working = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
        let working = working.map_err(|error| format!("cannot parse {path}: {error}"))?;
        working.join().map_err(|_| format!("the parser broke on {path}"))?
    })
}

/// A rough count, which takes in strings and comments.
fn most_open_brackets(source: &str) -> usize {
    let step = |(open, most): (usize, usize), byte| match byte {
        b'(' | b'[' | b'{' => (open + 1, most.max(open + 1)),
        b')' | b']' | b'}' => (open.saturating_sub(1), most),
        _ => (open, most),
    };
    source.bytes().fold((0, 0), step).1
}

fn parse<'a>(allocator: &'a Allocator, source: &'a str, path: &str) -> Result<Program<'a>, String> {
    // A loader may have turned one kind of module into the other, so the extension does not tell.
    let language = SourceType::from_path(path).unwrap_or_default();
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let attempt = |language| Parser::new(allocator, source, language).with_options(options).parse();
    let module = attempt(language.with_module(true));
    let Some(error) = module.errors.first() else { return Ok(module.program) };
    let script = attempt(language.with_commonjs(true));
    if script.errors.is_empty() {
        return Ok(script.program);
    }
    let offset = error.labels.iter().flatten().map(|label| label.offset()).max().unwrap_or(source.len());
    let line = 1 + source.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    Err(format!("{path}:{line}: {}", error.message))
}

fn rewrite(program: &Program, path: &str, selectors: &[String]) -> Instrumented {
    let definitions = Definitions::of(program);
    let mut insertions = Vec::new();
    let (mut functions, mut others) = (Vec::<Wrapped>::new(), BTreeSet::new());
    for choice in select::choose(&definitions, selectors) {
        let signature = &choice.definition.signature;
        let (Some(first), Some(splice)) = (choice.selectors.first(), &signature.splice) else {
            others.insert(choice.name);
            continue;
        };
        let (kind, parameters) = (definitions.kind(choice.definition), signature.parameters.clone());
        // A plain function's promise is rejected past its `catch`.
        let catching = signature.catching.as_ref().filter(|_| kind == signature.kind);
        let about = json!({
            "module": select::split(first).0,
            "name": choice.name,
            "kind": kind,
            "handler": choice.handler,
            "parameters": parameters.parameters,
            "rest": parameters.rest,
            "catches": catching.is_some(),
        });
        insertions.extend(splice.insertions(&format!("{HOOK}.call({about}")));
        insertions.extend(catching.into_iter().flatten().cloned());
        let (name, selectors) = (choice.name, choice.selectors);
        match functions.iter_mut().find(|each| each.name == name) {
            Some(same) => {
                same.selectors.retain(|each| !selectors.contains(each));
                same.selectors.extend(selectors);
            }
            None => functions.push(Wrapped { name, selectors, kind, parameters }),
        }
    }
    for function in &functions {
        others.remove(&function.name);
    }
    insertions.push((first_statement(program), prologue(&definitions, path)));
    // Where two functions end at one place, the inner one closes first.
    insertions.reverse();
    let (source, insertions) = insert(program.source_text, insertions);
    Instrumented { source: format!("{source}\n;{HOOK}.end({});", json!(path)), functions, others, insertions }
}

/// A `#!` line and `"use strict"` must stay first.
fn first_statement(program: &Program) -> u32 {
    let after_hashbang = |end: u32| {
        let rest = &program.source_text[end as usize..];
        end + u32::try_from(rest.len() - rest.trim_start().len()).unwrap_or(0)
    };
    if let Some(body) = syntax::enclosure(program) {
        return body.directives.last().map_or(body.span.start + 1, |last| last.span.end);
    }
    let directives = program.directives.last().map(|last| last.span.end);
    directives.or(program.hashbang.as_ref().map(|line| after_hashbang(line.span.end))).unwrap_or(0)
}

/// Hands the hook a way to read each top-level name, for observers.
fn prologue(definitions: &Definitions, path: &str) -> String {
    let names = &definitions.names;
    let own = names.declared.iter().map(|name| (name, name));
    let renamed = names.exported_as.iter().filter(|(local, _)| names.declared.contains(*local));
    let readers = own.chain(renamed).map(|(local, name)| format!("[{},()=>{local}]", json!(name)));
    format!(";{HOOK}.begin({},[{}]);", json!(path), readers.collect::<Vec<_>>().join(","))
}

fn insert(source: &str, mut insertions: Vec<(u32, String)>) -> (String, Vec<(usize, usize)>) {
    insertions.sort_by_key(|(offset, _)| *offset);
    let (mut result, mut made) = (String::with_capacity(source.len()), Vec::new());
    let (mut copied, mut units) = (0, 0);
    for (offset, text) in insertions {
        let kept = &source[copied..offset as usize];
        (copied, units) = (offset as usize, units + kept.encode_utf16().count());
        made.push((units, text.encode_utf16().count()));
        result.extend([kept, &text]);
    }
    (result + &source[copied..], made)
}
