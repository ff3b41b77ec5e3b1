//! The decisions of a run, wherever LangRef allows more than one result.

use fastrand::Rng;

pub enum Choices {
    Random(Rng),
    /// One path through the tree of decisions: each option taken, and how many there were.
    Systematic {
        path: Vec<(usize, usize)>,
        depth: usize,
    },
}

impl Choices {
    pub fn first_path() -> Choices {
        Choices::Systematic { path: Vec::new(), depth: 0 }
    }

    pub fn pick(&mut self, options: usize) -> usize {
        match self {
            Choices::Random(random) => random.usize(..options),
            Choices::Systematic { path, depth } => {
                if *depth == path.len() {
                    path.push((0, options));
                }
                *depth += 1;
                path[*depth - 1].0
            }
        }
    }

    pub fn flip(&mut self) -> bool {
        self.pick(2) == 1
    }

    /// Prepares another run; `false` once every path has been taken.
    pub fn advance(&mut self) -> bool {
        let Choices::Systematic { path, depth } = self else { return true };
        *depth = 0;
        while let Some((taken, options)) = path.pop() {
            if taken + 1 < options {
                path.push((taken + 1, options));
                return true;
            }
        }
        false
    }
}
