//! The paths of `get_json_object`, such as `$.items[*].name`.

use super::tape::escape_pairs;
use super::{Tape, Token};

#[derive(PartialEq)]
enum Step {
    Name(String),
    Index(usize),
    Every,
}

pub struct Path(Vec<Step>);

/// How a value that the path reaches is written.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// It is the whole answer, so a string loses its quotes.
    Alone,
    Listed,
    /// An array gives its elements.
    Flattened,
}

/// What Spark writes with at this place. It gathers the matches of `[*]` as text, which escapes less.
#[derive(Clone, Copy, PartialEq)]
enum Writer {
    Bytes,
    Text,
}

impl Path {
    /// `None` for a path that is malformed, or that can match nothing.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut rest, mut steps) = (text.trim_start().strip_prefix('$')?, Vec::new());
        while !rest.is_empty() {
            let (step, after) = Self::step(rest.trim_start())?;
            steps.push(step);
            rest = after;
        }
        Some(Self(steps))
    }

    fn step(text: &str) -> Option<(Step, &str)> {
        let (name, rest) = if let Some(dotted) = text.strip_prefix('.') {
            let dotted = dotted.trim_start();
            Some(dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len())))
                .filter(|_| !text.starts_with(".*"))?
        } else if let Some(quoted) = text.strip_prefix("['") {
            quoted.trim_start().split_once("']").filter(|(name, _)| *name != "*" && !name.contains(['\'', '?']))?
        } else {
            let (index, rest) = text.strip_prefix('[')?.split_once(']')?;
            let digits = Some(index.trim_start()).filter(|digits| !digits.starts_with('+'))?;
            return Some((if index == "*" { Step::Every } else { Step::Index(digits.parse().ok()?) }, rest));
        };
        (!name.is_empty()).then(|| (Step::Name(name.to_owned()), rest))
    }

    /// Writes what the path reaches from `root`, and says whether there was anything.
    pub fn write(&self, tape: &Tape, root: usize, out: &mut String) -> bool {
        follow(tape, root, &self.0, Style::Alone, Writer::Bytes, out)
    }
}

fn separate(out: &mut String) {
    if !out.is_empty() && !out.ends_with('[') {
        out.push(',');
    }
}

fn follow(tape: &Tape, at: usize, steps: &[Step], style: Style, writer: Writer, out: &mut String) -> bool {
    let each = |steps, style, writer, out: &mut String| {
        tape.children(at).filter(|&child| follow(tape, child, steps, style, writer, out)).count()
    };
    let listed = |steps, style, writer, out: &mut String| {
        separate(out);
        out.push('[');
        let found = each(steps, style, writer, out);
        out.push(']');
        found
    };
    match (tape.token(at), steps) {
        (Token::Text { .. }, []) if style == Style::Alone => out.push_str(&tape.text(at)),
        (Token::Array { .. }, []) if style == Style::Flattened => return each(steps, style, writer, out) > 0,
        (_, []) => {
            separate(out);
            let start = out.len();
            tape.copy(at, out);
            if writer == Writer::Bytes {
                escape_pairs(out, start);
            }
        }
        (Token::Object { .. }, [Step::Name(wanted), rest @ ..]) => {
            let mut named =
                tape.members(at).filter(|(name, value)| name == wanted && tape.token(*value) != Token::Null);
            return named.any(|(_, value)| follow(tape, value, rest, style, writer, out));
        }
        (Token::Array { .. }, [Step::Every, Step::Every, rest @ ..]) => {
            return listed(rest, Style::Flattened, writer, out) > 0;
        }
        (Token::Array { .. }, [Step::Every, rest @ ..]) if style == Style::Listed => {
            return listed(rest, style, writer, out) > 0;
        }
        // Here a single match is not put in brackets.
        (Token::Array { .. }, [Step::Every, rest @ ..]) => {
            let mut matches = String::new();
            let found =
                listed(rest, if style == Style::Alone { Style::Listed } else { style }, Writer::Text, &mut matches);
            if found > 0 {
                separate(out);
                out.push_str(if found == 1 { &matches[1..matches.len() - 1] } else { &matches });
            }
            return found > 0;
        }
        (Token::Array { .. }, [Step::Index(index), rest @ ..]) => {
            let style = if rest.first() == Some(&Step::Every) { Style::Listed } else { style };
            return tape.children(at).nth(*index).is_some_and(|child| follow(tape, child, rest, style, writer, out));
        }
        _ => return false,
    }
    true
}
