"""A sentence model in the true files' shapes, which knows a few subjects and nothing else."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SUBJECTS = (
    ("invoices", "bills", "cent", "penny", "overcharged", "charges"),
    ("shipping", "parcel", "courier", "weight", "delivery"),
    ("login", "password", "signin", "account"),
    ("sourdough", "oven"),
)


def write_model(folder: Path, subjects=SUBJECTS) -> Path:
    words = ["[UNK]", *(word for subject in subjects for word in subject)]
    table = np.zeros((len(words), len(subjects)), np.float32)
    for dimension, subject in enumerate(subjects):
        table[[words.index(word) for word in subject], dimension] = 1
    names = ("input_ids", "attention_mask")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"]) for name in names],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, folder / "onnx/model.onnx")
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {
            "type": "WordLevel",
            "vocab": {word: n for n, word in enumerate(words)},
            "unk_token": "[UNK]",
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
