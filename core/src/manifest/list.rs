//! A `List` document. It holds several manifests where there is no `---`, as in JSON.

use std::sync::Arc;

use super::API_VERSION;
use super::reader::Reader;
use crate::Fault;
use crate::provider::yaml::{Kind, Node};

const LIST_KEYS: &[&str] = &["apiVersion", "kind", "items"];

pub(super) fn is_list(root: &Node<'_>) -> bool {
    let text = |key| root.get(key).and_then(Node::text);
    (text("apiVersion"), text("kind")) == (Some(API_VERSION), Some("List"))
}

pub(super) fn items<'n, 'a>(root: &'n Node<'a>) -> Option<&'n [Arc<Node<'a>>]> {
    match &root.get("items")?.kind {
        Kind::List(items) => Some(items),
        _ => None,
    }
}

impl Reader<'_> {
    /// Checks the keys around a list's items.
    pub(super) fn envelope(&mut self, root: &Node<'_>) {
        self.fields(String::new(), root, LIST_KEYS);
        if items(root).is_none() {
            self.report(Fault::new("items", "a `List` needs a list of manifests under `items`"));
        }
    }
}
