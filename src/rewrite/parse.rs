//! Reads a `.rules` file.

use super::rule::{Expr, Form, Guard, Literal, Rule};
use crate::float::{Class, FastMath, Format, MathFn};
use crate::ir::Operation;

type Result<T> = std::result::Result<T, String>;
type Token = &'static str;

/// Rules are separated by blank lines; lines that start with `#` are comments.
pub fn parse_rules(topic: &'static str, text: &'static str) -> Result<Vec<Rule>> {
    let paragraphs = text
        .split("\n\n")
        .map(str::trim)
        .filter(|paragraph| !paragraph.is_empty() && !paragraph.starts_with('#'));
    let mut rules = Vec::new();
    for paragraph in paragraphs {
        let in_context = |error| format!("{error} in\n{paragraph}");
        if paragraph.starts_with("rule ") {
            for line in paragraph.lines() {
                rules.push(parse_rule_of_pass(line).map_err(in_context)?);
            }
        } else {
            rules.push(parse_rule(topic, paragraph).map_err(in_context)?);
        }
    }
    Ok(rules)
}

/// `rule NAME of PASS: Summary.`, with `, rounds` after the pass if results may change.
fn parse_rule_of_pass(line: &'static str) -> Result<Rule> {
    let (head, summary) = line.split_once(": ").ok_or("expected `: ` and a summary")?;
    let (name, topic, rounds) = match tokens(head)[..] {
        ["rule", name, "of", pass] => (name, pass, false),
        ["rule", name, "of", pass, ",", "rounds"] => (name, pass, true),
        _ => return Err("expected `rule NAME of PASS`".into()),
    };
    Ok(Rule { name, topic, summary: summary.into(), source: line, rounds, ..Rule::default() })
}

fn parse_rule(topic: &'static str, paragraph: &'static str) -> Result<Rule> {
    let summary: Vec<_> = paragraph.lines().map_while(|line| line.strip_prefix("/// ")).collect();
    let source =
        &paragraph[paragraph.find("\nrule ").ok_or("expected `///` lines and then `rule`")? + 1..];
    let (name, body) = source["rule ".len()..].split_once(':').ok_or("expected `:`")?;
    let mut rule = Rule { name, topic, summary: summary.join(" "), source, ..Rule::default() };
    let mut patterns = Vec::new();
    let mut shared_needs = Vec::new();
    let mut choices = vec![Vec::new()];
    for line in body.lines().map(tokens).filter(|line| !line.is_empty()) {
        match line[..] {
            ["keeps", "errno"] => rule.keeps_errno = true,
            ["may", "grow"] => rule.may_grow = true,
            ["within", bound, "ulp"] => rule.ulp = Some(number(bound)? as f32),
            ["asks", "analysis"] => rule.asks = true,
            ["needs", ..] => shared_needs.extend(line),
            ["for", ref rest @ ..] => choices = multiply(&choices, rest)?,
            _ => patterns.push(line),
        }
    }
    let is_rust = |pattern: &Vec<Token>| pattern.contains(&"rust");
    if patterns.iter().any(is_rust) {
        // Its patterns are examples, so only what names no part of them can be enforced.
        let tokens = shared_needs.iter().rev().copied().collect();
        rule.needs = Parser { tokens, variables: Vec::new(), may_bind: false }.needs()?;
        if patterns.iter().any(|pattern| !is_rust(pattern) || pattern.contains(&"needs")) {
            return Err("all forms must be `=> rust`, with `given` in place of `needs`".into());
        }
    } else if patterns.iter().any(|pattern| pattern.contains(&"given")) {
        return Err("`given` is for the examples of `=> rust`".into());
    }
    for pattern in &patterns {
        let is_used =
            |&&(name, _): &&(Token, Token)| pattern.contains(&name) || shared_needs.contains(&name);
        let mut distinct: Vec<Vec<_>> = Vec::new();
        for choice in
            choices.iter().map(|choice| choice.iter().filter(is_used).copied().collect::<Vec<_>>())
        {
            if !distinct.contains(&choice) {
                let substitute = |token: &Token| {
                    choice.iter().find(|(name, _)| name == token).map_or(*token, |pair| pair.1)
                };
                let tokens = pattern.iter().chain(&shared_needs).rev().map(substitute).collect();
                rule.forms.push(Parser { tokens, variables: Vec::new(), may_bind: true }.form()?);
                distinct.push(choice);
            }
        }
    }
    if rule.forms.is_empty() { Err("expected a pattern".into()) } else { Ok(rule) }
}

