//! The order in which diverged lanes run, which decides where they reconverge.
//!
//! Addresses will not do, because optimisers put cold blocks after the join. Instead each function's
//! control flow is sorted topologically, with every loop kept in one piece. Running the lowest rank
//! first then brings lanes to a join, or out of a loop, before any of them goes beyond it.

use super::{Kind, Op, RA, SINK, index_from};

/// Loops nested deeper than this count as part of the loop around them. It bounds the work.
const MAX_NESTING: usize = 24;

pub(super) fn assign_ranks(ops: &mut [Op], base: u32, functions: impl Iterator<Item = u32>) {
    let mut starts: Vec<_> = functions.map(|start| index_from(base, start)).collect();
    starts.retain(|&start| start < ops.len());
    starts.extend([0, ops.len()]);
    starts.sort_unstable();
    starts.dedup();
    let mut next_rank = 1..;
    for bounds in starts.windows(2) {
        let function = &mut ops[bounds[0]..bounds[1]];
        let graph = successors(function, base + 4 * bounds[0] as u32);
        let order = reverse_postorder(&graph);
        let mut rank = || next_rank.next().expect("the range is endless");
        for path in sorted_paths(&graph, &order) {
            match path[..] {
                [.., header, LOOP_END] => function[order[header]].loop_rank = rank(),
                [.., position] => {
                    let op = &mut function[order[position]];
                    op.rank = rank();
                    op.loop_rank = op.rank;
                }
                [] => unreachable!("a path ends with its instruction"),
            }
        }
    }
}

/// Where each instruction can go within its function. A call comes back, and so falls through.
fn successors(function: &[Op], start: u32) -> Vec<Vec<usize>> {
    use Kind::*;
    let mut graph: Vec<Vec<usize>> = Vec::with_capacity(function.len());
    let mut reached = vec![false; function.len()];
    let mut indirect = Vec::new();
    for (index, op) in function.iter().enumerate() {
        let target = index_from(start, op.imm);
        let mut next = match op.kind {
            Beq | Bne | Blt | Bge | Bltu | Bgeu => vec![target, index + 1],
            Jal if op.rd == SINK => vec![target],
            Jalr if op.rd == SINK => {
                indirect.extend((op.rs1 != RA).then_some(index));
                vec![]
            }
            Exit | Trap => vec![],
            _ => vec![index + 1],
        };
        next.retain(|&next| next < function.len());
        next.iter().for_each(|&next| reached[next] = true);
        graph.push(next);
    }
    // Code that nothing else reaches is a case of the nearest jump table above it.
    for case in (1..function.len()).filter(|&index| !reached[index]) {
        if let Some(&jump) = indirect[..indirect.partition_point(|&jump| jump < case)].last() {
            graph[jump].push(case);
        }
    }
    graph
}

/// Every instruction, with unreachable ones first.
fn reverse_postorder(graph: &[Vec<usize>]) -> Vec<usize> {
    let mut seen = vec![false; graph.len()];
    let mut order = Vec::with_capacity(graph.len());
    for root in 0..graph.len() {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        let mut stack = vec![(root, graph[root].iter())];
        while let Some((node, edges)) = stack.last_mut() {
            if let Some(&next) = edges.find(|&&next| !seen[next]) {
                seen[next] = true;
                stack.push((next, graph[next].iter()));
            } else {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

const LOOP_END: usize = usize::MAX;

/// For each instruction, the positions in `order` of its loops' headers and then of itself; and for
/// each loop, a path that sorts after its whole body.
fn sorted_paths(graph: &[Vec<usize>], order: &[usize]) -> Vec<Vec<usize>> {
    let mut position = vec![0; order.len()];
    order.iter().enumerate().for_each(|(at, &node)| position[node] = at);
    let mut predecessors = vec![Vec::new(); order.len()];
    for (node, edges) in graph.iter().enumerate() {
        edges.iter().for_each(|&next| predecessors[position[next]].push(position[node]));
    }

    let mut paths = vec![Vec::new(); order.len()];
    let mut loop_ends = Vec::new();
    for header in 0..order.len() {
        let mut body: Vec<_> =
            predecessors[header].iter().copied().filter(|&from| from >= header).collect();
        if body.is_empty() || paths[header].len() >= MAX_NESTING {
            continue;
        }
        paths[header].push(header);
        loop_ends.push([&paths[header][..], &[LOOP_END]].concat());
        while let Some(node) = body.pop() {
            if node > header
                && paths[node].last() != Some(&header)
                && paths[node].len() < MAX_NESTING
            {
                paths[node].push(header);
                body.extend(&predecessors[node]);
            }
        }
    }
    paths.iter_mut().enumerate().for_each(|(at, path)| path.push(at));
    paths.extend(loop_ends);
    paths.sort_unstable();
    paths
}
