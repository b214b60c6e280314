//! A collection for an expression that only looks into it by id, or counts it. No other record is converted.

use cel::ExecutionError;
use cel::common::traits::{Container, Indexer, Sizer};
use cel::common::types::{CelInt, CelMap, CelString, Type};
use cel::common::value::{CowVal, Val};

use super::library::{Operand, from_fields};
use crate::state::{Record, Records};

#[derive(Debug, Clone, Copy)]
pub(super) struct Lookup<'a>(pub(super) &'a Records);

impl<'a> Lookup<'a> {
    fn find(self, id: &dyn Val) -> Option<&'a Record> {
        self.0.get(id.downcast_ref::<CelString>()?.inner())
    }

    /// An empty map words each miss and each mistake as a full one would.
    fn record(self, id: &dyn Val) -> Result<Operand<'a>, ExecutionError> {
        self.find(id).map_or_else(|| Box::new(CelMap::default()).steal(id), |record| Ok(from_fields(record)))
    }
}

impl Val for Lookup<'_> {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        CelMap::cel_type()
    }

    fn as_container(&self) -> Option<&dyn Container> {
        Some(self)
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn into_indexer<'v>(self: Box<Self>) -> Option<Box<dyn Indexer + 'v>>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Operand<'v>
    where
        Self: 'v,
    {
        Box::new(*self)
    }
}

impl Container for Lookup<'_> {
    fn contains(&self, id: &dyn Val) -> Result<bool, ExecutionError> {
        Ok(self.find(id).is_some() || CelMap::default().contains(id)?)
    }
}

impl Indexer for Lookup<'_> {
    fn get<'b, 'v>(&'b self, id: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        Ok(CowVal::Owned(self.record(id)?))
    }

    fn steal<'v>(self: Box<Self>, id: &dyn Val) -> Result<Operand<'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.record(id)
    }
}

impl Sizer for Lookup<'_> {
    fn size(&self) -> CelInt {
        (self.0.len() as i64).into()
    }
}
