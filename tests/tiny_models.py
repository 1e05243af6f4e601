"""Tiny random models of the real architectures, with their real processor classes."""

import torch
import transformers as tf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

TEXT = {
    "vocab_size": 320,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "initializer_range": 0.2,
    "max_position_embeddings": 16384,
    "pad_token_id": 256,
    "bos_token_id": 257,
    "eos_token_id": 258,
}
VISION = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 5,  # Deeper than the decoder, which a layer search must not fall for.
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
    "initializer_range": 0.2,
}
QWEN_VISION = {
    "depth": 2,
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_heads": 2,
    "patch_size": 8,
    "out_hidden_size": 32,
    "initializer_range": 0.2,
}
ROPE = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
SQUARE = {"height": 32, "width": 32}


def tokenizer(**special):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bpe = Tokenizer(models.BPE({char: i for i, char in enumerate(alphabet)}, []))
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    bpe.add_special_tokens(["<pad>", "<bos>", "<eos>"])
    bpe.post_processor = processors.TemplateProcessing("<bos> $A", special_tokens=[("<bos>", 257)])
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=bpe,
        pad_token="<pad>",
        bos_token="<bos>",
        eos_token="<eos>",
        padding_side="right",
        extra_special_tokens={f"{name}_token": token for name, token in special.items()},
    )


def template(image):
    return (
        "<bos>{% for m in messages %}{{ m.role }}:{% for part in m.content %}"
        "{% if part.type == 'image' %}" + image + "{% else %}{{ part.text }}{% endif %}"
        "{% endfor %}<eos>{% endfor %}{% if add_generation_prompt %}assistant:"
        "{% if enable_thinking is not false %}<think>{% endif %}{% endif %}"
    )


def smol(config_class, processor_class, image_processor_class, **video):
    tokens = tokenizer(
        image="<image>",
        fake_image="<fake_token_around_image>",
        global_image="<global-img>",
        end_of_utterance="<end_of_utterance>",
    )
    images = image_processor_class(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    processor = processor_class(
        images, tokens, image_seq_len=4, chat_template=template("<image>"), **video
    )
    return processor, config_class(
        text_config={"model_type": "llama", **TEXT},
        vision_config=VISION,
        scale_factor=2,
        pad_token_id=256,
        image_token_id=tokens.image_token_id,
    )


def idefics3():
    return smol(tf.Idefics3Config, tf.Idefics3Processor, tf.Idefics3ImageProcessor)


def smolvlm():
    classes = tf.SmolVLMConfig, tf.SmolVLMProcessor, tf.SmolVLMImageProcessor
    return smol(*classes, video_processor=tf.SmolVLMVideoProcessor())


def gemma3():
    tokens = tokenizer(boi="<start_of_image>", eoi="<end_of_image>", image="<image_soft_token>")
    processor = tf.Gemma3Processor(
        tf.Gemma3ImageProcessor(size=SQUARE),
        tokens,
        image_seq_length=4,
        chat_template=template("<start_of_image>"),
    )
    return processor, tf.Gemma3Config(
        text_config=TEXT
        | {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"] * 2},
        vision_config=VISION,
        mm_tokens_per_image=4,
        boi_token_index=tokens.boi_token_id,
        eoi_token_index=tokens.eoi_token_id,
        image_token_index=tokens.image_token_id,
    )


def internvl():
    tokens = tokenizer(
        start_image="<img>", end_image="</img>", context_image="<IMG_CONTEXT>", video="<video>"
    )
    processor = tf.InternVLProcessor(
        tf.GotOcr2ImageProcessor(size=SQUARE, max_patches=1),
        tokens,
        tf.InternVLVideoProcessor(),
        image_seq_length=4,
        chat_template=template("<IMG_CONTEXT>"),
    )
    return processor, tf.InternVLConfig(
        text_config={"model_type": "qwen3", **TEXT},
        vision_config=VISION,
        image_seq_length=4,
        image_token_id=tokens.context_image_token_id,
    )


def qwen(config_class, processor_class, video_class, text, vision):
    tokens = tokenizer(
        image="<|image_pad|>",
        video="<|video_pad|>",
        vision_start="<|vision_start|>",
        vision_end="<|vision_end|>",
    )
    processor = processor_class(
        tf.Qwen2VLImageProcessor(patch_size=8, size={"shortest_edge": 256, "longest_edge": 4096}),
        tokens,
        video_class(),
        chat_template=template("<|vision_start|><|image_pad|><|vision_end|>"),
    )
    return processor, config_class(
        text_config=TEXT | {"rope_parameters": ROPE} | text,
        vision_config=QWEN_VISION | vision,
        image_token_id=tokens.image_token_id,
        video_token_id=tokens.video_token_id,
        vision_start_token_id=tokens.vision_start_token_id,
        vision_end_token_id=tokens.vision_end_token_id,
    )


def qwen2_5_vl():
    classes = tf.Qwen2_5_VLConfig, tf.Qwen2_5_VLProcessor, tf.Qwen2VLVideoProcessor
    return qwen(*classes, {}, {"window_size": 32, "fullatt_block_indexes": [1]})


def qwen3_vl():
    classes = tf.Qwen3VLConfig, tf.Qwen3VLProcessor, tf.Qwen3VLVideoProcessor
    return qwen(*classes, {}, {"num_position_embeddings": 16, "deepstack_visual_indexes": [0]})


def qwen3_5():
    text = {
        "rope_parameters": ROPE | {"partial_rotary_factor": 1.0},
        "layer_types": ["full_attention", "linear_attention"] * 2,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 2,
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 8,
    }
    classes = tf.Qwen3_5Config, tf.Qwen3VLProcessor, tf.Qwen3VLVideoProcessor
    return qwen(*classes, text, {"num_position_embeddings": 16})


def llava():
    """Stands for the families that the engine knows nothing about."""
    tokens = tokenizer(image="<image>")
    processor = tf.LlavaProcessor(
        tf.CLIPImageProcessor(size=SQUARE, crop_size=SQUARE),
        tokens,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=template("<image>"),
    )
    return processor, tf.LlavaConfig(
        text_config={"model_type": "llama", **TEXT},
        vision_config={"model_type": "clip_vision_model", **VISION},
        image_token_index=tokens.image_token_id,
    )


FAMILIES = {
    family.__name__: family
    for family in (idefics3, smolvlm, gemma3, internvl, qwen2_5_vl, qwen3_vl, qwen3_5, llava)
}


def save_tiny_model(family, folder, seed=0, like_smolvlm=False):
    torch.manual_seed(seed)
    processor, config = FAMILIES[family]()
    if like_smolvlm:
        # No thinking and no added start token, both of which hf-multimodal gets wrong.
        processor.chat_template = processor.chat_template.replace("<think>", "")
        processor.tokenizer.backend_tokenizer.post_processor = processors.ByteLevel()
    config.tie_word_embeddings = False  # Tied random weights repeat the last token for ever.
    model = tf.AutoModelForImageTextToText.from_config(config)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            # Gemma's projection starts at zero, which would hide the image.
            if "mm_input_projection" in name or "lm_head" in name:
                weight.normal_(std=0.2)
        # Tokens that stand for images must not be generated.
        model.lm_head.weight[259:] = 0
    # Many end tokens make replies stop at different lengths.
    model.generation_config.eos_token_id = [258, *range(0, 256, 12)]
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)
