//! Cuts vectors to the size that an instruction takes, and joins the results.

use crate::ir::{Builder, Value};

/// Does `work` on each `size` lanes of `inputs`, a power of two. It may give several results. A
/// last piece that is too short repeats a lane, so `work` sees no value that the inputs lack.
pub fn by_registers(
    builder: &mut Builder,
    inputs: &[Value],
    size: u32,
    mut work: impl FnMut(&mut Builder, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let lanes = builder.ty(inputs[0]).lanes();
    let mut on_piece = |builder: &mut Builder, first: u32| {
        let cut = |&input: &Value| lanes_from(builder, input, first, size);
        let pieces: Vec<Value> = inputs.iter().map(cut).collect();
        work(builder, &pieces)
    };
    let pieces: Vec<_> =
        (0..lanes).step_by(size as usize).map(|first| on_piece(builder, first)).collect();
    let whole = |result: usize| {
        let joined = concatenated(builder, pieces.iter().map(|piece| piece[result]).collect());
        lanes_from(builder, joined, 0, lanes)
    };
    (0..pieces[0].len()).map(whole).collect()
}

/// `count` lanes, of which those past the end repeat the last.
pub fn lanes_from(builder: &mut Builder, vector: Value, first: u32, count: u32) -> Value {
    let lanes = builder.ty(vector).lanes();
    if count == lanes {
        return vector;
    }
    let picks: Vec<_> = (first..first + count).map(|lane| Some(lane.min(lanes - 1))).collect();
    builder.shuffle(vector, vector, &picks)
}

/// Vectors of one type, end to end. The last repeats until their number is a power of two.
pub fn concatenated(builder: &mut Builder, mut parts: Vec<Value>) -> Value {
    while parts.len() > 1 {
        let both: Vec<_> = (0..2 * builder.ty(parts[0]).lanes()).map(Some).collect();
        let join = |pair: &[Value]| builder.shuffle(pair[0], pair[pair.len() - 1], &both);
        parts = parts.chunks(2).map(join).collect();
    }
    parts[0]
}
