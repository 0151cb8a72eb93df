//! A bounding volume hierarchy: a binary tree whose leaves hold a few items each.
//!
//! The tree is only the shape of the hierarchy. What bounds a node is kept by its user, in a list beside it, because
//! each query wants its own: a box for nearest points, a swept box for collisions, a dipole for winding numbers. A
//! surface that deforms keeps its tree, and [refits](Bvh::refit) those lists (van den Bergen 1997, *Efficient collision
//! detection of complex deformable models using AABB trees*).

use std::ops::Range;

use glam::DVec3;

use crate::{bounds, parallel};

/// So many levels have a job for any number of threads, and uneven splits cannot overflow the stack.
const SHARED_LEVELS: u32 = 10;

/// One node of a [`Bvh`].
#[derive(Clone, Debug)]
pub struct Node {
    /// The items under it.
    pub items: Range<usize>,
    /// `None` for a leaf.
    pub children: Option<[u32; 2]>,
    parent: Option<u32>,
}

/// Leaves are the first nodes, in the order of their items, and every node comes after its children.
#[derive(Clone, Debug, Default)]
pub struct Bvh {
    nodes: Vec<Node>,
}

/// Orders `items` into two equal halves across the widest spread of their centres, and returns the size of the first.
pub fn median_split<T: Ord>(items: &mut [(DVec3, T)]) -> usize {
    let (low, high) = bounds(items.iter().map(|item| item.0));
    let (axis, middle) = ((high - low).max_position(), items.len() / 2);
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
    middle
}

/// Splits some `items` as [`Bvh::new`] says. Returns the range of each node, after those of its children.
fn parts<T>(items: &mut [T], leaf_size: usize, split: impl Fn(&mut [T]) -> usize) -> Vec<Range<usize>> {
    // Parents come first here, and second halves before first ones, so the reverse is the order that we want.
    let (mut parts, mut waiting) = (Vec::new(), Vec::from_iter((!items.is_empty()).then_some(0..items.len())));
    while let Some(part) = waiting.pop() {
        if part.len() > leaf_size {
            let middle = part.start + split(&mut items[part.clone()]);
            waiting.extend([part.start..middle, middle..part.end]);
        }
        parts.push(part);
    }
    parts.reverse();
    parts
}

/// The same, with the top so many `levels` shared among threads.
fn shared_parts<T: Send>(
    items: &mut [T],
    (leaf_size, levels): (usize, u32),
    split: &(impl Fn(&mut [T]) -> usize + Sync),
) -> Vec<Range<usize>> {
    let count = items.len();
    if levels == 0 || count <= parallel::A_JOB.max(leaf_size) {
        return parts(items, leaf_size, split);
    }
    let (middle, below) = (split(items), |half| shared_parts(half, (leaf_size, levels - 1), split));
    let (first, second) = items.split_at_mut(middle);
    let (first, second) = parallel::join(count, || below(first), || below(second));
    let second = second.into_iter().map(|part| middle + part.start..middle + part.end);
    first.into_iter().chain(second).chain(std::iter::once(0..count)).collect()
}

impl Bvh {
    /// Reorders `items` until no leaf has more than `leaf_size`. `split` orders some into two parts, neither of them
    /// empty, and returns the size of the first.
    pub fn new<T>(items: &mut [T], leaf_size: usize, split: impl Fn(&mut [T]) -> usize) -> Self {
        Self::of_parts(parts(items, leaf_size, split), leaf_size)
    }

    /// The same tree, built on the caller's [threads](parallel).
    pub fn in_parallel<T: Send>(items: &mut [T], leaf_size: usize, split: impl Fn(&mut [T]) -> usize + Sync) -> Self {
        Self::of_parts(shared_parts(items, (leaf_size, SHARED_LEVELS), &split), leaf_size)
    }

    fn of_parts(parts: Vec<Range<usize>>, leaf_size: usize) -> Self {
        let leaves = parts.iter().filter(|part| part.len() <= leaf_size);
        let mut nodes: Vec<_> = leaves.map(|part| Node { items: part.clone(), children: None, parent: None }).collect();
        let (mut finished, mut leaves) = (Vec::new(), 0..);
        for items in parts {
            if items.len() <= leaf_size {
                finished.extend(leaves.next());
                continue;
            }
            let (first, index) = (finished.len() - 2, nodes.len() as u32);
            let children = [finished[first], finished[first + 1]];
            children.iter().for_each(|&child| nodes[child as usize].parent = Some(index));
            finished.splice(first.., [index]);
            nodes.push(Node { items, children: Some(children), parent: None });
        }
        Self { nodes }
    }

    /// All of them.
    #[must_use]
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The first of the [`nodes`](Self::nodes).
    #[must_use]
    pub fn leaves(&self) -> &[Node] {
        &self.nodes[..self.nodes.len().div_ceil(2)]
    }

    /// `None` if it has no items.
    #[must_use]
    pub fn root(&self) -> Option<usize> {
        self.nodes.len().checked_sub(1)
    }

    /// A node, and all that are above it.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent.map(|parent| parent as usize))
    }

    /// Completes a list that begins with a value for each leaf: each other node gets the `merge` of its children's.
    pub fn refit<B>(&self, values: &mut Vec<B>, merge: impl Fn(&B, &B) -> B) {
        values.truncate(self.leaves().len());
        for [left, right] in self.nodes[values.len()..].iter().filter_map(|node| node.children) {
            values.push(merge(&values[left as usize], &values[right as usize]));
        }
    }

    /// Calls `enter` for the root, and for the children of each node for which it returns true.
    #[inline]
    pub fn descend(&self, mut enter: impl FnMut(usize, &Node) -> bool) {
        self.root().into_iter().for_each(|root| self.descend_from(root, &mut enter));
    }

    fn descend_from(&self, index: usize, enter: &mut impl FnMut(usize, &Node) -> bool) {
        let node = &self.nodes[index];
        if let (true, Some(children)) = (enter(index, node), node.children) {
            children.into_iter().for_each(|child| self.descend_from(child as usize, enter));
        }
    }

    /// Calls `search` for each leaf that could hold the nearest item, nearer ones first. It returns the least distance
    /// so far, and `distance` gives one that nothing under a node is within.
    pub fn nearest(&self, distance: impl Fn(usize) -> f64, mut search: impl FnMut(usize, &Node) -> f64) {
        let (mut least, mut waiting) = (f64::INFINITY, Vec::with_capacity(32));
        waiting.extend(self.root().map(|root| (0.0, root)));
        while let Some((reach, index)) = waiting.pop() {
            match self.nodes[index].children {
                _ if reach >= least => {}
                None => least = search(index, &self.nodes[index]),
                Some(children) => {
                    let [left, right] = children.map(|child| (distance(child as usize), child as usize));
                    waiting.extend(if right.0 < left.0 { [left, right] } else { [right, left] });
                }
            }
        }
    }
}
