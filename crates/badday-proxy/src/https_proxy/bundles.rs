//! Files of trusted certificates for the agent: those that it trusted before, and the run's authority.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use tempfile::TempDir;

/// Each takes the place of a client's own roots. A client that finds the first name unset tries the second.
const REPLACING: [&[&str]; 6] = [
    &["SSL_CERT_FILE"],
    &["CURL_CA_BUNDLE", "SSL_CERT_FILE"],
    &["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"],
    &["AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE"],
    &["GIT_SSL_CAINFO"],
    &["HTTPLIB2_CA_CERTS"],
];
/// Each adds to a client's own roots.
const ADDING: [&str; 2] = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"];
/// The Python hook knows this name, and adds the roots of `certifi` to it.
const SYSTEM: &str = "system.pem";

pub(super) struct Bundles {
    pub(super) variables: Vec<(&'static str, PathBuf)>,
    folder: TempDir,
}

impl Bundles {
    pub(super) fn write(authority: &CertificateDer<'static>) -> io::Result<Self> {
        let folder = TempDir::new()?;
        let write = |name: &str, roots: &[CertificateDer<'static>]| {
            let path = folder.path().join(name);
            fs::write(&path, roots.iter().chain([authority]).map(pem).collect::<String>()).map(|()| path)
        };
        let (alone, system) = (write("ca.pem", &[])?, load_native_certs().certs);
        // With no roots to keep, a client is better left with those that it ships.
        let usual = (!system.is_empty()).then(|| write(SYSTEM, &system)).transpose()?;
        let replacing =
            REPLACING.map(|names| (names[0], names.iter().find_map(|it| given(it)), usual.clone()));
        let adding = ADDING.map(|name| (name, given(name), Some(alone.clone())));
        let (mut variables, mut copies) = (vec![("BADDAY_CA", alone)], HashMap::new());
        for (name, own, otherwise) in replacing.into_iter().chain(adding) {
            if let Some(own) = own.as_ref().filter(|own| !copies.contains_key(*own)) {
                copies.insert(own.clone(), write(&format!("{}.pem", copies.len()), &roots_at(own))?);
            }
            variables.extend(own.map(|own| copies[&own].clone()).or(otherwise).map(|path| (name, path)));
        }
        Ok(Self { variables, folder })
    }

    /// A task that still holds the bundles may never be dropped.
    pub(super) fn remove(&self) {
        let _ = fs::remove_dir_all(self.folder.path());
    }
}

fn given(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn roots_at(path: &Path) -> Vec<CertificateDer<'static>> {
    let (file, folder) = if path.is_dir() { (None, Some(path)) } else { (Some(path), None) };
    load_certs_from_paths(file, folder).certs
}

fn pem(certificate: &CertificateDer) -> String {
    const BYTES_IN_A_LINE: usize = 48;
    let lines = certificate.chunks(BYTES_IN_A_LINE).map(|line| BASE64_STANDARD.encode(line) + "\n");
    format!("-----BEGIN CERTIFICATE-----\n{}-----END CERTIFICATE-----\n", lines.collect::<String>())
}
