//! Disjoint sets of numbers, which can only be joined.

#[derive(Default)]
pub(crate) struct Sets(Vec<u32>);

impl Sets {
    /// Each number below `count` by itself.
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// Adds the next number, by itself, and returns it.
    pub fn add(&mut self) -> u32 {
        self.0.push(self.0.len() as u32);
        self.0.len() as u32 - 1
    }

    /// The lowest number in the set of `member`.
    pub fn leader(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    /// Each member's set, counted from 0 in the order of their leaders, and how many sets there are.
    pub fn numbered(&mut self) -> (Vec<u32>, usize) {
        let (mut numbers, mut count) = (Vec::with_capacity(self.0.len()), 0);
        for member in 0..self.0.len() as u32 {
            let leader = self.leader(member);
            numbers.push(if leader == member { count } else { numbers[leader as usize] });
            count += u32::from(leader == member);
        }
        (numbers, count as usize)
    }

    /// Returns whether they were apart.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[a.max(b) as usize] = a.min(b);
        a != b
    }
}
