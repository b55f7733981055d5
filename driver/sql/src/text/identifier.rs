//! `IDENTIFIER('a.b')`, which may stand wherever a name can. It is replaced among the tokens, before they are parsed.

use ferro_functions::{ErrorKind, Result, SparkError};
use itertools::Itertools;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::clauses::partner;
use super::lexer::Lexer;
use super::syntax::{is_word, parse_tokens};
use super::{Lowering, bounds, table_name};
use crate::command::constant;

impl Lowering<'_> {
    pub(super) fn tokens(&mut self, text: &str) -> Result<Vec<TokenWithSpan>> {
        let mut tokens = bounds::tokens(Lexer::configured(text, &self.parameters.conf))?;
        for at in (0..tokens.len().saturating_sub(1)).rev() {
            if !is_word(&tokens[at].token, "identifier") || tokens[at + 1].token != Token::LParen {
                continue;
            }
            let Some(end) = partner(&tokens, at + 1..tokens.len()) else { continue };
            let argument = parse_tokens(text, tokens[at + 2..end].to_vec(), |parser| Ok(parser.parse_expr()?))?;
            let invalid = |reason: &str| {
                SparkError::new(
                    ErrorKind::Analysis,
                    format!("NOT_A_CONSTANT_STRING.{reason}"),
                    "IDENTIFIER needs a constant string.",
                )
            };
            let value = constant(self.expr(argument)?, self.parameters)?;
            let name = value.try_as_str().ok_or_else(|| invalid("WRONG_TYPE"))?.ok_or_else(|| invalid("NULL"))?;
            let (parts, span) = (table_name(name)?, tokens[at].span);
            let words =
                Itertools::intersperse(parts.iter().map(|part| Token::make_word(part, Some('`'))), Token::Period);
            tokens.splice(at..=end, words.map(|word| TokenWithSpan::new(word, span)));
        }
        Ok(tokens)
    }
}
