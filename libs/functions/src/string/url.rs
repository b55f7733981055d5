//! URLs, as Java's `URI` reads them: strictly by RFC 2396, and with nothing normalized.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::encoding::{UPPER_DIGITS, push_hex};
use super::regex::JavaRegex;
use crate::kernel::{Compiled, Nulls};
use crate::table::param::{STRING, TEXT};
use crate::table::{Function, custom, scalar};
use crate::{ErrorKind, SparkError, SparkType};

pub(super) fn functions() -> Vec<Function> {
    let rows = [
        scalar("url_encode", [STRING], SparkType::String, |b| b.map_text(encode)),
        scalar("url_decode", [STRING], SparkType::String, |b| {
            b.map(|text: &str| b.or_always_fail(decode(text), || invalid("CANNOT_DECODE_URL", text)))
        })
        .aliases(&["try_url_decode"]),
        custom("parse_url", 2..=3, |call| {
            call.take_each(|_| &TEXT).and_then(|args| call.apply(args, SparkType::String))
        })
        .aliases(&["try_parse_url"])
        .kernel(|b| {
            let parse = |text| b.or_fail(Url::parse(text), || invalid("INVALID_URL", text));
            if b.args.len() == 2 {
                return b.map(|(text, part): (&str, &str)| parse(text).map(|url| url?.part(part)));
            }
            let mut keys = Compiled::by(|key| {
                let is_plain = key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
                (!is_plain).then(|| JavaRegex::new(&format!("(&|^){key}=([^&]*)"))).transpose()
            });
            b.map(|(text, part, key): (&str, &str, &str)| {
                let url = if part == "QUERY" { parse(text)? } else { None };
                let Some(query) = url.and_then(|url| url.query) else { return Ok(None) };
                // Spark takes the key as a regular expression.
                match keys.get(key)? {
                    Some(pattern) => pattern.find(query, 0).map(|found| found.and(pattern.optional_group(query, 2))),
                    None => Ok(query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))),
                }
            })
        }),
    ];
    rows.map(|row| row.nulls(Nulls::Adds)).into()
}

fn invalid(condition: &str, text: &str) -> SparkError {
    let message = format!("The URL is invalid: {text}. Use the function's `try_` form to return NULL instead.");
    SparkError::new(ErrorKind::IllegalArgument, condition, message)
}

fn encode(text: &str, out: &mut String) {
    for byte in text.bytes() {
        match byte {
            b' ' => out.push('+'),
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'.' | b'-' | b'*' | b'_' => out.push(byte.into()),
            _ => {
                out.push('%');
                push_hex(&[byte], UPPER_DIGITS, out);
            }
        }
    }
}

fn decode(text: &str) -> Option<String> {
    let (mut decoded, mut bytes) = (Vec::with_capacity(text.len()), text.bytes());
    while let Some(byte) = bytes.next() {
        // Java reads the two digits as a number, which may have a sign.
        let mut code =
            || u8::try_from(i16::from_str_radix(str::from_utf8(&[bytes.next()?, bytes.next()?]).ok()?, 16).ok()?).ok();
        decoded.push(match byte {
            b'+' => b' ',
            b'%' => code()?,
            _ => byte,
        });
    }
    Some(String::from_utf8(decoded).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

#[derive(Default)]
struct Url<'a> {
    scheme: Option<&'a str>,
    authority: Option<&'a str>,
    user: Option<&'a str>,
    host: Option<&'a str>,
    /// The path and the query.
    file: Option<&'a str>,
    path: Option<&'a str>,
    query: Option<&'a str>,
    fragment: Option<&'a str>,
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (mut rest, fragment) = split(text, '#');
        (is_well_escaped(rest) && fragment.is_none_or(is_well_escaped)).then_some(())?;
        let mut url = Self { fragment, ..Self::default() };
        if let Some((scheme, after)) = rest.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '?'])) {
            let is_name = scheme.starts_with(|c: char| c.is_ascii_alphabetic()) && is_made_of(scheme, b"+-.");
            (url.scheme, rest) = (is_name && !after.is_empty()).then_some((Some(scheme), after))?;
            if !rest.starts_with('/') {
                return Some(url);
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            (!after.is_empty() || fragment.is_some()).then_some(())?;
            let authority;
            (authority, rest) = after.split_at(after.find(['/', '?']).unwrap_or(after.len()));
            url.authority = Some(authority).filter(|authority| !authority.is_empty());
            // An authority that is not a server's may still name something in a registry.
            match server(authority) {
                Some((user, host)) => (url.user, url.host) = (user, Some(host)),
                None => (!authority.contains(['[', ']'])).then_some(())?,
            }
        }
        let (path, query) = split(rest, '?');
        (!path.contains(['[', ']'])).then_some(Self { file: Some(rest), path: Some(path), query, ..url })
    }

    fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "HOST" => self.host,
            "PATH" => self.path,
            "QUERY" => self.query,
            "REF" => self.fragment,
            "PROTOCOL" => self.scheme,
            "FILE" => self.file,
            "AUTHORITY" => self.authority,
            "USERINFO" => self.user,
            _ => None,
        }
    }
}

fn split(text: &str, at: char) -> (&str, Option<&str>) {
    text.split_once(at).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_made_of(text: &str, marks: &[u8]) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte))
}

fn is_well_escaped(text: &str) -> bool {
    text.char_indices().all(|(at, c)| match c {
        '%' => text.get(at + 1..at + 3).is_some_and(|code| code.bytes().all(|byte| byte.is_ascii_hexdigit())),
        '"' | '#' | '<' | '>' | '\\' | '^' | '`' | '{' | '|' | '}' => false,
        '!'..='~' => true,
        _ => !c.is_control() && !c.is_whitespace(),
    })
}

/// The user and the host of `user@host:port`.
fn server(authority: &str) -> Option<(Option<&str>, &str)> {
    let (user, address) = authority.split_once('@').map_or((None, authority), |(user, rest)| (Some(user), rest));
    let (host, port) = address.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((address, ""));
    let is_port = port.is_empty() || !port.starts_with(['+', '-']) && port.parse::<i32>().is_ok();
    let is_host = match host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
        Some(inner) => split(inner, '%').0.parse::<Ipv6Addr>().is_ok(),
        None => is_host_name(host.strip_suffix('.').unwrap_or(host)) || host.parse::<Ipv4Addr>().is_ok(),
    };
    (is_port && is_host).then_some((user, host))
}

fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| !label.is_empty() && is_made_of(label, b"-") && label.trim_matches('-') == label;
    name.split('.').all(is_label)
        && name.rsplit_once('.').is_none_or(|(_, last)| last.starts_with(|c: char| c.is_ascii_alphabetic()))
}
