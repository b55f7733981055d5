//! Which parts of a file's text are records.

use std::ops::Range;

use super::Reader;
use crate::Result;

impl Reader {
    /// The test for a line that is neither blank nor a comment.
    pub fn line_test(&self) -> Result<impl Fn(&str) -> bool + Send + use<>> {
        let comment = self.comment()?;
        Ok(move |line: &str| line.bytes().any(|byte| byte > b' ') && comment.is_none_or(|mark| !line.starts_with(mark)))
    }

    fn comment(&self) -> Result<Option<char>> {
        Ok(self.options.character("comment", '\0')?.filter(|&mark| mark != '\0'))
    }

    /// What ends the records of a file whose cells may hold line breaks: the option `lineSep`, or else the first
    /// line break of its `text`.
    pub fn adopt_line_break(&mut self, text: &str) -> String {
        if let Some(given) = self.options.get("lineSep") {
            return given.to_owned();
        }
        let rest = &text[text.find(['\r', '\n']).unwrap_or(text.len())..];
        self.foreign_break = ["\r\n", "\r"].into_iter().find(|line_break| rest.starts_with(line_break));
        self.foreign_break.unwrap_or("\n").to_owned()
    }

    /// The whole records in part of such a file, and how many bytes they take.
    pub fn records(&self, text: &str, line_break: &str, is_last: bool) -> Result<(Vec<Range<usize>>, usize)> {
        let (comment, mut records, mut rest) = (self.comment()?, Vec::new(), text);
        while !rest.is_empty() {
            let is_comment = comment.is_some_and(|mark| rest.starts_with(mark));
            let split = if is_comment { rest.split_once(line_break) } else { self.splitter.record(rest, line_break) };
            let Some((record, tail)) = split.or(is_last.then_some((rest, ""))) else { break };
            let start = text.len() - rest.len();
            records.extend((!is_comment && !self.splitter.is_blank(record)).then(|| start..start + record.len()));
            rest = tail;
        }
        Ok((records, text.len() - rest.len()))
    }
}
