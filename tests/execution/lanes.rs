//! Nearly alike computations on neighbouring elements, through pointers that may overlap.

use fastrand::Rng;

use super::{pick, program};

const FUNCTIONS: usize = 150;

enum Shape {
    Load(&'static str, usize),
    Splat,
    Constant,
    /// The value that the lane had in the last iteration.
    Carried,
    Binary(&'static str, Box<[Shape; 2]>),
    Choice(Box<[Shape; 2]>),
}

struct Writer<'r> {
    random: &'r mut Rng,
    ty: &'static str,
    lanes: usize,
    text: String,
    values: Vec<String>,
    count: usize,
}

impl Writer<'_> {
    fn is_float(&self) -> bool {
        self.ty == "float"
    }

    fn operator(&mut self) -> &'static str {
        let integer = ["add", "sub", "mul", "xor", "and", "or", "llvm.smin"];
        let float = ["fadd", "fsub", "llvm.copysign"];
        pick(self.random, if self.ty == "float" { &float } else { &integer })
    }

    fn shape(&mut self, depth: u32) -> Shape {
        match self.random.u32(..if depth == 0 { 7 } else { 18 }) {
            0 => Shape::Splat,
            1 => Shape::Constant,
            2 => Shape::Carried,
            3..7 => {
                Shape::Load(pick(self.random, &["%a", "%b", "@memory"]), self.random.usize(..4))
            }
            7 => Shape::Choice(Box::new([self.shape(depth - 1), self.shape(depth - 1)])),
            _ => Shape::Binary(
                self.operator(),
                Box::new([self.shape(depth - 1), self.shape(depth - 1)]),
            ),
        }
    }

    fn define(&mut self, instruction: &str) -> String {
        self.count += 1;
        self.text += &format!("  %v{} = {instruction}\n", self.count);
        format!("%v{}", self.count)
    }

    fn element(&mut self, base: &str, index: usize) -> String {
        let ty = self.ty;
        let index = self.define(&format!("add nsw i32 %i, {index}"));
        self.define(&format!("getelementptr {ty}, ptr {base}, i32 {index}"))
    }

    fn apply(&mut self, operator: &str, left: &str, right: &str) -> String {
        let ty = self.ty;
        self.define(&if operator.starts_with("llvm") {
            let suffix = ty.replace("float", "f32");
            format!("call {ty} @{operator}.{suffix}({ty} {left}, {ty} {right})")
        } else {
            format!("{operator} {ty} {left}, {right}")
        })
    }

    fn lane(&mut self, shape: &Shape, lane: usize) -> String {
        let ty = self.ty;
        let is_odd = self.random.u32(..16) == 0;
        let value = match shape {
            _ if self.random.u32(..40) == 0 => {
                return self.random.choice(&self.values).unwrap().clone();
            }
            Shape::Splat => return "%x".into(),
            Shape::Constant => return format!("{lane}{}", if self.is_float() { ".0" } else { "" }),
            Shape::Carried => return format!("%carried{lane}"),
            Shape::Load(base, start) => {
                let lane = [lane, self.lanes - 1 - lane, lane, lane / 2][*start];
                let pointer = self.element(base, start + lane);
                self.define(&format!("load {ty}, ptr {pointer}, align 1"))
            }
            Shape::Binary(operator, sides) => {
                let mut sides = sides.each_ref().map(|side| self.lane(side, lane));
                let operator = if is_odd { self.operator() } else { operator };
                sides.rotate_left(usize::from(self.random.u32(..4) == 0));
                self.apply(operator, &sides[0], &sides[1])
            }
            Shape::Choice(sides) => {
                let [a, b] = sides.each_ref().map(|side| self.lane(side, lane));
                let test = if self.is_float() { "fcmp o" } else { "icmp s" };
                let test = match self.random.bool() {
                    true => self.define(&format!("{test}lt {ty} {a}, {b}")),
                    false => self.define(&format!(
                        "{test}{} {ty} {b}, {a}",
                        if is_odd { "le" } else { "gt" }
                    )),
                };
                self.define(&format!("select i1 {test}, {ty} {a}, {ty} {b}"))
            }
        };
        self.values.push(value.clone());
        value
    }

    fn store(&mut self, value: &str, base: &str, index: usize) {
        let pointer = self.element(base, index);
        self.text += &format!("  store {} {value}, ptr {pointer}, align 1\n", self.ty);
    }

    /// Computes each lane and uses it. Floats hold small integers, so every order sums alike.
    fn statement(&mut self) -> Vec<String> {
        let shape = self.shape(2);
        let ty = self.ty;
        let lanes = self.lanes;
        let base = pick(self.random, &["%a", "%b"]);
        let start = self.random.usize(..4);
        let ending = self.random.u32(..5);
        let mut results = Vec::new();
        for lane in 0..lanes {
            let value = self.lane(&shape, lane);
            if ending == 0 {
                self.store(&value, base, start + lane);
            }
            match self.random.u32(..40) {
                0 => self.store(&value, "%b", 2),
                1 => self.text += "  call void @show(i32 -1, i64 0)\n",
                _ => {}
            }
            results.push(value);
        }
        let mut order: Vec<_> = (0..lanes).collect();
        self.random.shuffle(&mut order);
        match ending {
            0 => {}
            1 => {
                let integer = pick(self.random, &["add", "mul", "xor", "llvm.smin", "llvm.umax"]);
                let operator = if self.is_float() { "fadd reassoc" } else { integer };
                let step =
                    |total: String, &lane: &usize| self.apply(operator, &total, &results[lane]);
                let total = order.iter().fold("%x".to_owned(), step);
                self.store(&total, base, start);
            }
            2 => {
                let pointer = self.element(base, start);
                let mut vector =
                    self.define(&format!("load <{lanes} x {ty}>, ptr {pointer}, align 1"));
                for &lane in &order[self.random.usize(..2)..] {
                    let value = &results[lane];
                    vector = self.define(&format!(
                        "insertelement <{lanes} x {ty}> {vector}, {ty} {value}, i32 {lane}"
                    ));
                }
                self.text +=
                    &format!("  store <{lanes} x {ty}> {vector}, ptr {pointer}, align 1\n");
            }
            _ => order.iter().for_each(|&lane| self.store(&results[lane], base, start + lane)),
        }
        results
    }
}

