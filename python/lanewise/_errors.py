"""What the package raises, beyond `TypeError` and `ValueError` for a wrong argument."""


class Error(RuntimeError):
    """Lanewise could not do what was asked."""


class CompileError(Error):
    """A kernel's source was refused. The text is the compiler's."""


class CudaError(Error):
    """A call of the CUDA runtime failed. `status` is its `cudaError_t`."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class KernelFault(CudaError):
    """A kernel faulted. The text names its line, block and thread. The launch's arrays are as they were."""


for _class in (Error, CompileError, CudaError, KernelFault):
    # A traceback shows the name that a user can import.
    _class.__module__ = "lanewise"
