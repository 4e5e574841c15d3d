"""Name topics with a small language model that runs on this machine. Needs `pip install transformers torch`.

    python examples/local_namer.py run.nc
    PYTHONPATH=examples topicframe name run.nc --namer local_namer:name

The model is downloaded once. No text leaves the machine.
"""

import sys
from dataclasses import replace
from functools import cache

import topicframe

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# So small a model follows examples better than it follows an instruction.
EXAMPLES = {
    "Delivery delays": (["my parcel has not come", "the courier is late"], ["delivery", "late", "parcel"]),
    "Soup recipes": (["how do I make onion soup", "a broth for winter"], ["soup", "recipe", "cook"]),
    "Resetting a password": (["I forgot my password", "cannot log in"], ["password", "reset", "login"]),
}


@cache
def generator():
    from transformers import pipeline

    return pipeline("text-generation", MODEL, device="cpu", dtype="float32")


def name(sketch):
    chat = []
    for title, (texts, words) in EXAMPLES.items():
        example = replace(sketch, texts=texts, words=words)
        chat += [{"role": "user", "content": str(example)}, {"role": "assistant", "content": title}]
    chat.append({"role": "user", "content": str(sketch)})
    answer = generator()(chat, max_new_tokens=10, do_sample=False)[0]["generated_text"][-1]["content"]
    return answer if len(answer.split()) <= 5 else None  # None keeps the phrase from the texts


if __name__ == "__main__":
    fit = topicframe.load(sys.argv[1])
    for phrase, title in zip(fit.auto_named().names, fit.auto_named(name).names, strict=True):
        if phrase:
            print(f"{phrase:30} {title}")
