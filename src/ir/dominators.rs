//! The dominator tree, by the semi-NCA algorithm, without recursion.

use super::{Block, Function, Value};

const UNREACHABLE: u32 = u32::MAX;

/// Holds until a block or an edge is added or removed.
pub struct Dominators {
    /// Each block's number in depth-first preorder; the other lists are indexed by it.
    numbers: Vec<u32>,
    blocks: Vec<Block>,
    parents: Vec<u32>,
    /// A subtree is `size` consecutive places from `start`, in a preorder of the tree.
    starts: Vec<u32>,
    sizes: Vec<u32>,
    reverse_postorder: Vec<Block>,
}

impl Dominators {
    pub fn new(function: &Function) -> Dominators {
        let mut numbers = vec![UNREACHABLE; function.block_count()];
        let mut blocks = vec![function.entry()];
        let mut parents = vec![0];
        let mut postorder = Vec::with_capacity(function.block_count());
        numbers[function.entry().index()] = 0;
        let mut stack = vec![(function.entry(), function.successors(function.entry()))];
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|next| numbers[next.index()] == UNREACHABLE) {
                Some(next) => {
                    numbers[next.index()] = blocks.len() as u32;
                    blocks.push(next);
                    parents.push(numbers[block.index()]);
                    stack.push((next, function.successors(next)));
                }
                None => postorder.extend(stack.pop().map(|(block, _)| block)),
            }
        }
        postorder.reverse();

        let semidominators = semidominators(function, &numbers, &blocks, &parents);
        for node in 1..blocks.len() {
            while parents[node] > semidominators[node] {
                parents[node] = parents[parents[node] as usize];
            }
        }

        let mut sizes = vec![1; blocks.len()];
        for node in (1..blocks.len()).rev() {
            sizes[parents[node] as usize] += sizes[node];
        }
        let mut starts = vec![0; blocks.len()];
        let mut next_free = vec![1; blocks.len()];
        for node in 1..blocks.len() {
            starts[node] = next_free[parents[node] as usize];
            next_free[parents[node] as usize] += sizes[node];
            next_free[node] = starts[node] + 1;
        }
        Dominators { numbers, blocks, parents, starts, sizes, reverse_postorder: postorder }
    }

    fn number(&self, block: Block) -> Option<usize> {
        self.numbers
            .get(block.index())
            .filter(|&&number| number != UNREACHABLE)
            .map(|&number| number as usize)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.number(block).is_some()
    }

    /// The reachable blocks, each after all that dominate it.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.number(block)
            .filter(|&number| number != 0)
            .map(|number| self.blocks[self.parents[number] as usize])
    }

    /// A block dominates itself, and everything dominates an unreachable block.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let Some(below) = self.number(below) else { return true };
        self.number(above).is_some_and(|above| {
            self.starts[below].wrapping_sub(self.starts[above]) < self.sizes[above]
        })
    }

    /// The nearest block that dominates both reachable blocks.
    pub fn common_dominator(&self, first: Block, second: Block) -> Block {
        let mut ancestors = std::iter::successors(Some(first), |&block| self.parent(block));
        ancestors.find(|&block| self.dominates(block, second)).unwrap_or(self.blocks[0])
    }

    /// Whether `value` can be used just before `instruction`.
    pub fn is_available(&self, function: &Function, value: Value, instruction: Value) -> bool {
        match (function.block_of(value), function.block_of(instruction)) {
            (Some(above), Some(below)) if above == below => {
                function.comes_before(value, instruction)
            }
            (Some(above), Some(below)) if function.op(value).is_terminator() => {
                self.result_reaches(function, above, below)
            }
            (Some(above), Some(below)) => self.dominates(above, below),
            _ => true,
        }
    }

    /// An `invoke` defines its result only on the edge to its first successor.
    fn result_reaches(&self, function: &Function, above: Block, below: Block) -> bool {
        let is_invoke =
            function.terminator(above).is_some_and(|last| function.op(last) == super::Op::Invoke);
        match function.successors(above).next().filter(|_| is_invoke) {
            Some(normal) => self.edge_dominates(function, above, normal, below),
            None => self.dominates(above, below),
        }
    }

    /// Whether every path to `below` takes an edge from `from` to `to`.
    pub fn edge_dominates(
        &self,
        function: &Function,
        from: Block,
        to: Block,
        below: Block,
    ) -> bool {
        self.dominates(to, below)
            && (!self.is_reachable(below)
                || function
                    .predecessors(to)
                    .all(|other| other == from || self.dominates(to, other)))
    }
}

fn semidominators(
    function: &Function,
    numbers: &[u32],
    blocks: &[Block],
    parents: &[u32],
) -> Vec<u32> {
    let mut semi: Vec<u32> = (0..blocks.len() as u32).collect();
    // For a finished node: an ancestor, and the least semidominator on the path up to it.
    let mut ancestors = parents.to_vec();
    let mut least = semi.clone();
    let mut path = Vec::new();
    for node in (1..blocks.len()).rev() {
        semi[node] = parents[node];
        for predecessor in function.predecessors(blocks[node]) {
            let start = numbers[predecessor.index()];
            if start == UNREACHABLE {
                continue;
            }
            let mut top = start as usize;
            while top > node && ancestors[top] as usize > node {
                path.push(top);
                top = ancestors[top] as usize;
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[top]);
                ancestors[below] = ancestors[top];
                top = below;
            }
            semi[node] = semi[node].min(least[start as usize]);
        }
        least[node] = semi[node];
    }
    semi
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Arena, Attributes, Builder, Header, Module, Place, Type};

    /// One block dominates another if the other cannot be reached without it.
    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let arena = Arena::default();
        let mut random = fastrand::Rng::with_seed(2);
        let module = Module::new(&arena, "");
        for _ in 0..300 {
            let mut function = Function::new(
                &module,
                "f",
                "",
                Header::new(Type::VOID, &[Type::BOOL], Attributes::NONE),
            );
            let blocks: Vec<_> =
                (0..random.usize(2..14)).map(|_| function.create_block()).collect();
            for &block in &blocks {
                let condition = function.arguments()[0];
                let [then, otherwise] = [(); 2].map(|()| blocks[random.usize(1..blocks.len())]);
                function.insert_block(block, None);
                Builder::new(&mut function, Place::End(block)).branch(condition, then, otherwise);
            }
            let dominators = Dominators::new(&function);
            for &removed in &blocks {
                let mut reached = Vec::new();
                let mut pending = vec![blocks[0]];
                while let Some(block) = pending.pop() {
                    if block != removed && !reached.contains(&block) {
                        reached.push(block);
                        pending.extend(function.successors(block));
                    }
                }
                assert!(
                    blocks
                        .iter()
                        .all(|block| dominators.dominates(removed, *block)
                            != reached.contains(block))
                );
            }
        }
    }
}
