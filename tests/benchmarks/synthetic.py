"""Models of real shapes with random weights, and problems of COPA's lengths."""

import numpy as np

from trainables import Problem

# Each one's family, and how it differs from that family's default config.
SHAPES = {
    "bert-base": ("bert", {}),
    "small-nli": (  # cross-encoder/nli-deberta-v3-xsmall
        "deberta-v2",
        {"hidden_size": 384, "num_hidden_layers": 12, "num_attention_heads": 6, "intermediate_size": 1536}
        | {"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]}
        | {"position_buckets": 256, "share_att_key": True, "norm_rel_ebd": "layer_norm", "pooler_hidden_size": 384}
        | {"vocab_size": 128_100},
    ),
    "minilm": ("bert", {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}),
    "tiny": ("bert", {"hidden_size": 24, "num_hidden_layers": 1, "intermediate_size": 24}),
    "narrow": ("bert", {"hidden_size": 4, "num_attention_heads": 1, "intermediate_size": 4}),
    "distilbert": ("distilbert", {}),
    "electra-base": (
        "electra",
        {"embedding_size": 768, "hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 3072},
    ),
    "xlm-roberta-base": ("xlm-roberta", {"vocab_size": 250_002, "max_position_embeddings": 514}),
    "modernbert-base": ("modernbert", {}),
}


NAMES = {"bert-base": "BERT-base", "small-nli": "the small NLI model", "minilm": "MiniLM"}


def save_model(folder, shape):
    from transformers import AutoConfig, AutoModelForSequenceClassification, BertTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    family, sizes = SHAPES[shape]
    config = AutoConfig.for_model(family, num_labels=1, pad_token_id=0, **sizes)
    inputs = ["input_ids", "attention_mask"]
    if getattr(config, "type_vocab_size", 0):
        inputs.append("token_type_ids")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{number}" for number in range(30_517))]
    vocabulary = {word: index for index, word in enumerate(words)}
    BertTokenizer(vocab=vocabulary, model_input_names=inputs).save_pretrained(folder)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return str(folder)


def problems(count, seed=0):
    """As in COPA dev, a pair has 17 tokens, give or take 2.6, and 500 problems use about 2,000 words."""
    generator = np.random.default_rng(seed)

    def text(mean, spread):
        length = max(3, round(generator.gamma((mean / spread) ** 2, spread**2 / mean)))
        return " ".join(f"w{int(3500 ** generator.random())}" for _ in range(length))

    return [
        Problem(
            id=str(n),
            premise=text(7.5, 1.9),
            hypotheses=(text(6.4, 1.6), text(6.4, 1.6)),
            grades=(1, 0),
            asks_for="effect",
        )
        for n in range(count)
    ]


def usual_precision():
    """What a study takes on this machine, unless it is told otherwise."""
    from trainables.shared.hardware import choose_device, choose_precision  # late, since the device may yet be hidden

    return choose_precision("auto", choose_device())
