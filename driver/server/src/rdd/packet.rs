//! Calls and their answers as bytes.

use bytes::{Buf, BufMut, Bytes};
use ferro_functions::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::invalid;

/// An answer is cut into packets of about this size.
const PACKET_BYTES: usize = 8 << 20;

pub(super) fn decode<T: DeserializeOwned>(mut packet: Bytes) -> Result<(T, Vec<Bytes>)> {
    let mut frames = Vec::new();
    while !packet.is_empty() {
        let length = packet.try_get_u32().ok().map(|length| length as usize).filter(|&length| length <= packet.len());
        frames.push(packet.split_to(length.ok_or_else(|| invalid("a frame is cut short"))?));
    }
    let (header, frames) = frames.split_first().ok_or_else(|| invalid("it is empty"))?;
    Ok((serde_json::from_slice(header).map_err(invalid)?, frames.to_vec()))
}

pub(super) fn encode(header: &Value, frames: &[Bytes]) -> Result<Bytes> {
    let header = Bytes::from(header.to_string());
    let frames = std::iter::once(&header).chain(frames);
    let mut packet = Vec::with_capacity(frames.clone().map(|frame| frame.len() + 4).sum());
    for frame in frames {
        packet.put_u32(frame.len().try_into().map_err(invalid)?);
        packet.put_slice(frame);
    }
    Ok(packet.into())
}

pub(super) fn encode_in_parts(header: Value, frames: Vec<Bytes>) -> impl Iterator<Item = Result<Bytes>> {
    let mut frames = frames.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut part = vec![frames.next()?];
        let mut bytes = part[0].len();
        while let Some(frame) = frames.next_if(|frame| bytes + frame.len() <= PACKET_BYTES) {
            bytes += frame.len();
            part.push(frame);
        }
        Some(encode(&header, &part))
    })
}
