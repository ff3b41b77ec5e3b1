//! Names for the numbers in debug information. LLVM reads a number wherever it reads one of
//! these names, so the tables hold only what is common and known to every version.

use super::error::{BitcodeError, Result, sparse_keyword};
use super::record::Record;
use super::text::{Separator, Text, put};

pub struct Names {
    prefix: &'static str,
    words: &'static [(u64, &'static str)],
}

impl Names {
    pub fn write(&self, out: &mut Text, code: u64) {
        match sparse_keyword(self.words, code) {
            Some(word) => put!(out, self.prefix, word),
            None => put!(out, code),
        }
    }
}

#[rustfmt::skip]
pub const TAGS: Names = Names { prefix: "DW_TAG_", words: &[
    (0x0d, "member"), (0x16, "typedef"), (0x0f, "pointer_type"), (0x26, "const_type"),
    (0x10, "reference_type"), (0x13, "structure_type"), (0x02, "class_type"), (0x01, "array_type"),
    (0x04, "enumeration_type"), (0x08, "imported_declaration"), (0x12, "string_type"),
    (0x17, "union_type"), (0x1c, "inheritance"), (0x1f, "ptr_to_member_type"), (0x24, "base_type"),
    (0x2a, "friend"), (0x30, "template_value_parameter"), (0x33, "variant_part"),
    (0x34, "variable"), (0x35, "volatile_type"), (0x37, "restrict_type"), (0x3a, "imported_module"),
    (0x3b, "unspecified_type"), (0x42, "rvalue_reference_type"), (0x47, "atomic_type"),
    (0x4106, "GNU_template_template_param"), (0x4107, "GNU_template_parameter_pack"),
] };
#[rustfmt::skip]
pub const ENCODINGS: Names = Names { prefix: "DW_ATE_", words: &[
    (1, "address"), (2, "boolean"), (3, "complex_float"), (4, "float"), (5, "signed"),
    (6, "signed_char"), (7, "unsigned"), (8, "unsigned_char"), (0x10, "UTF"),
] };
#[rustfmt::skip]
pub const LANGUAGES: Names = Names { prefix: "DW_LANG_", words: &[
    (0x01, "C89"), (0x02, "C"), (0x04, "C_plus_plus"), (0x07, "Fortran77"), (0x08, "Fortran90"),
    (0x0c, "C99"), (0x0e, "Fortran95"), (0x10, "ObjC"), (0x11, "ObjC_plus_plus"), (0x15, "OpenCL"),
    (0x19, "C_plus_plus_03"), (0x1a, "C_plus_plus_11"), (0x1c, "Rust"), (0x1d, "C11"),
    (0x1e, "Swift"), (0x1f, "Julia"), (0x21, "C_plus_plus_14"), (0x22, "Fortran03"),
    (0x23, "Fortran08"),
] };
pub const LANGUAGE_NAMES: Names =
    Names { prefix: "DW_LNAME_", words: &[(3, "C"), (4, "C_plus_plus")] };
pub const DIALECTS: Names = Names { prefix: "DW_LLVM_LANG_DIALECT_", words: &[(1, "simt")] };
pub const CONVENTIONS: Names =
    Names { prefix: "DW_CC_", words: &[(1, "normal"), (2, "program"), (3, "nocall")] };
pub const MACRO_KINDS: Names = Names {
    prefix: "DW_MACINFO_",
    words: &[(1, "define"), (2, "undef"), (3, "start_file"), (4, "end_file")],
};
pub const CHECKSUMS: Names =
    Names { prefix: "CSK_", words: &[(1, "MD5"), (2, "SHA1"), (3, "SHA256")] };
pub const EMISSION_KINDS: Names = Names {
    prefix: "",
    words: &[(0, "NoDebug"), (1, "FullDebug"), (2, "LineTablesOnly"), (3, "DebugDirectivesOnly")],
};
pub const NAME_TABLES: Names =
    Names { prefix: "", words: &[(0, "Default"), (1, "GNU"), (2, "None"), (3, "Apple")] };
pub const FIXED_POINT_KINDS: Names =
    Names { prefix: "", words: &[(0, "Binary"), (1, "Decimal"), (2, "Rational")] };
pub const NUMBERS: Names = Names { prefix: "", words: &[] };

