//! Checks a shape in ISO well-known binary, and writes it in one byte order.

use crate::{ErrorKind, Result, SparkError};

const MAX_DEPTH: usize = 100;

type Checked<T> = Result<T, &'static str>;

/// What follows the shape is dropped.
pub(super) fn rewrite(bytes: &[u8], to_big_endian: bool, is_geography: bool) -> Result<Vec<u8>> {
    let out = Vec::with_capacity(bytes.len());
    let mut copier = Copier { rest: bytes, out, is_big_endian: false, to_big_endian, is_geography };
    match copier.shape(0) {
        Ok(_) => Ok(copier.out),
        Err(problem) => {
            let message = format!("Error parsing WKB: {problem} at position {}.", bytes.len() - copier.rest.len());
            Err(SparkError::new(ErrorKind::IllegalArgument, "WKB_PARSE_ERROR", message))
        }
    }
}

struct Copier<'a> {
    rest: &'a [u8],
    out: Vec<u8>,
    is_big_endian: bool,
    to_big_endian: bool,
    is_geography: bool,
}

impl Copier<'_> {
    /// Copies a number, and gives its bytes with the lowest first.
    fn number<const N: usize>(&mut self) -> Checked<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk::<N>().ok_or("Unexpected end of WKB buffer")?;
        self.rest = rest;
        if self.is_big_endian {
            bytes.reverse();
        }
        if self.to_big_endian {
            self.out.extend(bytes.iter().rev())
        } else {
            self.out.extend(bytes)
        }
        Ok(bytes)
    }

    fn count(&mut self) -> Checked<u32> {
        self.number().map(u32::from_le_bytes)
    }

    /// Gives the shape's code: its kind, plus 1000 if it has heights and 2000 if it has measures.
    fn shape(&mut self, depth: usize) -> Checked<u32> {
        let [order @ (0 | 1), rest @ ..] = self.rest else { return Err("Invalid byte order") };
        (self.is_big_endian, self.rest) = (*order == 0, rest);
        self.out.push(u8::from(!self.to_big_endian));
        let code = self.count()?;
        let width = *[2, 3, 3, 4].get(code as usize / 1000).ok_or("Invalid or unsupported type")?;
        match code % 1000 {
            1 => _ = self.point(width, true)?,
            2 => _ = self.line(width, 2)?,
            3 => {
                for _ in 0..self.count()? {
                    self.line(width, 4)?.then_some(()).ok_or("Ring is not closed")?;
                }
            }
            kind @ 4..=7 if depth < MAX_DEPTH => {
                for _ in 0..self.count()? {
                    let member = self.shape(depth + 1)?;
                    let belongs = if kind == 7 { member / 1000 == code / 1000 } else { member == code - 3 };
                    belongs.then_some(()).ok_or("A collection holds a shape of another type")?;
                }
            }
            4..=7 => return Err("Collections are nested too deeply"),
            _ => return Err("Invalid or unsupported type"),
        }
        Ok(code)
    }

    /// Says whether the line ends where it starts.
    fn line(&mut self, width: usize, least: u32) -> Checked<bool> {
        let count = self.count()?;
        if count < least && (count > 0 || least > 2) {
            return Err("Too few points");
        }
        let mut ends = None;
        for _ in 0..count {
            let point = self.point(width, false)?;
            ends.get_or_insert((point, point)).1 = point;
        }
        Ok(ends.is_none_or(|(first, last)| first == last))
    }

    /// An empty point has NaN for its coordinates.
    fn point(&mut self, width: usize, may_be_empty: bool) -> Checked<[f64; 2]> {
        let mut point = [0.0; 4];
        for coordinate in &mut point[..width] {
            *coordinate = f64::from_le_bytes(self.number()?);
        }
        let is_number = |coordinate: &f64| coordinate.is_finite() || may_be_empty && coordinate.is_nan();
        let is_off_earth = self.is_geography && (point[0].abs() > 180.0 || point[1].abs() > 90.0);
        (point.iter().all(is_number) && !is_off_earth).then_some([point[0], point[1]]).ok_or("Invalid coordinate value")
    }
}
