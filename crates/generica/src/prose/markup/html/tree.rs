//! Whether a place in a page is hidden, by HTML's rules for which elements are open.
//!
//! A node knows its parent and not its children, so only the open elements stay in memory.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{Attribute, ExpandedName, QualName, local_name, ns};
use html5gum::State;

/// HTML's rules search the open elements at each tag. To keep that linear, they are forgotten once
/// there are this many, or twice as many where that would bring hidden text into view.
const MOST_OPEN: usize = 256;
/// These elements can leave a marker behind that the rules search too, and that is no node.
const MARKING: &[&str] = &["applet", "marquee", "object", "template"];
const MOST_MARKERS: usize = 2048;

/// The open elements of a page. Hidden ones, and all inside them, are out of view.
pub(super) struct Tree {
    builder: TreeBuilder<Rc<Node>, Sink>,
    markers: usize,
}

// SAFETY: the builder is not `Send` because its nodes and strings count their references without
// atomics. `Tree` makes them all itself and lets none out, so their owners change thread together.
unsafe impl Send for Tree {}

/// What became of a start tag.
pub(super) struct Opened {
    /// Whether the place of the element is in view, even if the element hides its content.
    pub is_in_view: bool,
    /// How to read its content, if that is not markup.
    pub raw_state: Option<State>,
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            builder: builder(),
            markers: 0,
        }
    }
}

impl Tree {
    pub fn open(&mut self, name: &str, hides: bool) -> Opened {
        self.markers += usize::from(MARKING.contains(&name));
        if self.is_over_limit(1) && (self.is_in_view() || self.is_over_limit(2)) {
            *self = Self::default();
        }
        let raw_state = match self.send(tag(TagKind::StartTag, name, hides)) {
            TokenSinkResult::RawData(RawKind::Rcdata) => Some(State::RcData),
            TokenSinkResult::RawData(RawKind::Rawtext) => Some(State::RawText),
            TokenSinkResult::RawData(_) => Some(State::ScriptData),
            TokenSinkResult::Plaintext => Some(State::PlainText),
            _ => None,
        };
        Opened {
            is_in_view: self.is_in_view(),
            raw_state,
        }
    }

    pub fn close(&mut self, name: &str) {
        let _ = self.send(tag(TagKind::EndTag, name, false));
        // What an end tag moves or implies says nothing of where the next thing will go.
        self.builder.sink.place.take();
    }

    /// Adds `text`, and says whether it is in view.
    pub fn shows(&mut self, text: &str) -> bool {
        // The rules ask only whether text is blank.
        let stand_in = if text.trim_ascii().is_empty() {
            " "
        } else {
            "x"
        };
        let _ = self.send(Token::CharacterTokens(stand_in.into()));
        self.is_in_view()
    }

    /// Whether what was just added is in view; or, if nothing was, the innermost open element.
    pub fn is_in_view(&self) -> bool {
        let place = &self.builder.sink.place;
        if place.borrow().is_none() {
            // A comment goes wherever it stands, and brings out text that a table held back.
            let _ = self.send(Token::CommentToken(StrTendril::new()));
        }
        place.take().is_none_or(|parent| !parent.is_hidden())
    }

    fn is_over_limit(&self, times: usize) -> bool {
        let nodes = Rc::strong_count(&self.builder.sink.census);
        nodes > times * MOST_OPEN || self.markers > times * MOST_MARKERS
    }

    fn send(&self, token: Token) -> TokenSinkResult<Rc<Node>> {
        self.builder.process_token(token, 1)
    }
}

/// A tag whose only attribute, if it `hides`, is `hidden`.
fn tag(kind: TagKind, name: &str, hides: bool) -> Token {
    let hidden = hides.then(|| Attribute {
        name: QualName::new(None, ns!(), local_name!("hidden")),
        value: StrTendril::new(),
    });
    Token::TagToken(Tag {
        kind,
        name: name.into(),
        self_closing: false,
        attrs: hidden.into_iter().collect(),
        had_duplicate_attributes: false,
    })
}

pub(super) fn builder() -> TreeBuilder<Rc<Node>, Sink> {
    let options = TreeBuilderOpts {
        // Standard rules, and no quirks, without a doctype.
        iframe_srcdoc: true,
        ..TreeBuilderOpts::default()
    };
    TreeBuilder::new(Sink::default(), options)
}

#[derive(Default)]
pub(super) struct Node {
    /// `None` for the document and for a comment.
    name: Option<QualName>,
    hides: bool,
    parent: RefCell<Option<Rc<Node>>>,
    _census: Rc<()>,
}

impl Node {
    fn parent(&self) -> Option<Rc<Self>> {
        self.parent.borrow().clone()
    }

    fn is_hidden(&self) -> bool {
        self.hides || self.parent().is_some_and(|parent| parent.is_hidden())
    }
}

#[derive(Default)]
pub(super) struct Sink {
    document: Rc<Node>,
    /// The parent of the last text or element; or, if there was none, of a comment.
    place: RefCell<Option<Rc<Node>>>,
    /// Each element holds a reference, so their number is known.
    census: Rc<()>,
}

impl TreeSink for Sink {
    type Handle = Rc<Node>;
    type Output = ();
    type ElemName<'a> = ExpandedName<'a>;

    fn get_document(&self) -> Rc<Node> {
        self.document.clone()
    }

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, _: ElementFlags) -> Rc<Node> {
        Rc::new(Node {
            name: Some(name),
            hides: !attrs.is_empty(),
            parent: RefCell::default(),
            _census: self.census.clone(),
        })
    }

    fn create_comment(&self, _: StrTendril) -> Rc<Node> {
        Rc::default()
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Rc<Node> {
        Rc::default()
    }

    fn elem_name<'a>(&'a self, element: &'a Rc<Node>) -> ExpandedName<'a> {
        let name = element.name.as_ref();
        name.expect("only elements are asked for names").expanded()
    }

    fn same_node(&self, one: &Rc<Node>, other: &Rc<Node>) -> bool {
        Rc::ptr_eq(one, other)
    }

    fn get_template_contents(&self, template: &Rc<Node>) -> Rc<Node> {
        template.clone()
    }

    fn append(&self, parent: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        let mut place = self.place.borrow_mut();
        match child {
            NodeOrText::AppendNode(comment) if comment.name.is_none() => {
                place.get_or_insert_with(|| parent.clone());
            }
            NodeOrText::AppendNode(element) => {
                element.parent.replace(Some(parent.clone()));
                *place = Some(parent.clone());
            }
            NodeOrText::AppendText(_) => *place = Some(parent.clone()),
        }
    }

    fn append_before_sibling(&self, sibling: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        self.append_based_on_parent_node(sibling, &self.document, child);
    }

    /// What has no place in a table goes before it.
    fn append_based_on_parent_node(
        &self,
        table: &Rc<Node>,
        otherwise: &Rc<Node>,
        child: NodeOrText<Rc<Node>>,
    ) {
        self.append(table.parent().as_ref().unwrap_or(otherwise), child);
    }

    fn remove_from_parent(&self, node: &Rc<Node>) {
        node.parent.take();
    }

    // The rest concerns what has been read already, or does not bear on what is hidden.
    fn reparent_children(&self, _: &Rc<Node>, _: &Rc<Node>) {}
    fn add_attrs_if_missing(&self, _: &Rc<Node>, _: Vec<Attribute>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn finish(self) {}
}
