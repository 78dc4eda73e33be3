//! Entities that a document's own DTD declares. Nothing outside the file is ever opened.

use std::collections::HashMap;

use quick_xml::escape::unescape;

use crate::error::{Fault, quoted};

const MAX_DEPTH: usize = 16;
/// Bytes of replacement text that one document may use, counted at every level of nesting.
const MAX_EXPANSION: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Entities {
    values: HashMap<String, String>,
    expanded: usize,
}

impl Entities {
    /// Notes each `<!ENTITY name "value">`. External and parameter entities stay undefined.
    pub fn declare(&mut self, mut doctype: &str) {
        while let Some(at) = doctype.find(['<', '"', '\'']) {
            let rest = &doctype[at..];
            if let Some((name, value)) = internal_entity(rest) {
                // XML lets the first declaration win.
                self.values.entry(name.into()).or_insert(value.into());
            }
            doctype = match (rest.strip_prefix("<!--"), literal(rest)) {
                (Some(comment), _) => comment.split_once("-->").map_or("", |(_, after)| after),
                (None, Some((_, after))) => after,
                (None, None) => &rest[1..],
            };
        }
    }

    /// Replaces every reference to a character or an entity.
    pub fn expand(&mut self, text: &str) -> Result<String, Fault> {
        let mut output = String::new();
        self.expand_into(&mut output, text, 0)?;
        Ok(output)
    }

    fn expand_into(&mut self, output: &mut String, text: &str, depth: usize) -> Result<(), Fault> {
        let mut rest = text;
        while let Some(start) = rest.find('&')
            && let Some(length) = rest[start..].find(';')
        {
            let reference = &rest[start..=start + length];
            output.push_str(&rest[..start]);
            match unescape(reference) {
                Ok(character) => output.push_str(&character),
                Err(_) => {
                    let value = self.replacement(reference, depth)?;
                    self.expand_into(output, &value, depth + 1)?;
                }
            }
            rest = &rest[start + reference.len()..];
        }
        output.push_str(rest);
        Ok(())
    }

    fn replacement(&mut self, reference: &str, depth: usize) -> Result<String, Fault> {
        let refuse = |why| {
            Fault::new(
                format!("the entity {} is not supported: {why}", quoted(reference)),
                "write its text in its place, and a plain `&` as `&amp;`",
            )
        };
        let value = self.values.get(&reference[1..reference.len() - 1]);
        let value = value.ok_or_else(|| refuse("this file does not hold its text"))?;
        self.expanded += value.len();
        if depth == MAX_DEPTH || self.expanded > MAX_EXPANSION {
            return Err(refuse("it expands too far"));
        }
        if value.contains('<') {
            return Err(refuse("it holds markup"));
        }
        Ok(value.clone())
    }
}

/// The name and value of the declaration that `text` starts with.
fn internal_entity(text: &str) -> Option<(&str, &str)> {
    let declaration = text.strip_prefix("<!ENTITY")?.trim_start();
    let (name, rest) = declaration.split_once(|c: char| c.is_whitespace() || c == '<')?;
    Some((name, literal(rest.trim_start())?.0))
}

/// The quoted text that `text` starts with, and what follows it.
fn literal(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    text[1..].split_once(quote)
}
