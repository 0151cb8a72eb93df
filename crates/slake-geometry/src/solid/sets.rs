//! Union-find.

use std::ops::DerefMut;

/// The numbers `0..n`, in sets that can be joined. A set is known by its lowest member.
#[derive(Clone, Debug, Default)]
pub struct Sets<Links = Vec<u32>>(Links);

impl Sets {
    /// Each number alone.
    #[must_use]
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// Adds the next number, alone, and returns it.
    pub fn add(&mut self) -> u32 {
        self.0.push(self.0.len() as u32);
        self.0.len() as u32 - 1
    }
}

impl<'a> Sets<&'a mut [u32]> {
    /// Each index of some `room` alone.
    #[must_use]
    pub fn within(room: &'a mut [u32]) -> Self {
        (0..).zip(&mut *room).for_each(|(member, link)| *link = member);
        Self(room)
    }
}

impl<Links: DerefMut<Target = [u32]>> Sets<Links> {
    /// The lowest number in the set of `member`.
    #[inline]
    pub fn lowest(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    /// Makes one set of those of `a` and `b`, and returns whether they were apart.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.lowest(a), self.lowest(b));
        self.0[a.max(b) as usize] = a.min(b);
        a != b
    }

    /// Each number's set, counted in the order of their lowest members, and how many sets there are.
    #[must_use]
    pub fn into_labels(self) -> (Links, usize) {
        let (mut labels, mut count) = (self.0, 0);
        // Every link leads to a lower number, which already has its label.
        for member in 0..labels.len() {
            let link = labels[member] as usize;
            labels[member] = if link == member { count } else { labels[link] };
            count += u32::from(link == member);
        }
        (labels, count as usize)
    }
}
