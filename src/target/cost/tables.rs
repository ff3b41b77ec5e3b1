//! What each kind of work costs on each target, in the time of one simple integer instruction.
//!
//! The figures are rounded reciprocal throughputs, or the length of the usual sequence where there
//! is no one instruction.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Work {
    Add, Multiply, Divide, Shift, Compare, Select, MinMax, Saturate, CountBits, Resize,
    FloatAdd, FloatCompare, Sign, CopySign, FloatDivide, Reciprocal, Sqrt, Round, MinNum, Minimum,
    /// By the width of the integer.
    Convert, ConvertUnsigned,
    FloatResize, Transcendental,
    Blend, Permute, PermuteTwo,
    /// Moving one lane in or out.
    Lane,
}

/// No instruction: a scalar takes a call, and a vector is taken apart.
pub const NO: u8 = u8::MAX;

/// The work; the level of processor from which the row holds; the cost of a scalar, and of a full
/// register, for elements of 8, 16, 32 and 64 bits. The last row that holds wins.
pub type Row = (Work, u8, [u8; 4], [u8; 4]);

use Work::*;

/// Also what the other tables leave out.
#[rustfmt::skip]
pub const GENERIC: &[Row] = &[
    (Add,             0, [1, 1, 1, 1],     [1, 1, 1, 1]),
    (Multiply,        0, [1, 1, 1, 2],     [NO, NO, NO, NO]),
    (Divide,          0, [8, 8, 8, 14],    [NO, NO, NO, NO]),
    (Shift,           0, [1, 1, 1, 1],     [1, 1, 1, 1]),
    (Compare,         0, [1, 1, 1, 1],     [1, 1, 1, 1]),
    (Select,          0, [1, 1, 1, 1],     [1, 1, 1, 1]),
    (MinMax,          0, [2, 2, 2, 2],     [1, 1, 1, 2]),
    (Saturate,        0, [4, 4, 4, 4],     [1, 1, 1, 1]),
    (CountBits,       0, [3, 3, 3, 3],     [NO, NO, NO, NO]),
    (Resize,          0, [1, 1, 1, 1],     [1, 1, 1, 1]),
    (FloatAdd,        0, [NO, 6, 1, 1],    [NO, NO, 1, 1]),
    (FloatCompare,    0, [NO, 5, 1, 1],    [NO, NO, 1, 1]),
    (Sign,            0, [NO, 1, 1, 1],    [NO, 1, 1, 1]),
    (CopySign,        0, [NO, 2, 2, 2],    [NO, 2, 2, 2]),
    (FloatDivide,     0, [NO, 10, 5, 8],   [NO, NO, 7, 10]),
    (Reciprocal,      0, [NO, 10, 5, 8],   [NO, NO, 7, 10]),
    (Sqrt,            0, [NO, 10, 6, 10],  [NO, NO, 8, 12]),
    (Round,           0, [NO, NO, NO, NO], [NO, NO, NO, NO]),
    (MinNum,          0, [NO, 8, 4, 4],    [NO, NO, 4, 4]),
    (Minimum,         0, [NO, 12, 8, 8],   [NO, NO, 8, 8]),
    (Convert,         0, [2, 2, 1, 1],     [3, 2, 1, 1]),
    (ConvertUnsigned, 0, [2, 2, 1, 1],     [3, 2, 1, 1]),
    (FloatResize,     0, [NO, NO, 1, 1],   [NO, NO, 1, 1]),
    (Transcendental,  0, [NO, NO, NO, NO], [NO, NO, NO, NO]),
    (Blend,           0, [1, 1, 1, 1],     [1, 1, 1, 1]),
    (Permute,         0, [1, 1, 1, 1],     [1, 1, 1, 1]),
    (PermuteTwo,      0, [2, 2, 2, 1],     [2, 2, 2, 1]),
    (Lane,            0, [1, 1, 1, 1],     [1, 1, 1, 1]),
];

pub const SSE4: u8 = 1;
pub const AVX: u8 = 2;
pub const AVX2: u8 = 3;
pub const AVX512: u8 = 4;

