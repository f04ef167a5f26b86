//! A YAML file's shape: how deep and how large it is, and where each node is written.

use std::collections::HashMap;
use std::ops::Range;

use super::events::{Event, Events, Kind};

/// The largest size after aliases are expanded: one for each node, and one for each byte of text.
pub const MAX_EXPANDED: usize = 8 << 20;
/// The deepest nesting.
pub const MAX_DEPTH: usize = 128;

/// The nodes of a text, up to its first syntax error. An alias is the node that it names.
pub(crate) struct Outline<'a> {
    text: &'a str,
    /// The first is the list of documents.
    nodes: Vec<Written>,
}

#[derive(Default)]
struct Written {
    span: Range<usize>,
    /// With aliases expanded.
    size: usize,
    /// A list's items, or a map's keys and values in turn.
    children: Vec<usize>,
}

/// A scalar, a list or a map.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a>(&'a Outline<'a>, usize);

impl<'a> Outline<'a> {
    /// Stops at the first limit that the text passes, and names it.
    pub(crate) fn new(text: &'a str) -> Result<Self, String> {
        let (mut nodes, mut open) = (vec![Written::default()], vec![0]);
        let (mut anchors, mut total) = (HashMap::new(), 0);
        for Event { kind, anchor, span } in Events::new(text) {
            let (parent, before) = (open[open.len() - 1], total);
            match kind {
                Kind::Alias => {
                    let Some(&named) = anchors.get(&anchor) else { break };
                    nodes[parent].children.push(named);
                    // An alias inside the node that it names never ends.
                    total += if open.contains(&named) { MAX_EXPANDED } else { nodes[named].size };
                }
                Kind::Scalar | Kind::Open => {
                    let index = nodes.len();
                    total += 1 + span.len();
                    nodes[parent].children.push(index);
                    nodes.push(Written { span, size: total - before, children: Vec::new() });
                    anchors.extend(anchor.map(|name| (Some(name), index)));
                    if matches!(kind, Kind::Open) {
                        open.push(index);
                        // Until it closes, its size holds the total at which it began.
                        nodes[index].size = before;
                    }
                }
                Kind::Close => {
                    open.pop();
                    nodes[parent].size = total - nodes[parent].size;
                }
                Kind::Other => {}
            }
            if open.len() > MAX_DEPTH {
                return Err(format!("{MAX_DEPTH} levels of nesting"));
            } else if total > MAX_EXPANDED {
                return Err(format!("{} MiB with its aliases expanded", MAX_EXPANDED >> 20));
            }
        }
        Ok(Self { text, nodes })
    }

    pub(crate) fn root(&self) -> Option<Node<'_>> {
        Node(self, 0).items().next()
    }
}

impl<'a> Node<'a> {
    pub(crate) fn items(self) -> impl Iterator<Item = Node<'a>> {
        self.0.nodes[self.1].children.iter().map(move |&index| Node(self.0, index))
    }

    /// The value of a map's key.
    pub(crate) fn get(self, key: &str) -> Option<Node<'a>> {
        let mut entries = self.items().step_by(2).zip(self.items().skip(1).step_by(2));
        let text = |node: Node| self.0.text.get(self.0.nodes[node.1].span.clone());
        entries
            .find(|(it, _)| text(*it).is_some_and(|it| it.trim_matches(['"', '\'']) == key))
            .map(|it| it.1)
    }

    /// Where it starts, in bytes.
    pub(crate) fn offset(self) -> usize {
        self.0.nodes[self.1].span.start
    }
}
