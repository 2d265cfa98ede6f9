"""Running the kernels on CPU tensors, in Triton's interpreter: for tests and trials, never for training."""

from functools import cache
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.runtime import JITFunction, interpreter


@cache
def interpret_kernels() -> None:
    """From now on, in this process. TRITON_INTERPRET would have to be set before anything imports Triton."""
    twin = cache(interpreter.InterpretedFunction)
    JITFunction.run = lambda kernel, *values, **options: twin(kernel.fn).run(*values, **options)
    JITFunction.__call__ = lambda kernel, *values, **options: twin(kernel.fn)(*values, **options)

    # Triton 3.6 truncates to bfloat16 where a GPU rounds, and multiplies the bits as if they were integers.
    builder = interpreter.InterpreterBuilder
    truncate = builder.create_fp_trunc

    def rounded(self: Any, source: Any, target: Any) -> Any:
        if target.scalar != tl.bfloat16:
            return truncate(self, source, target)
        bits = torch.tensor(source.data).bfloat16().view(torch.uint16)
        return interpreter.TensorHandle(bits.numpy(), tl.bfloat16)

    def dot(self: Any, first: Any, second: Any, total: Any, *precision: Any) -> Any:
        widened = ((each.data.astype(np.uint32) << 16).view(np.float32) for each in (first, second))
        return interpreter.TensorHandle(total.data + np.einsum("ij,jk", *widened), tl.float32)

    builder.create_fp_trunc, builder.create_dot = rounded, dot

    # It would swap the language's functions for its own at every call, which takes most of its time.
    for sees_language in (interpret_kernels.__wrapped__, tl.sum.fn):
        interpreter._patch_lang(sees_language)
    interpreter._patch_lang = lambda function: interpreter._LangPatchScope()
    # It bounds its loops by int(array), which NumPy 2.4 refuses.
    tl.tensor.__index__ = lambda self: self.handle.data.item()
