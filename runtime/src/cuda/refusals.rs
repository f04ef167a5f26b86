//! Names the parts of CUDA that Lanewise lacks, when the compiler stumbles on one of their headers or identifiers.

use std::collections::BTreeMap;

use regex::Regex;

use super::ir::pattern;
use crate::Error;

/// Each part, and a pattern for the starts of its headers and identifiers. The first to match counts.
const MISSING: &[(&str, &str)] = &[
    ("cuBLAS", "cublas"),
    ("cuFFT", "cufft"),
    ("cuRAND", "curand"),
    ("cuSOLVER", "cusolver"),
    ("cuSPARSE", "cusparse"),
    ("cuDNN", "cudnn"),
    ("NPP", "npp"),
    ("NCCL", "nccl"),
    ("NVRTC", "nvrtc"),
    ("NVML", "nvml"),
    ("Thrust", "thrust"),
    ("CUB", r"cub\b"),
    ("CUTLASS", "cutlass/|cute/"),
    ("libcu++", r"cuda/|cuda$"),
    ("tensor cores", r"mma\.h|nvcuda|wmma"),
    (
        "asynchronous copies in a kernel",
        "cuda_pipeline|cuda_awbarrier|cooperative_groups/memcpy_async|__pipeline_",
    ),
    ("floats of 8 bits or fewer", r"cuda_fp[468]\.h"),
    ("graphics interoperation", "cuda_(gl|egl|vdpau)_interop|cudaGraphics|cudaGL|cudaEGL"),
    (
        "graphs",
        "cudaGraph|cudaStream(Begin|End|Is|Get)Captur|cudaStreamCapture|cudaKernelNodeParams",
    ),
    ("attributes of a launch", "cudaLaunchAttribute"),
    ("sharing between processes", "cudaIpc"),
    (
        "memory pools other than the default",
        "cudaMemPool|cudaMemAllocation|cudaMemHandleType|cudaMemAccess",
    ),
    (
        "texture references, which CUDA 12 removed",
        "texture$|surface$|cuda(Bind|Unbind)(Texture|Surface)",
    ),
    ("mipmaps", r"cuda\w*Mipmap|tex\w+(Lod|Grad)$"),
    (
        "warp functions without `_sync`, which need a GPU older than Volta",
        "__(shfl(_up|_down|_xor)?|ballot|any|all)$",
    ),
    ("the driver API", "cu[A-Z]|CU[a-z]|CU_|CUDA_(SUCCESS|ERROR_)"),
];

/// What nvcc accepts and clang does not: a pattern for clang's message and the line that it quotes, and the remedy.
const STRICTER: &[(&str, &str)] = &[
    (
        r"\n.*(<<\s+<|>>\s+>\s*\()",
        "clang needs a launch written `<<<` and `>>>`, with no space inside",
    ),
    (
        "^initialization is not supported for __shared__",
        "a GPU runs no constructor for a `__shared__` variable, and clang refuses one that sets anything: leave it empty",
    ),
    (
        r"^an attribute list cannot appear here\n.*alignas",
        "put `alignas` first in the declaration, or write `__align__`",
    ),
    (
        r"^__\w+__ (__device__ )?function '.*' cannot overload __",
        "clang needs a function's definition to repeat the `__host__` and `__device__` of its declaration",
    ),
];

/// Adds, to a compiler's errors, which of them come from what Lanewise lacks.
pub(super) fn explain(error: Error) -> Error {
    let Error::Refused { diagnostics, .. } = &error else { return error };
    let parts = MISSING.iter().map(|(part, start)| {
        (*part, Regex::new(&format!("^(?:{start})")).expect("the pattern is valid"))
    });
    let parts = Vec::from_iter(parts);
    let mut problems = BTreeMap::new();
    for found in pattern!(r"(?m)^(.+?:[0-9]+):[0-9]+: (?:fatal )?error: (.*\n?.*)$")
        .captures_iter(diagnostics)
    {
        let (_, [place, message]) = found.extract();
        let unknown = pattern!(
            r"^'([^']+)' file not found|(?:undeclared identifier|unknown type name|no template named) '([^']+)'"
        );
        let name = unknown
            .captures(message)
            .and_then(|found| Some(found.get(1).or(found.get(2))?.as_str()));
        let (part, advice) = match (
            name,
            name.and_then(|name| parts.iter().find(|(_, start)| start.is_match(name))),
        ) {
            (Some(name), Some((part, _))) => {
                (*part, format!("`{name}` needs {part}, which Lanewise does not have"))
            }
            (Some("omp.h"), _) => {
                ("OpenMP", "OpenMP needs clang's own library: `sudo apt install libomp-dev`".into())
            }
            _ if is_device_launch(message) => (
                "launch",
                "a launch from a kernel needs dynamic parallelism, which Lanewise does not have"
                    .into(),
            ),
            _ => match STRICTER.iter().find(|(signs, _)| {
                Regex::new(signs).expect("the pattern is valid").is_match(message)
            }) {
                Some(&(_, remedy)) => (remedy, remedy.into()),
                None => continue,
            },
        };
        problems.entry(part).or_insert_with(|| format!("{place}: {advice}"));
    }
    if problems.is_empty() {
        return error;
    }
    Error::Unsupported {
        advice: Vec::from_iter(problems.into_values()).join("\n"),
        diagnostics: diagnostics.clone(),
    }
}

fn is_device_launch(message: &str) -> bool {
    pattern!("dynamic parallelism|cudaLaunchDevice|cudaGetParameterBuffer|kernel launch from|reference to __global__ function").is_match(message)
}
