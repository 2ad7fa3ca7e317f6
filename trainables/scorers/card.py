"""The model card, the same for a scorer that a user saves and for one that a study exports."""

from collections.abc import Sequence
from dataclasses import dataclass

CARD = "README.md"


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What a card says of an input format. With stock libraries and FOLDER, `code` sets `scores` for `hypotheses`."""

    task: str  # the Hub's pipeline tag
    tags: tuple[str, ...] = ()
    explanation: str
    code: str
    truncation: str = "the longer was cut at its end"  # of two texts that were too long together
    code_truncates: bool = True
    keeps_layout: bool = False  # or runs of white space are made one space
    remark: str = ""


@dataclass(frozen=True, kw_only=True)
class Card:
    """What is known of a model. Its texts are Markdown, and by default it has been neither tested nor calibrated."""

    usage: Usage
    loss: str | None  # None if we did not train it
    origin: str  # its backbone, its data, and their licences
    warnings: Sequence[str] = ()
    turned: bool = False  # its stock head was negated
    cut_passages: bool = False  # its training data had passages, which were cut first
    fills_blank: bool = False
    transformers: str | None = None  # the version that saved it
    temperature: float | None = None
    is_scaled: bool = False  # its last layer has taken the temperature in
    temperature_source: str = ""
    results: str = "It has not been tested."
    training: str = ""

    def to_markdown(self) -> bytes:
        usage = self.usage
        tags = ", ".join([*usage.tags, "plausibility"])
        title = "A plausibility scorer" + (f", trained with the {self.loss} loss" if self.loss else "")
        paragraphs = [
            f"---\nlibrary_name: transformers\npipeline_tag: {usage.task}\ntags: [{tags}]\n---",
            f"# {title}",
            f"It gives one number for a premise and a hypothesis, and higher is more plausible. {self.origin}",
            *(f"**{warning}**" for warning in self._warnings()),
            "## Use",
            self._input(),
            self._code(),
            self.transformers and f"It needs transformers 5 or later, and was saved by {self.transformers}.",
            usage.remark,
            self._probabilities(),
            "## Results",
            self.results,
            self.training and f"## Training\n\n{self.training}",
        ]
        return ("\n\n".join(filter(None, paragraphs)) + "\n").encode(errors="replace")

    def _warnings(self) -> Sequence[str]:
        if not self.turned:
            return self.warnings
        turned = (
            "Its head was turned: the original ranked the training problems the wrong way round, so these weights give "
            "the negative of its scores."
        )
        return [*self.warnings, turned]

    def _input(self) -> str:
        usage = self.usage
        lines = [usage.explanation]
        if not usage.keeps_layout:
            lines.append("Runs of white space were made one space.")
        truncation = "the premise's passage was cut at its end" if self.cut_passages else usage.truncation
        if self.cut_passages or not usage.code_truncates:
            truncation += ", which the code below does not do"
        lines.append(f"Of two texts that were too long together, {truncation}.")
        if self.fills_blank:
            lines.append(
                "In its training data, the premise is a sentence with a blank (`_`), and each hypothesis is that "
                "sentence filled in."
            )
        return "\n".join(lines)

    def _code(self) -> str:
        scaled = "scores" if self.temperature in (None, 1) else f"(scores / {self.temperature:.6g})"
        last_line = f"probabilities = {scaled}.softmax(dim=0)"
        return f"```python\n{self.usage.code.strip()}\n{last_line}\n```"

    def _probabilities(self) -> str:
        meaning = "The probabilities are relative to the hypotheses given, and do not say that any of them is true."
        if not self.temperature:
            return f"{meaning}\nThey are not calibrated."
        scale = f"The temperature, {self.temperature:.3g}, comes"
        if self.is_scaled:
            scale = "A difference of two scores is their log-odds, since a temperature is part of the weights. It comes"
        return (
            f"{meaning}\n{scale} from {self.temperature_source}, with a prior.\n"
            "No data is left to measure how well it calibrates, and it may not suit other text."
        )