fn tokens(line: &'static str) -> Vec<Token> {
    let is_mark = |character| matches!(character, '(' | ')' | ',' | '|' | '@' | ':' | ' ');
    let pieces = line.split_inclusive(is_mark).flat_map(|piece| {
        let (word, mark) = piece.split_at(piece.strip_suffix(is_mark).unwrap_or(piece).len());
        [word, mark]
    });
    pieces.filter(|token| !matches!(*token, "" | " ")).collect()
}

/// Each choice so far, with each of `F G in sin cos, cos sin`.
fn multiply(choices: &[Vec<(Token, Token)>], clause: &[Token]) -> Result<Vec<Vec<(Token, Token)>>> {
    let (names, rows) =
        clause.split_at(clause.iter().position(|&token| token == "in").ok_or("expected `in`")?);
    let rows: Vec<_> = rows[1..].split(|&token| token == ",").collect();
    if rows.iter().any(|row| row.len() != names.len()) {
        return Err("each choice needs one word for each name".into());
    }
    let extended = |choice: &Vec<_>, row: &[Token]| {
        choice.iter().copied().chain(names.iter().copied().zip(row.iter().copied())).collect()
    };
    Ok(choices.iter().flat_map(|choice| rows.iter().map(|row| extended(choice, row))).collect())
}

fn number(token: Token) -> Result<f64> {
    token.parse().map_err(|_| format!("`{token}` is no number"))
}

struct Parser {
    /// Last first.
    tokens: Vec<Token>,
    variables: Vec<Token>,
    /// Only the pattern introduces names.
    may_bind: bool,
}

impl Parser {
    fn next(&mut self) -> Result<Token> {
        self.tokens.pop().ok_or_else(|| "the line ends too soon".into())
    }

