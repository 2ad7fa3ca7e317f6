"""Tiny real transformers, and a task that they can learn."""

import json
import random
from xml.sax.saxutils import escape

from trainables import Problem

FAMILIES = ["bert", "roberta", "deberta-v2", "modernbert"]  # DeBERTa-v3 has v2's architecture
# Families with a quirk that a quick path has tripped over, and what a tiny one's config needs.
UNUSUAL = {
    "deberta": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 32},
    "longformer": {"attention_window": 8},
    "canine": {"num_hash_buckets": 64},
    "t5": {"d_kv": 16, "d_ff": 64, "num_decoder_layers": 1, "eos_token_id": 3, "decoder_start_token_id": 2},
}
FILLER = ["the", "cat", "dog", "sat", "ran", "on", "a", "mat", "and", "slept"]
WORDS = [*FILLER, "good", "fair", "bad"]
LISTNET = """
def listnet(scores, grades, *, heat=2.0, kind="soft"):
    return -((grades / heat).softmax(0) * scores.log_softmax(0)).sum()
"""


def toy_problems(count, *, seed=0, graded=False, short=False):
    """A hypothesis's last word gives its grade away. A short one has no other."""
    generator, problems = random.Random(seed), []
    for number in range(count):
        options = [("good", 5), ("fair", 3), ("bad", 1)] if graded else [("good", 1), ("bad", 0)]
        generator.shuffle(options)

        def words(most):
            return " ".join(generator.choices(FILLER, k=generator.randint(2, most)))

        problems.append(
            Problem(
                id=f"{seed}-{number}",
                premise=words(9),
                hypotheses=tuple(word if short else f"{words(4)} {word}" for word, _ in options),
                grades=tuple(grade for _, grade in options),
                asks_for=generator.choice(["cause", "effect"]),
            )
        )
    return problems


def write_xml(path, problems):
    items = (
        f'<item id="{p.id}" asks-for="{p.asks_for}" most-plausible-alternative="{p.grades.index(1) + 1}">'
        f"<p>{escape(p.premise)}</p><a1>{escape(p.hypotheses[0])}</a1><a2>{escape(p.hypotheses[1])}</a2></item>\n"
        for p in problems
    )
    path.write_text(f"<copa-corpus>\n{''.join(items)}</copa-corpus>\n")
    return path


def save_backbone(family, folder, masked=False):
    """A masked one has a masked-word head, and knows the words that join two texts."""
    import torch
    from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM

    folder.mkdir()
    config = AutoConfig.for_model(
        family,
        vocab_size=320 + 20 * masked,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        **_save_tokenizer(family, folder, WORDS + ["so", "but", "because", ","] * masked),
    )
    torch.manual_seed(0)
    (AutoModelForMaskedLM if masked else AutoModel).from_config(config).save_pretrained(folder)
    return folder


def save_decoder(family, folder, *, pads=False, **options):
    """A language model. Llama's tokenizer opens each text with a token, and the others' add none."""
    import torch
    from tokenizers import ByteLevelBPETokenizer, processors
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator([" ".join([*WORDS, "so", "because"])] * 9, 320, special_tokens=["<s>"], show_progress=False)
    if family == "llama":
        bpe.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s> $B", [("<s>", 0)])
    pad = "<s>" if pads else None
    PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, bos_token="<s>", pad_token=pad).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 64}
    if family != "gpt2":
        sizes |= {"intermediate_size": 64, "num_key_value_heads": 1, "head_dim": 16}
    config = AutoConfig.for_model(family, vocab_size=320, bos_token_id=0, eos_token_id=0, **sizes, **options)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def save_steady(bert, folder):
    """A model with a head and without dropout, so that two ways of training it can be compared."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_pretrained(
        bert, num_labels=1, hidden_dropout_prob=0, attention_probs_dropout_prob=0, initializer_range=0.5
    ).save_pretrained(folder)
    AutoTokenizer.from_pretrained(bert).save_pretrained(folder)
    return folder


def _save_tokenizer(family, folder, words):
    """Returns what the model's config must know of it."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BertTokenizer, RobertaTokenizer

    if family == "deberta-v2":  # as published: a SentencePiece model and no tokenizer.json
        import sentencepiece

        with (folder / "spm.model").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(words * 9),
                model_writer=file,
                vocab_size=60,
                user_defined_symbols=["▁so", "▁but"] * ("so" in words),
                hard_vocab_limit=False,
                minloglevel=2,
                **{"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3},
                **{"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
            )
        (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False, "vocab_type": "spm"}))
        relative = {"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]}
        return relative | {"pooler_hidden_size": 32}
    if family in ("roberta", "xlm-roberta"):
        bpe = ByteLevelBPETokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        bpe.train_from_iterator(
            [" ".join(words)] * 9, 310 + 20 * ("so" in words), special_tokens=specials, show_progress=False
        )
        bpe.save_model(str(folder))
        RobertaTokenizer.from_pretrained(folder).save_pretrained(folder)
        return {"type_vocab_size": 1}
    vocabulary = {token: i for i, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    if family in ("bert", "electra"):
        BertTokenizer(vocab=vocabulary).save_pretrained(folder)
        return {}
    BertTokenizer(vocab=vocabulary, model_input_names=["input_ids", "attention_mask"]).save_pretrained(folder)
    if family in UNUSUAL:
        return UNUSUAL[family] | {"pad_token_id": 0}
    if family == "distilbert":
        return {"hidden_dim": 64}
    # As published, it averages a pair's tokens. Its window is narrower than a pair, so that a wrong one would show.
    published = {"classifier_pooling": "mean", "local_attention": 8}
    return published | {"pad_token_id": 0, "cls_token_id": 2, "sep_token_id": 3, "bos_token_id": 2, "eos_token_id": 3}


def save_chat_model(folder, *, with_head=True):
    """A decoder with a chat template. With a head of one output, it is like a stock reward model."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    save_decoder("llama", folder, pads=with_head)
    if with_head:
        AutoModelForSequenceClassification.from_pretrained(folder, num_labels=1, pad_token_id=0).save_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder, eos_token="<s>")
    tokenizer.chat_template = "{% for turn in messages %}<s>{{ turn.role[0] }} {{ turn.content }}{% endfor %}"
    tokenizer.save_pretrained(folder)
    return folder


def save_with_head(bert, folder, labels, weights=None):
    """A stock classifier with these classes. `weights` is an encoder's and a last layer's, if it is to know a task."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(bert, id2label=dict(enumerate(labels)))
    if weights:
        encoder, model.classifier.weight.data = weights
        model.bert.load_state_dict(encoder)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(bert).save_pretrained(folder)
    return folder
