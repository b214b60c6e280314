//! Takes secrets out of text and data that nothing compares, so that each becomes `[redacted]`.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Secrets, StandIns};
use crate::command;

impl Secrets {
    /// Without the known secrets, and without those that the text itself shows.
    pub fn scrub_text(&self, text: &str) -> String {
        let mut secrets = self.clone();
        secrets.learn_text(text);
        StandIns::alike().put_in_text(&secrets, text).into_owned()
    }

    pub fn scrub_command(&self, words: &[String]) -> Vec<String> {
        command::redact(&words.iter().map(|word| self.scrub_text(word)).collect::<Vec<_>>())
    }

    /// For records and other JSON that has no fixed words. It may be a schema, so no field is blanked for its name.
    pub fn scrub_data<T: Clone + Serialize + DeserializeOwned>(&self, data: &T) -> T {
        let mut secrets = self.clone().blanking_fields(false);
        if !secrets.learn_from(data) {
            return data.clone();
        }
        let mut json = serde_json::json!(data);
        StandIns::alike().put_in_json(&secrets, &mut json);
        serde_json::from_value(json).expect("only free text changed")
    }

    /// For JSON from a server, which may have secrets of its own.
    pub fn scrub_foreign(self, fields: Map<String, Value>) -> Map<String, Value> {
        let (mut secrets, mut json) = (self.blanking_fields(true), Value::Object(fields));
        secrets.learn_fields(&json);
        secrets.learn_from(&json);
        secrets.learn_command(&[json.to_string()]);
        StandIns::alike().put_in_json(&secrets, &mut json);
        json.as_object_mut().map(std::mem::take).unwrap_or_default()
    }
}
