//! XML as a tree of elements that know their places in the file.

mod element;
mod entities;

use std::error::Error;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::error::{Fault, Span, quoted, shorten};
pub(crate) use element::Element;
use entities::Entities;

/// GeNIe nests one level for each submodel, and the other formats only a few levels in all.
const MAX_DEPTH: usize = 100;
/// An element takes far more room in memory than in the file.
const MAX_ELEMENTS: usize = 1 << 21;

/// The encoding that the XML declaration names, or XML's default.
pub(crate) fn declared_encoding(bytes: &[u8]) -> &'static Encoding {
    let mut buffer = Vec::new();
    let first = Reader::from_reader(bytes.trim_ascii_start()).read_event_into(&mut buffer);
    let Ok(Event::Decl(declaration)) = first else {
        return UTF_8;
    };
    let label = declaration.encoding().and_then(Result::ok);
    label
        // JavaBayes declares US-ASCII whatever it writes, and the web's tables make that Latin-1.
        .filter(|label| !label.eq_ignore_ascii_case("US-ASCII"))
        .and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        // A declaration that reads as ASCII is not in UTF-16, whatever it says.
        .map_or(UTF_8, Encoding::output_encoding)
}

/// Parses a document whose root element must be called `root_name`.
pub(crate) fn parse(text: &str, root_name: &str) -> Result<Element, Fault> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    // pyAgrum does not escape the descriptions that it writes.
    reader.config_mut().allow_dangling_amp = true;
    let mut tree = Tree::default();
    loop {
        let start = reader.buffer_position();
        let event = reader.read_event().map_err(|error| {
            let at = reader.error_position();
            let cause = error.source().unwrap_or(&error);
            malformed(cause).at(span_between(text, at, at))
        })?;
        if event == Event::Eof {
            return tree.finish(root_name);
        }
        let span = span_between(text, start, reader.buffer_position());
        tree.add(&event, span).map_err(|fault| fault.at(span))?;
    }
}

fn span_between(text: &str, start: u64, end: u64) -> Span {
    Span {
        start: text.floor_char_boundary(start as usize),
        end: text.floor_char_boundary(end as usize),
    }
}

fn malformed(cause: impl ToString) -> Fault {
    let cause = cause.to_string();
    let words = cause.split(|c: char| c.is_whitespace() || c.is_control());
    Fault::new(
        format!(
            "the XML is malformed: {}",
            words.take(20).map(shorten).collect::<Vec<_>>().join(" ")
        ),
        "check that the file is complete, and that `<` and `&` in text are `&lt;` and `&amp;`",
    )
}

#[derive(Default)]
struct Tree {
    /// The elements that have started and not ended, outermost first.
    open: Vec<Element>,
    root: Option<Element>,
    elements: usize,
    entities: Entities,
}

impl Tree {
    fn add(&mut self, event: &Event, span: Span) -> Result<(), Fault> {
        match (event, self.open.last_mut()) {
            (Event::Start(tag), _) => self.start(tag, span)?,
            (Event::End(_), _) => self.end(),
            (Event::DocType(doctype), _) => self.entities.declare(doctype),
            (Event::Text(text), Some(element)) => element.push_verbatim(text, span),
            (Event::CData(text), Some(element)) => element.push_decoded(text, span),
            (Event::GeneralRef(name), Some(element)) => {
                let text = self.entities.expand(&format!("&{};", &**name))?;
                element.push_decoded(&text, span);
            }
            (Event::Text(text), None) if text.trim().is_empty() => {}
            (Event::Text(_) | Event::CData(_) | Event::GeneralRef(_), None) => {
                return Err(Fault::new(
                    "there is text outside the XML's root element",
                    "remove it, or pass `--format` if this is not an XML file",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, tag: &BytesStart, span: Span) -> Result<(), Fault> {
        if self.root.is_some() {
            return Err(malformed("there is a second root element"));
        }
        self.elements += 1;
        if self.open.len() == MAX_DEPTH || self.elements > MAX_ELEMENTS {
            return Err(Fault::new(
                format!(
                    "XML is supported up to {MAX_DEPTH} levels deep and {MAX_ELEMENTS} elements"
                ),
                "check that this is the right file",
            ));
        }
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(malformed)?;
            let value = self.entities.expand(&attribute.value)?;
            attributes.push((attribute.key.0.to_owned(), value));
        }
        let name = tag.local_name().into_inner().to_owned();
        self.open.push(Element::new(name, attributes, span));
        Ok(())
    }

    fn end(&mut self) {
        let element = self.open.pop();
        match self.open.last_mut() {
            Some(parent) => parent.children.extend(element),
            None => self.root = element,
        }
    }

    fn finish(self, root_name: &str) -> Result<Element, Fault> {
        if let Some(element) = self.open.last() {
            let cause = format!("the element {} never ends", quoted(&element.name));
            return Err(malformed(cause).at(element.span));
        }
        let root = self.root.ok_or_else(|| {
            Fault::new(
                "the file has no XML elements",
                "check that this is the right file",
            )
        })?;
        if root.is(root_name) {
            return Ok(root);
        }
        let fault = Fault::new(
            format!(
                "the root element {} is not supported; this format's is `{root_name}`",
                quoted(&root.name)
            ),
            "pass `--format xmlbif` for a `BIF` root, or `--format xdsl` for a `smile` root",
        );
        Err(fault.at(root.span))
    }
}
