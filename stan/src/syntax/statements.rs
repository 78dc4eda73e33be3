//! Statements.

use bayesfab_model::error::quoted;

use super::Parser;
use super::lexer::{Class, Token};
use super::tree::{Action, Block, Callee, Expression, Statement, Term, Truncation};
use crate::failure::{Failure, Outcome};
use crate::value::Operator;

impl<'s> Parser<'s> {
    /// Statements and declarations, up to and including a closing brace.
    pub(super) fn statements(&mut self) -> Outcome<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.eat("}") {
            if self.at_declaration() {
                statements.extend(self.declarations()?);
            } else {
                statements.push(self.statement()?);
            }
        }
        Ok(statements)
    }

    /// What `read` declares is not visible afterwards.
    pub(super) fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let mark = self.scope.open();
        let result = read(self);
        self.scope.close(mark);
        result
    }

    pub(super) fn statement(&mut self) -> Outcome<Statement> {
        let start = self.peek().span;
        let action = self.nested(Self::action)?;
        Ok(Statement {
            action,
            span: self.since(start),
        })
    }

    fn action(&mut self) -> Outcome<Action> {
        let first = self.peek();
        if self.eat("{") {
            self.scoped(Self::statements).map(Action::Sequence)
        } else if self.eat("if") {
            self.conditional()
        } else if self.eat("for") {
            self.scoped(Self::for_loop)
        } else if self.eat("while") {
            Ok(Action::While {
                test: self.parenthesised()?,
                body: self.loop_body()?,
            })
        } else if first.text == "profile" && self.ahead(2).class == Class::Text {
            self.advance();
            self.message()?;
            Ok(self.statement()?.action)
        } else {
            let action = self.simple_action(first)?;
            self.expect(";")?;
            Ok(action)
        }
    }

    fn conditional(&mut self) -> Outcome<Action> {
        let test = self.parenthesised()?;
        let then = Box::new(self.statement()?);
        let otherwise = self
            .eat("else")
            .then(|| self.statement().map(Box::new))
            .transpose()?;
        Ok(Action::If {
            test,
            then,
            otherwise,
        })
    }

    fn for_loop(&mut self) -> Outcome<Action> {
        self.expect("(")?;
        let name = self.word("the loop's variable")?;
        self.expect("in")?;
        let first = self.expression()?;
        let last = self
            .eat(":")
            .then(|| self.expression().map(Box::new))
            .transpose()?;
        self.expect(")")?;
        let slot = self.scope.declare(name, first.is_int, None)?;
        Ok(Action::For {
            slot,
            first,
            last,
            body: self.loop_body()?,
        })
    }

    fn loop_body(&mut self) -> Outcome<Box<Statement>> {
        self.loops += 1;
        let body = self.statement();
        self.loops -= 1;
        body.map(Box::new)
    }

    /// A statement that ends in a semicolon, without it.
    fn simple_action(&mut self, first: Token) -> Outcome<Action> {
        let misplaced = |place| {
            let cause = format!("{} is outside any {place}", quoted(first.text));
            Err(Failure::new(cause, "remove it").at(first.span))
        };
        match (first.text, self.ahead(1).text) {
            (";", _) => Ok(Action::Sequence(Vec::new())),
            ("break" | "continue", _) if self.loops == 0 => misplaced("loop"),
            ("return", _) if self.function.is_none() => misplaced("function"),
            ("break" | "continue", _) => Ok(if self.advance().text == "break" {
                Action::Break
            } else {
                Action::Continue
            }),
            ("return", next) => {
                self.advance();
                Ok(Action::Return(
                    (next != ";").then(|| self.expression()).transpose()?,
                ))
            }
            ("print" | "reject" | "fatal_error", "(") => {
                self.advance();
                self.message()?;
                Ok(match first.text {
                    "print" => Action::Sequence(Vec::new()),
                    word => Action::Stop {
                        is_rejection: word == "reject",
                    },
                })
            }
            ("target", "+=") => self.increment(Block::Model, "_lp"),
            ("jacobian", "+=") if self.scope.find(first).is_err() => {
                self.increment(Block::TransformedParameters, "_jacobian")
            }
            _ => self.expression_action(first),
        }
    }

    fn increment(&mut self, block: Block, suffix: &str) -> Outcome<Action> {
        self.permit(self.peek(), &[block], &[suffix])?;
        self.position += 2;
        self.expression().map(Action::Increment)
    }

    /// Strings and expressions in parentheses, which are checked and then dropped.
    fn message(&mut self) -> Outcome<()> {
        self.expect("(")?;
        let part = |parser: &mut Self| {
            if parser.peek().class == Class::Text {
                parser.advance();
                return Ok(());
            }
            parser.expression().map(drop)
        };
        self.list(")", part).map(drop)
    }

    fn expression_action(&mut self, first: Token) -> Outcome<Action> {
        let left = self.expression()?;
        let sign = self.peek();
        let operator = sign.text.strip_suffix('=').and_then(Operator::spelled);
        match (sign.text, &left.term) {
            ("~", _) => self.sampling(left),
            (";", Term::Call(Callee::User { .. }, _)) => Ok(Action::Call(left)),
            (";", Term::Binary(Operator::Less, _)) => Err(Failure::new(
                "this comparison has no effect",
                "assign with `=`, not `<-`",
            )
            .at(left.span)),
            (text, _) if text == "=" || operator.is_some() => {
                self.advance();
                let mut value = self.expression()?;
                if let Some(operator) = operator {
                    value = Expression::binary(operator, left.clone(), value)?;
                }
                self.assignment(first, left, value)
            }
            _ => Err(self.expected("`=` or `~`")),
        }
    }

    fn assignment(&self, name: Token, left: Expression, value: Expression) -> Outcome<Action> {
        let (base, indices) = match left.term {
            Term::Indexed(base, indices) => (base.term, indices),
            whole => (whole, Vec::new()),
        };
        match (base, self.scope.find(name)) {
            (Term::Variable(slot), Ok(variable)) if variable.owner == Some(self.block) => {
                Ok(Action::Assign {
                    slot,
                    indices,
                    value,
                })
            }
            _ => {
                let remedy = "assign only to variables that this block or function declares";
                Err(Failure::new("this cannot be assigned to", remedy).at(left.span))
            }
        }
    }

    fn sampling(&mut self, variate: Expression) -> Outcome<Action> {
        self.permit(self.peek(), &[Block::Model], &["_lp"])?;
        self.advance();
        let name = self.word("a distribution")?;
        let callee = self.sampled(name)?;
        let start = variate.span;
        let mut arguments = vec![variate];
        self.expect("(")?;
        arguments.extend(self.list(")", Self::expression)?);
        let span = self.since(start);
        let density = self.call(name, callee.clone(), arguments.clone(), span)?;
        if !self.eat("T") {
            return Ok(Action::Increment(density));
        }
        self.expect("[")?;
        let lower = self.optional_expression()?;
        self.expect(",")?;
        let upper = self.optional_expression()?;
        self.expect("]")?;
        let Callee::Distribution(distribution, _) = callee else {
            return Err(
                Failure::unsupported(format!("truncating {}", quoted(name.text))).at(name.span),
            );
        };
        let truncation = Box::new(Truncation {
            distribution,
            arguments,
            lower,
            upper,
        });
        let actions = [Action::Increment(density), Action::Truncate(truncation)];
        Ok(Action::Sequence(
            actions.map(|action| Statement { action, span }).into(),
        ))
    }
}
