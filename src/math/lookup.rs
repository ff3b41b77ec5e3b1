//! Tables. A small one sits in registers, where the processor can permute them by a vector of
//! indices. Otherwise, and for a scalar, each lane loads its row.

use std::ops::Range;

use super::formula::{Bits, Formula, Real, Setting};
use super::numerics::{Fit, Whole};
use super::registers::{by_registers, concatenated};
use super::tables::{
    KNOTS_DOUBLE_16, KNOTS_FLOAT_8, KNOTS_FLOAT_32, STEPS_DOUBLE_16, STEPS_FLOAT_8, STEPS_FLOAT_32,
};
use crate::float::Format;
use crate::ir::{
    Builder, Compound, Flags, Global, GlobalKind, Intrinsic, Op, Type, Value, Variable,
};

/// For fewer, loads are quicker.
const FEWEST_PERMUTED_LANES: u32 = 4;

pub struct Table {
    pub name: &'static str,
    pub width: usize,
    /// Row by row.
    pub values: &'static [f64],
}

/// For `2^(j / rows + x)`.
pub struct Steps {
    /// `2^(j / rows)`, and the relative error that makes up for its rounding.
    pub powers: Table,
    /// `e^x = 1 + x P(x)`, to half a step.
    pub exp: &'static [Fit],
    /// `2^x = 1 + x P(x)`, likewise.
    pub exp2: &'static [Fit],
}

/// For `ln(c (1 + x))`, where the knot `c` is near the mantissa.
pub struct Knots {
    /// The least mantissa. Each row serves as many encodings as any other.
    pub start: f64,
    /// `1 / c` and `ln c`, for a knot whose logarithm is almost exact. Then, for another, a `1 / c`
    /// so short that `x` is exact, and `ln c` as a head and a tail like those of ln 2.
    pub logarithms: Table,
    /// `ln(1 + x) = x + x^2 P(x)`.
    pub series: &'static [Fit],
    /// `ln(1 + x) = x - x^2 / 2 + x^3 P(x)`.
    pub tail: &'static [Fit],
}

/// A function from 0 to `limit` as polynomials, few enough for registers. The exponent and `bits`
/// leading bits of `x + offset` choose one.
pub struct Pieces {
    pub offset: f64,
    pub bits: i64,
    pub limit: f64,
    pub ulp: f64,
    /// A centre at which the function's value is almost exact, and the polynomial around it.
    pub rows: Table,
}

/// A function from 0 on as polynomials around each multiple of `2^-bits`.
pub struct Grid {
    pub bits: i64,
    pub ulp: f64,
    pub rows: Table,
}

impl Setting {
    pub fn has_tables_in_registers(self) -> bool {
        self.uses_tables && self.instructions.permuted_rows(self.format).is_some()
    }
}

impl Formula<'_> {
    /// The rows of a table that fits the registers, if tables are to be used.
    fn rows_in_registers(&self) -> Option<usize> {
        self.setting
            .instructions
            .permuted_rows(self.setting.format)
            .filter(|_| self.setting.uses_tables)
    }

    pub fn steps(&self) -> Option<&'static Steps> {
        let all = self.by_format(&[STEPS_FLOAT_8, STEPS_FLOAT_32][..], &[STEPS_DOUBLE_16]);
        all.iter().find(|steps| Some(steps.powers.rows()) == self.rows_in_registers())
    }

    pub fn knots(&self) -> Option<&'static Knots> {
        let all = self.by_format(&[KNOTS_FLOAT_8, KNOTS_FLOAT_32][..], &[KNOTS_DOUBLE_16]);
        all.iter().find(|knots| Some(knots.logarithms.rows()) == self.rows_in_registers())
    }

    /// Whether the registers hold these pieces, which are of this format.
    pub fn holds(&self, pieces: &Pieces) -> bool {
        Some(pieces.rows.rows()) == self.rows_in_registers()
    }
}

impl Pieces {
    /// For an `x` from 0 to the limit.
    pub fn evaluate<'f>(&self, x: Real<'f>) -> Real<'f> {
        x.formula.spend(self.ulp);
        let index = (x + self.offset).bits() >> (x.formula.fraction_bits() - self.bits);
        let row = self.rows.row(index, 0..self.rows.width);
        (x - row[0]).polynomial_of(&row[1..])
    }
}

impl Grid {
    /// The last centre.
    pub fn limit(&self) -> f64 {
        (self.rows.rows() - 1) as f64 / f64::from(1 << self.bits)
    }

    /// For an `x` from 0 to the limit.
    pub fn evaluate<'f>(&self, x: Real<'f>) -> Real<'f> {
        let setting = x.formula.setting;
        x.formula.spend(self.ulp);
        let (centre, index) = Whole::nearest_fraction(x, 1.0, self.bits);
        let row = self.rows.row(index, 0..self.rows.width);
        let rest = x - centre.value;
        // The powers of the rest are ready before the row is.
        if setting.favours_latency && setting.instructions.has_fma {
            rest.tree(&row)
        } else {
            rest.polynomial_of(&row)
        }
    }
}

impl Table {
    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn index_bits(&self) -> i64 {
        self.rows().next_power_of_two().ilog2().into()
    }

