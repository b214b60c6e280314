//! A call to an HTTP API, whose method and path say something of what it is about.

use crate::journal::Call;
use crate::tool_name::method_and_path;
use crate::world::resource_of;

/// The journal names such a call by its route, as in `POST /issues/{id}/close`, or else by its own path.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    route: &'a str,
    method: &'a str,
    path: &'a str,
}

impl<'a> Request<'a> {
    /// `None` for a call to a tool that is no route, or to one operation of a route.
    pub(super) fn of(call: &'a Call) -> Option<Self> {
        let (method, path) = method_and_path(&call.tool)?;
        Some(Self { route: &call.tool, method, path })
    }

    pub(super) fn is_post(self) -> bool {
        self.method == http::Method::POST
    }

    pub(super) fn has_segment(self, segment: &str) -> bool {
        self.path.split('/').any(|part| part == segment)
    }

    /// The last segment that is no id.
    pub(super) fn resource(self) -> Option<&'a str> {
        resource_of(self.route)
    }
}
