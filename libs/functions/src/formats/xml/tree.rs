//! The nodes of XML documents, in one flat list in document order. As in Spark, a prefix is just part of a name.

use std::ops::Range;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::{Result, SparkError};

/// Spark's parser refuses deeper documents too.
const MAX_DEPTH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Root,
    Element,
    Attribute,
    Text,
    Comment,
    Instruction,
}

struct Node {
    kind: Kind,
    parent: Option<usize>,
    /// The position after its last descendant.
    end: usize,
    name: Range<usize>,
    value: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    characters: String,
}

pub(crate) fn local_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

pub(super) fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || "_:".contains(c))
        && name.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || "_:.-".contains(c))
}

impl Tree {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.characters.clear();
    }

    /// Adds a whole document, and gives its root unless it is malformed.
    pub fn add_document(&mut self, text: &str) -> Result<Option<usize>> {
        self.add(text, false)
    }

    /// Adds the first element. What follows it is ignored.
    pub fn add_record(&mut self, text: &str) -> Result<Option<usize>> {
        Ok(self.add(text, true)?.and_then(|root| self.children(root).last()))
    }

    fn add(&mut self, text: &str, is_record: bool) -> Result<Option<usize>> {
        let (root, mut has_entities) = (self.push(Kind::Root, None, "", ""), false);
        let is_sound = self.parse(text, root, is_record, &mut has_entities).is_some();
        if has_entities {
            return Err(SparkError::unsupported("declarations of entities in XML"));
        }
        self.nodes[root].end = self.nodes.len();
        Ok(is_sound.then_some(root))
    }

    fn parse(&mut self, text: &str, root: usize, is_record: bool, has_entities: &mut bool) -> Option<()> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_comments = true;
        let (mut open, mut depth, mut is_closed) = (root, 0, false);
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) if !is_closed && depth < MAX_DEPTH => {
                    (open, depth) = (self.open(&tag, open)?, depth + 1)
                }
                Event::End(_) => {
                    self.nodes[open].end = self.nodes.len();
                    (open, depth, is_closed) = (self.parent(open)?, depth - 1, depth == 1);
                    if is_closed && is_record {
                        return Some(());
                    }
                }
                Event::Text(blanks) if depth == 0 => super::trim(&blanks).is_empty().then_some(())?,
                Event::Text(text) => self.push_text(open, &text.xml10_content()),
                Event::CData(text) if depth > 0 => self.push_text(open, &text.xml10_content()),
                Event::GeneralRef(name) if depth > 0 => match name.resolve_char_ref().ok()? {
                    Some(c) => self.push_text(open, c.encode_utf8(&mut [0; 4])),
                    None => self.push_text(open, resolve_xml_entity(&name)?),
                },
                Event::Comment(text) => _ = self.push(Kind::Comment, Some(open), "", &text),
                Event::PI(it) => _ = self.push(Kind::Instruction, Some(open), it.target(), it.content().trim_start()),
                Event::DocType(declarations) if depth == 0 => *has_entities = declarations.contains("<!ENTITY"),
                Event::Decl(_) if text.starts_with("<?xml") && depth == 0 && !is_closed => {}
                Event::Eof => return is_closed.then_some(()),
                _ => return None,
            }
        }
    }

    fn open(&mut self, tag: &BytesStart, parent: usize) -> Option<usize> {
        let element = self.push(Kind::Element, Some(parent), Some(tag.name().0).filter(|name| is_name(name))?, "");
        for attribute in tag.attributes() {
            let attribute = attribute.ok().filter(|it| is_name(it.key.0) && !it.value.contains('<'))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            self.push(Kind::Attribute, Some(element), attribute.key.0, &value);
        }
        Some(element)
    }

    fn push(&mut self, kind: Kind, parent: Option<usize>, name: &str, value: &str) -> usize {
        let [name, value] = [name, value].map(|text| {
            self.characters.push_str(text);
            self.characters.len() - text.len()..self.characters.len()
        });
        self.nodes.push(Node { kind, parent, end: self.nodes.len() + 1, name, value });
        self.nodes.len() - 1
    }

    /// Adjacent texts are one.
    fn push_text(&mut self, parent: usize, text: &str) {
        match self.nodes.last_mut().filter(|last| last.kind == Kind::Text && last.parent == Some(parent)) {
            Some(last) => {
                self.characters.push_str(text);
                last.value.end = self.characters.len();
            }
            None => _ = self.push(Kind::Text, Some(parent), "", text),
        }
    }

    pub fn kind(&self, at: usize) -> Kind {
        self.nodes[at].kind
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        self.nodes[at].parent
    }

    pub fn end(&self, at: usize) -> usize {
        self.nodes[at].end
    }

    pub fn name(&self, at: usize) -> &str {
        &self.characters[self.nodes[at].name.clone()]
    }

    /// What an attribute, a text, a comment or an instruction says.
    pub fn value(&self, at: usize) -> &str {
        &self.characters[self.nodes[at].value.clone()]
    }

    /// The attributes, and then the children.
    pub fn members(&self, at: usize) -> impl Iterator<Item = usize> {
        let inside = move |next: usize| (next < self.end(at)).then_some(next);
        std::iter::successors(inside(at + 1), move |&member| inside(self.end(member)))
    }

    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        self.members(at).filter(|&member| self.kind(member) != Kind::Attribute)
    }

    /// Leaves a record as Spark's parser sees it when a value is bad. The parser drops the member that has the value,
    /// takes the rest of that member's children for the record's own, and stops at its end.
    pub(super) fn cut(&mut self, record: usize, bad: usize) {
        let member = self.members(record).take_while(|&member| member <= bad).last().unwrap_or(bad);
        let rest = self.children(member).find(|&child| child > bad && self.kind(child) == Kind::Element);
        self.nodes[record].end = if self.kind(member) == Kind::Attribute { record + 1 } else { self.end(member) };
        self.nodes[member].end = rest.unwrap_or(self.end(member));
        self.nodes[member].kind = Kind::Comment;
    }
}
