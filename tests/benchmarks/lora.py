"""The peak memory of a fit of SmolLM2-360M by likelihood, in full and with LoRA, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

from trainables import Recipe, fit, read_problems

SAMPLE = Path(__file__).parents[2] / "trainables" / "data" / "sample" / "train.xml"


def work(rank):
    recipe = Recipe(
        backbone="HuggingFaceTB/SmolLM2-360M", input_format="likelihood", lora_rank=rank, epochs=1, precision="fp32"
    )
    fit(recipe, read_problems(SAMPLE)[:48])


def main():
    for rank in (0, 16):
        process = subprocess.Popen([sys.executable, "-c", f"from {__spec__.name} import work; work({rank})"])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        print(f"lora_rank={rank}: {usage.ru_maxrss / 2 ** (30 if sys.platform == 'darwin' else 20):.2f} GB at the peak")


if __name__ == "__main__":
    main()
