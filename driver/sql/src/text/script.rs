//! `BEGIN ... END`. Only the control flow is parsed here. Statements and conditions stay text until they run.

use ferro_functions::{Result, SparkError};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::lexer::offset;
use super::parse_error;
use super::syntax::{Parsed, accept, expect, is_word, parse_as_written, separated, unexpected, word};
use crate::error::refuse;
use crate::name::same;
use crate::tree::procedure::{Block, Handler, Node, Repetition};

const MAX_NESTING: usize = 100;

pub fn starts_script(tokens: &[TokenWithSpan]) -> bool {
    tokens.first().is_some_and(|first| is_word(&first.token, "begin"))
}

pub fn parse(text: &str, tokens: Vec<TokenWithSpan>) -> Result<Node> {
    parse_as_written(text, tokens, |parser| Script { text, around: Vec::new() }.node(parser))
}

/// Follows the `BEGIN`s and `END`s of a text, one token at a time.
#[derive(Default)]
pub struct Blocks {
    depth: usize,
    is_within_statement: bool,
    /// Whether the last token was an `END` at the start of a statement.
    is_ending: bool,
}

impl Blocks {
    pub fn is_inside_after(&mut self, token: &Token) -> bool {
        let is_any = |words: &str| words.split(' ').any(|word| is_word(token, word));
        if self.is_ending && !is_any("if case while repeat loop for") {
            self.depth = self.depth.saturating_sub(1);
        }
        self.is_ending = !self.is_within_statement && is_any("end");
        // Inside a script, a block can also follow THEN, DO or a handler's conditions.
        let opens = is_any("begin") && (self.depth > 0 || !self.is_within_statement);
        self.depth += usize::from(opens);
        self.is_within_statement = !opens && !matches!(token, Token::SemiColon | Token::Colon);
        self.depth > 0
    }
}

struct Script<'a> {
    text: &'a str,
    /// For each enclosing construct: its label, and whether it is a loop.
    around: Vec<(Option<String>, bool)>,
}

fn is_next(parser: &Parser, ahead: usize, words: &str) -> bool {
    words.split(' ').any(|word| is_word(&parser.peek_nth_token_ref(ahead).token, word))
}

