//! Writes and reads numbers by a picture.

use super::digits::{Digits, pad};
use super::picture::{Group, Part, Picture};

impl Picture {
    /// The result is as wide as the picture. A number that does not fit shows as `#`s.
    pub fn write(&self, number: Digits, buffer: &mut String, out: &mut String) {
        let (whole, fraction) = number.split(buffer);
        let fits = whole.len() <= self.whole && fraction.len() <= self.places;
        if number.negative && self.parts.contains(&Part::Brackets) {
            out.push('<');
        }
        for part in &self.parts {
            match part {
                Part::Whole(groups) if fits => {
                    write_groups(groups, std::iter::repeat_n(' ', self.whole - whole.len()).chain(whole.chars()), out);
                }
                Part::Whole(groups) => write_groups(groups, std::iter::repeat('#'), out),
                Part::Fraction if fits => {
                    out.push_str(fraction);
                    pad(out, '0', self.places - fraction.len());
                }
                Part::Fraction => pad(out, '#', self.places),
                Part::Point => {
                    if out.ends_with(' ') {
                        out.pop();
                        out.push('0');
                    }
                    out.push('.');
                }
                Part::Dollar => out.push('$'),
                Part::Sign => push_sign(if number.negative { '-' } else { '+' }, out),
                Part::Minus if number.negative => push_sign('-', out),
                Part::Minus => out.push(' '),
                Part::Brackets if number.negative => push_sign('>', out),
                Part::Brackets => out.push_str("  "),
            }
        }
        blank_lone_point(out);
        if matches!(out.as_str(), "" | "+" | "-") {
            out.push('0');
        }
    }

    /// The unscaled value.
    pub fn read(&self, text: &str) -> Option<i128> {
        let mut rest = if self.parts.contains(&Part::Brackets) { text.strip_prefix('<').unwrap_or(text) } else { text };
        let (mut whole, mut fraction, mut negative) = ("", "", false);
        for part in &self.parts {
            let mut skip = |c: char| rest.strip_prefix(c).map(|after| rest = after).is_some();
            match part {
                Part::Sign if skip('+') => {}
                Part::Sign | Part::Minus => negative ^= skip('-'),
                Part::Brackets => {
                    (skip('>') == text.starts_with('<')).then_some(())?;
                    negative |= text.starts_with('<');
                }
                Part::Dollar => (skip('$') || rest.is_empty()).then_some(())?,
                Part::Point => (skip('.') || !rest.starts_with(|c: char| c.is_ascii_digit())).then_some(())?,
                Part::Whole(groups) => {
                    whole = take_digits(&mut rest);
                    let mut sizes = whole.rsplit(',').map(|group| digits_of(group).count());
                    let fits = |group: &Group| match sizes.next().unwrap_or(0) {
                        size if group.is_full => size == group.digits,
                        size => size <= group.digits,
                    };
                    (groups.iter().rev().all(fits) && sizes.next().is_none()).then_some(())?;
                }
                Part::Fraction => fraction = take_digits(&mut rest),
            }
        }
        digits_of(whole).chain(digits_of(fraction)).next()?;
        let missing = self.places.checked_sub(digits_of(fraction).count()).filter(|_| !fraction.contains(','))?;
        let digits = digits_of(whole).chain(digits_of(fraction)).chain(std::iter::repeat_n(0, missing));
        let value = digits.fold(0_i128, |value, digit| value.wrapping_mul(10).wrapping_add(digit.into()));
        rest.is_empty().then_some(if negative { -value } else { value })
    }
}

fn write_groups(groups: &[Group], mut digits: impl Iterator<Item = char>, out: &mut String) {
    for (index, group) in groups.iter().enumerate() {
        if index > 0 && out.ends_with(|c: char| c.is_ascii_digit()) {
            out.push(',');
        } else if index > 0 {
            push_space(out);
        }
        for digit in digits.by_ref().take(group.digits) {
            match digit {
                ' ' if group.is_full => out.push('0'),
                ' ' => push_space(out),
                _ => out.push(digit),
            }
        }
    }
}

/// A leading sign stays next to the digits.
fn push_space(out: &mut String) {
    out.insert(out.trim_end_matches(['+', '-', '<']).len(), ' ');
}

/// So does a trailing one.
fn push_sign(sign: char, out: &mut String) {
    blank_lone_point(out);
    out.insert(out.trim_end_matches(' ').len(), sign);
}

fn blank_lone_point(out: &mut String) {
    let end = out.trim_end_matches(' ').len();
    if out[..end].ends_with('.') {
        out.replace_range(end - 1..end, " ");
    }
}

fn take_digits<'a>(rest: &mut &'a str) -> &'a str {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',' || c.is_whitespace());
    let digits = &rest[..rest.len() - after.len()];
    *rest = after;
    digits
}

fn digits_of(text: &str) -> impl Iterator<Item = u32> {
    text.chars().filter_map(|c| c.to_digit(10))
}
