//! Turns TypeScript into JavaScript. As in Vitest, types are not checked.

use std::path::Path;
use std::{io, thread};

use oxc_allocator::Allocator;
use oxc_codegen::Codegen;
use oxc_diagnostics::OxcDiagnostic;
use oxc_parser::Parser;
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use oxc_transformer::{TransformOptions, Transformer};

const MOST_BYTES: usize = 64 << 10;
/// The parser may read each level twice, so that `a<a<a<…` takes gigabytes.
const MOST_OPEN_BRACKETS: usize = 500;
/// The parser recurses with no limit, and each byte can open one more level. Only what is used takes memory.
const STACK_FOR_EACH_BYTE: usize = 8 << 10;
const LEAST_STACK: usize = 2 << 20;

/// The inner error is the message of a syntax error.
pub(crate) fn to_javascript(path: &str, source: &str) -> io::Result<Result<String, String>> {
    if source.len() > MOST_BYTES {
        return Ok(Err(format!("{path} is larger than {} KiB", MOST_BYTES >> 10)));
    }
    if most_open_brackets(source) > MOST_OPEN_BRACKETS {
        return Ok(Err(format!("{path} is nested more than {MOST_OPEN_BRACKETS} deep")));
    }
    let builder = thread::Builder::new().stack_size(LEAST_STACK + source.len() * STACK_FOR_EACH_BYTE);
    thread::scope(|scope| {
        let stripping = builder.spawn_scoped(scope, || strip(path, source))?;
        stripping.join().map_err(|_| io::Error::other(format!("the parser broke on {path}")))
    })
}

/// A rough count, which takes in strings and comments.
fn most_open_brackets(source: &str) -> usize {
    let open = source.bytes().scan(0usize, |open, byte| {
        *open = (*open + usize::from(b"([{<".contains(&byte))).saturating_sub(b")]}>".contains(&byte).into());
        Some(*open)
    });
    open.max().unwrap_or(0)
}

fn strip(path: &str, source: &str) -> Result<String, String> {
    let check = |errors: &[OxcDiagnostic]| errors.first().map_or(Ok(()), |it| Err(place(it, path, source)));
    let allocator = Allocator::default();
    let language = SourceType::from_path(path).unwrap_or_default().with_module(true);
    let mut parsed = Parser::new(&allocator, source, language).parse();
    check(&parsed.errors)?;
    let analysed = SemanticBuilder::new().build(&parsed.program);
    check(&analysed.errors)?;
    let transformed = Transformer::new(&allocator, Path::new(path), &TransformOptions::default())
        .build_with_scoping(analysed.semantic.into_scoping(), &mut parsed.program);
    check(&transformed.errors)?;
    // Indentation grows with the square of the depth.
    let options = oxc_codegen::CodegenOptions { indent_width: 0, ..Default::default() };
    Ok(Codegen::new().with_options(options).build(&parsed.program).code)
}

/// `src/a.ts:3:14: Unexpected token`
fn place(error: &OxcDiagnostic, path: &str, source: &str) -> String {
    let offset = error.labels.iter().flatten().map(|label| label.offset()).max().unwrap_or(source.len());
    let before = &source[..source.floor_char_boundary(offset)];
    let (line, last) = (1..).zip(before.split('\n')).last().unwrap_or((1, ""));
    format!("{path}:{line}:{}: {}", last.chars().count() + 1, error.message)
}