#[rustfmt::skip]
pub const FLAGS: &[(u64, &str)] = &[
    (3, "DIFlagPublic"), (1, "DIFlagPrivate"), (2, "DIFlagProtected"), (1 << 2, "DIFlagFwdDecl"),
    (1 << 5, "DIFlagVirtual"), (1 << 6, "DIFlagArtificial"), (1 << 7, "DIFlagExplicit"),
    (1 << 8, "DIFlagPrototyped"), (1 << 10, "DIFlagObjectPointer"), (1 << 11, "DIFlagVector"),
    (1 << 12, "DIFlagStaticMember"), (1 << 13, "DIFlagLValueReference"),
    (1 << 14, "DIFlagRValueReference"), (1 << 15, "DIFlagExportSymbols"),
    (1 << 19, "DIFlagBitField"), (1 << 20, "DIFlagNoReturn"), (1 << 22, "DIFlagTypePassByValue"),
    (1 << 23, "DIFlagTypePassByReference"), (1 << 24, "DIFlagEnumClass"), (1 << 25, "DIFlagThunk"),
    (1 << 26, "DIFlagNonTrivial"), (1 << 29, "DIFlagAllCallsDescribed"),
];
#[rustfmt::skip]
pub const SUBPROGRAM_FLAGS: &[(u64, &str)] = &[
    (1, "DISPFlagVirtual"), (2, "DISPFlagPureVirtual"), (1 << 2, "DISPFlagLocalToUnit"),
    (1 << 3, "DISPFlagDefinition"), (1 << 4, "DISPFlagOptimized"), (1 << 5, "DISPFlagPure"),
    (1 << 6, "DISPFlagElemental"), (1 << 7, "DISPFlagRecursive"),
    (1 << 8, "DISPFlagMainSubprogram"), (1 << 9, "DISPFlagDeleted"),
];

pub fn write_flags(out: &mut Text, bits: u64, names: &[(u64, &str)]) {
    let mut bar = Separator::new(" | ");
    let nameless = out.set(bits, names, &mut bar);
    if nameless != 0 || bits == 0 {
        put!(out, bar.next(), nameless);
    }
}

/// Each operation with the number of its arguments.
#[rustfmt::skip]
const OPERATIONS: &[(u64, &str, usize)] = &[
    (0x06, "deref", 0), (0x10, "constu", 1), (0x11, "consts", 1), (0x12, "dup", 0),
    (0x14, "over", 0), (0x16, "swap", 0), (0x18, "xderef", 0), (0x1a, "and", 0), (0x1b, "div", 0),
    (0x1c, "minus", 0), (0x1d, "mod", 0), (0x1e, "mul", 0), (0x20, "not", 0), (0x21, "or", 0),
    (0x22, "plus", 0), (0x23, "plus_uconst", 1), (0x24, "shl", 0), (0x25, "shr", 0),
    (0x26, "shra", 0), (0x27, "xor", 0), (0x29, "eq", 0), (0x2a, "ge", 0), (0x2b, "gt", 0),
    (0x2c, "le", 0), (0x2d, "lt", 0), (0x2e, "ne", 0), (0x30, "lit0", 0), (0x94, "deref_size", 1),
    (0x97, "push_object_address", 0), (0x9f, "stack_value", 0), (0x1000, "LLVM_fragment", 2),
    (0x1001, "LLVM_convert", 2), (0x1002, "LLVM_tag_offset", 1), (0x1003, "LLVM_entry_value", 1),
    (0x1004, "LLVM_implicit_pointer", 0), (0x1005, "LLVM_arg", 1),
];

pub fn write_expression(out: &mut Text, record: &mut Record) -> Result<()> {
    const VERSION: u64 = 3;
    let version = record.next()? >> 1;
    if version != VERSION {
        return Err(BitcodeError::unknown("version of DIExpression", version));
    }
    let mut comma = Separator::new(", ");
    // After an operation without a name, nothing tells operations from arguments.
    let mut numbers_left = 0;
    out.push("!DIExpression(");
    for &element in record.rest() {
        out.push(comma.next());
        if numbers_left > 0 {
            numbers_left -= 1;
            put!(out, element);
        } else if let Some(&(_, name, arguments)) = OPERATIONS.iter().find(|op| op.0 == element) {
            numbers_left = arguments;
            put!(out, "DW_OP_", name);
        } else {
            numbers_left = usize::MAX;
            put!(out, element);
        }
    }
    out.push(")");
    Ok(())
}
