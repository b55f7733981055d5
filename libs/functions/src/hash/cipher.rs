//! AES. What is encrypted with an initialization vector starts with that vector.

use aes::cipher::consts::{U12, U16};
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, BlockSizeUser, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Payload};
use rand::RngCore;

use crate::kernel::Nulls;
use crate::table::param::{BINARY, STRING};
use crate::table::{Function, scalar};
use crate::{ErrorKind, Result, SparkError, SparkType};

const BLOCK: usize = 16;

type Arguments<'a> = (&'a [u8], &'a [u8], &'a str, &'a str, &'a [u8], &'a [u8]);

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("aes_encrypt", [BINARY, BINARY, STRING, STRING, BINARY, BINARY], SparkType::Binary, |b| {
            b.map(|(input, key, mode, padding, vector, aad): Arguments| {
                Task { input, key, mode: Mode::parse(mode, padding)?, vector: Some(vector), aad }.run()
            })
        })
        .defaults(["GCM".into(), "DEFAULT".into(), "".into(), "".into()])
        .nulls(Nulls::Adds),
        scalar("aes_decrypt", [BINARY, BINARY, STRING, STRING, BINARY], SparkType::Binary, |b| {
            b.map(|(input, key, mode, padding, aad): (&[u8], &[u8], &str, &str, &[u8])| {
                b.or_null_if_trying(
                    Mode::parse(mode, padding).and_then(|mode| Task { input, key, mode, vector: None, aad }.run()),
                )
            })
        })
        .defaults(["GCM".into(), "DEFAULT".into(), "".into()])
        .aliases(&["try_aes_decrypt"])
        .nulls(Nulls::Adds),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Ecb,
    Cbc,
    Gcm,
}

impl Mode {
    fn parse(mode: &str, padding: &str) -> Result<Self> {
        let modes = [(Self::Ecb, "ECB", "PKCS"), (Self::Cbc, "CBC", "PKCS"), (Self::Gcm, "GCM", "NONE")];
        let pads = |own: &str| padding.eq_ignore_ascii_case(own) || padding.eq_ignore_ascii_case("DEFAULT");
        let found = modes.into_iter().find(|(_, name, own)| mode.eq_ignore_ascii_case(name) && pads(own));
        let missing =
            || error("UNSUPPORTED_FEATURE.AES_MODE", format!("There is no AES-{mode} with the padding {padding}."));
        found.map(|(mode, ..)| mode).ok_or_else(missing)
    }

    fn vector_length(self) -> usize {
        [0, BLOCK, 12][self as usize]
    }
}

struct Task<'a> {
    input: &'a [u8],
    key: &'a [u8],
    mode: Mode,
    /// Only for encryption. An empty one asks for a random one.
    vector: Option<&'a [u8]>,
    aad: &'a [u8],
}

trait Aes: KeyInit + BlockSizeUser<BlockSize = U16> + BlockCipherEncrypt + BlockCipherDecrypt {}
impl<C: KeyInit + BlockSizeUser<BlockSize = U16> + BlockCipherEncrypt + BlockCipherDecrypt> Aes for C {}

impl Task<'_> {
    fn run(&self) -> Result<Vec<u8>> {
        match self.key.len() {
            16 => self.run_with::<Aes128>(),
            24 => self.run_with::<Aes192>(),
            _ => self.run_with::<Aes256>(),
        }
    }

    fn run_with<C: Aes>(&self) -> Result<Vec<u8>> {
        let cipher = C::new_from_slice(self.key).map_err(|_| {
            let message = format!("Expects a key of 16, 24 or 32 bytes, but got {} bytes.", self.key.len());
            error("INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", message)
        })?;
        if self.mode != Mode::Gcm && !self.aad.is_empty() {
            return Err(error("UNSUPPORTED_FEATURE.AES_MODE_AAD", "Only AES-GCM takes additional authenticated data."));
        }
        let result = match self.vector {
            Some(given) => self.encrypt(cipher, &self.vector_or_random(given)?),
            None => self.decrypt(cipher),
        };
        let message = "The input is not what this key and mode encrypted.";
        result.ok_or_else(|| error("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", message))
    }

    fn vector_or_random(&self, given: &[u8]) -> Result<Vec<u8>> {
        let mut vector = vec![0; self.mode.vector_length()];
        match given.len() {
            0 => rand::rng().fill_bytes(&mut vector),
            _ if self.mode == Mode::Ecb => {
                return Err(error("UNSUPPORTED_FEATURE.AES_MODE_IV", "AES-ECB takes no initialization vector."));
            }
            length if length == vector.len() => vector.copy_from_slice(given),
            length => {
                let message = format!("Expects an initialization vector of {} bytes, but got {length}.", vector.len());
                return Err(error("INVALID_PARAMETER_VALUE.AES_IV_LENGTH", message));
            }
        }
        Ok(vector)
    }

    fn encrypt(&self, cipher: impl Aes, vector: &[u8]) -> Option<Vec<u8>> {
        if self.mode == Mode::Gcm {
            let payload = Payload { msg: self.input, aad: self.aad };
            let sealed = AesGcm::<_, U12>::from(cipher).encrypt(vector.try_into().ok()?, payload).ok()?;
            return Some([vector, &sealed].concat());
        }
        let padding = BLOCK - self.input.len() % BLOCK;
        let mut output = [vector, self.input, &[padding as u8; BLOCK][..padding]].concat();
        for start in (vector.len()..output.len()).step_by(BLOCK) {
            let (before, rest) = output.split_at_mut(start);
            let block: &mut Block = (&mut rest[..BLOCK]).try_into().ok()?;
            xor(block, &before[start - vector.len()..]);
            cipher.encrypt_block(block);
        }
        Some(output)
    }

    fn decrypt(&self, cipher: impl Aes) -> Option<Vec<u8>> {
        let (vector, sealed) = self.input.split_at_checked(self.mode.vector_length())?;
        if self.mode == Mode::Gcm {
            let payload = Payload { msg: sealed, aad: self.aad };
            return AesGcm::<_, U12>::from(cipher).decrypt(vector.try_into().ok()?, payload).ok();
        }
        let mut output = sealed.to_vec();
        for (index, block) in output.chunks_mut(BLOCK).enumerate() {
            cipher.decrypt_block(block.try_into().ok()?);
            xor(block, &self.input[index * BLOCK..][..vector.len()]);
        }
        let Some(&padding) = output.last() else { return Some(output) };
        let length = output.len().checked_sub(padding.into()).filter(|_| (1..=BLOCK).contains(&padding.into()))?;
        let is_padded = output.drain(length..).all(|byte| byte == padding);
        is_padded.then_some(output)
    }
}

/// Chains a block to the one before it, which in ECB mode is empty.
fn xor(block: &mut [u8], previous: &[u8]) {
    block.iter_mut().zip(previous).for_each(|(byte, other)| *byte ^= other);
}

fn error(condition: &str, message: impl Into<String>) -> SparkError {
    SparkError::new(ErrorKind::Runtime, condition, message)
}
