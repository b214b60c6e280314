//! A multipart body as its parts by name, whatever its boundary.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use hyper::header::{CONTENT_LENGTH, HeaderMap};
use serde_json::{Map, Value};

use super::body::{by_name, shortened, summary, text_in};
use crate::wire::encoding::media_type;
use crate::wire::rpc::parse_json;

/// For parts that have no name, as in `multipart/related`.
const UNNAMED: &str = "parts";

pub(super) struct Multipart {
    boundary: String,
    parts: Vec<Part>,
}

struct Part {
    name: String,
    filename: Option<String>,
    headers: HeaderMap,
    bytes: Bytes,
}

impl Multipart {
    pub(super) fn parse(headers: &HeaderMap, body: &Bytes) -> Option<Self> {
        let kind = media_type(headers).filter(|kind| kind.type_() == mime::MULTIPART)?;
        let boundary = kind.get_param(mime::BOUNDARY)?.to_string();
        let mut reader = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body.clone())]), &boundary);
        let mut parts = Vec::new();
        // The whole body is there, so the reader never waits.
        while let Some(field) = reader.next_field().now_or_never()?.ok()? {
            parts.push(Part {
                name: field.name().unwrap_or(UNNAMED).to_owned(),
                filename: field.file_name().map(str::to_owned),
                headers: field.headers().clone(),
                bytes: field.bytes().now_or_never()?.ok()?,
            });
        }
        Some(Self { boundary, parts })
    }

    pub(super) fn fields(&self) -> Map<String, Value> {
        by_name(self.parts.iter().map(|part| (part.name.clone(), part.value())))
    }

    /// With a shorter value for the argument at `pointer`: a part, something inside one, or the parts of one name.
    pub(super) fn with_argument(mut self, pointer: &str, value: &Value) -> Option<Bytes> {
        let (name, mut inner) = first_step(pointer)?;
        let mut named: Vec<usize> = (0..self.parts.len()).filter(|at| self.parts[*at].name == name).collect();
        if named.len() > 1 && inner.is_empty() {
            named
                .drain(value.as_array()?.len().min(named.len())..)
                .rev()
                .for_each(|at| drop(self.parts.remove(at)));
            return Some(self.bytes());
        }
        let mut index = 0;
        if named.len() > 1 {
            let (step, rest) = first_step(inner)?;
            (index, inner) = (step.parse().ok()?, rest);
        }
        let part = &mut self.parts[*named.get(index)?];
        part.bytes = match part.json() {
            Some(mut json) => {
                json.pointer_mut(inner)?.clone_from(value);
                json.to_string().into()
            }
            None => shortened(&part.bytes, value),
        };
        part.headers.remove(CONTENT_LENGTH);
        Some(self.bytes())
    }

    fn bytes(&self) -> Bytes {
        let mut body = Vec::new();
        for part in &self.parts {
            body.extend(format!("--{}\r\n", self.boundary).bytes());
            for (name, value) in &part.headers {
                body.extend([name.as_ref(), &b": "[..], value.as_bytes(), b"\r\n"].concat());
            }
            body.extend([&b"\r\n"[..], &part.bytes, b"\r\n"].concat());
        }
        body.extend(format!("--{}--\r\n", self.boundary).bytes());
        body.into()
    }
}

impl Part {
    fn value(&self) -> Value {
        let text = text_in(&self.bytes);
        let Some(filename) = &self.filename else {
            return self.json().or(text.map(Value::from)).unwrap_or_else(|| summary(&self.bytes));
        };
        let mut file = summary(&self.bytes);
        file["filename"] = filename.as_str().into();
        text.into_iter().for_each(|text| file["content"] = text.into());
        file
    }

    fn json(&self) -> Option<Value> {
        let kind = media_type(&self.headers).filter(|_| self.filename.is_none())?;
        (kind.subtype() == mime::JSON || kind.suffix() == Some(mime::JSON))
            .then(|| parse_json(&self.bytes))?
    }
}

/// A JSON pointer's first name, and the pointer from there.
fn first_step(pointer: &str) -> Option<(String, &str)> {
    let pointer = pointer.strip_prefix('/')?;
    let (step, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
    Some((step.replace("~1", "/").replace("~0", "~"), rest))
}
