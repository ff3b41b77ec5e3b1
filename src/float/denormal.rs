/// What arithmetic does with a subnormal value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Denormal {
    #[default]
    Ieee,
    PreserveSign,
    PositiveZero,
    /// Any of the others, chosen at run time.
    Dynamic,
}

/// How a function treats subnormal results and operands of one format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DenormalMode {
    pub output: Denormal,
    pub input: Denormal,
}

impl Denormal {
    /// Reads the spellings of both `"denormal-fp-math"` and `denormal_fpenv`.
    pub fn from_keyword(word: &str) -> Option<Denormal> {
        Some(match word.trim() {
            "ieee" | "" => Denormal::Ieee,
            "preserve-sign" | "preservesign" => Denormal::PreserveSign,
            "positive-zero" | "positivezero" => Denormal::PositiveZero,
            "dynamic" => Denormal::Dynamic,
            _ => return None,
        })
    }

    /// Whether a subnormal certainly counts as zero.
    pub fn flushes(self) -> bool {
        matches!(self, Denormal::PreserveSign | Denormal::PositiveZero)
    }
}

impl DenormalMode {
    pub const IEEE: DenormalMode = DenormalMode { output: Denormal::Ieee, input: Denormal::Ieee };

    /// Reads `output`, `output,input` or `output|input`.
    pub fn parse(text: &str) -> Option<DenormalMode> {
        let (output, input) = text.split_once([',', '|']).unwrap_or((text, text));
        Some(DenormalMode {
            output: Denormal::from_keyword(output)?,
            input: Denormal::from_keyword(input)?,
        })
    }
}
