"""Every `method=`. To add one, write a function of the type `Method` and list it here."""

from steering.methods import prompts, states
from steering.methods.interface import Context, Method, Question

# These edit a hidden state, so they have a layer and a strength.
STATE_METHODS: dict[str, Method] = {
    "xlrepe": states.xlrepe,
    "language": states.language,
    "medical": states.medical,
    "random": states.random,
    "wrong-language": states.wrong_language,
    "ridge": states.ridge,
}
METHODS: dict[str, Method] = STATE_METHODS | {
    "none": prompts.unchanged,
    "self-translate": prompts.self_translate,
    "no-image": prompts.no_image,
    "other-image": prompts.other_image,
}

__all__ = ["METHODS", "STATE_METHODS", "Context", "Question"]
