"""Faster matrix products on a CPU, through oneDNN.

PyTorch's default, MKL, leaves AVX-512 unused on AMD processors. Without AVX-512, oneDNN is quicker
only on the few rows of a decoding step, so images are left to MKL.
"""

import os
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ONEDNN = "medvqa_xl_onednn"
TYPICAL_ROWS = 512
# With fewer, the calls cost more than they save; with more, a head outgrows the processor's cache.
SCORES_A_HEAD = range(50_000, 3_000_000)
AVAILABLE = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"

# oneDNN and PyTorch each keep 1,024 compiled kernels, one a shape, and nearly every pass has new
# shapes. That would take half a gigabyte.
for _name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_name, "128")


def use_onednn(network: Any) -> None:
    if not _suits(network):
        return
    for part in [network] if AVX512 else [network.get_decoder(), network.lm_head]:
        _pack_linear_layers(part)
    if network.config.vision_config._attn_implementation == "sdpa":
        network.config.vision_config._attn_implementation = ONEDNN


def use_onednn_in_encoder(encoder: torch.nn.Module) -> None:
    if AVX512 and _suits(encoder):
        _pack_linear_layers(encoder)


def _suits(network: torch.nn.Module) -> bool:
    if not AVAILABLE:
        return False
    dtypes = {torch.float32}
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        dtypes.add(torch.bfloat16)
    return all(weight.is_cpu and weight.dtype in dtypes for weight in network.parameters())


def _pack_linear_layers(part: torch.nn.Module) -> None:
    for module in part.modules():
        if type(module) is torch.nn.Linear:
            packed = torch.ops.mkldnn._reorder_linear_weight(module.weight.data, TYPICAL_ROWS)
            module.weight = torch.nn.Parameter(packed, requires_grad=False)
            module.__class__ = _OneDnnLinear


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
    return output


class _OneDnnLinear(torch.nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return _linear(input, self.weight, self.bias)


def attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float) -> Any:
    """`scaled_dot_product_attention`, with one additive mask for all heads, on any device."""
    suits = AVAILABLE and AVX512 and query.is_cpu and query.dtype == torch.float32
    if not suits or query.shape[2] * key.shape[2] not in SCORES_A_HEAD:
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)
    outputs = []
    by_head = (each.flatten(0, 1).contiguous() for each in (query * scale, key, value.mT))
    for head, (queries, keys, values) in enumerate(zip(*by_head, strict=True)):
        scores = _linear(queries, keys)
        if mask is not None:
            scores += mask[head // query.shape[1], 0]
        outputs.append(_linear(torch.softmax(scores, -1, out=scores), values))
    return torch.stack(outputs).unflatten(0, query.shape[:2])


def _vision_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> Any:
    if attention_mask is not None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    return attention(query, key, value, None, options["scaling"]).transpose(1, 2).contiguous(), None


AttentionInterface.register(ONEDNN, _vision_attention)
AttentionMaskInterface.register(ONEDNN, sdpa_mask)
