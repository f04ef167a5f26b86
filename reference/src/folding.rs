//! Writes sets of lanes and blocks briefly, with neighbours folded into ranges.

use lanewise_simulator::Dim3;

/// Spells an ascending list, with `0-3` for neighbours and `0,2..8` for four or more that are evenly spaced.
fn folded(numbers: impl IntoIterator<Item = u64>, spell: impl Fn(u64) -> String) -> String {
    let numbers: Vec<_> = numbers.into_iter().collect();
    let (mut rest, mut parts) = (&numbers[..], Vec::new());
    while let [first, after @ ..] = rest {
        let stride = after.first().map_or(0, |second| second - first);
        let length = 1 + rest.windows(2).take_while(|pair| pair[1] - pair[0] == stride).count();
        let (start, end) = (spell(*first), spell(rest[length - 1]));
        let (part, used) = match (stride, length) {
            (1, _) => (format!("{start}-{end}"), length),
            (_, 4..) => (format!("{start},{}..{end}", spell(after[0])), length),
            _ => (start, 1),
        };
        parts.push(part);
        rest = &rest[used..];
    }
    parts.join(" ")
}

/// Such as `0-3 7`.
pub(crate) fn numbers(numbers: impl IntoIterator<Item = u64>) -> String {
    folded(numbers, |number| number.to_string())
}

/// Linear indices as coordinates within `shape`: `0-3 7` if it has one dimension, else such as `(0,0,0)-(7,1,0)`.
pub(crate) fn coordinates(shape: Dim3, indices: impl IntoIterator<Item = u64>) -> String {
    if shape.count() == u64::from(shape.x) {
        return numbers(indices);
    }
    folded(indices, |index| shape.coordinates(index).to_string())
}

/// Groups items by a key, in order of each key's first appearance.
pub(crate) fn grouped<K: PartialEq, V>(
    items: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in items {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

/// Lines up the columns of a table whose first row is its heading.
pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) + 2;
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

/// A table of each thread's value. Threads with equal values share a row.
/// If that still leaves many rows, neighbours' values stand side by side instead.
pub(crate) fn across_lanes(shape: Dim3, heading: &str, values: &[(u64, String)]) -> String {
    const FEW_ROWS: usize = 8;
    const ROW_WIDTH: usize = 80;
    let alike = grouped(values.iter().map(|(thread, value)| (value, *thread)));
    let width = values.iter().map(|(_, value)| value.chars().count()).max().unwrap_or(0);
    let in_a_row = [8, 4, 2].into_iter().find(|&count| count as usize * (width + 2) <= ROW_WIDTH);
    let rows: Vec<_> = match in_a_row.filter(|_| alike.len() > FEW_ROWS) {
        Some(count) => {
            let row = |lanes: &[(u64, String)]| {
                let cells = lanes.iter().map(|(_, value)| format!("{value:>width$}"));
                [coordinates(shape, lanes.iter().map(|it| it.0)), Vec::from_iter(cells).join("  ")]
            };
            values.chunk_by(|a, b| a.0 / count == b.0 / count).map(row).collect()
        }
        None => alike
            .into_iter()
            .map(|(value, threads)| [coordinates(shape, threads), value.clone()])
            .collect(),
    };
    table(["threads", heading], rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_fold_in_any_number_of_dimensions() {
        assert_eq!(numbers([1, 3, 5, 7, 8, 20]), "1,3..7 8 20");
        assert_eq!(coordinates(Dim3 { x: 64, y: 1, z: 1 }, [0, 1, 2, 7, 9, 10]), "0-2 7 9-10");
        assert_eq!(
            coordinates(Dim3 { x: 4, y: 4, z: 1 }, [2, 3, 4, 15]),
            "(2,0,0)-(0,1,0) (3,3,0)"
        );
    }
}
