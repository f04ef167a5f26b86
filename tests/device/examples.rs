//! Each example kernel against a host computation: with both compilers, at both levels,
//! on two threads and again under both checkers, which must stay silent.

use rstest::rstest;

use crate::folder::{BUILDS, Build, Folder, example};

/// Scattered whole numbers from -100 to 99. Sums of them are exact as floats too.
fn integers(count: usize, seed: u32) -> Vec<i32> {
    (0..count as u32)
        .map(|i| ((i + seed).wrapping_mul(2_654_435_761) >> 8) as i32 % 200 - 100)
        .collect()
}

fn floats(count: usize, seed: u32) -> Vec<f32> {
    integers(count, seed).into_iter().map(|value| value as f32).collect()
}

type Launch<'a> = &'a dyn Fn(&str);
type Case = (&'static str, fn(&Folder, Launch));

const CASES: [Case; 14] = [
    ("saxpy", |folder, launch| {
        let (x, y) = (floats(1000, 1), floats(1000, 2));
        folder.write_floats("x", &x);
        folder.write_floats("y", &y);
        launch("11 100 i32:1000 f32:2.5 in:x inout:y");
        assert_eq!(
            folder.read_floats("y"),
            Vec::from_iter(x.iter().zip(y).map(|(x, y)| 2.5 * x + y))
        );
    }),
    ("reduction", |folder, launch| {
        let items = integers(5000, 1);
        folder.write("in", &items);
        launch("20 256 i32:5000 in:in out:total:4 --shared=1024");
        assert_eq!(folder.read("total"), [items.iter().sum::<i32>()]);
    }),
    ("dot", |folder, launch| {
        let (a, b) = (floats(999, 1), floats(999, 7));
        folder.write_floats("a", &a);
        folder.write_floats("b", &b);
        launch("3 64 i32:999 in:a in:b out:result:4");
        assert_eq!(
            folder.read_floats("result"),
            [a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>()]
        );
    }),
    ("scan", |folder, launch| {
        let items = integers(3 * 320, 1);
        folder.write("data", &items);
        launch("3 320 inout:data");
        let sums = (0..items.len()).map(|i| items[i / 320 * 320..=i].iter().sum::<i32>());
        assert_eq!(folder.read("data"), Vec::from_iter(sums));
    }),
    ("matmul", |folder, launch| {
        let (n, a, b) = (37, floats(37 * 37, 1), floats(37 * 37, 5));
        folder.write_floats("a", &a);
        folder.write_floats("b", &b);
        launch("3,3 16,16 i32:37 in:a in:b out:c:5476");
        let product =
            (0..n * n).map(|i| (0..n).map(|k| a[i / n * n + k] * b[k * n + i % n]).sum::<f32>());
        assert_eq!(folder.read_floats("c"), Vec::from_iter(product));
    }),
    ("transpose", |folder, launch| {
        let items = integers(70 * 45, 1);
        folder.write("in", &items);
        launch("3,2 32,8 i32:70 i32:45 in:in out:out:12600");
        assert_eq!(
            folder.read("out"),
            Vec::from_iter((0..70 * 45).map(|i| items[i % 45 * 70 + i / 45]))
        );
    }),
    ("histogram", |folder, launch| {
        let items = integers(1000, 1);
        folder.write("bytes", &items);
        launch("4 96 i32:4000 in:bytes out:bins:1024");
        let mut bins = vec![0; 256];
        items
            .iter()
            .flat_map(|item| item.to_le_bytes())
            .for_each(|byte| bins[usize::from(byte)] += 1);
        assert_eq!(folder.read("bins"), bins);
    }),
    ("stencil", |folder, launch| {
        let cube = floats(1000, 1);
        folder.write_floats("in", &cube);
        launch("2,4,4 5,3,3 i32:10 in:in out:out:4000");
        let is_inside =
            |i: usize| [i % 10, i / 10 % 10, i / 100].iter().all(|axis| (1..9).contains(axis));
        let laplacian = |i: usize| {
            [1, 10, 100].iter().map(|step| cube[i - step] + cube[i + step] - 2.0 * cube[i]).sum()
        };
        assert_eq!(
            folder.read_floats("out"),
            Vec::from_iter((0..1000).map(|i| if is_inside(i) { laplacian(i) } else { 0.0 }))
        );
    }),
    ("bitonic", |folder, launch| {
        let mut items = integers(2048, 1);
        folder.write("data", &items);
        launch("2 1024 inout:data");
        items.chunks_mut(1024).for_each(<[i32]>::sort);
        assert_eq!(folder.read("data"), items);
    }),
    ("compact", |folder, launch| {
        let mut items = integers(500, 1);
        folder.write("in", &items);
        launch("4 128 i32:500 in:in out:out:2000 out:count:4");
        let mut kept = folder.read("out")[..folder.read("count")[0] as usize].to_vec();
        items.retain(|item| item % 2 != 0);
        items.sort();
        kept.sort();
        assert_eq!(kept, items);
    }),
    ("softmax", |folder, launch| {
        let rows = Vec::from_iter(floats(3 * 50, 1).into_iter().map(|value| value / 16.0));
        folder.write_floats("rows", &rows);
        launch("3 32 i32:50 inout:rows");
        for (i, got) in folder.read_floats("rows").into_iter().enumerate() {
            let total: f32 = rows[i / 50 * 50..][..50].iter().map(|value| value.exp()).sum();
            assert!((got * total / rows[i].exp() - 1.0).abs() < 1e-5, "item {i} is {got}");
        }
    }),
    ("lock", |folder, launch| {
        launch("6 80 out:total:4");
        assert_eq!(folder.read("total"), [(0..480).sum::<i32>()]);
    }),
    ("calls", |folder, launch| {
        launch("2 50 out:out:400");
        let fibonacci = |n| (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0;
        let expected = (0..100)
            .map(|i| [fibonacci(i % 13), (0..=i % 13).sum(), (i % 13) * (i % 13)][i as usize % 3]);
        assert_eq!(folder.read("out"), Vec::from_iter(expected));
    }),
    ("collatz", |folder, launch| {
        launch("3 64 out:steps:768 out:longest:12");
        let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        let steps = Vec::from_iter(
            (1..=192).map(|n| std::iter::successors(Some(n), next).count() as i32 - 1),
        );
        assert_eq!(folder.read("steps"), steps);
        assert_eq!(
            folder.read("longest"),
            Vec::from_iter(steps.chunks(64).flat_map(|block| block.iter().copied().max()))
        );
    }),
];

#[rstest]
fn examples_match_the_host(#[values(BUILDS[0], BUILDS[1], BUILDS[2], BUILDS[3])] build: Build) {
    // One module holds them all, which saves a compilation for each.
    let folder = Folder::with(&CASES.map(|(name, _)| example(name)).concat(), build);
    for (name, case) in CASES {
        for mode in ["--threads=2", "--check=races,uninit"] {
            println!("{name} {mode}");
            case(&folder, &|launch| {
                drop(folder.launch(&format!("{name} {launch} {mode}")).exits(0))
            });
        }
    }
}
