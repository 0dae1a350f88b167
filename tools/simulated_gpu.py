"""A device that computes on the CPU, but keeps its tensors apart from the CPU's as CUDA does.

`python -m tools.simulated_gpu MODULE ...` runs a module with it as the machine's GPU. It cannot
be taken out again, so it needs a process of its own. It has no half precision, and no speed.
"""

import os
import runpy
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "simulated"
aten = torch.ops.aten
COPIES = (aten._to_copy.default, aten.copy_.default)
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
# torch would make these empty and then resize them, which a wrapped tensor cannot follow.
GROWING = [aten.arange.default, aten.arange.start, aten.arange.start_step, aten.linspace.default]
GROWING += [aten.eye.default, aten.eye.m, aten.randperm.default]
# `torch.tensor` calls these behind a dispatch mode's back, where torch cannot find a fallback.
MAKING = [aten.empty_strided.default, aten.empty.memory_format]
_libraries: list[Any] = []  # What they register lasts only as long as they do.


class SimulatedTensor(Tensor):
    on_cpu: Tensor
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    def __new__(cls, on_cpu: Tensor) -> "SimulatedTensor":
        layout = on_cpu.shape, on_cpu.stride(), on_cpu.storage_offset()
        device = torch.device(NAME, 0)
        tensor = Tensor._make_wrapper_subclass(cls, *layout, dtype=on_cpu.dtype, device=device)
        tensor.on_cpu = on_cpu
        return tensor

    @classmethod
    def __torch_dispatch__(cls, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        return compute(op, *args, **kwargs or {})

    # With these two, `Module.to` moves a weight in place, so that tied weights stay tied.
    def __tensor_flatten__(self) -> tuple[list[str], None]:
        return ["on_cpu"], None

    @staticmethod
    def __tensor_unflatten__(inner: dict[str, Tensor], *_: Any) -> "SimulatedTensor":
        return SimulatedTensor(inner["on_cpu"])

    def numpy(self, *, force: bool = False) -> Any:
        if not force:
            raise TypeError(f"can't convert {self.device} device type tensor to numpy")
        return self.detach().cpu().numpy()

    def tolist(self) -> Any:
        return self.detach().cpu().tolist()

    # Saving looks at the memory, to find weights that are tied.
    def untyped_storage(self) -> torch.UntypedStorage:
        return self.on_cpu.untyped_storage()

    def data_ptr(self) -> int:
        return self.on_cpu.data_ptr()

    def __format__(self, spec: str) -> str:
        return format(self.detach().cpu(), spec)

    def __repr__(self) -> str:  # type: ignore[override]
        return f"{self.on_cpu!r} on {self.device}"

    def __deepcopy__(self, memo: Any) -> Tensor:
        copy = self.detach().clone()
        is_weight = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(copy, self.requires_grad) if is_weight else copy

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.on_cpu.__reduce_ex__(protocol)


def compute(op: Any, *args: Any, **kwargs: Any) -> Any:
    """Run one operation on the CPU, after the checks that CUDA would make."""
    leaves, structure = pytree.tree_flatten((args, kwargs))
    ours = {id(one.on_cpu): one for one in leaves if isinstance(one, SimulatedTensor)}
    # CUDA lets a CPU tensor in as a single number, as an index, or to be copied.
    checked = [args[0]] if op.overloadpacket in INDEXING else [] if op in COPIES else leaves
    if any(isinstance(one, Tensor) and one.is_cpu and one.ndim for one in checked):
        raise RuntimeError(f"{op} expected all tensors on one device, but found {NAME} and cpu")
    if any(isinstance(one, torch.Generator) for one in leaves):
        raise RuntimeError(f"{op} on {NAME} was given a generator of the CPU")

    args, kwargs = pytree.tree_unflatten(map(_on_cpu, leaves), structure)
    theirs = {id(one) for one in leaves if isinstance(one, Tensor) and one.is_cpu}
    result = op(*args, **kwargs)
    if any(isinstance(one, torch.device) and one.type == "cpu" for one in leaves):
        return result

    def on_device(tensor: Tensor) -> Tensor:
        if id(tensor) in ours and op._schema.is_mutable:
            if ours[id(tensor)].shape != tensor.shape:
                raise NotImplementedError(f"{op} resizes a tensor, which {NAME} cannot do")
            return ours[id(tensor)]
        return tensor if id(tensor) in theirs else SimulatedTensor(tensor)

    return pytree.tree_map_only(Tensor, on_device, result)


def _on_cpu(leaf: Any) -> Any:
    if isinstance(leaf, SimulatedTensor):
        return leaf.on_cpu
    return torch.device("cpu") if isinstance(leaf, torch.device) else leaf


class FusedAttention(torch.autograd.Function):
    """One operation forwards and one backwards, as on a GPU, where torch would take a dozen."""

    @staticmethod
    def forward(ctx: Any, attend: Callable[..., Tensor], *inputs: SimulatedTensor) -> Tensor:
        ctx.inputs = [one.on_cpu.detach().requires_grad_(one.requires_grad) for one in inputs]
        with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(_same, _same):
            ctx.mixed = attend(*ctx.inputs)
        return SimulatedTensor(ctx.mixed.detach()).clone()  # The copy stands for the kernel.

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Tensor | None, ...]:
        ctx.mixed.backward(gradients[0].clone().on_cpu)
        return None, *(
            None if one.grad is None else SimulatedTensor(one.grad) for one in ctx.inputs
        )


def _same(tensor: Tensor) -> Tensor:
    return tensor


def _attention(query: Any, key: Any, value: Any, mask: Any = None, *more: Any, **named: Any) -> Any:
    def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
        return aten.scaled_dot_product_attention(query, key, value, mask, *more, **named)

    return FusedAttention.apply(attend, query, key, value, *([] if mask is None else [mask]))


def install() -> None:
    os.environ["USE_HUB_KERNELS"] = "NO"  # transformers would seek some, and refuse this device.
    backend = SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        device_count=lambda: 1,
        current_device=lambda: 0,
        _is_in_bad_fork=lambda: False,
        get_amp_supported_dtype=list,
        # Its random numbers are the CPU's.
        manual_seed_all=lambda seed: None,
        get_rng_state=lambda device=None: torch.get_rng_state(),
        set_rng_state=lambda state, device=None: torch.set_rng_state(state),
    )
    _setup_privateuseone_for_python_backend(NAME, backend)
    torch.autograd.set_multithreading_enabled(False)
    fallback, kernels = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
    fallback.fallback(compute, "PrivateUse1")
    kernels.impl("_copy_from", _copy_from, "PrivateUse1")
    kernels.impl("scaled_dot_product_attention", _attention, "AutogradPrivateUse1")
    for op in GROWING + MAKING:
        kernels.impl(op, partial(compute, op), "PrivateUse1")
    _libraries.extend([fallback, kernels])


def _copy_from(source: Tensor, target: Tensor, non_blocking: bool = False) -> Tensor:
    _on_cpu(target).copy_(_on_cpu(source))
    return target


if __name__ == "__main__":
    install()
    sys.argv = sys.argv[1:]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
