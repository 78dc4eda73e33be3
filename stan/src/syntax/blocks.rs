//! The blocks of a program, and its function definitions.

use super::Parser;
use super::lexer::Class;
use super::tree::{Action, Block, Function, Statement, Tree};
use crate::failure::{Failure, Outcome};

const BLOCKS: [(Block, &str); 7] = [
    (Block::Functions, "functions"),
    (Block::Data, "data"),
    (Block::TransformedData, "transformed data"),
    (Block::Parameters, "parameters"),
    (Block::TransformedParameters, "transformed parameters"),
    (Block::Model, "model"),
    (Block::GeneratedQuantities, "generated quantities"),
];

pub(super) fn title(block: Block) -> &'static str {
    BLOCKS[block as usize].1
}

impl Parser<'_> {
    pub(super) fn program(mut self) -> Outcome<Tree> {
        let mut tree = Tree::default();
        for (block, title) in BLOCKS {
            if !title
                .split(' ')
                .enumerate()
                .all(|(at, word)| self.ahead(at).text == word)
            {
                continue;
            }
            self.position += title.split(' ').count();
            self.block = block;
            self.expect("{")?;
            match block {
                Block::Functions => tree.functions = self.functions()?,
                Block::Model => tree.blocks[block as usize] = self.scoped(Self::statements)?,
                _ => tree.blocks[block as usize] = self.statements()?,
            }
            if matches!(block, Block::Data | Block::Parameters) {
                only_declarations(&tree.blocks[block as usize], title)?;
            }
        }
        if self.peek().class != Class::End {
            let order = BLOCKS.map(|(_, title)| title).join(", ");
            return Err(self.expected(&format!(
                "a block, each at most once and in the order {order}"
            )));
        }
        tree.slots = self.scope.slots;
        Ok(tree)
    }

    fn functions(&mut self) -> Outcome<Vec<Vec<Function>>> {
        self.note_function_names();
        let mut overloads: Vec<Vec<Function>> = self.functions.iter().map(|_| Vec::new()).collect();
        while !self.eat("}") {
            let result = if self.eat("void") {
                None
            } else {
                Some(self.unsized_type()?)
            };
            let name = self.word("the function's name")?;
            let Some(index) = self.user_function(name.text).filter(|_| self.eat("(")) else {
                return Err(self.expected("`(`"));
            };
            self.function = Some(name.text);
            let arguments = self.list(")", |parser| {
                parser.eat("data");
                let argument = parser.unsized_type()?;
                let name = parser.word("the argument's name")?;
                parser.scope.declare(name, argument.kind.is_int(), None)?;
                Ok(argument)
            })?;
            let body = if self.eat(";") {
                None
            } else {
                Some(self.statement()?)
            };
            let slots = std::mem::take(&mut self.scope).slots;
            let name = name.text.to_owned();
            overloads[index].extend(body.map(|body| Function {
                name,
                arguments,
                result,
                slots,
                body,
            }));
        }
        self.function = None;
        Ok(overloads)
    }

    /// A function may be called before it is defined, so all their names are found first.
    fn note_function_names(&mut self) {
        let mut depth = 0usize;
        for window in self.tokens[self.position..].windows(3) {
            let [result, name, open] = [0, 1, 2].map(|at| window[at].text);
            match result {
                "{" => depth += 1,
                "}" if depth == 0 => return,
                "}" => depth -= 1,
                _ if depth == 0 && open == "(" && self.user_function(name).is_none() => {
                    self.functions.push((name, result == "int"));
                }
                _ => {}
            }
        }
    }

    pub(super) fn user_function(&self, name: &str) -> Option<usize> {
        self.functions.iter().position(|&(known, _)| known == name)
    }
}

fn only_declarations(statements: &[Statement], title: &str) -> Outcome<()> {
    let is_plain = |statement: &&Statement| match &statement.action {
        Action::Declare(declaration) => declaration.initial.is_none(),
        Action::Sequence(inner) => inner.is_empty(),
        _ => false,
    };
    statements
        .iter()
        .find(|statement| !is_plain(statement))
        .map_or(Ok(()), |statement| {
            let cause = format!("the {title} block may only declare variables");
            let remedy = format!("compute values in the transformed {title} block");
            Err(Failure::new(cause, remedy).at(statement.span))
        })
}