#[rustfmt::skip]
pub const X86: &[Row] = &[
    (Multiply,        0,      [1, 1, 1, 1],     [7, 1, 5, 7]),
    (Multiply,        SSE4,   [1, 1, 1, 1],     [6, 1, 2, 6]),
    (Multiply,        AVX512, [1, 1, 1, 1],     [4, 1, 2, 2]),
    (Shift,           0,      [1, 1, 1, 1],     [20, 14, 7, 4]),
    (Shift,           AVX2,   [1, 1, 1, 1],     [9, 5, 1, 1]),
    (Shift,           AVX512, [1, 1, 1, 1],     [5, 1, 1, 1]),
    (Compare,         0,      [1, 1, 1, 1],     [1, 1, 1, 5]),
    (Compare,         SSE4,   [1, 1, 1, 1],     [1, 1, 1, 1]),
    (Select,          0,      [1, 1, 1, 1],     [2, 2, 2, 2]),
    (Select,          SSE4,   [1, 1, 1, 1],     [1, 1, 1, 1]),
    (MinMax,          0,      [2, 2, 2, 2],     [2, 1, 3, 8]),
    (MinMax,          SSE4,   [2, 2, 2, 2],     [1, 1, 1, 3]),
    (MinMax,          AVX512, [2, 2, 2, 2],     [1, 1, 1, 1]),
    (Saturate,        0,      [4, 4, 4, 4],     [1, 1, 6, 10]),
    (CountBits,       0,      [4, 4, 4, 4],     [12, 14, 16, 14]),
    (CountBits,       SSE4,   [2, 2, 1, 1],     [6, 8, 10, 8]),
    (Round,           SSE4,   [NO, 6, 1, 1],    [NO, NO, 1, 1]),
    (Reciprocal,      0,      [NO, 10, 3, 8],   [NO, NO, 3, 10]),
    (Convert,         0,      [2, 2, 2, 2],     [3, 2, 1, NO]),
    (Convert,         SSE4,   [2, 2, 2, 2],     [2, 2, 1, NO]),
    (Convert,         AVX512, [2, 2, 2, 2],     [2, 2, 1, 1]),
    (ConvertUnsigned, 0,      [2, 2, 2, 8],     [3, 2, 6, NO]),
    (ConvertUnsigned, AVX512, [2, 2, 2, 2],     [2, 2, 1, 1]),
    (FloatResize,     AVX2,   [NO, 2, 1, 1],    [NO, 1, 1, 1]),
    (Blend,           0,      [1, 1, 1, 1],     [3, 3, 2, 1]),
    (Blend,           SSE4,   [1, 1, 1, 1],     [1, 1, 1, 1]),
    (Permute,         0,      [1, 1, 1, 1],     [8, 4, 1, 1]),
    (Permute,         SSE4,   [1, 1, 1, 1],     [1, 1, 1, 1]),
    (PermuteTwo,      0,      [1, 1, 1, 1],     [12, 7, 1, 1]),
    (PermuteTwo,      SSE4,   [1, 1, 1, 1],     [3, 3, 1, 1]),
    (Lane,            0,      [1, 1, 1, 1],     [3, 1, 1, 1]),
    (Lane,            SSE4,   [1, 1, 1, 1],     [1, 1, 1, 1]),
];

pub const FULL_FP16: u8 = 1;

#[rustfmt::skip]
pub const AARCH64: &[Row] = &[
    (Multiply,     0,         [1, 1, 1, 1],     [1, 1, 1, NO]),
    (CountBits,    0,         [2, 2, 2, 2],     [1, 2, 3, 4]),
    (FloatAdd,     0,         [NO, 4, 1, 1],    [NO, 8, 1, 1]),
    (FloatAdd,     FULL_FP16, [NO, 1, 1, 1],    [NO, 1, 1, 1]),
    (FloatCompare, FULL_FP16, [NO, 1, 1, 1],    [NO, 1, 1, 1]),
    (FloatDivide,  FULL_FP16, [NO, 4, 5, 8],    [NO, 10, 7, 10]),
    (CopySign,     0,         [NO, 1, 1, 1],    [NO, 1, 1, 1]),
    (Round,        0,         [NO, 3, 1, 1],    [NO, NO, 1, 1]),
    (MinNum,       0,         [NO, 4, 1, 1],    [NO, NO, 1, 1]),
    (Minimum,      0,         [NO, 4, 1, 1],    [NO, NO, 1, 1]),
    (FloatResize,  0,         [NO, 1, 1, 1],    [NO, 1, 1, 1]),
    (Lane,         0,         [1, 1, 1, 1],     [2, 2, 2, 2]),
];

