//! Decodes requests within limits. prost's own limit, 100 levels, is too few for real plans, so it is built with none.

use std::marker::PhantomData;

use bytes::{Buf, Bytes};
use ferro_functions::Result;
use ferro_sql::invalid_plan;
use ferro_sql::limits::{REQUEST_DEPTH, REQUEST_PARTS};
use prost::Message;
use prost::encoding::{WireType, decode_key, decode_varint};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder};
use tonic_prost::ProstEncoder;

use super::error::status;

const SPARE_STACK_BYTES: usize = 512 << 10;

pub(crate) fn decode<T: Message + Default>(bytes: Bytes) -> Result<T> {
    measure(&bytes)?;
    T::decode(StackGuard(bytes)).map_err(invalid_plan)
}

/// Without the schema, a string looks like a message. So each is entered, and left where it stops making sense.
fn measure(bytes: &[u8]) -> Result<()> {
    let (mut rest, mut around, mut parts) = (bytes, Vec::new(), 0);
    loop {
        match next_part(&mut rest) {
            Some(part) => {
                around.push(std::mem::replace(&mut rest, part));
                parts += 1;
                REQUEST_DEPTH.check(around.len())?;
                REQUEST_PARTS.check(parts)?;
            }
            None if let Some(outer) = around.pop() => rest = outer,
            None => return Ok(()),
        }
    }
}

/// Takes the next field that has a length, and the numbers before it.
fn next_part<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    loop {
        let skipped = match decode_key(rest).ok()?.1 {
            WireType::LengthDelimited => {
                let length = decode_varint(rest).ok()? as usize;
                return rest.split_off(..length);
            }
            WireType::Varint => decode_varint(rest).ok().map(|_| 0)?,
            WireType::ThirtyTwoBit => 4,
            WireType::SixtyFourBit => 8,
            WireType::StartGroup | WireType::EndGroup => return None,
        };
        rest.split_off(..skipped)?;
    }
}

/// A malformed message can nest deeper than it measures, since prost checks a length only after it has descended.
/// Near the end of the stack, this gives it bytes that are no number, which ends the decoding.
struct StackGuard(Bytes);

impl Buf for StackGuard {
    fn remaining(&self) -> usize {
        self.0.remaining()
    }

    fn chunk(&self) -> &[u8] {
        if stacker::remaining_stack().is_some_and(|left| left < SPARE_STACK_BYTES) { &[0xff; 16] } else { &self.0 }
    }

    fn advance(&mut self, count: usize) {
        self.0.advance(count);
    }

    fn copy_to_bytes(&mut self, length: usize) -> Bytes {
        self.0.copy_to_bytes(length)
    }
}

pub(crate) struct Limited<Response, Request>(PhantomData<(Response, Request)>);

impl<Response, Request> Default for Limited<Response, Request> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Response: Message + 'static, Request: Message + Default + 'static> Codec for Limited<Response, Request> {
    type Encode = Response;
    type Decode = Request;
    type Encoder = ProstEncoder<Response>;
    type Decoder = Self;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Response, Request: Message + Default> Decoder for Limited<Response, Request> {
    type Item = Request;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Request>, Status> {
        decode(buffer.copy_to_bytes(buffer.remaining())).map(Some).map_err(status)
    }
}
