//! JSON that stays text while it is large and nobody looks inside. Parsed, it takes about ten times the memory.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use serde_json::value::RawValue;

/// A list or an object of more bytes than this is kept as text.
const MOST_PARSED_BYTES: usize = 256 << 10;

/// It derefs to the value, which parses any text.
#[derive(Debug, Clone)]
pub struct LazyJson {
    /// Valid, and with no layout.
    text: Option<Arc<Box<RawValue>>>,
    value: OnceLock<Value>,
}

impl LazyJson {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        Self::read(json, serde_json::Deserializer::from_str(json))
    }

    fn read(
        json: &str,
        mut parser: serde_json::Deserializer<serde_json::de::StrRead>,
    ) -> serde_json::Result<Self> {
        if json.len() <= MOST_PARSED_BYTES || !json.trim_start().starts_with(['[', '{']) {
            let value = Value::deserialize(&mut parser)?;
            return parser.end().map(|()| value.into());
        }
        let mut text = Vec::with_capacity(json.len());
        serde_transcode::transcode(&mut parser, &mut serde_json::Serializer::new(&mut text))?;
        parser.end()?;
        let text = RawValue::from_string(String::from_utf8(text).map_err(de::Error::custom)?)?;
        Ok(Self { text: Some(Arc::new(text)), value: OnceLock::new() })
    }

    /// The JSON, if it is large. Code that can do with that should not deref.
    pub fn large_text(&self) -> Option<&str> {
        self.text.as_ref().map(|text| text.get())
    }

    pub fn into_value(mut self) -> Value {
        self.deref_mut().take()
    }

    pub fn is_null(&self) -> bool {
        self.text.is_none() && self.deref().is_null()
    }

    pub fn is_array(&self) -> bool {
        self.large_text().map_or_else(|| self.deref().is_array(), |text| text.starts_with('['))
    }

    pub fn is_object(&self) -> bool {
        self.large_text().map_or_else(|| self.deref().is_object(), |text| text.starts_with('{'))
    }
}

/// For JSON whose depth is known to be within bounds.
fn unbounded(json: &str) -> serde_json::Deserializer<serde_json::de::StrRead<'_>> {
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.disable_recursion_limit();
    parser
}

impl From<Value> for LazyJson {
    fn from(value: Value) -> Self {
        Self { text: None, value: value.into() }
    }
}

impl Default for LazyJson {
    fn default() -> Self {
        Value::Null.into()
    }
}

impl Deref for LazyJson {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value.get_or_init(|| {
            let text = self.large_text().expect("it has text or a value");
            Value::deserialize(&mut unbounded(text)).expect("the text was checked")
        })
    }
}

impl DerefMut for LazyJson {
    fn deref_mut(&mut self) -> &mut Value {
        let _: &Value = self;
        self.text = None;
        self.value.get_mut().expect("it has just been parsed")
    }
}

impl PartialEq for LazyJson {
    fn eq(&self, other: &Self) -> bool {
        match (self.large_text(), other.large_text()) {
            (Some(own), Some(others)) if own == others => true,
            _ => {
                self.is_array() == other.is_array()
                    && self.is_object() == other.is_object()
                    && **self == **other
            }
        }
    }
}

impl fmt::Display for LazyJson {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.large_text() {
            Some(text) => out.write_str(text),
            None => self.deref().fmt(out),
        }
    }
}

impl Serialize for LazyJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.text {
            Some(text) => text.serialize(serializer),
            None => self.deref().serialize(serializer),
        }
    }
}

/// For stored trials, whose reader limits their depth. It works with `serde_json` alone, and not below
/// `#[serde(flatten)]`.
impl<'de> Deserialize<'de> for LazyJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::read(raw.get(), unbounded(raw.get())).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 16, ..ProptestConfig::default() })]

        #[test]
        fn large_json_is_stored_and_read_as_its_value_would_be(text in any::<String>(), whole in any::<i64>(), part in -1e9..1e9f64) {
            let value = json!({"z": [text, whole, part, null], "a": "x".repeat(MOST_PARSED_BYTES)});
            let mut lazy = LazyJson::parse(&format!("{value:#}")).unwrap();
            prop_assert!(lazy.is_object() && !lazy.is_null() && lazy.value.get().is_none());
            prop_assert_eq!(serde_json::to_string(&lazy).unwrap(), value.to_string());
            prop_assert_eq!(&*serde_json::from_value::<LazyJson>(json!(lazy)).unwrap(), &value);
            lazy["a"] = 1.into();
            prop_assert_eq!(&json!(lazy)["a"], &json!(1));
        }
    }

    #[test]
    fn large_text_that_is_no_json_is_refused() {
        let item = format!("\"{}\"", "x".repeat(MOST_PARSED_BYTES));
        for text in
            [format!("[{item}"), format!("[{item}] and more"), format!("[{item},{}", "[".repeat(100_000))]
        {
            assert!(LazyJson::parse(&text).is_err());
        }
    }
}
