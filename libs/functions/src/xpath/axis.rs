//! The directions in which a step can go, and the nodes that it keeps.

use std::iter::successors;

use crate::formats::xml::{Kind, Tree, local_name};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

pub(super) enum Test {
    Node,
    Kind(Kind),
    AnyName,
    Name(String),
    Instruction(String),
}

impl Axis {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "ancestor" => Self::Ancestor,
            "ancestor-or-self" => Self::AncestorOrSelf,
            "attribute" => Self::Attribute,
            "child" => Self::Child,
            "descendant" => Self::Descendant,
            "descendant-or-self" => Self::DescendantOrSelf,
            "following" => Self::Following,
            "following-sibling" => Self::FollowingSibling,
            "parent" => Self::Parent,
            "preceding" => Self::Preceding,
            "preceding-sibling" => Self::PrecedingSibling,
            "self" => Self::Itself,
            _ => return None,
        })
    }

    /// The nodes that pass `test`, nearest first. The tree holds one document.
    pub fn nodes(self, tree: &Tree, from: usize, test: &Test) -> Vec<usize> {
        let principal = if self == Self::Attribute { Kind::Attribute } else { Kind::Element };
        let passes = |&at: &usize| match test {
            Test::Node => true,
            Test::Kind(kind) => tree.kind(at) == *kind,
            Test::AnyName => tree.kind(at) == principal,
            Test::Name(name) => tree.kind(at) == principal && local_name(tree.name(at)) == name,
            Test::Instruction(target) => tree.kind(at) == Kind::Instruction && tree.name(at) == target,
        };
        let in_content = |&at: &usize| at == from || tree.kind(at) != Kind::Attribute;
        let is_attribute =
            |&at: &usize| tree.kind(at) == Kind::Attribute && tree.name(at).split(':').next() != Some("xmlns");
        let upwards = successors(Some(from), |&at| tree.parent(at));
        let parent = tree.parent(from).filter(|_| tree.kind(from) != Kind::Attribute);
        let siblings = parent.into_iter().flat_map(|parent| tree.children(parent));
        match self {
            Self::Itself => upwards.take(1).filter(passes).collect(),
            Self::Parent => upwards.skip(1).take(1).filter(passes).collect(),
            Self::Ancestor => upwards.skip(1).filter(passes).collect(),
            Self::AncestorOrSelf => upwards.filter(passes).collect(),
            Self::Attribute => tree.members(from).filter(is_attribute).filter(passes).collect(),
            Self::Child => tree.children(from).filter(passes).collect(),
            Self::Descendant => (from + 1..tree.end(from)).filter(in_content).filter(passes).collect(),
            Self::DescendantOrSelf => (from..tree.end(from)).filter(in_content).filter(passes).collect(),
            Self::Following => (tree.end(from)..tree.end(0)).filter(in_content).filter(passes).collect(),
            Self::Preceding => {
                (0..from).rev().filter(|&at| tree.end(at) <= from).filter(in_content).filter(passes).collect()
            }
            Self::FollowingSibling => siblings.filter(|&at| at > from).filter(passes).collect(),
            Self::PrecedingSibling => {
                let mut nodes: Vec<_> = siblings.take_while(|&at| at < from).filter(passes).collect();
                nodes.reverse();
                nodes
            }
        }
    }
}
