//! The port on which the proxy listens, with its password.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::HeaderMap;
use subtle::ConstantTimeEq;

use crate::wire::headers;

/// A later trial takes over an earlier one's port, since a client in a warm process remembers its proxy.
static IDLE: Mutex<Vec<(TcpListener, String)>> = Mutex::new(Vec::new());

pub(super) struct Entrance {
    listener: TcpListener,
    /// `user:password`. Any user of the machine, and any page in a browser, can reach the port.
    pub(super) credentials: String,
}

impl Entrance {
    pub(super) fn take() -> io::Result<Self> {
        if let Some((listener, credentials)) = IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            // These were meant for the trial that is over.
            while listener.accept().is_ok() {}
            return Ok(Self { listener, credentials });
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, credentials: format!("agent:{}", uuid::Uuid::new_v4().simple()) })
    }

    pub(super) fn url(&self) -> io::Result<String> {
        Ok(format!("http://{}@{}", self.credentials, self.listener.local_addr()?))
    }

    pub(super) fn listener(&self) -> io::Result<tokio::net::TcpListener> {
        tokio::net::TcpListener::from_std(self.listener.try_clone()?)
    }
}

impl Drop for Entrance {
    fn drop(&mut self) {
        let kept = self.listener.try_clone().map(|listener| (listener, self.credentials.clone()));
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).extend(kept);
    }
}

pub(super) fn admits(credentials: &str, headers: &HeaderMap) -> bool {
    let given = headers::text(headers, "proxy-authorization").and_then(|value| value.split_once(' '));
    let given = given.and_then(|(_, encoded)| BASE64_STANDARD.decode(encoded.trim()).ok());
    given.is_some_and(|given| given.ct_eq(credentials.as_bytes()).into())
}
