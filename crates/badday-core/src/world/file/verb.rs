//! What a declared tool can do to its collection.

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Get,
    List,
    Create,
    Update,
    Batch,
    Delete,
}

impl Verb {
    /// As a world file writes it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::List => "list",
            Self::Create => "create",
            Self::Update => "update",
            Self::Batch => "batch",
            Self::Delete => "delete",
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Get | Self::List)
    }
}
