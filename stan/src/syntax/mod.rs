//! Reads Stan's syntax, resolves names, and refuses what is not supported.

mod blocks;
mod calls;
mod declarations;
mod expressions;
mod lexer;
mod scope;
mod statements;
pub(crate) mod tree;

use bayesfab_model::error::{Span, quoted};

use crate::failure::{Failure, Outcome};
use lexer::{Class, Token};
use scope::Scope;
use tree::{Block, Tree};

/// How deeply statements and expressions may nest. A chain of operators counts as nesting.
const MAX_NESTING: usize = 200;

pub(crate) fn parse(source: &str) -> Outcome<Tree> {
    Parser {
        tokens: lexer::tokens(source)?,
        position: 0,
        nesting: 0,
        loops: 0,
        block: Block::Functions,
        function: None,
        scope: Scope::default(),
        functions: Vec::new(),
    }
    .program()
}

struct Parser<'s> {
    tokens: Vec<Token<'s>>,
    position: usize,
    nesting: usize,
    /// How many loops enclose the current statement.
    loops: usize,
    block: Block,
    /// The name of the function being defined.
    function: Option<&'s str>,
    scope: Scope<'s>,
    /// The name of each user function, and whether it returns ints.
    functions: Vec<(&'s str, bool)>,
}

impl<'s> Parser<'s> {
    fn ahead(&self, offset: usize) -> Token<'s> {
        self.tokens[(self.position + offset).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'s> {
        self.ahead(0)
    }

    fn advance(&mut self) -> Token<'s> {
        let token = self.peek();
        self.position += usize::from(token.class != Class::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Outcome<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&quoted(text)))
        }
    }

    fn word(&mut self, what: &str) -> Outcome<Token<'s>> {
        match self.peek().class {
            Class::Word => Ok(self.advance()),
            _ => Err(self.expected(what)),
        }
    }

    fn expected(&self, what: &str) -> Failure {
        let token = self.peek();
        let found = match token.class {
            Class::End => "the end of the file".to_owned(),
            _ => quoted(token.text),
        };
        let remedy = "check this line and the one before it against Stan's syntax";
        Failure::new(format!("expected {what}, found {found}"), remedy).at(token.span)
    }

    /// From `start` to the last token that was read.
    fn since(&self, start: Span) -> Span {
        start.through(self.tokens[self.position - 1].span)
    }

    /// Items between commas, up to and including `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.nesting += 1;
        check_nesting(self.nesting, self.peek().span)?;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Refuses `what` outside `blocks`, and outside functions whose names end in one of `suffixes`.
    fn permit(&self, what: Token, blocks: &[Block], suffixes: &[&str]) -> Outcome<()> {
        let by_name = |name: &str| suffixes.iter().any(|suffix| name.ends_with(suffix));
        if self.function.map_or(blocks.contains(&self.block), by_name) {
            return Ok(());
        }
        let blocks: Vec<_> = blocks.iter().map(|&block| blocks::title(block)).collect();
        let remedy = format!(
            "move it to the {} block, or to a function whose name ends in `{}`",
            blocks.join(" or "),
            suffixes.join("` or `")
        );
        Err(
            Failure::new(format!("{} is not allowed here", quoted(what.text)), remedy)
                .at(what.span),
        )
    }
}

fn check_nesting(depth: usize, span: Span) -> Outcome<()> {
    if depth <= MAX_NESTING {
        return Ok(());
    }
    let cause = format!("nesting or chaining more than {MAX_NESTING} deep is not supported");
    Err(Failure::new(cause, "give its parts names of their own").at(span))
}
