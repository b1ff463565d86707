//! Formulas as trees. Their arithmetic is written as Rust's is, so `syn` parses them.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Lit, UnOp};

/// The parser and the evaluation recurse once for each of these.
const MOST_OPERATORS: usize = 64;
const LONGEST: usize = 4096;

#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    Number(f64),
    /// The place of a name among [`Parsed::names`].
    Name(usize),
    Negation(Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
    Call(Function, Vec<Self>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Min,
    Max,
    /// Somewhere from its first argument to its last.
    Between,
    /// Its argument or more.
    AtLeast,
    /// The sum of those arguments that are known.
    SumKnown,
    /// The first argument that is known.
    FirstKnown,
}

pub const FUNCTIONS: [(&str, Function); 6] = [
    ("min", Function::Min),
    ("max", Function::Max),
    ("between", Function::Between),
    ("at_least", Function::AtLeast),
    ("sum_known", Function::SumKnown),
    ("first_known", Function::FirstKnown),
];

/// One use of a name in a formula.
#[derive(Debug, Clone, PartialEq)]
pub struct NameUse {
    pub name: String,
    /// Counted from 0. A formula is ASCII, so this counts bytes too.
    pub position: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Parsed {
    pub tree: Expression,
    /// From left to right.
    pub names: Vec<NameUse>,
}

/// What is wrong with a formula, and where.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    /// In characters, counted from 0.
    pub position: usize,
    pub message: String,
}

impl Fault {
    fn at(span: Span, message: impl Into<String>) -> Self {
        Self { position: span.start().column, message: message.into() }
    }
}

pub fn parse(text: &str) -> Result<Parsed, Fault> {
    check_characters(text)?;
    let syntax: Expr = syn::parse_str(text).map_err(|error| syntax_fault(text, &error))?;
    let mut names = Vec::new();
    let tree = convert(&syntax, &mut names)?;
    Ok(Parsed { tree, names })
}

/// Refuses the rest of Rust, above all a comment, which would drop a part of the formula in silence.
fn check_characters(text: &str) -> Result<(), Fault> {
    let mut operators = 0;
    let mut before = ' ';
    for (position, character) in text.chars().enumerate() {
        operators += usize::from("+-*/(.".contains(character));
        let message = if !character.is_ascii_alphanumeric() && !"_ .,+-*/()".contains(character) {
            format!("{character:?} has no meaning here; the operators are + - * /")
        } else if matches!([before, character], ['/' | '*', '/' | '*']) {
            format!("there is no operator {before}{character}")
        } else if operators > MOST_OPERATORS || position == LONGEST {
            format!("it is past the limit of {MOST_OPERATORS} operators or {LONGEST} characters")
        } else {
            before = character;
            continue;
        };
        return Err(Fault { position, message });
    }
    Ok(())
}

fn syntax_fault(text: &str, error: &syn::Error) -> Fault {
    let span = error.span();
    let cause = error.to_string();
    if cause.contains("end of input") {
        let position = if span.byte_range().is_empty() { text.len() } else { span.start().column };
        return Fault { position, message: "expected a number, a name or a bracket".into() };
    }
    if text.matches('(').count() != text.matches(')').count() {
        return Fault::at(span, "this bracket has no partner");
    }
    Fault::at(span, "this does not continue the formula")
}

fn convert(syntax: &Expr, names: &mut Vec<NameUse>) -> Result<Expression, Fault> {
    match syntax {
        Expr::Paren(inner) => convert(&inner.expr, names),
        Expr::Lit(literal) => number(&literal.lit).ok_or_else(|| Fault::at(literal.span(), "this is no number")),
        Expr::Path(path) => {
            let name = path.path.get_ident().ok_or_else(|| Fault::at(path.span(), "this is no name"))?;
            names.push(NameUse { name: name.to_string(), position: name.span().start().column });
            Ok(Expression::Name(names.len() - 1))
        }
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            Ok(Expression::Negation(Box::new(convert(&unary.expr, names)?)))
        }
        Expr::Binary(binary) => {
            let operator = match binary.op {
                BinOp::Add(_) => Operator::Add,
                BinOp::Sub(_) => Operator::Subtract,
                BinOp::Mul(_) => Operator::Multiply,
                BinOp::Div(_) => Operator::Divide,
                _ => return Err(Fault::at(binary.op.span(), "the operators are + - * /")),
            };
            Ok(Expression::Binary(operator, Box::new([convert(&binary.left, names)?, convert(&binary.right, names)?])))
        }
        Expr::Call(call) => convert_call(call, names),
        _ => Err(Fault::at(syntax.span(), "expected a number, a name or a bracket")),
    }
}

fn number(literal: &Lit) -> Option<Expression> {
    let digits = match literal {
        Lit::Int(whole) if whole.suffix().is_empty() => whole.base10_digits(),
        Lit::Float(real) if real.suffix().is_empty() => real.base10_digits(),
        _ => return None,
    };
    digits.parse().ok().filter(|number: &f64| number.is_finite()).map(Expression::Number)
}

fn convert_call(call: &syn::ExprCall, names: &mut Vec<NameUse>) -> Result<Expression, Fault> {
    let known = FUNCTIONS.iter().find(|(name, _)| matches!(&*call.func, Expr::Path(path) if path.path.is_ident(name)));
    let Some(&(name, function)) = known else {
        let all = FUNCTIONS.map(|(name, _)| name).join(", ");
        return Err(Fault::at(call.func.span(), format!("this is none of the functions, which are {all}")));
    };
    let expected = match function {
        Function::AtLeast if call.args.len() != 1 => "one argument",
        Function::Between if call.args.len() != 2 => "two arguments",
        _ if call.args.is_empty() => "one argument or more",
        _ => {
            let arguments = call.args.iter().map(|argument| convert(argument, names));
            return Ok(Expression::Call(function, arguments.collect::<Result<_, _>>()?));
        }
    };
    Err(Fault::at(call.func.span(), format!("{name} takes {expected}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_has_its_position() {
        for (text, position) in [
            ("", 0),
            ("A +", 3),
            ("(A + ) * 2", 5),
            ("2 * (A + B", 4),
            ("A + B) * 2", 5),
            ("A B", 2),
            ("A // B", 3),
            ("A ^ 2", 2),
            ("A × 2", 2),
            ("1,000 * A", 1),
            ("A * 64B", 4),
            ("1 + sqrt(A)", 4),
            ("between(A)", 0),
        ] {
            assert_eq!(parse(text).unwrap_err().position, position, "{text}");
        }
    }

    #[test]
    fn the_deepest_formula_is_parsed_and_a_deeper_one_refused() {
        let deepest = "(".repeat(MOST_OPERATORS) + "A" + &")".repeat(MOST_OPERATORS);
        assert_eq!(parse(&deepest).unwrap().tree, Expression::Name(0));
        assert!(parse(&format!("-{deepest}")).unwrap_err().message.contains("limit"));
    }
}