pub const HALF: u8 = 1;
pub const PACKED_HALF: u8 = 2;
pub const PACKED_FLOAT: u8 = 3;

/// A vector here is a pair of lanes. Wider lanes have a register each, so moving them is free.
#[rustfmt::skip]
pub const AMDGPU: &[Row] = &[
    (Add,             0,            [1, 1, 1, 2],     [NO, NO, NO, NO]),
    (Add,             PACKED_HALF,  [1, 1, 1, 2],     [NO, 1, NO, NO]),
    (Multiply,        0,            [4, 4, 4, 20],    [NO, NO, NO, NO]),
    (Multiply,        PACKED_HALF,  [1, 1, 4, 20],    [NO, 1, NO, NO]),
    (Divide,          0,            [14, 14, 30, 120], [NO, NO, NO, NO]),
    (Shift,           0,            [1, 1, 1, 4],     [NO, NO, NO, NO]),
    (Shift,           PACKED_HALF,  [1, 1, 1, 4],     [NO, 1, NO, NO]),
    (Compare,         0,            [1, 1, 1, 1],     [NO, NO, NO, NO]),
    (Select,          0,            [1, 1, 1, 2],     [NO, NO, NO, NO]),
    (MinMax,          0,            [1, 1, 1, 3],     [NO, NO, NO, NO]),
    (MinMax,          PACKED_HALF,  [1, 1, 1, 3],     [NO, 1, NO, NO]),
    (Saturate,        0,            [3, 3, 3, 6],     [NO, NO, NO, NO]),
    (Saturate,        PACKED_HALF,  [3, 1, 1, 6],     [NO, 1, NO, NO]),
    (Resize,          0,            [1, 1, 1, 1],     [NO, NO, NO, NO]),
    (FloatAdd,        0,            [NO, 3, 1, 4],    [NO, NO, NO, NO]),
    (FloatAdd,        HALF,         [NO, 1, 1, 4],    [NO, 2, NO, NO]),
    (FloatAdd,        PACKED_HALF,  [NO, 1, 1, 4],    [NO, 1, NO, NO]),
    (FloatAdd,        PACKED_FLOAT, [NO, 1, 1, 1],    [NO, 1, 1, NO]),
    (FloatCompare,    0,            [NO, 1, 1, 2],    [NO, NO, NO, NO]),
    (Sign,            0,            [NO, 0, 0, 0],    [NO, 0, 0, 0]),
    (CopySign,        0,            [NO, 1, 1, 1],    [NO, 1, NO, NO]),
    (FloatDivide,     0,            [NO, 12, 14, 38], [NO, NO, NO, NO]),
    (Reciprocal,      0,            [NO, 5, 5, 24],   [NO, NO, NO, NO]),
    (Sqrt,            0,            [NO, 4, 16, 40],  [NO, NO, NO, NO]),
    (Round,           0,            [NO, 1, 1, 4],    [NO, NO, NO, NO]),
    (MinNum,          0,            [NO, 1, 1, 4],    [NO, NO, NO, NO]),
    (MinNum,          PACKED_HALF,  [NO, 1, 1, 4],    [NO, 1, NO, NO]),
    (Minimum,         0,            [NO, 3, 3, 8],    [NO, NO, NO, NO]),
    (Convert,         0,            [1, 1, 1, 12],    [NO, NO, NO, NO]),
    (ConvertUnsigned, 0,            [1, 1, 1, 10],    [NO, NO, NO, NO]),
    (FloatResize,     0,            [NO, 1, 1, 1],    [NO, NO, NO, NO]),
    (Transcendental,  0,            [NO, 6, 12, NO],  [NO, NO, NO, NO]),
    (Blend,           0,            [1, 1, 1, 1],     [1, 1, 0, 0]),
    (Permute,         0,            [1, 1, 1, 1],     [1, 1, 0, 0]),
    (Permute,         PACKED_HALF,  [1, 1, 1, 1],     [1, 0, 0, 0]),
    (PermuteTwo,      0,            [1, 1, 1, 1],     [1, 1, 0, 0]),
    (Lane,            0,            [1, 1, 1, 1],     [1, 1, 0, 0]),
];
