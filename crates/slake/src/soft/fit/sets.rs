//! Disjoint sets of indices, which can be joined.

/// The lowest member of each set leads it, so the outcome does not depend on the order of joins.
pub(super) struct Sets {
    leaders: Vec<u32>,
}

impl Sets {
    /// So many sets of one.
    pub fn new(count: usize) -> Self {
        Self { leaders: (0..count as u32).collect() }
    }

    /// Adds a set of one, and returns its member.
    pub fn add(&mut self) -> u32 {
        let member = self.leaders.len() as u32;
        self.leaders.push(member);
        member
    }

    fn leader(&mut self, mut member: u32) -> u32 {
        while self.leaders[member as usize] != member {
            self.leaders[member as usize] = self.leaders[self.leaders[member as usize] as usize];
            member = self.leaders[member as usize];
        }
        member
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.leaders[a.max(b) as usize] = a.min(b);
    }

    /// Each member's set, counted from 0, and how many sets there are.
    pub fn numbered(&mut self) -> (Vec<u32>, usize) {
        let (mut numbers, mut count) = (Vec::with_capacity(self.leaders.len()), 0);
        for member in 0..self.leaders.len() as u32 {
            let leader = self.leader(member);
            numbers.push(if leader == member { count } else { numbers[leader as usize] });
            count += u32::from(leader == member);
        }
        (numbers, count as usize)
    }
}
