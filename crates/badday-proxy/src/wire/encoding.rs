//! Undoes a body's compression and its character set.

use std::io::Read;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue};
use mime::Mime;

use super::{MAX_MESSAGE_BYTES, headers};

const AWS_FRAMING: [&str; 2] = ["x-amz-decoded-content-length", "x-amz-trailer"];

/// Gives the same content uncompressed and in UTF-8, with headers that say so. What cannot be undone stays as it is.
pub fn undo(headers: &mut HeaderMap, body: &mut Bytes) {
    if let Some(codings) = headers::text(headers, "content-encoding") {
        let Some(plain) = codings.rsplit(',').try_fold(body.clone(), decompress) else { return };
        *body = plain;
        headers.remove(CONTENT_ENCODING);
        if AWS_FRAMING.map(|name| headers.remove(name)).iter().any(Option::is_some) {
            headers.insert("x-amz-content-sha256", HeaderValue::from_static("UNSIGNED-PAYLOAD"));
            headers::remove_checksums(headers);
        }
        headers.remove(CONTENT_LENGTH);
    }
    if let Some((text, kind)) = media_type(headers).and_then(|kind| Some((transcode(&kind, body)?, kind))) {
        *body = text.into();
        headers.extend(
            format!("{}; charset=utf-8", kind.essence_str()).parse().map(|kind| (CONTENT_TYPE, kind)),
        );
        headers.remove(CONTENT_LENGTH);
    }
}

pub fn media_type(headers: &HeaderMap) -> Option<Mime> {
    headers::text(headers, "content-type")?.parse().ok()
}

fn decompress(bytes: Bytes, coding: &str) -> Option<Bytes> {
    match coding.trim().to_ascii_lowercase().as_str() {
        "identity" | "" => Some(bytes),
        "gzip" | "x-gzip" => read_all(MultiGzDecoder::new(&*bytes)),
        // The standard asks for zlib's frame, and some senders leave it out.
        "deflate" => read_all(ZlibDecoder::new(&*bytes)).or_else(|| read_all(DeflateDecoder::new(&*bytes))),
        "br" => read_all(brotli_decompressor::Decompressor::new(&*bytes, 4096)),
        "zstd" => read_all(ruzstd::decoding::StreamingDecoder::new(&*bytes).ok()?),
        "aws-chunked" => join_chunks(&bytes),
        _ => None,
    }
}

/// S3's clients frame an upload like HTTP's chunks, with a signature after each size or a checksum at the end.
fn join_chunks(mut rest: &[u8]) -> Option<Bytes> {
    let mut plain = Vec::new();
    loop {
        let (line, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        let size =
            usize::from_str_radix(std::str::from_utf8(line).ok()?.split([';', '\r']).next()?, 16).ok()?;
        if size == 0 {
            return Some(plain.into());
        }
        plain.extend(after.get(..size)?);
        rest = after[size..].strip_prefix(b"\r\n")?;
    }
}

/// A small body can unpack to any size.
fn read_all(decoder: impl Read) -> Option<Bytes> {
    let mut plain = Vec::new();
    let length = decoder.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut plain).ok()?;
    (length <= MAX_MESSAGE_BYTES).then(|| plain.into())
}

/// Some clients name Latin-1 for whatever they send, so valid UTF-8 is taken as that.
fn transcode(kind: &Mime, body: &[u8]) -> Option<String> {
    let charset = Encoding::for_label(kind.get_param(mime::CHARSET)?.as_str().as_bytes())?;
    if charset == UTF_8 || (charset.is_ascii_compatible() && std::str::from_utf8(body).is_ok()) {
        return None;
    }
    let (text, _, has_errors) = charset.decode(body);
    (!has_errors).then(|| text.into_owned())
}
