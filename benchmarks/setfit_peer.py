"""SetFit on clinc150. Usage: setfit_peer.py DATA MINUTES. Prints its accuracy and its seconds.

It needs PyTorch, so it runs in an environment of its own: pip install setfit "transformers<5".
Its time is processor time divided by the cores, as if it had kept them all busy. That favours it,
and other work on the machine does not count against it. Ctrl-C ends the training early.
"""

import json
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
from transformers import TrainerCallback

# The stronger of fullcount's two default encoders, and the one that SetFit's authors would pick.
BODY = "sentence-transformers/all-mpnet-base-v2"


def read(name):
    rows = map(json.loads, Path(sys.argv[1], "clinc150", name).read_text().splitlines())
    return Dataset.from_list([{"text": r["text"], "label": r["expected"]["intent"]} for r in rows])


def now():
    return time.process_time() / os.cpu_count()


class Deadline(TrainerCallback):
    seconds = 60 * float(sys.argv[2])

    def on_step_end(self, args, state, control, **_):
        self.steps = state.global_step
        control.should_training_stop |= now() - began > self.seconds


model, deadline = SetFitModel.from_pretrained(BODY), Deadline()
signal.signal(signal.SIGINT, lambda *_: setattr(deadline, "seconds", 0))
# Where the processor has bfloat16, training in it is several times as quick.
is_quick = torch.cpu._is_avx512_bf16_supported()
with tempfile.TemporaryDirectory() as folder:
    # Twenty pairs an example and batches of 16, as in its paper, with a shorter warm-up.
    wanted = TrainingArguments(
        folder, batch_size=16, num_iterations=20, warmup_proportion=0.005, save_strategy="no",
        report_to="none",
    )  # fmt: skip
    trainer = Trainer(model, wanted, read("examples.jsonl"), callbacks=[deadline])
    began = now()
    with torch.autocast("cpu", enabled=is_quick, cache_enabled=False):
        trainer.train()
    seconds = now() - began
test = read("test.jsonl")
pairs = zip(model.predict(list(test["text"])), test["label"], strict=True)
accuracy = sum(str(given) == wanted for given, wanted in pairs) / len(test)
print(json.dumps({"accuracy": accuracy, "fit_s": seconds, "steps": deadline.steps}))