impl Script<'_> {
    /// The text up to a semicolon, or to one of `words` that is outside all parentheses and `CASE` expressions.
    fn until(&self, parser: &mut Parser, words: &str) -> Parsed<String> {
        let (start, mut depth) = (offset(parser.peek_token_ref().span.start), 0);
        loop {
            let TokenWithSpan { token, span } = parser.peek_token();
            if token == Token::EOF {
                return unexpected(parser);
            }
            if token == Token::SemiColon || (depth == 0 && is_next(parser, 0, words)) {
                return Ok(self.text[start..offset(span.start)].to_owned());
            }
            depth += i32::from(token == Token::LParen || is_word(&token, "case"));
            depth -= i32::from(token == Token::RParen || (is_word(&token, "end") && depth > 0));
            parser.advance_token();
        }
    }

    fn before(&self, parser: &mut Parser, word: &str) -> Parsed<String> {
        let text = self.until(parser, word)?;
        expect(parser, word).map(|()| text)
    }

    fn nodes(&mut self, parser: &mut Parser) -> Parsed<Vec<Node>> {
        let mut nodes = Vec::new();
        while !is_next(parser, 0, "end else elseif when until") {
            if is_next(parser, 0, "declare") {
                let message = "Variables must be declared at the beginning of a BEGIN ... END block.";
                return Err(parse_error("INVALID_VARIABLE_DECLARATION.ONLY_AT_BEGINNING", message).into());
            }
            nodes.push(self.node(parser)?);
            parser.expect_token(&Token::SemiColon)?;
        }
        Ok(nodes)
    }

    fn node(&mut self, parser: &mut Parser) -> Parsed<Node> {
        refuse([(self.around.len() >= MAX_NESTING, "scripts that are nested over 100 deep")])?;
        if is_next(parser, 0, "leave iterate") {
            return self.jump(parser);
        }
        let has_label =
            parser.peek_nth_token_ref(1).token == Token::Colon && is_next(parser, 2, "begin while repeat loop for");
        let label = has_label.then(|| word(parser)).transpose()?;
        let _ = has_label && parser.consume_token(&Token::Colon);
        self.around.push((label.clone(), is_next(parser, 0, "while repeat loop for")));
        let node = if accept(parser, "begin") {
            Node::Block(self.block(parser, label.clone())?)
        } else if accept(parser, "if") {
            self.choice(parser, None, "elseif", "end if")?
        } else if accept(parser, "case") {
            let operand = self.before(parser, "when")?;
            self.choice(parser, Some(operand).filter(|operand| !operand.is_empty()), "when", "end case")?
        } else if is_next(parser, 0, "while repeat loop for") {
            self.repetition(parser, label.clone())?
        } else {
            // Here `SET` is about variables.
            let prefix = if !is_next(parser, 1, "var variable") && accept(parser, "set") { "SET VAR " } else { "" };
            Node::Statement(prefix.to_owned() + &self.until(parser, ";")?)
        };
        self.around.pop();
        if let Some(label) = label {
            accept(parser, &label);
        }
        Ok(node)
    }

    fn jump(&self, parser: &mut Parser) -> Parsed<Node> {
        let (again, label) = (same(&word(parser)?, "iterate"), word(parser)?);
        let reason = match self.around.iter().rfind(|(own, _)| own.as_ref().is_some_and(|own| same(own, &label))) {
            None => "DOES_NOT_EXIST",
            Some((_, false)) if again => "ITERATE_IN_COMPOUND",
            Some(_) => return Ok(Node::Jump { label, again }),
        };
        let message = format!("The label {label} is not that of an enclosing loop or block.");
        Err(parse_error(&format!("INVALID_LABEL_USAGE.{reason}"), message).into())
    }

    fn block(&mut self, parser: &mut Parser, label: Option<String>) -> Parsed<Block> {
        accept(parser, "not atomic");
        let (mut body, mut handlers) = (Vec::new(), Vec::new());
        while is_next(parser, 0, "declare") {
            refuse([(is_next(parser, 2, "cursor"), "cursors")])?;
            if accept(parser, "declare continue handler") {
                let message = "A handler cannot CONTINUE. Use an EXIT handler in a block of its own.";
                return Err(SparkError::analysis("UNSUPPORTED_FEATURE.CONTINUE_EXCEPTION_HANDLER", message).into());
            } else if accept(parser, "declare exit handler for") {
                handlers.push(Handler { conditions: separated(parser, condition)?, action: self.node(parser)? });
            } else if is_next(parser, 2, "condition") {
                // Nothing can raise a script's own condition.
                self.until(parser, ";")?;
            } else {
                body.push(Node::Statement(self.until(parser, ";")?));
            }
            parser.expect_token(&Token::SemiColon)?;
        }
        body.extend(self.nodes(parser)?);
        expect(parser, "end").map(|()| Block { label, body, handlers })
    }

    fn choice(&mut self, parser: &mut Parser, operand: Option<String>, next: &str, end: &str) -> Parsed<Node> {
        let mut branches = Vec::new();
        while branches.is_empty() || accept(parser, next) {
            let test = self.before(parser, "then")?;
            let test = operand.iter().fold(test, |value, operand| format!("({operand}) = ({value})"));
            branches.push((test, self.nodes(parser)?));
        }
        let otherwise = if accept(parser, "else") { self.nodes(parser)? } else { Vec::new() };
        expect(parser, end).map(|()| Node::Choice { branches, otherwise })
    }

    fn repetition(&mut self, parser: &mut Parser, label: Option<String>) -> Parsed<Node> {
        let keyword = word(parser)?.to_lowercase();
        let how = match keyword.as_str() {
            "while" => Repetition::While(self.before(parser, "do")?),
            "for" => {
                let name = is_next(parser, 1, "as").then(|| word(parser)).transpose()?;
                accept(parser, "as");
                Repetition::ForEach { name, query: self.before(parser, "do")? }
            }
            _ => Repetition::While("true".to_owned()),
        };
        let body = self.nodes(parser)?;
        let how = match keyword.as_str() {
            "repeat" => Repetition::Until(expect(parser, "until").and_then(|()| self.until(parser, "end"))?),
            _ => how,
        };
        expect(parser, &format!("end {keyword}")).map(|()| Node::Loop { label, how, body })
    }
}

fn condition(parser: &mut Parser) -> Parsed<String> {
    refuse([(accept(parser, "sqlstate"), "handlers for a SQLSTATE")])?;
    if accept(parser, "not found") {
        return Ok("NOT FOUND".to_owned());
    }
    Ok(super::name_parts(parser.parse_object_name(false)?)?.join(".").to_uppercase())
}
