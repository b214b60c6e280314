//! Amazon's XML replies as JSON, and back.
//!
//! An element is a field, its text is a string, and attributes are left out. The root element is the only field at the top.

use badday_core::plain;
use quick_xml::Reader;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::Event;
use serde_json::{Map, Value, json};

const DEEPEST: usize = 48;
/// These are a list even if there is only one.
const ITEMS: [&str; 3] = ["member", "item", "entry"];
/// So are these, where they have fields.
const RECORDS: [&str; 8] =
    ["Bucket", "CommonPrefixes", "Contents", "DeleteMarker", "Message", "Part", "Upload", "Version"];
/// They differ in each reply, and an observer would take that for a change.
const PER_REQUEST: [&str; 3] = ["ResponseMetadata", "requestId", "RequestId"];

#[derive(Default)]
struct Element {
    name: String,
    fields: Map<String, Value>,
    text: String,
}

pub(super) fn read(text: &str) -> Option<Value> {
    let (mut reader, mut open) = (Reader::from_str(text), vec![Element::default()]);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event().ok()? {
            Event::Start(_) if open.len() > DEEPEST => return None,
            Event::Start(tag) => {
                let name = String::from_utf8_lossy(tag.local_name().as_ref()).into_owned();
                open.push(Element { name, ..Element::default() });
            }
            Event::End(_) => {
                let element = open.pop()?;
                open.last_mut()?.add(element);
            }
            Event::Text(text) => open.last_mut()?.text += &text.decode().ok()?,
            Event::CData(text) => open.last_mut()?.text += &text.decode().ok()?,
            Event::GeneralRef(name) => {
                open.last_mut()?.text += &unescape(&format!("&{};", name.decode().ok()?)).ok()?
            }
            Event::Eof => {
                return open
                    .pop()
                    .filter(|top| open.is_empty() && top.fields.len() == 1)
                    .map(|top| top.fields.into());
            }
            _ => {}
        }
    }
}

impl Element {
    fn add(&mut self, Self { name, fields, text }: Self) {
        let is_item =
            ITEMS.contains(&name.as_str()) || (RECORDS.contains(&name.as_str()) && !fields.is_empty());
        let value = if fields.is_empty() { text.into() } else { Value::from(fields) };
        match self.fields.get_mut(&name) {
            _ if PER_REQUEST.contains(&name.as_str()) => {}
            Some(Value::Array(items)) => items.push(value),
            Some(first) => *first = json!([first.take(), value]),
            None => drop(self.fields.insert(name, if is_item { json!([value]) } else { value })),
        }
    }
}

/// A field beside the root, such as a fault's `truncated`, has no place.
pub(super) fn write(document: &Map<String, Value>) -> String {
    let mut text = String::new();
    document.iter().take(1).for_each(|(name, value)| write_element(name, value, &mut text));
    text
}

fn write_element(name: &str, value: &Value, text: &mut String) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| write_element(name, item, text)),
        Value::Null => {}
        Value::Object(fields) => {
            *text += &format!("<{name}>");
            fields.iter().for_each(|(name, inner)| write_element(name, inner, text));
            *text += &format!("</{name}>");
        }
        leaf => *text += &format!("<{name}>{}</{name}>", escape(plain(leaf))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_one_is_a_list_and_is_written_as_it_came() {
        let inner = "<Topics><member><Arn>a &amp; b</Arn></member></Topics><Key>1</Key><Key>2</Key>";
        let json =
            read(&format!("<?xml version=\"1.0\"?>\n<R xmlns=\"x\">\n{inner}<requestId>7</requestId></R>"))
                .unwrap();
        assert_eq!(json, json!({"R": {"Topics": {"member": [{"Arn": "a & b"}]}, "Key": ["1", "2"]}}));
        assert_eq!(write(json.as_object().unwrap()), format!("<R>{inner}</R>"));
    }

    #[test]
    fn what_is_not_one_whole_element_stays_text() {
        for text in ["plain", "<a>", "<a></b>", "<a/><b/>", "<a>&own;</a>", &"<a>".repeat(100_000)] {
            assert_eq!(read(text), None);
        }
    }
}
