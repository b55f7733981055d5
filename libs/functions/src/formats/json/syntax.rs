//! How leniently JSON is read.

use super::Tape;
use super::members::Members;
use super::scan::Scanner;
use crate::Result;
use crate::formats::Options;

/// What is allowed beyond standard JSON.
#[derive(Clone, Copy, Default)]
pub struct Syntax {
    pub(super) comments: bool,
    pub(super) unquoted_names: bool,
    pub(super) single_quotes: bool,
    pub(super) leading_zeros: bool,
    pub(super) non_numbers: bool,
    pub(super) any_escape: bool,
    pub(super) control_characters: bool,
}

impl Syntax {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            comments: options.flag("allowComments", false)?,
            unquoted_names: options.flag("allowUnquotedFieldNames", false)?,
            single_quotes: options.flag("allowSingleQuotes", true)?,
            leading_zeros: options.flag("allowNumericLeadingZeros", false)?,
            non_numbers: options.flag("allowNonNumericNumbers", true)?,
            any_escape: options.flag("allowBackslashEscapingAnyCharacter", false)?,
            control_characters: options.flag("allowUnquotedControlChars", false)?,
        })
    }

    /// The syntax of the functions that take no options.
    pub fn of_paths() -> Self {
        Self { single_quotes: true, control_characters: true, ..Self::default() }
    }

    /// Whether `text` has no token at all.
    pub fn is_blank(self, text: &str) -> bool {
        let mut scanner = Scanner { text, at: 0, syntax: self, tokens: &mut Vec::new() };
        scanner.peek().is_none()
    }

    /// Adds the first value in `text` to the tape, and gives its position. What follows it is ignored.
    pub fn scan<'a>(self, text: &'a str, tape: &mut Tape<'a>) -> Option<usize> {
        let start = tape.tokens.len();
        let is_sound = Scanner { text, at: 0, syntax: self, tokens: &mut tape.tokens }.value(0).is_some();
        if !is_sound {
            tape.tokens.truncate(start);
        }
        is_sound.then_some(start)
    }

    /// If `text` starts with a sound object, adds its row to `members`. Only the values of their fields go on the tape.
    #[inline]
    pub(super) fn scan_object<'a>(self, text: &'a str, tape: &mut Tape<'a>, members: &mut Members<'a>) -> bool {
        let start = tape.tokens.len();
        members.push_empty();
        let is_sound = Scanner { text, at: 0, syntax: self, tokens: &mut tape.tokens }.row(members).is_some();
        if !is_sound {
            tape.tokens.truncate(start);
            members.pop();
        }
        is_sound
    }
}
