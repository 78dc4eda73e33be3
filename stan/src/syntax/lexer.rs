//! Splits a program into tokens.

use bayesfab_model::error::{Span, quoted};
use logos::{FilterResult, Lexer, Logos};

use crate::failure::{Failure, Outcome};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip r"//[^\r\n]*")]
pub(super) enum Class {
    #[regex("[a-zA-Z][a-zA-Z0-9_]*")]
    Word,
    #[regex("[0-9]+(_[0-9]+)*")]
    Int,
    #[regex(r"([0-9]+(_[0-9]+)*\.([0-9]+(_[0-9]+)*)?|\.[0-9]+(_[0-9]+)*)([eE][+-]?[0-9]+)?")]
    #[regex("[0-9]+(_[0-9]+)*[eE][+-]?[0-9]+")]
    Real,
    #[regex(r#""[^"\r\n]*""#)]
    Text,
    #[regex(r"[\[\](){},;:?~'|\\^%]|[-+*/<>=!]=?|\.[*/]=?|\.\^|%/%|&&|\|\|")]
    #[token("/*", skip_comment)]
    Symbol,
    /// Follows the last token.
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'s> {
    pub class: Class,
    pub text: &'s str,
    pub span: Span,
}

fn skip_comment(lexer: &mut Lexer<Class>) -> FilterResult<(), ()> {
    let Some(length) = lexer.remainder().find("*/") else {
        return FilterResult::Error(());
    };
    lexer.bump(length + "*/".len());
    FilterResult::Skip
}

pub(super) fn tokens(source: &str) -> Outcome<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    for (class, range) in Class::lexer(source).spanned() {
        let Ok(class) = class else {
            return Err(stray(source, range.start));
        };
        let text = &source[range];
        tokens.push(Token {
            class,
            text,
            span: Span::of(text, source),
        });
    }
    let end = tokens.last().map_or(0, |token| token.span.end);
    tokens.push(Token {
        class: Class::End,
        text: "",
        span: Span { start: end, end },
    });
    Ok(tokens)
}

fn stray(source: &str, start: usize) -> Failure {
    let rest = &source[start..];
    let first = &rest[..rest.chars().next().map_or(0, char::len_utf8)];
    let failure = match first {
        "#" if rest.starts_with("#include") => Failure::new(
            "`#include` is not supported",
            "paste the included file in its place",
        ),
        "#" => Failure::new("`#` does not start a comment in Stan", "write `//`"),
        "/" => Failure::new("this comment never ends", "close it with `*/`"),
        "\"" => Failure::new("this string does not end on its line", "close it with `\"`"),
        _ => Failure::new(
            format!("{} is not part of the Stan language", quoted(first)),
            "remove it; names are made of ASCII letters, digits and `_`",
        ),
    };
    failure.at(Span::of(first, source))
}
