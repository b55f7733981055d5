//! The grammar of XPath 1.0, without variables.

use super::axis::{Axis, Test};
use super::library::{self, Builtin};
use super::tokens::{Token, is_name, tokens};
use crate::formats::xml::Kind;

/// The binary operators, loosest first.
const LEVELS: [&[&str]; 6] =
    [&["or"], &["and"], &["=", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "div", "mod"]];

pub(super) enum Expression {
    Root,
    Current,
    Number(f64),
    Literal(String),
    Negative(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    Call(Builtin, Vec<Expression>),
    Filter(Box<Expression>, Vec<Expression>),
    /// A step from each of some nodes, with its predicates.
    Step(Box<Expression>, Axis, Test, Vec<Expression>),
}

pub(super) fn parse(text: &str) -> Option<Expression> {
    let tokens = tokens(text)?;
    let mut parser = Parser(&tokens);
    parser.binary(0).filter(|_| parser.0.is_empty())
}

/// The tokens that are still to be read.
struct Parser<'a>(&'a [Token<'a>]);

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<Token<'a>> {
        self.0.split_off_first().copied()
    }

    fn accept(&mut self, word: &str) -> bool {
        matches!(self.0.first(), Some(Token::Word(next)) if *next == word) && self.next().is_some()
    }

    fn expect(&mut self, word: &str) -> Option<()> {
        self.accept(word).then_some(())
    }

    fn binary(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = LEVELS.get(level) else { return self.signed() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.accept(operator)) {
            left = Expression::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Some(left)
    }

    fn signed(&mut self) -> Option<Expression> {
        if self.accept("-") {
            return Some(Expression::Negative(Box::new(self.signed()?)));
        }
        let mut union = self.path()?;
        while self.accept("|") {
            union = Expression::Binary("|", Box::new([union, self.path()?]));
        }
        Some(union)
    }

    fn path(&mut self) -> Option<Expression> {
        let starts_step = |word: &str| is_name(word) || matches!(word, "." | ".." | "@" | "*");
        let mut path = match self.0 {
            [Token::Word("/"), Token::Word(next), ..] if starts_step(next) => Expression::Root,
            [Token::Word("//"), ..] => Expression::Root,
            [Token::Word("/"), ..] => return self.next().map(|_| Expression::Root),
            [Token::Word(name), Token::Word("("), ..] if is_name(name) && kind_test(name).is_none() => {
                self.primary()?
            }
            [Token::Word(word), ..] if starts_step(word) => self.step(Expression::Current)?,
            _ => self.primary()?,
        };
        loop {
            if self.accept("//") {
                path = Expression::Step(Box::new(path), Axis::DescendantOrSelf, Test::Node, Vec::new());
            } else if !self.accept("/") {
                return Some(path);
            }
            path = self.step(path)?;
        }
    }

    fn primary(&mut self) -> Option<Expression> {
        let value = match self.next()? {
            Token::Number(number) => Expression::Number(number),
            Token::Literal(text) => Expression::Literal(text.to_owned()),
            Token::Word("(") => self.binary(0).filter(|_| self.accept(")"))?,
            Token::Word(name) => {
                self.expect("(")?;
                let mut args = Vec::new();
                while !self.accept(")") {
                    (args.is_empty() || self.accept(",")).then_some(())?;
                    args.push(self.binary(0)?);
                }
                Expression::Call(library::find(name, args.len())?, args)
            }
        };
        let predicates = self.predicates()?;
        Some(if predicates.is_empty() { value } else { Expression::Filter(Box::new(value), predicates) })
    }

    fn step(&mut self, from: Expression) -> Option<Expression> {
        let (axis, test) = if self.accept(".") {
            (Axis::Itself, Test::Node)
        } else if self.accept("..") {
            (Axis::Parent, Test::Node)
        } else if let [Token::Word(name), Token::Word("::"), rest @ ..] = self.0 {
            self.0 = rest;
            (Axis::named(name)?, self.test()?)
        } else {
            (if self.accept("@") { Axis::Attribute } else { Axis::Child }, self.test()?)
        };
        Some(Expression::Step(Box::new(from), axis, test, self.predicates()?))
    }

    fn test(&mut self) -> Option<Test> {
        let Token::Word(word) = self.next()? else { return None };
        if !self.accept("(") {
            return if word == "*" { Some(Test::AnyName) } else { is_name(word).then(|| Test::Name(word.to_owned())) };
        }
        let test = match (kind_test(word)?, self.0) {
            (Test::Kind(Kind::Instruction), [Token::Literal(target), ..]) => {
                self.next().map(|_| Test::Instruction((*target).to_owned()))?
            }
            (test, _) => test,
        };
        self.expect(")").map(|()| test)
    }

    fn predicates(&mut self) -> Option<Vec<Expression>> {
        let mut predicates = Vec::new();
        while self.accept("[") {
            predicates.push(self.binary(0)?);
            self.expect("]")?;
        }
        Some(predicates)
    }
}

fn kind_test(name: &str) -> Option<Test> {
    match name {
        "node" => Some(Test::Node),
        "text" => Some(Test::Kind(Kind::Text)),
        "comment" => Some(Test::Kind(Kind::Comment)),
        "processing-instruction" => Some(Test::Kind(Kind::Instruction)),
        _ => None,
    }
}
