//! The four kernels: their launches, inputs and right answers.

use lanewise_simulator::Dim3;

pub(crate) struct Workload {
    pub(crate) name: &'static str,
    pub(crate) n: usize,
    /// Floats in each of the two inputs and in the output.
    pub(crate) items: usize,
    pub(crate) grid: Dim3,
    pub(crate) block: Dim3,
}

impl Workload {
    pub(crate) fn all() -> [Self; 4] {
        [
            Self::line("saxpy", 1 << 20),
            Self::square("matmul", 256),
            Self::line("reduce", 1 << 20),
            Self::square("mandelbrot", 512),
        ]
    }

    pub(crate) fn line(name: &'static str, n: usize) -> Self {
        Self {
            name,
            n,
            items: n,
            grid: Dim3::new(n as u32 / 256, 1, 1),
            block: Dim3::new(256, 1, 1),
        }
    }

    fn square(name: &'static str, n: usize) -> Self {
        let side = n as u32 / 16;
        Self { name, n, items: n * n, grid: Dim3::new(side, side, 1), block: Dim3::new(16, 16, 1) }
    }

    /// Both inputs, end to end.
    pub(crate) fn inputs(&self) -> Vec<u8> {
        (0..2 * self.items).flat_map(|index| input(index).to_le_bytes()).collect()
    }

    fn expected(&self, i: usize) -> f32 {
        let (n, b) = (self.n, |index| input(self.items + index));
        match self.name {
            "saxpy" => 2.5 * input(i) + b(i),
            "matmul" => (0..n).map(|k| input(i / n * n + k) * b(k * n + i % n)).sum(),
            "reduce" => (256 * i..n.min(256 * (i + 1))).map(input).sum(),
            _ => {
                let scaled = |index: usize| 3.0 * index as f32 / n as f32;
                let (cx, cy) = (scaled(i % n) - 2.0, scaled(i / n) - 1.5);
                let orbit = std::iter::successors(Some((0.0, 0.0)), |&(x, y)| {
                    Some((x * x - y * y + cx, 2.0 * x * y + cy))
                });
                orbit.take(256).take_while(|(x, y)| x * x + y * y <= 4.0).count() as f32
            }
        }
    }

    pub(crate) fn check(&self, who: &str, output: &[u8]) {
        assert_eq!(output.len(), 4 * self.items, "{who}'s output for {}", self.name);
        let values = output.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        let wrong = values.enumerate().filter(|&(i, value)| value != self.expected(i)).count();
        // Compilers fuse different multiplies and adds, which moves a few points on the set's edge.
        let allowed = if self.name == "mandelbrot" { self.items / 500 } else { 0 };
        assert!(wrong <= allowed, "{who} got {wrong} values of {} wrong", self.name);
    }
}

/// Small whole numbers, so that sums are exact in any order.
fn input(index: usize) -> f32 {
    ((index as u32).wrapping_mul(2_654_435_761) >> 28) as f32
}
