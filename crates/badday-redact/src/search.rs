//! Shows the text in any serializable data as it would be written in JSON, with no copy of the whole in memory.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, Formatter, Serializer};

use crate::rule::is_label;

pub(crate) enum Text<'a> {
    /// The name of a field.
    Name(&'a str),
    /// A string, with the name that it stands under.
    Value { field: &'a str, text: &'a str },
}

pub(crate) fn each_text(data: &impl Serialize, visit: &mut dyn FnMut(Text)) {
    // Data that cannot be written as JSON is never stored either.
    let _ = data.serialize(&mut Serializer::with_formatter(io::sink(), Reader::new(visit)));
}

struct Reader<'a> {
    visit: &'a mut dyn FnMut(Text),
    text: String,
    field: String,
    /// The `name` of this object, which says what its `value` is.
    label: String,
    is_in_name: bool,
}

impl<'a> Reader<'a> {
    fn new(visit: &'a mut dyn FnMut(Text)) -> Self {
        Self { visit, text: String::new(), field: String::new(), label: String::new(), is_in_name: false }
    }
}

impl Formatter for Reader<'_> {
    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        self.is_in_name = true;
        Ok(())
    }

    fn end_object<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.field.clear();
        self.label.clear();
        Ok(())
    }

    fn write_string_fragment<W: ?Sized + Write>(&mut self, _: &mut W, fragment: &str) -> io::Result<()> {
        self.text.push_str(fragment);
        Ok(())
    }

    fn write_char_escape<W: ?Sized + Write>(&mut self, _: &mut W, escape: CharEscape) -> io::Result<()> {
        self.text.push(match escape {
            CharEscape::Quote => '"',
            CharEscape::ReverseSolidus => '\\',
            CharEscape::Solidus => '/',
            CharEscape::Backspace => '\u{8}',
            CharEscape::FormFeed => '\u{c}',
            CharEscape::LineFeed => '\n',
            CharEscape::CarriageReturn => '\r',
            CharEscape::Tab => '\t',
            CharEscape::AsciiControl(byte) => byte.into(),
        });
        Ok(())
    }

    fn end_string<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        if std::mem::take(&mut self.is_in_name) {
            (self.visit)(Text::Name(&self.text));
            std::mem::swap(&mut self.field, &mut self.text);
        } else {
            let field = if self.field.eq_ignore_ascii_case("value") { &self.label } else { &self.field };
            (self.visit)(Text::Value { field, text: &self.text });
            if is_label(&self.field) {
                std::mem::swap(&mut self.label, &mut self.text);
            }
        }
        self.text.clear();
        Ok(())
    }

    fn write_raw_fragment<W: ?Sized + Write>(&mut self, _: &mut W, json: &str) -> io::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(json);
        parser.disable_recursion_limit();
        let mut inner = Serializer::with_formatter(io::sink(), Reader::new(self.visit));
        Ok(serde_transcode::transcode(&mut parser, &mut inner)?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;

    fn texts(data: &impl Serialize) -> Vec<String> {
        let mut all = Vec::new();
        each_text(data, &mut |text| {
            if let Text::Value { field, text } = text {
                all.push(format!("{field}={text}"));
            }
        });
        all
    }

    #[test]
    fn each_string_comes_whole_with_its_name_from_parsed_and_from_raw_json() {
        let data = json!({"a": [{"b": "pä\"ss\nwörd"}, "c"], "env": {"name": "PIN", "value": "d"}});
        assert_eq!(texts(&data), ["b=pä\"ss\nwörd", "=c", "name=PIN", "PIN=d"]);
        assert_eq!(texts(&to_raw_value(&data).unwrap()), texts(&data));
    }
}
