//! Natural loops and their nesting.

use crate::ir::{Block, Dominators, Function, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub usize);

#[derive(Debug)]
pub struct Loop {
    pub header: Block,
    /// Those that are in no inner loop, the header first, each after its dominators.
    pub blocks: Vec<Block>,
    pub parent: Option<LoopId>,
    pub is_innermost: bool,
}

impl Loop {
    /// Those that are in no inner loop.
    pub fn instructions(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| function.instructions(block))
    }
}

/// Holds until a block or an edge is added or removed.
pub struct Loops {
    /// An inner loop comes before the loops around it.
    pub loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
}

impl Loops {
    pub fn new(function: &Function, dominators: &Dominators) -> Loops {
        let (mut loops, mut innermost) = (Vec::<Loop>::new(), vec![None; function.block_count()]);
        // For each loop, one around it, or itself. Following these ends at the outermost so far.
        let mut outer: Vec<usize> = Vec::new();
        let reachable =
            |block| function.predecessors(block).filter(|&from| dominators.is_reachable(from));
        for &header in dominators.reverse_postorder().iter().rev() {
            let latches: Vec<_> =
                reachable(header).filter(|&from| dominators.dominates(header, from)).collect();
            if latches.is_empty() {
                continue;
            }
            let (id, mut pending, mut is_innermost) = (loops.len(), latches, true);
            outer.push(id);
            innermost[header.index()] = Some(LoopId(id));
            while let Some(block) = pending.pop() {
                let Some(LoopId(mut found)) = innermost[block.index()] else {
                    innermost[block.index()] = Some(LoopId(id));
                    pending.extend(reachable(block));
                    continue;
                };
                while outer[found] != found {
                    outer[found] = outer[outer[found]];
                    found = outer[found];
                }
                if found != id {
                    (outer[found], loops[found].parent, is_innermost) =
                        (id, Some(LoopId(id)), false);
                    pending.extend(reachable(loops[found].header));
                }
            }
            loops.push(Loop { header, blocks: Vec::new(), parent: None, is_innermost });
        }
        for &block in dominators.reverse_postorder() {
            if let Some(LoopId(id)) = innermost[block.index()] {
                loops[id].blocks.push(block);
            }
        }
        Loops { loops, innermost }
    }

    /// The innermost loop that `block` is in.
    pub fn of(&self, block: Block) -> Option<LoopId> {
        self.innermost.get(block.index()).copied().flatten()
    }

    pub fn get(&self, id: LoopId) -> &Loop {
        &self.loops[id.0]
    }

    /// The branch that starts the next iteration; one of them, if there are several.
    pub fn back_edge(&self, function: &Function, id: LoopId) -> Value {
        let latch =
            function.predecessors(self.get(id).header).find(|&from| self.contains(id, from));
        latch.and_then(|block| function.terminator(block)).expect("a loop has a back edge")
    }

    /// Whether `block` is in the loop, or in one inside it.
    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        std::iter::successors(self.of(block), |&inner| self.get(inner).parent)
            .find(|&around| around >= id)
            == Some(id)
    }
}