pub fn generate(random: &mut Rng) -> String {
    let mut definitions = String::new();
    let mut calls = Vec::new();
    for function in 0..FUNCTIONS {
        let ty = pick(random, &["float", "float", "i32", "i16", "i64"]);
        let lanes = pick(random, &[2, 3, 4, 4, 8]);
        let text = String::new();
        let values = vec!["%x".to_owned()];
        let mut writer = Writer { random, ty, lanes, text, values, count: 0 };
        if writer.random.bool() {
            writer.statement();
        }
        let results = writer.statement();
        let phi = |(lane, last)| {
            format!("  %carried{lane} = phi {ty} [ %x, %entry ], [ {last}, %loop ]\n")
        };
        let phis = results.iter().enumerate().map(phi).collect::<String>();
        let body = writer.text;
        let returned = &results[random.usize(..lanes)];
        let widen = match ty {
            "float" => "fptosi",
            "i64" => "bitcast",
            _ => "zext",
        };
        definitions += &format!(
            "define i64 @f{function}(ptr %a, ptr %b, {ty} %x) {{\nentry:\n  br label %loop\nloop:\n  \
             %i = phi i32 [ 0, %entry ], [ %next, %loop ]\n{phis}{body}  %next = add i32 %i, 1\n  \
             %more = icmp eq i32 %i, 0\n  br i1 %more, label %loop, label %done\ndone:\n  \
             %result = {widen} {ty} {returned} to i64\n  ret i64 %result\n}}\n"
        );
        let x = if ty == "float" { "3.0" } else { "3" };
        for [a, b] in [[0, 0], [0, 1], [2, 0], [16, 3]] {
            let [a, b] =
                [a, b].map(|index| format!("getelementptr ({ty}, ptr @memory, i64 {index})"));
            calls.push(format!("@f{function}(ptr {a}, ptr {b}, {ty} {x})"));
        }
    }
    program(&definitions, &calls)
}