    fn eat(&mut self, token: Token) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: Token) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(format!("expected `{token}`, found `{}`", self.next()?))
        }
    }

    fn form(mut self) -> Result<Form> {
        let pattern = self.expr()?;
        self.may_bind = false;
        self.expect("=>")?;
        let result = if self.eat("rust") { None } else { Some(self.expr()?) };
        let loses_errno = self.eat("loses");
        if loses_errno {
            self.expect("errno")?;
        }
        let needs = self.needs()?;
        Ok(Form { pattern, result, needs, loses_errno, variables: self.variables })
    }

    /// The rest of the line.
    fn needs(&mut self) -> Result<Vec<Vec<Guard>>> {
        let mut needs = Vec::new();
        while self.eat("needs") || self.eat("given") || self.eat(",") {
            let mut alternatives = vec![self.guard()?];
            while self.eat("|") {
                alternatives.push(self.guard()?);
            }
            needs.push(alternatives);
        }
        self.tokens.last().map_or(Ok(needs), |token| Err(format!("unexpected `{token}`")))
    }

    fn variable(&mut self, name: Token) -> Result<usize> {
        match self.variables.iter().position(|&known| known == name) {
            Some(index) => Ok(index),
            None if self.may_bind
                && name.len() <= 2
                && self.variables.len() < super::matcher::MAX_VARIABLES =>
            {
                self.variables.push(name);
                Ok(self.variables.len() - 1)
            }
            None => Err(format!("`{name}` is not bound")),
        }
    }

    fn expr(&mut self) -> Result<Expr> {
        let token = self.next()?;
        Ok(match token {
            "(" => self.application(None)?,
            "zero" => Expr::Literal(Literal::Zero),
            "true" => Expr::Literal(Literal::Int(-1)),
            "false" => Expr::Literal(Literal::Int(0)),
            "signbit" => Expr::Literal(Literal::SignBit),
            "magnitude" => Expr::Literal(Literal::Magnitude),
            _ if let Ok(integer) = token.parse() => Expr::Literal(Literal::Int(integer)),
            _ if let Ok(float) = token.parse() => Expr::Literal(Literal::Float(float)),
            _ if self.eat("@") => {
                let name = self.variable(token)?;
                self.expect("(")?;
                self.application(Some(name))?
            }
            _ if token.starts_with(char::is_uppercase) => Expr::Constant(self.variable(token)?),
            _ => Expr::Variable(self.variable(token)?),
        })
    }

    fn application(&mut self, name: Option<usize>) -> Result<Expr> {
        let word = self.next()?;
        let head = match word {
            "fcmp" => self.next()?.parse().map(Operation::FCmp),
            "icmp" => self.next()?.parse().map(Operation::ICmp),
            _ => word.parse().map(Operation::Op).or_else(|_| word.parse().map(Operation::Math)),
        };
        // The instruction is on integers, and the function on floats.
        let head = if word == "ftrunc" { Ok(Operation::Math(MathFn::Trunc)) } else { head };
        let head = head.map_err(|_| format!("`{word}` is no operation, or lacks its predicate"))?;
        let like = if self.eat(":") {
            Some(self.next().and_then(|name| self.variable(name))?)
        } else {
            None
        };
        let operands = (0..head.arity()).map(|_| self.expr()).collect::<Result<_>>()?;
        self.expect(")")?;
        Ok(Expr::Apply { head, operands, name, like })
    }

    fn guard(&mut self) -> Result<Guard> {
        let word = self.next()?;
        match word {
            "ieee" => return Ok(Guard::Ieee),
            "flushes" => return Ok(Guard::Flushes),
            "device" => return Ok(Guard::Device),
            _ if let Some(flag) = FastMath::from_keyword(word) => return Ok(Guard::Flag(flag)),
            _ => self.expect("(")?,
        }
        if word == "fpmath" {
            let bound = number(self.next()?)? as f32;
            return self.expect(")").map(|()| Guard::Accuracy(bound));
        }
        let subject = self.expr()?;
        self.eat(",");
        let guard = match word {
            "never" => Guard::Never(subject, self.words(classes)?.into_iter().collect()),
            "type" => Guard::Type(subject, self.words(format)?),
            "holds" => Guard::Holds(subject),
            "exact" => Guard::Exact(subject),
            "integral" => Guard::Integral(subject),
            "small" => Guard::Small(subject),
            "defined" => Guard::Defined(subject),
            "sign-clear" | "sign-set" => Guard::Sign(subject, word == "sign-set"),
            "wider" => Guard::Wider(subject, self.expr()?),
            "twice-as-wide" => Guard::TwiceAsWide(subject, self.expr()?),
            "within" => {
                let low = number(self.next()?)?;
                self.expect(",")?;
                Guard::Within(subject, low, number(self.next()?)?)
            }
            _ => return Err(format!("`{word}` is no requirement")),
        };
        self.expect(")").map(|()| guard)
    }

    /// The words up to a closing parenthesis.
    fn words<T>(&mut self, read: fn(Token) -> Option<T>) -> Result<Vec<T>> {
        let words = std::iter::from_fn(|| self.tokens.pop_if(|next| *next != ")"));
        words.map(|word| read(word).ok_or_else(|| format!("unexpected `{word}`"))).collect()
    }
}

fn classes(word: Token) -> Option<Class> {
    match word {
        "negative" => Some(Class::NEGATIVE),
        "positive" => Some(Class::POSITIVE),
        "below-zero" => Some(Class::BELOW_ZERO),
        _ => Class::from_keyword(word),
    }
}

fn format(word: Token) -> Option<Format> {
    [Format::Half, Format::BFloat, Format::Single, Format::Double]
        .into_iter()
        .find(|format| format.name() == word)
}
