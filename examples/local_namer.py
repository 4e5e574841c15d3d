"""Name topics with a small language model that runs on this machine. Needs `pip install transformers torch`.

    python examples/local_namer.py run.nc
    PYTHONPATH=examples topicframe name run.nc --namer local_namer:name

The model is downloaded once. No text leaves the machine.
"""

import sys
from functools import cache

import topicframe

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# So small a model follows an example better than it follows an instruction.
EXAMPLE = [
    {
        "role": "user",
        "content": "- my parcel has not come\n- the courier is three days late\n\nKeywords: delivery, late,"
        " parcel\n\nWhat are these texts about? Answer with a title of two to four words.",
    },
    {"role": "assistant", "content": "Late deliveries"},
]


@cache
def generator():
    from transformers import pipeline

    return pipeline("text-generation", MODEL, device="cpu", dtype="float32")


def name(sketch):
    chat = [*EXAMPLE, {"role": "user", "content": str(sketch)}]
    answer = generator()(chat, max_new_tokens=10, do_sample=False)[0]["generated_text"][-1]["content"]
    return answer if len(answer.split()) <= 5 else None  # None keeps the phrase from the texts


if __name__ == "__main__":
    fit = topicframe.load(sys.argv[1])
    for phrase, title in zip(fit.auto_named().names, fit.auto_named(name).names, strict=True):
        if phrase:
            print(f"{phrase:30} {title}")
