//! A value that is bound to a parameter of a statement.

/// A null keeps its type, which PostgreSQL needs.
#[derive(Debug, Clone)]
pub enum SqlValue {
    Text(Option<String>),
    Integer(Option<i64>),
    Number(Option<f64>),
    Flag(Option<bool>),
    Texts(Vec<String>),
}

impl From<Option<&str>> for SqlValue {
    fn from(text: Option<&str>) -> Self {
        Self::Text(text.map(str::to_owned))
    }
}

impl From<&str> for SqlValue {
    fn from(text: &str) -> Self {
        Some(text).into()
    }
}

impl From<&String> for SqlValue {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<i64> for SqlValue {
    fn from(number: i64) -> Self {
        Self::Integer(Some(number))
    }
}

impl SqlValue {
    pub fn json(value: &impl serde::Serialize) -> Self {
        Self::Text(Some(serde_json::to_string(value).expect("maps have text keys")))
    }
}
