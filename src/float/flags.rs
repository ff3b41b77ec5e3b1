use std::fmt;

bitflags::bitflags! {
    /// The fast-math flags of one instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
    pub struct FastMath: u8 {
        const REASSOC = 1;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const NSZ = 1 << 3;
        const ARCP = 1 << 4;
        const CONTRACT = 1 << 5;
        const AFN = 1 << 6;
    }
}

const KEYWORDS: [&str; 7] = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];

impl FastMath {
    /// Statements about one instruction's operands and result.
    pub const FACTS: FastMath = Self::NNAN.union(Self::NINF).union(Self::NSZ);
    /// Permissions to rewrite, which every instruction that takes part must give.
    pub const PERMISSIONS: FastMath = Self::FACTS.complement();

    /// The flags that an IR keyword stands for; `fast` is all of them.
    pub fn from_keyword(word: &str) -> Option<FastMath> {
        Some(match word {
            "fast" => FastMath::all(),
            "reassoc" => FastMath::REASSOC,
            "nnan" => FastMath::NNAN,
            "ninf" => FastMath::NINF,
            "nsz" => FastMath::NSZ,
            "arcp" => FastMath::ARCP,
            "contract" => FastMath::CONTRACT,
            "afn" => FastMath::AFN,
            _ => return None,
        })
    }

    /// Each flag's keyword, in the order that LLVM prints them.
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|flag| KEYWORDS[flag.bits().trailing_zeros() as usize])
    }
}

impl fmt::Display for FastMath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_all() {
            return out.write_str("fast");
        }
        for (index, keyword) in self.keywords().enumerate() {
            out.write_str(if index == 0 { "" } else { " " })?;
            out.write_str(keyword)?;
        }
        Ok(())
    }
}
