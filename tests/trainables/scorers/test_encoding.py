"""Cutting pairs that are too long, against the tokenizer's own way."""

from itertools import product

import pytest
from transformers import AutoTokenizer

from tests.tiny import FAMILIES, WORDS, save_decoder
from trainables.scorers import encoding


def words(count, start=0):
    return " ".join(WORDS[at % len(WORDS)] for at in range(start, start + count))


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("family", [*FAMILIES, "llama", "gpt2"])
def test_a_pair_is_cut_to_the_tokenizers_own_ids(backbones, tmp_path, family, side):
    folder = save_decoder(family, tmp_path) if family == "gpt2" else backbones(family)
    tokenizer = AutoTokenizer.from_pretrained(folder, truncation_side=side)
    texts = [(words(a), words(b, start=3)) for a, b in product([1, 2, 5, 6, 7, 8, 13, 14, 30, 31], repeat=2)]
    for max_length in (15, 16):
        stock = tokenizer(texts, truncation=True, max_length=max_length, return_special_tokens_mask=True)
        assert encoding._tokenize(texts, tokenizer, max_length) == dict(stock)


def test_the_tokenizer_is_never_left_holding_the_pieces_of_two_long_texts(bert, monkeypatch):
    tokenizer, held = AutoTokenizer.from_pretrained(bert), []
    tokenize = type(tokenizer).__call__

    def watched(*arguments, **options):
        encoded = tokenize(*arguments, **options)
        held.append(sum(len(piece) for row in encoded.encodings for piece in [row, *row.overflowing]))
        return encoded

    monkeypatch.setattr(type(tokenizer), "__call__", watched)
    [pair] = encoding.as_segments([(words(1000), words(1000))], tokenizer, 64)
    assert (len(pair.tokens), held) == (64, [2003])


def test_long_texts_are_tokenised_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(encoding, "BATCH_CHARACTERS", 5)
    inputs = [("ab", "c"), ("d", "e"), ("fghijk",), ("l",)]
    assert list(encoding.in_batches(inputs)) == [inputs[:2], [inputs[2]], [inputs[3]]]
