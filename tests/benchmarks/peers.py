"""The same training in the stock tools, at their best: dynamic padding, a fused optimiser, no logs or checkpoints."""

import tempfile

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PrinterCallback, Trainer, TrainingArguments


def hinge(logits, margin):
    """The right hypothesis of each problem comes first."""
    better, worse = logits.float().view(-1, 2).T
    return torch.relu(margin - better + worse).mean()


def plain_loop(recipe, train, device):
    """torch and transformers, with nothing around them."""
    tokenizer = AutoTokenizer.from_pretrained(recipe.backbone)
    model = AutoModelForSequenceClassification.from_pretrained(recipe.backbone).to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), recipe.learning_rate, fused=True)
    for _ in range(recipe.epochs):
        for batch in torch.randperm(len(train)).split(recipe.batch_size):
            pairs = [(train[at].premise, text) for at in batch for text in train[at].hypotheses]
            with torch.autocast(device, torch.bfloat16, enabled=recipe.precision == "bf16"):
                logits = model(**tokenizer(pairs, padding=True, return_tensors="pt").to(device)).logits
            hinge(logits, recipe.margin).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), recipe.max_grad_norm)
            optimizer.step()
            optimizer.zero_grad()


def cross_encoder_scorer(backbone, precision):
    """In bf16 its weights are converted once, which is its quickest way."""
    from sentence_transformers import CrossEncoder

    return CrossEncoder(backbone, model_kwargs={"dtype": torch.bfloat16 if precision == "bf16" else torch.float32})


def onnx_scorer(backbone):
    """ONNX Runtime on one thread, in fp32. The pairs are sorted by length, so that there is little padding."""
    import onnxruntime

    tokenizer, path = AutoTokenizer.from_pretrained(backbone), f"{backbone}/scorer.onnx"
    model = AutoModelForSequenceClassification.from_pretrained(backbone)
    inputs = dict(tokenizer([("w1", "w2"), ("w1", "w2 w3")], padding=True, return_tensors="pt"))
    shapes = {name: {0: "pairs", 1: "tokens"} for name in inputs}
    torch.onnx.export(model, kwargs=inputs, f=path, dynamic_shapes=shapes, verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def predict(pairs):
        by_length = sorted(pairs, key=lambda pair: len(" ".join(pair).split()))
        for start in range(0, len(pairs), 32):
            session.run(None, dict(tokenizer(by_length[start : start + 32], padding=True, return_tensors="np")))

    return predict


def arguments(kind, recipe, device):
    return kind(
        output_dir=tempfile.gettempdir(),
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=32,
        num_train_epochs=recipe.epochs,
        learning_rate=recipe.learning_rate,
        weight_decay=recipe.weight_decay,
        warmup_steps=recipe.warmup,
        optim="adamw_torch_fused",
        bf16=recipe.precision == "bf16",
        use_cpu=device == "cpu",
        save_strategy="no",
        logging_strategy="no",
        report_to="none",
        disable_tqdm=True,
        remove_unused_columns=False,
    )


def make_trainer(recipe, train, device, held_out=None):
    tokenizer = AutoTokenizer.from_pretrained(recipe.backbone)

    def encode(problems):
        encoded = tokenizer([(p.premise, h) for p in problems for h in p.hypotheses])
        pairs = [dict(zip(encoded, values, strict=True)) for values in zip(*encoded.values(), strict=True)]
        return list(zip(pairs[::2], pairs[1::2], strict=True))

    def load():
        return AutoModelForSequenceClassification.from_pretrained(recipe.backbone)

    def collate(batch):
        pairs = tokenizer.pad([pair for problem in batch for pair in problem], return_tensors="pt")
        return {**pairs, "labels": torch.zeros(len(batch))}

    trainer = Trainer(
        **{"model_init": load} if held_out else {"model": load()},  # a search needs a new model for each trial
        args=arguments(TrainingArguments, recipe, device),
        train_dataset=encode(train),
        eval_dataset=held_out and encode(held_out),
        data_collator=collate,
        compute_loss_func=lambda outputs, labels, **_: hinge(outputs.logits, recipe.margin),
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def cross_encoder_fit(recipe, train, device):
    from datasets import Dataset
    from sentence_transformers.cross_encoder import CrossEncoder, CrossEncoderTrainer, CrossEncoderTrainingArguments

    class Margin(torch.nn.Module):
        def __init__(self, model):
            super().__init__()
            self.model = model

        def forward(self, columns, labels, **_):
            pairs = [(premise, text) for premise, *texts in zip(*columns, strict=True) for text in texts]
            inputs = {k: v.to(device) if torch.is_tensor(v) else v for k, v in self.model.preprocess(pairs).items()}
            return hinge(self.model(inputs)["scores"], recipe.margin)

    model = CrossEncoder(recipe.backbone, device=device)
    rows = Dataset.from_list([{"premise": p.premise, "a": p.hypotheses[0], "b": p.hypotheses[1]} for p in train])
    settings = arguments(CrossEncoderTrainingArguments, recipe, device)
    trainer = CrossEncoderTrainer(model=model, args=settings, train_dataset=rows, loss=Margin(model))
    trainer.remove_callback(PrinterCallback)
    trainer.train()