    /// Only the lowest [`index_bits`](Table::index_bits) of `index` count.
    pub fn entry<'f>(&self, index: Bits<'f>, column: usize) -> Real<'f> {
        self.row(index, column..column + 1)[0]
    }

    pub fn row<'f>(&self, index: Bits<'f>, columns: Range<usize>) -> Vec<Real<'f>> {
        let f = index.formula;
        let format = f.setting.format;
        let register = f.setting.instructions.register_bits / format.bits();
        let fits = f.setting.instructions.permuted_rows(format) == Some(self.rows());
        let values = if fits && f.ty.lanes() >= FEWEST_PERMUTED_LANES {
            f.build(|builder| {
                by_registers(builder, &[index.value], register, |builder, index| {
                    let permute = |column| self.permuted(builder, format, index[0], column);
                    columns.clone().map(permute).collect()
                })
            })
        } else {
            let start = (index & ((1 << self.index_bits()) - 1)) * self.width as i64;
            f.build(|builder| self.loaded(builder, format, start.value, columns))
        };
        values.into_iter().map(|value| f.real(value)).collect()
    }

    fn permuted(
        &self,
        builder: &mut Builder,
        format: Format,
        index: Value,
        column: usize,
    ) -> Value {
        let entries = self.values[column..].iter().step_by(self.width);
        let entries: Vec<Value> =
            entries.map(|&entry| builder.f64_constant(Type::float(format), entry)).collect();
        let registers = entries.chunks(builder.ty(index).lanes() as usize);
        let registers: Vec<Value> = registers.map(|lanes| builder.vector_constant(lanes)).collect();
        match (&registers[..], format) {
            (&[all], _) => builder.call_intrinsic(Intrinsic::X86Permute8, &[all, index]),
            (&[low, high], Format::Single) => {
                builder.call_intrinsic(Intrinsic::X86Permute32, &[low, index, high])
            }
            (&[low, high], _) => {
                builder.call_intrinsic(Intrinsic::X86Permute16, &[low, index, high])
            }
            _ => unreachable!("a table fills one register or two"),
        }
    }

    /// Lanes load two columns at once. One shuffle of the even lanes' pairs with the odd lanes'
    /// then gives each column.
    fn loaded(
        &self,
        builder: &mut Builder,
        format: Format,
        start: Value,
        columns: Range<usize>,
    ) -> Vec<Value> {
        let element = Type::float(format);
        let table = self.in_memory(builder, element);
        let load = |builder: &mut Builder, ty: Type, start: Value, column: usize| {
            let row = builder.address(Flags::INBOUNDS, element, table, &[start]);
            let column = builder.int_constant(Type::I32, column as i128);
            let entry = builder.address(Flags::INBOUNDS, element, row, &[column]);
            let align = builder.module.align_of(element).expect("a float type");
            builder.load(ty, entry, align)
        };
        if !builder.ty(start).is_vector() {
            return columns.map(|column| load(builder, element, start, column)).collect();
        }
        let size = builder.ty(start).lanes().next_power_of_two().clamp(2, 4);
        let start = builder.resize(Op::ZExt, start, builder.ty(start).with_scalar(Type::I64));
        by_registers(builder, &[start], size, |builder, starts| {
            let starts: Vec<_> =
                (0..size).map(|lane| builder.extract_element(starts[0], lane)).collect();
            let mut found = Vec::new();
            for column in columns.clone().step_by(2) {
                let [even, odd] = [0, 1].map(|first| {
                    let pair = |&start: &Value| load(builder, element.vector(2), start, column);
                    let pairs = starts[first..].iter().step_by(2).map(pair).collect();
                    concatenated(builder, pairs)
                });
                found.extend([0, 1].map(|half| {
                    let pick = |lane: u32| Some(lane % 2 * size + lane / 2 * 2 + half);
                    builder.shuffle(even, odd, &(0..size).map(pick).collect::<Vec<_>>())
                }));
            }
            found.truncate(columns.len());
            found
        })
    }

    /// It ends with a spare entry, for the pair that starts at the last.
    fn in_memory(&self, builder: &mut Builder, element: Type) -> Value {
        let rounded = |&x: &f64| if element == Type::FLOAT { f64::from(x as f32) } else { x };
        let entries = self.values.iter().chain(&[0.0]).map(rounded);
        constant_array(
            builder,
            self.name,
            element,
            entries.map(|x| format!("0x{:016X}", x.to_bits())),
        )
    }
}

/// The address of a module's one copy of an array. `entries` are spelled as in IR.
pub fn constant_array(
    builder: &mut Builder,
    name: &str,
    element: Type,
    entries: impl Iterator<Item = String>,
) -> Value {
    let module = builder.module;
    let array = builder.require_global(&format!("binade.{name}"), |name| {
        let spelled = module.types.name(element);
        let entries: Vec<String> = entries.map(|entry| format!("{spelled} {entry}")).collect();
        let array = Compound::Array { length: entries.len() as u64, element };
        let ty = module.types.intern(array).expect("room for one more type");
        let initializer = Some(module.keep(format!("[{}]", entries.join(", "))));
        let kind = GlobalKind::Variable(Variable { ty, is_constant: true, initializer });
        Global::new(name, "internal", 0, kind)
    });
    builder.address_of(array)
}
