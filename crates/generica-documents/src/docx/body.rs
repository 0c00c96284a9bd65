//! The paragraphs of a document's body or notes, as they read with all changes accepted.

use quick_xml::events::BytesStart;

use super::styles::{Properties, Styles};
use super::xml::{self, Node};
use crate::limits::Deadline;
use crate::{Document, Line, Paragraph, Refusal, Role};

pub(super) fn read(
    xml: &str,
    styles: &Styles,
    document: &mut Document,
    deadline: Deadline,
) -> Result<(), Refusal> {
    let mut body = Body {
        styles,
        document,
        drafts: Vec::new(),
        carried: Vec::new(),
        fields: Vec::new(),
        cells: 0,
    };
    xml::walk(xml, deadline, |node| body.visit(node))?;
    let lines = std::mem::take(&mut body.carried);
    body.add(Role::Paragraph, lines);
    Ok(())
}

/// A paragraph whose end has not been met.
#[derive(Default)]
struct Draft {
    lines: Vec<Line>,
    properties: Properties,
    /// Those of the run at hand.
    run: Option<Properties>,
    is_in_properties: bool,
    is_in_text: bool,
    /// Whether the next paragraph is its rest, since its mark is deleted or it is a drop cap.
    runs_on: bool,
    /// The paragraphs of its text boxes.
    boxed: Vec<(Role, Vec<Line>)>,
}

struct Body<'a> {
    styles: &'a Styles,
    document: &'a mut Document,
    /// A text box nests one paragraph in another.
    drafts: Vec<Draft>,
    /// The lines of a paragraph that runs on.
    carried: Vec<Line>,
    /// For each open field, whether its code is at hand and not yet its result.
    fields: Vec<bool>,
    /// How many cells are open.
    cells: usize,
}

impl Body<'_> {
    fn visit(&mut self, node: Node) {
        match (node, self.drafts.last_mut()) {
            (Node::Open("p", _), _) => self.drafts.push(Draft {
                lines: std::mem::take(&mut self.carried),
                ..Draft::default()
            }),
            (Node::Close("p"), _) => self.end_paragraph(),
            (Node::Open("tc", _), _) => self.cells += 1,
            (Node::Close("tc"), _) => self.cells -= 1,
            (Node::Open("altChunk", _), _) => self.document.warnings.push(
                "a file that is embedded in it is left out; save it again in Word".to_owned(),
            ),
            (Node::Open("fldChar", tag), _) => self.mark_field(tag),
            (Node::Open("r", _), Some(draft)) => draft.run = Some(Properties::default()),
            (Node::Close("r"), Some(draft)) => draft.run = None,
            (Node::Open("t", _), Some(draft)) => draft.is_in_text = true,
            (Node::Close("t"), Some(draft)) => draft.is_in_text = false,
            (Node::Text(text), Some(draft)) if draft.is_in_text => self.write(text),
            (Node::Open("tab" | "ptab", _), _) => self.write(" "),
            (Node::Open("noBreakHyphen", _), _) => self.write("-"),
            (Node::Open("br" | "cr", _), Some(draft)) => draft.lines.push(Line::default()),
            (Node::Open("framePr", tag), Some(draft)) => {
                draft.runs_on |= xml::attribute(tag, "dropCap").is_some_and(|it| it != "none");
            }
            (Node::Open("pPr", _), Some(draft)) => draft.is_in_properties = true,
            (Node::Close("pPr"), Some(draft)) => draft.is_in_properties = false,
            (Node::Unseen("del" | "moveFrom"), Some(draft)) => {
                draft.runs_on |= draft.is_in_properties;
            }
            (Node::Open(name, tag), Some(draft)) => match &mut draft.run {
                Some(run) => run.set(name, tag),
                // The others here are those of the paragraph's mark.
                None if ["pStyle", "outlineLvl", "numId"].contains(&name) => {
                    draft.properties.set(name, tag);
                }
                None => {}
            },
            _ => {}
        }
    }

    fn mark_field(&mut self, tag: &BytesStart) {
        match xml::attribute(tag, "fldCharType").as_deref() {
            Some("begin") => self.fields.push(true),
            Some("separate") => {
                self.fields.pop();
                self.fields.push(false);
            }
            _ => drop(self.fields.pop()),
        }
    }

    fn write(&mut self, text: &str) {
        let Some(Draft {
            lines,
            properties,
            run: Some(run),
            ..
        }) = self.drafts.last_mut()
        else {
            return;
        };
        let has = |property| {
            let of_run = self.styles.get(run, property);
            of_run.or_else(|| self.styles.get(properties, property)) == Some(true)
        };
        if has(|it| it.is_hidden) || has(|it| it.is_note_mark) || self.fields.contains(&true) {
            return;
        }
        let mut line = lines.pop().unwrap_or_default();
        line.push(text, has(|it| it.is_raised));
        lines.push(line);
    }

    fn end_paragraph(&mut self) {
        let Some(draft) = self.drafts.pop() else {
            return;
        };
        // A field that is never closed must not hide the rest of the document.
        self.fields.fill(false);
        let has = |property| self.styles.get(&draft.properties, property) == Some(true);
        let role = if has(|it| it.is_heading) {
            Role::Heading
        } else if has(|it| it.is_listed) || self.cells > 0 {
            Role::Item
        } else {
            Role::Paragraph
        };
        if draft.runs_on {
            self.carried = draft.lines;
        } else {
            self.add(role, draft.lines);
        }
        for (role, lines) in draft.boxed {
            self.add(role, lines);
        }
    }

    fn add(&mut self, role: Role, mut lines: Vec<Line>) {
        lines.retain(|line| !line.text.trim().is_empty());
        let paragraphs = &mut self.document.paragraphs;
        match self.drafts.last_mut() {
            _ if lines.is_empty() => {}
            Some(outer) => outer.boxed.push((role, lines)),
            None => paragraphs.push(Paragraph {
                role,
                number: Some(paragraphs.len() + 1),
                lines,
            }),
        }
    }
}
