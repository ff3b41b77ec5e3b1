//! Opcodes and flags, which instructions and constant expressions encode alike. Every flag is
//! written with a space before it.

use super::error::{BitcodeError, Result, keyword, sparse_keyword};
use super::text::{Separator, Text, put, word_if};

/// The names of a field's bits, in the order that text lists them.
type Flags = [(u64, &'static str)];

const WRAPPING: &Flags = &[(1, " nuw"), (2, " nsw")];
const NON_NEGATIVE: &Flags = &[(1, " nneg")];
const FAST_MATH: &Flags = &[
    (1 << 7, " reassoc"),
    (1 << 1, " nnan"),
    (1 << 2, " ninf"),
    (1 << 3, " nsz"),
    (1 << 4, " arcp"),
    (1 << 5, " contract"),
    (1 << 6, " afn"),
];
/// Bit 0 is what LLVM wrote for `fast` before the flags were split.
const LEGACY_FAST: u64 = 1;
const ALL_FAST_MATH: u64 = 0xFE;

fn write_flags(out: &mut Text, field: u64, flags: &Flags) -> Result<()> {
    let left = if field == 0 { 0 } else { out.set(field, flags, &mut Separator::new("")) };
    if left == 0 { Ok(()) } else { Err(BitcodeError::unknown("flags", format!("{left:#x}"))) }
}

pub fn write_fast_math(out: &mut Text, field: u64) -> Result<()> {
    if field & LEGACY_FAST == 0 && field & ALL_FAST_MATH != ALL_FAST_MATH {
        return write_flags(out, field, FAST_MATH);
    }
    out.push(" fast");
    write_flags(out, field & !(LEGACY_FAST | ALL_FAST_MATH), &[])
}

pub fn write_unary(out: &mut Text, opcode: u64, flags: u64) -> Result<()> {
    out.push(keyword(&["fneg"], opcode, "unary operator")?);
    write_fast_math(out, flags)
}

pub fn write_binary(out: &mut Text, opcode: u64, flags: u64, float: bool) -> Result<()> {
    const INTEGER: &[&str] = &[
        "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or",
        "xor",
    ];
    const FLOAT: &[(u64, &str)] =
        &[(0, "fadd"), (1, "fsub"), (2, "fmul"), (4, "fdiv"), (6, "frem")];
    if float {
        let name = sparse_keyword(FLOAT, opcode);
        out.push(name.ok_or_else(|| BitcodeError::unknown("floating-point operator", opcode))?);
        return write_fast_math(out, flags);
    }
    let name = keyword(INTEGER, opcode, "integer operator")?;
    out.push(name);
    match name {
        "add" | "sub" | "mul" | "shl" => write_flags(out, flags, WRAPPING),
        "udiv" | "sdiv" | "lshr" | "ashr" => write_flags(out, flags, &[(1, " exact")]),
        "or" => write_flags(out, flags, &[(1, " disjoint")]),
        _ => write_flags(out, flags, &[]),
    }
}

pub fn write_cast(out: &mut Text, opcode: u64, flags: u64) -> Result<()> {
    #[rustfmt::skip]
    const CASTS: &[&str] = &[
        "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext",
        "ptrtoint", "inttoptr", "bitcast", "addrspacecast", "ptrtoaddr",
    ];
    let name = keyword(CASTS, opcode, "cast")?;
    out.push(name);
    match name {
        "trunc" => write_flags(out, flags, WRAPPING),
        "zext" => write_flags(out, flags, NON_NEGATIVE),
        "uitofp" => {
            write_fast_math(out, flags >> 1)?;
            write_flags(out, flags & 1, NON_NEGATIVE)
        }
        "sitofp" | "fptrunc" | "fpext" => write_fast_math(out, flags),
        _ => write_flags(out, flags, &[]),
    }
}

pub fn write_comparison(out: &mut Text, predicate: u64, flags: u64) -> Result<()> {
    const FIRST_INTEGER: u64 = 32;
    const INTEGER: &[&str] = &["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
    #[rustfmt::skip]
    const FLOAT: &[&str] = &[
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
        "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
    ];
    if let Some(index) = predicate.checked_sub(FIRST_INTEGER) {
        out.push("icmp");
        write_flags(out, flags, &[(1, " samesign")])?;
        put!(out, " ", keyword(INTEGER, index, "integer predicate")?);
    } else {
        out.push("fcmp");
        write_fast_math(out, flags)?;
        put!(out, " ", keyword(FLOAT, predicate, "floating-point predicate")?);
    }
    Ok(())
}

pub fn write_element_pointer(out: &mut Text, flags: u64) -> Result<()> {
    out.push("getelementptr");
    // `inbounds` implies `nusw`, whose bit came later.
    write_flags(out, flags, &[(3, " inbounds"), (1, " inbounds"), (2, " nusw"), (4, " nuw")])
}

pub fn atomic_operation(code: u64) -> Result<&'static str> {
    #[rustfmt::skip]
    const OPERATIONS: &[&str] = &[
        "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd",
        "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum",
        "fminimum", "fmaximumnum", "fminimumnum",
    ];
    keyword(OPERATIONS, code, "atomic operation")
}

pub fn ordering(code: u64) -> Result<&'static str> {
    const ORDERINGS: &[&str] =
        &["", " unordered", " monotonic", " acquire", " release", " acq_rel", " seq_cst"];
    keyword(ORDERINGS, code, "atomic ordering")
}

/// Any convention can be written by number, so only those that LLVM 15 already names are listed.
pub fn write_calling_convention(out: &mut Text, code: u64) {
    #[rustfmt::skip]
    const NAMED: &[(u64, &str)] = &[
        (8, "fastcc"), (9, "coldcc"), (10, "ghccc"), (13, "anyregcc"), (14, "preserve_mostcc"),
        (15, "preserve_allcc"), (16, "swiftcc"), (17, "cxx_fast_tlscc"), (18, "tailcc"),
        (19, "cfguard_checkcc"), (20, "swifttailcc"), (64, "x86_stdcallcc"), (65, "x86_fastcallcc"),
        (66, "arm_apcscc"), (67, "arm_aapcscc"), (68, "arm_aapcs_vfpcc"), (70, "x86_thiscallcc"),
        (71, "ptx_kernel"), (72, "ptx_device"), (75, "spir_func"), (76, "spir_kernel"),
        (77, "intel_ocl_bicc"), (78, "x86_64_sysvcc"), (79, "win64cc"), (80, "x86_vectorcallcc"),
        (83, "x86_intrcc"), (87, "amdgpu_vs"), (88, "amdgpu_gs"), (89, "amdgpu_ps"),
        (90, "amdgpu_cs"), (91, "amdgpu_kernel"), (92, "x86_regcallcc"), (93, "amdgpu_hs"),
        (95, "amdgpu_ls"), (96, "amdgpu_es"), (97, "aarch64_vector_pcs"),
        (98, "aarch64_sve_vector_pcs"), (100, "amdgpu_gfx"),
    ];
    if code != 0 {
        match sparse_keyword(NAMED, code) {
            Some(name) => put!(out, " ", name),
            None => put!(out, " cc ", code),
        }
    }
}

/// ` volatile`, if the field says so.
pub fn volatile(field: u64) -> Option<&'static str> {
    word_if(field, " volatile")
}
